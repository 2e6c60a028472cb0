"""A researcher's pages for reviewing work."""

from collections.abc import Callable
from typing import Any

from django.contrib import messages
from django.core.paginator import Paginator
from django.http import Http404, HttpRequest, HttpResponse
from django.shortcuts import get_object_or_404, redirect, render
from django.urls import reverse
from django.views.decorators.http import require_POST

from accounts.pages import act, one_in_project, page_of
from annotation import erasure, evidence, exclusions, links, review
from annotation.campaigns import bonuses, decisions
from annotation.campaigns.books import campaign_of
from annotation.models import Answer, Assignment, Note, Study
from tacomet.errors import InputError, counted
from tacomet.money import cents
from tacomet.terms import typed_amount
from worker.snapshots import latest

_CASES_ON_A_PAGE = 50
_LATEST_COMMENTS = 100


def review_page(request: HttpRequest, pk: int) -> HttpResponse:
    study = one_in_project(Study, pk)
    comments = study.notes.filter(kind=Note.Kind.COMMENT).select_related("annotator")
    flags = latest(review.EveryFlag(study.pk))
    cases = review.cases(study, flags.content or ())
    context = {
        "study": study,
        "snapshot": flags,
        "waiting": review.waiting_tasks(study, []).count() if study.on_marketplace else 0,
        "page": Paginator(cases, _CASES_ON_A_PAGE).get_page(request.GET.get("page")),
        "reported": review.reported_items(study),
        "comments": comments[:_LATEST_COMMENTS],
    }
    return render(request, "annotation/review.html", context)


def annotator_page(request: HttpRequest, pk: int, pseudonym: str) -> HttpResponse:
    study = one_in_project(Study, pk)
    annotator = get_object_or_404(study.annotators, pseudonym=pseudonym)
    answers = annotator.answers.exclude(state=Answer.State.WITHDRAWN).select_related("item")
    page = page_of(request, answers.order_by("item__quota", "id"))  # checks first
    tasks = list(annotator.assignments.prefetch_related("bonuses"))
    context = {
        "study": study,
        "campaign": campaign_of(study),
        "annotator": annotator,
        "flags": evidence.flags_of(study, annotator)[annotator.pk],
        "tasks": [(task, review.trouble_with(task)) for task in tasks],
        "undecided": review.undecided(study).filter(annotator=annotator).count(),
        "events": study.events.filter(subject=annotator.pseudonym),
        "page": page,
        "rows": review.with_context(study, list(page)),
    }
    return render(request, "annotation/annotator.html", context)


@require_POST
def annotator_action(request: HttpRequest, pk: int, pseudonym: str, action: str) -> HttpResponse:
    study, form = one_in_project(Study, pk), request.POST
    annotator = get_object_or_404(study.annotators, pseudonym=pseudonym)
    tasks = review.undecided(study).filter(annotator=annotator)
    if (task := form.get("task", "")).isdecimal():
        tasks = tasks.filter(pk=task)

    def decided(number: int, verb: str) -> None:
        messages.success(request, f"{counted(number, 'task')} will be {verb} in a moment.")

    def bonus() -> None:
        amount = cents(typed_amount(form.get("amount", "")))
        is_new = bonuses.give(study, annotator, amount, form.get("reason", ""))
        messages.info(request, "The bonus will be sent." if is_new else bonuses.GIVEN_BEFORE)

    submitted = tasks.filter(state=Assignment.State.SUBMITTED)
    actions: dict[str, Callable[[], Any]] = {
        "approve": lambda: decided(decisions.approve(study, tasks), "approved"),
        "reject": lambda: decided(
            decisions.reject(study, submitted, form.get("message", "")), "rejected"
        ),
        "bonus": bonus,
        "exclude": lambda: exclusions.exclude(study, annotator, form.get("reason", "")),
        "include": lambda: exclusions.include(study, annotator),
        "withdraw": lambda: exclusions.withdraw_annotator(study, annotator),
        "revoke": lambda: links.revoke_address(study, annotator),
        "erase": lambda: _erase(request, study, annotator.pseudonym),
    }
    if action not in actions:
        raise Http404
    back = (
        reverse("review", args=[pk])
        if "listed" in form
        else reverse("annotator", args=[pk, pseudonym])
    )
    return act(request, back, actions[action])


@require_POST
def erase_by_id(request: HttpRequest, pk: int) -> HttpResponse:
    """Not through `act`, which would keep a refused id in the session."""
    study = one_in_project(Study, pk)
    try:
        _erase(request, study, request.POST.get("annotator", "").strip())
    except InputError as error:
        messages.error(request, str(error))
    return redirect("review", pk)


def _erase(request: HttpRequest, study: Study, name: str) -> None:
    messages.success(request, f"Nothing here says who {erasure.erase(study, name)} is any more.")


@require_POST
def item_action(request: HttpRequest, pk: int, number: int) -> HttpResponse:
    study = one_in_project(Study, pk)
    action = exclusions.keep_item if "keep" in request.POST else exclusions.withdraw_item
    back = reverse("review", args=[pk])
    return act(request, back, lambda: action(study, number))
