"""Gives calls under /api/ their own addresses and one shape of error.

The routes take long to import, so neither commands nor annotators' pages ever load them.
"""

from collections.abc import Callable, Mapping
from http import HTTPStatus

from django.http import HttpRequest, HttpResponse, JsonResponse

View = Callable[[HttpRequest], HttpResponse]
PREFIX = "/api/"


def refusal(status: int, message: str, fields: Mapping[str, str] = {}) -> HttpResponse:
    code = HTTPStatus(status).phrase.lower().replace(" ", "_")
    error = {"code": code, "message": message, "fields": dict(fields)}
    return JsonResponse({"error": error}, status=status)


def route_api_calls(get_response: View) -> View:
    def middleware(request: HttpRequest) -> HttpResponse:
        if not request.path.startswith(PREFIX):
            return get_response(request)
        vars(request)["urlconf"] = "config.api.urls"
        response = get_response(request)
        kind = response.get("Content-Type", "")
        if response.status_code >= 400 and not kind.startswith("application/json"):
            status = HTTPStatus(response.status_code)
            own = refusal(status, response.text if kind == "text/plain" else f"{status.phrase}.")
            response.content, response["Content-Type"] = own.content, own["Content-Type"]
            response["Content-Length"] = len(own.content)
        return response

    return middleware
