"""The pages of a paid task, and the marketplace's webhook."""

import re

from django.core.signing import BadSignature
from django.http import Http404, HttpRequest, HttpResponse
from django.shortcuts import get_object_or_404
from django.urls import reverse
from django.views.decorators.http import require_POST

from annotation import links
from annotation.annotators import signer
from annotation.campaigns.admission import admit, assignment_of, take_over
from annotation.campaigns.books import open_books, wake
from annotation.channels import MARKETPLACES, connect
from annotation.channels.marketplace import Arrival
from annotation.flow import Page, advance, ending
from annotation.models import Assignment, Campaign, Study
from annotation.seats import PaidSeat
from annotation.views.pages import as_planned, count_newcomer, public, public_and_paid, show

_PLAUSIBLE_ID = re.compile(r"[A-Za-z0-9_-]{1,64}")


@public_and_paid
def arrive(request: HttpRequest, token: str) -> HttpResponse:
    study = as_planned(token)
    campaign = get_object_or_404(Campaign, study=study, channel__in=MARKETPLACES, batched=False)
    arrival = connect(campaign).arrival(request.GET.dict())
    if arrival is None or not all(map(_PLAUSIBLE_ID.fullmatch, arrival)):
        return show(request, study, "", ("instructions", {"preview": True}))
    return _respond(request, study, arrival, {}, arrives=True)


@public_and_paid
def work(request: HttpRequest, token: str, signed: str) -> HttpResponse:
    study = as_planned(token)
    try:
        arrival = Arrival(*signer(study).unsign_object(signed))
    except BadSignature, ValueError:
        raise Http404 from None
    return _respond(request, study, arrival, request.POST.dict())


def _respond(
    request: HttpRequest,
    study: Study,
    arrival: Arrival,
    form: dict[str, str],
    arrives: bool = False,
) -> HttpResponse:
    step = form.get("step")
    if step == "consent":
        count_newcomer(request, study)
    page: Page
    with open_books(study) as books:
        if books.state == Study.State.CLOSED and links.addresses_have_expired(study):
            return show(request, study, "", ending("expired"))
        found = assignment_of(books.campaign, arrival)
        if arrives:
            take_over(books, arrival, found)
        outcome = found or admit(books, arrival, consents=step == "consent")
        if isinstance(outcome, Assignment):
            page = advance(PaidSeat(books, outcome), form)
        elif outcome or step == "decline":
            page = ending(outcome or "declined")
        else:
            page = "consent", {}
    if isinstance(outcome, Assignment) and page[0] == "ending":
        if outcome.state in Assignment.CONFIRMED:
            page[1]["received"] = True
        elif outcome.complete:
            page[1]["hand_off"] = connect(books.campaign).hand_off(arrival.submission)
    signed = signer(study).sign_object(list(arrival))
    return show(request, study, reverse("paid-work", args=[study.invite_token, signed]), page)


@public
@require_POST
def webhook(request: HttpRequest, key: str) -> HttpResponse:
    """An event only brings the next sync forward, so a repeated or replayed one does no harm."""
    campaign = get_object_or_404(Campaign, key=key, channel__in=MARKETPLACES)
    if not connect(campaign).is_genuine(request.headers, request.body):
        return HttpResponse("The signature does not match.", "text/plain", status=403)
    if campaign.next_sync_at:
        wake(campaign)
    return HttpResponse(status=200)
