"""A researcher's pages for launching on a marketplace, and for its money."""

from collections.abc import Callable
from decimal import Decimal
from typing import Any

from django.contrib import messages
from django.http import Http404, HttpRequest, HttpResponse, HttpResponseBase
from django.shortcuts import get_object_or_404, redirect, render
from django.urls import reverse
from django.views.decorators.http import require_POST

from accounts.access import require
from accounts.forms import is_id
from accounts.models import Role
from accounts.pages import act, one_in_project, page_of, show_errors, table_download
from annotation import review
from annotation.campaigns import amending, bonuses, decisions, wages
from annotation.campaigns.requests import request_sync
from annotation.campaigns.selectors import LEDGER_COLUMNS, ledger_table
from annotation.channels import MARKETPLACES
from annotation.launch_form import LaunchForm
from annotation.models import Bonus, Campaign, Study
from tacomet.errors import InputError, TacometError, counted
from tacomet.money import cents
from tacomet.terms import typed_amount
from worker.services import send


def launch_page(request: HttpRequest, pk: int) -> HttpResponse:
    study = one_in_project(Study, pk)
    require(Role.RESEARCHER, study.project, "launch a study")
    form = LaunchForm(study, request.POST or None, request.FILES or None)
    if form.is_valid():
        try:
            if launched := form.start():
                return redirect(launched)
        except TacometError as error:
            show_errors(form, error)
    return render(request, "annotation/launch.html", {"study": study, "form": form})


def _campaign(pk: int) -> Campaign:
    return get_object_or_404(Campaign, study=one_in_project(Study, pk), channel__in=MARKETPLACES)


def money_page(request: HttpRequest, pk: int) -> HttpResponse:
    campaign = _campaign(pk)
    study = campaign.study
    pending = campaign.bonuses.filter(state__in=Bonus.PENDING)
    context: dict[str, Any] = {
        "study": study,
        "campaign": campaign,
        "hourly": wages.real_hourly(study),
        "flagged": pending.filter(state=Bonus.State.FLAGGED).select_related(
            "assignment__annotator"
        ),
        "bonuses_waiting": pending.exclude(state=Bonus.State.FLAGGED).count(),
        "page": page_of(request, campaign.ledger.select_related("assignment__annotator").reverse()),
    }
    try:
        if "hourly" in request.GET:
            context["top_up"] = wages.plan_top_up(study, cents(typed_amount(request.GET["hourly"])))
    except InputError as error:
        messages.error(request, str(error))
    return render(request, "annotation/money.html", context)


def rest_page(request: HttpRequest, pk: int) -> HttpResponse:
    """The cost of going on from a pilot, and the button that does."""
    study = one_in_project(Study, pk)
    sequel = None
    try:
        sequel = amending.propose_rest(study)
        if request.method == "POST":
            if sequel.quote and str(sequel.quote.total) != request.POST.get("priced"):
                raise InputError("More work has arrived, and the cost has changed.")
            amending.launch_rest(
                sequel, _typed(request, "cap"), confirmed="confirm" in request.POST
            )
            return redirect(study)
    except TacometError as error:
        messages.error(request, str(error))
        if sequel is None:
            return redirect(study)
    return render(request, "annotation/rest.html", {"study": study, "sequel": sequel})


@require_POST
def money_action(request: HttpRequest, pk: int, action: str) -> HttpResponse:
    study, form = _campaign(pk).study, request.POST

    def number(name: str) -> int | None:
        text = form.get(name, "").strip()
        if text and not is_id(text):
            raise InputError("Give a whole number.")
        return int(text) if text else None

    def top_up() -> None:
        wage = cents(typed_amount(form.get("hourly", "")))
        done = wages.top_up(study, wage, most_cost=number("priced") or 0)
        messages.success(
            request, f"Owed, and sent as bonuses: {counted(len(done.amounts), 'top-up')}."
        )

    def settle() -> None:
        if (how := bonuses.SETTLEMENTS.get(form.get("how", ""))) is None:
            raise Http404
        bonuses.settle(study, number("bonus") or 0, how)

    def approve() -> str:
        tasks = list(review.waiting_tasks(study, []).values_list("pk", flat=True))
        if len(tasks) != number("seen"):
            messages.error(request, "More work has arrived, so nothing was approved. Look again.")
        else:
            chosen = decisions.approve(study, study.assignments.filter(pk__in=tasks))
            messages.success(request, f"{counted(chosen, 'task')} will be approved in a moment.")
        return reverse("review", args=[pk])

    actions: dict[str, Callable[[], Any]] = {
        "approve": approve,
        "sync": lambda: send(request_sync(study, "now")),
        "reconcile": lambda: send(request_sync(study, "reconcile")),
        "cap": lambda: amending.change_cap(study, _typed(request, "cap"), number("most_places")),
        "top-up": top_up,
        "settle": settle,
    }
    if action not in actions:
        raise Http404
    return act(request, f"{study.get_absolute_url()}money/", actions[action])


def _typed(request: HttpRequest, name: str) -> Decimal | None:
    return typed_amount(text) if (text := request.POST.get(name, "").strip()) else None


def ledger_download(request: HttpRequest, pk: int, suffix: str) -> HttpResponseBase:
    campaign = _campaign(pk)
    return table_download(
        f"{campaign.study} ledger", suffix, LEDGER_COLUMNS, ledger_table(campaign)
    )
