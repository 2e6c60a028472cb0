"""The one way to a plan, for the command and the page."""

from typing import NamedTuple

from annotation.judgements import judgements_of
from annotation.models import Study
from experiments.planning.pricing import prices_for
from tacomet.answer_files.item_rows import ItemColumns
from tacomet.answer_files.judging import EVERY_QUESTION, judgements_in
from tacomet.answer_files.reading import Outcome
from tacomet.errors import InputError
from tacomet.judgements import Judgements
from tacomet.planning.options import COLUMN_SETTINGS, FILE_SETTINGS, PlanOptions
from tacomet.planning.pilot import read_pilot
from tacomet.planning.plans import Plan, plan_for
from tacomet.tables import TableFile
from tacomet.terms import listed

SIMULATED = "The pilot's answers are simulated, so this plan says nothing about people."


class Planned(NamedTuple):
    plan: Plan
    simulated: bool
    warnings: list[str]


def plan_study(
    options: PlanOptions, source: Study | TableFile | None = None, items: TableFile | None = None
) -> Planned:
    """`source` is the pilot, and `items` describes a file's. No marketplace is called."""
    found = _answers_in(source, items, options)
    pilot = None
    if found:
        between = listed(options.between)
        pilot = read_pilot(
            found.result, figure=options.figure, question=options.question, between=between
        )
    figure = pilot.population.figure if pilot else options.figure or "valid"
    prices = prices_for(options, figure, source if isinstance(source, Study) else None)
    simulated, warnings = (found.simulated, found.warnings) if found else (False, [])
    return Planned(plan_for(options, prices, pilot), simulated, [SIMULATED] * simulated + warnings)


def _answers_in(
    source: Study | TableFile | None, items: TableFile | None, options: PlanOptions
) -> Outcome[Judgements] | None:
    if isinstance(source, TableFile):
        return judgements_in(
            *(source, items),
            questions=[options.question] if options.question else [],
            kinds={EVERY_QUESTION: options.kind} if options.kind else {},
            levels={EVERY_QUESTION: listed(options.levels)},
            columns=ItemColumns(**options.model_dump(include=set(COLUMN_SETTINGS))),
            adaptive=options.stopped_early,
        )
    for name in (*options.changed(), *["items"] * bool(items)):
        if name in (*FILE_SETTINGS, "items"):
            raise InputError(f"{name}: this needs a file of answers")
    return Outcome(judgements_of(source), source.simulated) if source else None
