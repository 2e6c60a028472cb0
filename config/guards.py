"""What every request passes on its way to a view: its scheme, its size and its rate."""

from http import HTTPStatus

from django.conf import settings
from django.core.exceptions import RequestDataTooBig, TooManyFieldsSent, TooManyFilesSent
from django.http import HttpRequest, HttpResponse
from django.shortcuts import render

from accounts import rates
from config.api import routing
from config.api.routing import View
from tacomet.tables.limits import FILE_BYTES

_UPLOADS = f"{routing.PREFIX}uploads"
_FORM = f"{settings.DATA_UPLOAD_MAX_MEMORY_SIZE / 2**20:g} MB"
_FORM_FAULTS: dict[type[Exception], str] = {
    RequestDataTooBig: f"Apart from files, a request may hold {_FORM}.",
    TooManyFieldsSent: f"A form may have {settings.DATA_UPLOAD_MAX_NUMBER_FIELDS:,} fields.",
    TooManyFilesSent: f"A form may have {settings.DATA_UPLOAD_MAX_NUMBER_FILES} files.",
}


def assume_tls(get_response: View) -> View:
    """With an https address, only a proxy's word that a request was plain has it redirected.

    A tunnel that says nothing would be sent round in circles, and so would this machine's own
    requests to the loopback port.
    """

    def middleware(request: HttpRequest) -> HttpResponse:
        if settings.SECURE_PROXY_SSL_HEADER:
            request.META.setdefault(*settings.SECURE_PROXY_SSL_HEADER)
        return get_response(request)

    return middleware


class LimitsMiddleware:
    def __init__(self, get_response: View) -> None:
        self._get_response = get_response

    def __call__(self, request: HttpRequest) -> HttpResponse:
        response = _refusal_of_body(request) or self._get_response(request)
        if _is_miss(request, response):
            try:
                rates.MISSES.count(rates.network_of(request))
            except rates.TooOften as error:
                response = _too_often(request, error)
        response.setdefault("Cache-Control", "no-store")
        return response

    def process_exception(self, request: HttpRequest, error: Exception) -> HttpResponse | None:
        return _too_often(request, error) if isinstance(error, rates.TooOften) else None


def _refusal_of_body(request: HttpRequest) -> HttpResponse | None:
    """By its stated length, before a byte is read. Only someone known may send a large file."""
    if not (stated := request.META.get("CONTENT_LENGTH")):
        is_chunked = "HTTP_TRANSFER_ENCODING" in request.META  # Django would read it as empty
        return _refusal(request, 411, "Send a Content-Length header.") if is_chunked else None
    if not str(stated).isdecimal() or len(str(stated)) > 20:
        return _refusal(request, 400, "The Content-Length header is not a number of bytes.")
    is_call, room = request.path.startswith(routing.PREFIX), settings.DATA_UPLOAD_MAX_MEMORY_SIZE
    if int(stated) > room:
        if request.content_type != "multipart/form-data":
            return _refusal(request, 413, _FORM_FAULTS[RequestDataTooBig])
        # That route checks its token before it reads.
        if not (request.path == _UPLOADS if is_call else request.user.is_authenticated):
            where = f"Send files to {_UPLOADS}." if is_call else "Sign in to send a file."
            return _refusal(request, 413, f"That is over {_FORM}. {where}")
        if int(stated) > FILE_BYTES + room:
            return _refusal(request, 413, f"An upload may hold {FILE_BYTES // 2**20} MB.")
    try:
        if not is_call:
            _ = request.POST
    except tuple(_FORM_FAULTS) as error:
        return _refusal(request, 413, _FORM_FAULTS[type(error)])
    return None


def _is_miss(request: HttpRequest, response: HttpResponse) -> bool:
    """Counted after the fact, so a right link or token works whatever its neighbours do."""
    if response.status_code not in (401, 403, 404):
        return False
    if request.path.startswith(routing.PREFIX):
        return response.status_code == 401
    found = request.resolver_match
    return found is not None and not getattr(found.func, "login_required", True)


def _too_often(request: HttpRequest, error: rates.TooOften) -> HttpResponse:
    response = _refusal(request, 429, str(error))
    response["Retry-After"] = error.seconds
    return response


def _refusal(request: HttpRequest, status: int, reason: str) -> HttpResponse:
    if request.path.startswith(routing.PREFIX):
        return routing.refusal(status, reason)
    context = {"title": HTTPStatus(status).phrase.capitalize(), "reason": reason}
    return render(request, "refused.html", context, status=status)
