from collections.abc import Sequence
from typing import Any

from django.contrib import messages
from django.http import Http404, HttpRequest, HttpResponse, HttpResponseBase
from django.shortcuts import redirect, render

from accounts.pages import (
    chosen_ids,
    file_download,
    in_project,
    listed,
    one_in_project,
    page_of,
    table_download,
)
from reasoning import comparing
from reasoning.models import ActionTask, Placing, Ranking
from reasoning.rankings import PLACING_COLUMNS, placings_table
from tacomet.errors import InputError
from tacomet.ranking_panels import NO_TIME


def ranking_list(request: HttpRequest) -> HttpResponse:
    rankings = listed(request, Ranking).select_related("task", "model").defer("task__actions")
    context = {"page": page_of(request, rankings), "tasks": listed(request, ActionTask)}
    return render(request, "reasoning/rankings.html", context)


def task_page(request: HttpRequest, pk: int) -> HttpResponse:
    task = one_in_project(ActionTask, pk)
    page = page_of(request, task.utterances.all())
    rows = [(u.text, task.actions[u.answer], [task.actions[a] for a in u.acceptable]) for u in page]
    context = {"task": task, "page": page, "rows": rows, "lenient": any(row[2] for row in rows)}
    return render(request, "reasoning/task.html", context)


def ranking_page(request: HttpRequest, pk: int) -> HttpResponse:
    ranking = one_in_project(Ranking, pk)
    times = [*ranking.times, NO_TIME]
    shown = asked if (asked := request.GET.get("time", "")) in times else times[0]
    page = page_of(request, ranking.placings.filter(time=shown).select_related("utterance"))
    alike = list(ranking.task.rankings.filter(sample_hash=ranking.sample_hash).order_by("id"))
    context = _results([ranking]) | {
        "ranking": ranking,
        "times": times,
        "shown": shown,
        "page": page,
        "rows": [_placing_row(placing, ranking.task.actions) for placing in page],
        "others": len(alike) - 1,
        "all_query": _query(alike),
    }
    return render(request, "reasoning/ranking.html", context)


def placings_download(request: HttpRequest, pk: int, suffix: str) -> HttpResponseBase:
    ranking = one_in_project(Ranking, pk)
    return table_download(ranking.name, suffix, PLACING_COLUMNS, placings_table([ranking]))


def comparison_page(request: HttpRequest) -> HttpResponse:
    try:
        rankings = _chosen(request)
    except InputError as error:
        messages.error(request, str(error))
        return redirect("rankings")
    context = _results(rankings) | {"rankings": rankings, "task": rankings[0].task}
    return render(request, "reasoning/comparison.html", context)


def comparison_download(request: HttpRequest, suffix: str) -> HttpResponseBase:
    try:
        rankings = _chosen(request)
    except InputError:
        raise Http404 from None
    if f".{suffix}" not in comparing.SUFFIXES:
        raise Http404
    content = comparing.render(rankings, f".{suffix}")
    return file_download(f"{rankings[0].task} ranking", suffix, content)


def _chosen(request: HttpRequest) -> list[Ranking]:
    ids = chosen_ids(request.GET, "ranking")
    rankings = list(in_project(Ranking).filter(pk__in=ids).order_by("id"))
    comparing.check_comparable(rankings)
    return rankings


def _query(rankings: Sequence[Ranking]) -> str:
    return "&".join(f"ranking={ranking.pk}" for ranking in rankings)


def _results(rankings: Sequence[Ranking]) -> dict[str, Any]:
    return {
        "panels": comparing.panels(rankings),
        "caption": comparing.caption(rankings[0]),
        "query": _query(rankings),
    }


def _placing_row(placing: Placing, actions: Sequence[str]) -> dict[str, Any]:
    utterance = placing.utterance
    marks = dict.fromkeys(utterance.acceptable, "acceptable") | {utterance.answer: "right"}
    return {
        "utterance": utterance.text,
        "answer": actions[utterance.answer],
        "rank": placing.rank,
        "top": [(actions[action], score, marks.get(action)) for action, score in placing.top],
    }
