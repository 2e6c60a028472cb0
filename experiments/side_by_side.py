"""Several systems' generations for the same prompts, with the answers that each one got."""

from collections import defaultdict
from collections.abc import Sequence
from typing import Any, NamedTuple

from django.contrib import messages
from django.db.models import TextField, Value
from django.db.models.functions import Replace
from django.http import HttpRequest, HttpResponse
from django.shortcuts import render

from accounts.pages import chosen_ids, in_project
from annotation.labels import Judged, judged_items
from annotation.models import ItemSource, Study
from generation.models import Generation, GenerationSet
from generation.search import RowSearch
from generation.systems import check_comparable
from tacomet.errors import InputError
from tacomet.quadruples import PromptKey, Quadruple

MOST_SYSTEMS = 6
_OFFERED = 30


class Shown(NamedTuple):
    generation: Generation
    judged: list[tuple[Study, Judged]]


def compare_page(request: HttpRequest) -> HttpResponse:
    every = in_project(GenerationSet)
    offered = list(every.filter(archived=False)[:_OFFERED])
    systems = list(every.filter(pk__in=chosen_ids(request.GET, "system")).order_by("id"))
    systems = systems or [s for s in offered if s.language == offered[0].language][:2][::-1]
    context: dict[str, Any] = {"offered": sorted({*offered, *systems}, key=lambda s: s.pk)}
    context |= {"systems": systems, "search": (search := RowSearch(request.GET))}
    try:
        if len(systems) > MOST_SYSTEMS:
            raise InputError(f"Choose at most {MOST_SYSTEMS} systems.")
        check_comparable(systems)
    except InputError as error:
        messages.error(request, str(error))
        systems = []
    if systems:
        first = systems[0]
        page = search.page(request, first.rows.all(), first.row_count, first.language, systems[1:])
        lines = _lines(list(page), systems, simulated="simulated" in request.GET)
        context |= {"page": page, "lines": lines, "language": first.language}
    return render(request, "experiments/side_by_side.html", context)


def _lines(
    leading: list[Generation], systems: Sequence[GenerationSet], *, simulated: bool
) -> list[tuple[Generation, list[list[Shown]]]]:
    """For each prompt of the leading rows, what each system wrote."""
    language = systems[0].language

    def prompt(row: Generation) -> PromptKey:
        return Quadruple(row.head, row.relation, "", row.seconds, "").prompt_key(language)

    prompts = {prompt(row): row for row in leading}
    others = Generation.objects.filter(system__in=systems[1:])
    if language == "ja":  # one system's heads may be split into words, and another's not
        others = others.alias(joined=Replace("head", Value(" "), output_field=TextField()))
        others = others.filter(joined__in={row.head.replace(" ", "") for row in leading})
    else:
        others = others.filter(head__in={row.head for row in leading})
    rows = leading + [row for row in others if prompt(row) in prompts]
    judged, written = _judged(rows, simulated=simulated), defaultdict(list)
    for row in rows:
        written[prompt(row), row.system_id].append(Shown(row, judged[row.pk]))
    return [(row, [written[key, system.pk] for system in systems]) for key, row in prompts.items()]


def _judged(rows: list[Generation], *, simulated: bool) -> dict[int, list[tuple[Study, Judged]]]:
    """By generation. People's answers, or else the latest simulated ones, and never both."""
    sources = ItemSource.objects.filter(generation__in=rows, item_number__isnull=False)
    numbers: dict[int, dict[int, int | None]] = defaultdict(dict)
    for study_id, pk, number in sources.values_list("study", "generation", "item_number"):
        numbers[study_id][pk] = number
    found = defaultdict(list)
    for study in Study.objects.filter(pk__in=list(numbers)).order_by("id"):
        if answered := study.rehearsals.first() if simulated else study.channel and study:
            items = judged_items(answered, numbers[study.pk].values())
            for pk, number in numbers[study.pk].items():
                if item := items.get(number or 0):
                    found[pk].append((answered, item))
    return found
