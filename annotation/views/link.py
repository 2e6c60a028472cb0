"""The pages of a study that is open by an invite link."""

from django.conf import settings
from django.http import Http404, HttpRequest, HttpResponse

from annotation import checks, links
from annotation.annotators import enrol, new_pass, read_pass
from annotation.flow import Page, advance, ending
from annotation.models import Study
from annotation.pool import locked_pool
from annotation.seats import LinkSeat
from annotation.selectors import is_full
from annotation.views.pages import as_planned, count_newcomer, launched, public, show

_COOKIE = "tacomet_annotator"
_COOKIE_SECONDS = 365 * 86_400


@public
def invite(request: HttpRequest, token: str) -> HttpResponse:
    """It never redirects, so an address copied from here is still the link for everyone."""
    if (study := launched(token)).channel != "link":
        raise Http404
    key = request.GET.get("key", "")
    if earlier := _earlier_pass(request, study):
        return _show(request, study, earlier, ("welcome_back", {"key": key}))
    if not links.admits(study, key):
        return show(request, study, "", ending("expired"))
    return _show(request, study, new_pass(study), _door(study, study.state))


@public
def work(request: HttpRequest, token: str, signed: str) -> HttpResponse:
    """Save what was sent and show what comes next, in one request that is safe to repeat."""
    study = as_planned(token)
    if study.channel != "link" or (theirs := read_pass(study, signed)) is None:
        raise Http404
    form, pseudonym = request.POST.dict(), theirs.pseudonym
    step = form.get("step")
    if step == "consent":
        if (earlier := _earlier_pass(request, study)) not in (None, signed):
            return _show(request, study, str(earlier), ("welcome_back", {"key": theirs.invite_key}))
        count_newcomer(request, study)
    planned = checks.planned(study)
    is_plain = step == "answer" and not planned["mixed"] and not planned["qualification"]
    with locked_pool(study, quick=is_plain) as pool:
        who = pool.participant(pseudonym)
        # Read afresh: the link may have been replaced, or have given way to a marketplace.
        is_at_the_door = who is None and pool.state != Study.State.CLOSED  # or deleted
        if is_at_the_door and not links.admits(launched(token), theirs.invite_key):
            return show(request, study, "", ending("expired"))
        if pool.state == Study.State.CLOSED and links.addresses_have_expired(study):
            return show(request, study, "", ending("expired"))
        if joins := who is None and step == "consent" and pool.state == Study.State.OPEN:
            enrol(study, pseudonym)
            who = pool.participant(pseudonym)
        if who:
            page = advance(LinkSeat(study, pool, who, pseudonym), form)
        else:
            page = ending("declined") if step == "decline" else _door(study, pool.state)
    response = _show(request, study, signed, page)
    if joins:
        response.set_cookie(
            *(_COOKIE, signed, _COOKIE_SECONDS),
            path=study.invite_path,
            secure=settings.SESSION_COOKIE_SECURE,
            httponly=True,
            samesite="Lax",
        )
    return response


def _earlier_pass(request: HttpRequest, study: Study) -> str | None:
    """The cookie only keeps one person from becoming two annotators by opening the link twice."""
    signed = request.COOKIES.get(_COOKIE, "")
    is_someone_else = "new" in request.GET or "new" in request.POST
    return signed if read_pass(study, signed) and not is_someone_else else None


def _door(study: Study, state: str) -> Page:
    if state != Study.State.OPEN:
        return ending(state)
    return ending("full") if is_full(study) else ("consent", {})


def _show(request: HttpRequest, study: Study, signed: str, page: Page) -> HttpResponse:
    return show(request, study, f"{study.invite_path}{signed}/", page)
