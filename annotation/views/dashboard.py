from typing import Any

from django.db.models import Count
from django.http import Http404, HttpRequest, HttpResponse, HttpResponseBase
from django.shortcuts import render
from django.views.decorators.http import require_POST

from accounts.pages import act, listed, one_in_project, page_of, table_download
from annotation import lifecycle, links
from annotation.alerts import cap_warning
from annotation.campaigns.books import campaign_of
from annotation.campaigns.selectors import describe_campaign, needs_attention
from annotation.evidence import TURNED_AWAY
from annotation.models import Study
from annotation.presenting import examples_of, item_texts, item_view, page_facts
from annotation.progress import seconds_left
from annotation.questions import asked_in_words, task_of
from annotation.rehearsal import request_rehearsal
from annotation.savings import savings_in_words, savings_of
from annotation.selectors import answer_columns, answer_sums, answers_table, status_of
from annotation.table_studies import systems_in_table
from tacomet.money import cents
from worker.services import send

_LATEST_EVENTS = 100


def study_list(request: HttpRequest) -> HttpResponse:
    page = page_of(request, listed(request, Study).select_related("campaign").order_by("-id"))
    sums = answer_sums(page)
    rows = [(study, *sums[study.pk]) for study in page]
    return render(request, "annotation/studies.html", {"page": page, "rows": rows})


def study_page(request: HttpRequest, pk: int) -> HttpResponse:
    study = one_in_project(Study, pk)
    systems = study.original.systems.order_by("id")
    other_tasks = Study.objects.filter(systems__in=systems).exclude(task=study.task).distinct()
    refusals = study.events.filter(kind=TURNED_AWAY).order_by("text")
    task, status = task_of(study), status_of(study)
    context: dict[str, Any] = page_facts(study) | {
        "examples": examples_of(study),
        "asked": asked_in_words(study),
        "q": item_view(task, item_texts(task, study.items.get(number=1).content)),
        "table_systems": systems_in_table(study),
        "siblings": [study, *other_tasks],
        "status": status,
        "seconds_left": seconds_left(study, status),
        "savings": savings_in_words(savings_of(study)),
        "systems": systems,
        "events": study.events.exclude(kind=TURNED_AWAY)[:_LATEST_EVENTS],
        "turned_away": refusals.values_list("text").annotate(Count("id")),
        "page": page_of(request, study.annotators.order_by("-id")),
    }
    if campaign := campaign_of(study):
        facts = describe_campaign(campaign)
        hourly = cents(facts["hourly"]) if facts.get("hourly") else None
        context |= {"campaign": campaign, "facts": facts, "hourly": hourly}
        context["attention"] = needs_attention(facts)
        if not status.complete and (warning := cap_warning(study)):
            context["attention"].append(f"{warning}.")
    return render(request, "annotation/study.html", context)


@require_POST
def change_study(request: HttpRequest, pk: int, action: str) -> HttpResponse:
    study = one_in_project(Study, pk)
    if action == "rehearse":
        return act(request, study, lambda: send(request_rehearsal(study)))
    if action == "launch":
        return act(request, study, lambda: lifecycle.launch(study))
    if action in ("renew-link", "replace-link"):
        replace = action == "replace-link"
        return act(request, study, lambda: links.renew_invite(study, replace=replace))
    if action not in lifecycle.ACTIONS:
        raise Http404
    return act(request, study, lambda: lifecycle.ACTIONS[action](study))


def answers_download(request: HttpRequest, pk: int, suffix: str) -> HttpResponseBase:
    study = one_in_project(Study, pk)
    rows = answers_table(study, everything="all" in request.GET)
    return table_download(f"{study.name} answers", suffix, answer_columns(study), rows)
