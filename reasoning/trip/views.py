from collections import Counter
from io import BytesIO
from typing import Any

from django.db.models import QuerySet
from django.http import Http404, HttpRequest, HttpResponse, HttpResponseBase
from django.shortcuts import get_object_or_404, redirect, render
from django.utils.safestring import SafeString, mark_safe
from django.views.decorators.http import require_POST

from accounts.access import current_project
from accounts.pages import (
    act,
    chosen_ids,
    file_download,
    in_project,
    listed,
    one_in_project,
    page_of,
    started,
    step_page,
)
from reasoning.trip import comparing, forms, runs, steps
from reasoning.trip.models import TripAnswer, TripComparison, TripData, TripModel, TripRun
from tacomet.report import html
from tacomet.report.blocks import Document
from tacomet.tables import TABLE_SUFFIXES
from tacomet.trip import tables
from tacomet.trip.as_json import prediction_from, problem_from
from tacomet.trip.marking import marked_states, marked_stories
from tacomet.trip.options import DEFAULT_VARIANT, VARIANTS
from tacomet.trip.prediction_files import write_predictions
from tacomet.trip.scoring import TIERS
from tacomet.trip.typed import as_typed

# The tier that failed, and its label, by how many tiers a pair passed.
_OUTCOMES = (
    ("accuracy", "Wrong story"),
    ("consistency", "Wrong conflict"),
    ("verifiability", "Wrong states"),
    ("none", "All right"),
)
_LATEST = 10


def overview(request: HttpRequest) -> HttpResponse:
    every_run = listed(request, TripRun).select_related("data", "model").defer("model__story_keys")
    latest = comparing.tested_last(current_project())
    context = {
        "page": page_of(request, every_run),
        "models": listed(request, TripModel).select_related("data").defer("story_keys"),
        "files": listed(request, TripData),
        "comparisons": listed(request, TripComparison)[:_LATEST],
        "shown": latest,
        "results": _results_on(latest, with_tests=False),
    }
    return render(request, "reasoning/trip/overview.html", context)


def data_page(request: HttpRequest, pk: int) -> HttpResponse:
    data = one_in_project(TripData, pk)
    context = {"data": data, "results": not data.no_answers and _results_on(data, with_tests=True)}
    return render(request, "reasoning/trip/data.html", context)


def _results_on(data: TripData | None, *, with_tests: bool) -> SafeString:
    if data and (finished := comparing.finished_runs(data)):
        compared = comparing.compare_runs(finished)
        return _shown(tables.document_of(compared, data.name, with_tests=with_tests))
    return _shown(Document("", [], [], [tables.published_table()], simulated=False))


def _shown(document: Document) -> SafeString:
    return mark_safe(html.fragment(document, {}))


def train_page(request: HttpRequest, variant: str = DEFAULT_VARIANT) -> HttpResponse:
    if variant not in VARIANTS:
        raise Http404
    return step_page(request, forms.train_form(variant))


def model_page(request: HttpRequest, pk: int) -> HttpResponse:
    model = one_in_project(TripModel, pk)
    context = {"model": model, "page": page_of(request, model.runs.select_related("data", "model"))}
    return render(request, "reasoning/trip/model.html", context)


def run_page(request: HttpRequest, pk: int) -> HttpResponse:
    run = one_in_project(TripRun, pk)
    page = page_of(request, _filtered(request, run))
    context = _filters(request, run) | {
        "run": run,
        "warnings": runs.warnings_about(run),
        "page": page,
        "rows": [(answer, _differing(answer), _outcome(answer)) for answer in page],
    }
    if run.scores:
        compared = comparing.compare_runs([run])
        cells = (tables.score_cell(compared, compared.systems[0], tier) for tier in TIERS)
        context["scores"] = list(zip(TIERS, cells, strict=True))
        context["note"] = tables.sample_note(compared.story_ids)
    return render(request, "reasoning/trip/run.html", context)


def pair_page(request: HttpRequest, pk: int, answer_pk: int) -> HttpResponse:
    run = one_in_project(TripRun, pk)
    answer, among = get_object_or_404(run.answers, pk=answer_pk), _filtered(request, run)
    prediction, gold = answer.prediction, answer.pair.example
    context = _filters(request, run) | {
        "run": run,
        "answer": answer,
        "outcome": _outcome(answer),
        "stories": marked_stories(answer.pair.pair.problem, prediction, gold),
        "states": marked_states(prediction, gold),
        "has_gold": gold is not None,
        "previous": among.filter(pk__lt=answer.pk).last(),
        "next": among.filter(pk__gt=answer.pk).first(),
    }
    return render(request, "reasoning/trip/pair.html", context)


def _filtered(request: HttpRequest, run: TripRun) -> QuerySet[TripAnswer]:
    answers, keys = run.answers.select_related("pair"), [key for key, _ in _OUTCOMES]
    failed = request.GET.get("failed")
    return answers.filter(passed=keys.index(failed)) if failed in keys else answers


def _filters(request: HttpRequest, run: TripRun) -> dict[str, Any]:
    counts = Counter(run.answers.values_list("passed", flat=True))
    filters = [(key, label, counts[passed]) for passed, (key, label) in enumerate(_OUTCOMES)]
    failed = request.GET.get("failed", "")
    return {"filters": filters, "failed": failed if failed in dict(_OUTCOMES) else ""}


def _outcome(answer: TripAnswer) -> str:
    return "" if answer.passed is None else _OUTCOMES[answer.passed][1]


def _differing(answer: TripAnswer) -> list[str]:
    problem = answer.pair.pair.problem
    return [story.sentences[problem.differing[0]] for story in problem.stories]


def run_download(request: HttpRequest, pk: int, suffix: str) -> HttpResponseBase:
    if f".{suffix}" not in TABLE_SUFFIXES:
        raise Http404
    run, file = one_in_project(TripRun, pk), BytesIO()
    write_predictions(file, f".{suffix}", runs.answers_of(run))
    return file_download(run.name, suffix, file.getvalue())


@require_POST
def compare(request: HttpRequest) -> HttpResponse:
    ids = chosen_ids(request.POST, "run")
    chosen = list(in_project(TripRun).filter(pk__in=ids).order_by("id"))
    return act(request, "trip", lambda: comparing.comparison_of(chosen))


def comparison_page(request: HttpRequest, pk: int) -> HttpResponse:
    comparison = one_in_project(TripComparison, pk)
    chosen = comparison.runs
    document = tables.document_of(comparing.compare_runs(chosen), comparison.name)
    context = {"comparison": comparison, "results": _shown(document), "runs": chosen}
    return render(request, "reasoning/trip/comparison.html", context)


def comparison_download(request: HttpRequest, pk: int, suffix: str) -> HttpResponseBase:
    if f".{suffix}" not in tables.SUFFIXES:
        raise Http404
    comparison = one_in_project(TripComparison, pk)
    content = tables.render(comparing.compare_runs(comparison.runs), comparison.name, f".{suffix}")
    return file_download(comparison.name, suffix, content)


def check_page(request: HttpRequest, pk: int | None = None) -> HttpResponse:
    project = current_project()
    job = None if pk is None else get_object_or_404(steps.checks(project), pk=pk)
    initial: dict[str, Any] = {"model": request.GET.get("model")}
    context: dict[str, Any] = {"job": job}
    if job:
        problem = problem_from(job.arguments["stories"])
        first, second = map(as_typed, problem.stories)
        initial = {"first_story": first, "second_story": second, "model": job.arguments["model_id"]}
        if job.result:
            prediction = prediction_from(job.result)
            context["stories"] = marked_stories(problem, prediction)
            context["states"] = marked_states(prediction)
            context["differences"] = len(problem.differing)
    if request.method != "POST":
        form = forms.CheckForm(project, initial=initial)
    elif asked := started(form := forms.CheckForm(project, request.POST)):
        return redirect("trip-check-answer", asked.pk)
    return render(request, "reasoning/trip/check.html", context | {"form": form})
