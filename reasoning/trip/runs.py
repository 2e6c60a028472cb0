"""Storing a run's answers, and reading them back."""

import json
from collections.abc import Iterator, Sequence
from pathlib import PurePath
from typing import Any

from accounts import stored
from generation.datasets import file_lineage
from reasoning.action_tasks import as_name
from reasoning.trip.data import training_examples
from reasoning.trip.models import TripAnswer, TripData, TripPair, TripRun
from tacomet.tables import TableFile
from tacomet.trip import tiers_passed
from tacomet.trip.as_json import prediction_as_json
from tacomet.trip.prediction_files import Answer, read_predictions, seen_warning
from tacomet.trip.scoring import TIERS, shares
from worker.bulk import hidden, insert_rows


def write_hidden(run: TripRun, pairs: Sequence[TripPair], answers: Sequence[Answer]) -> None:
    """Score it where there are gold answers, and store it, ready for `publish`."""
    both = list(zip(pairs, answers, strict=True))
    passed = [tiers_passed(p.example, a.prediction) if p.example else None for p, a in both]
    scored = [tiers for tiers in passed if tiers is not None]
    run.shares = list(shares(scored)) if scored else None
    run.pair_count, run.seen_count = len(pairs), sum(answer.seen for answer in answers)
    with hidden(run):
        rows = (
            (run.pk, pair.pk, json.dumps(prediction_as_json(answer.prediction)), tiers, answer.seen)
            for (pair, answer), tiers in zip(both, passed, strict=True)
        )
        insert_rows(TripAnswer, ("run_id", "pair_id", "given", "passed", "seen"), rows)


def import_run(
    data: TripData, file: TableFile, *, name: str = "", system: str = "", trained_on: str = ""
) -> tuple[TripRun, list[str]]:
    """Store predictions that were made elsewhere, and give warnings about them."""
    if name:
        stored.check_new_name(TripRun, data.project, name)
    for label in filter(None, (system, trained_on)):
        stored.check_name(label)
    data.check_has_answers()
    answers, warnings = read_predictions(file, training_examples(data, None))
    run = TripRun(
        project=data.project,
        name=name or as_name(PurePath(file.name).stem),
        data=data,
        system=system,
        trained_on=trained_on or "not stated",
        lineage=stored.lineage(predictions=file_lineage(file), pairs=data.fingerprint),
    )
    write_hidden(run, list(data.pairs.all()), list(filter(None, answers)))
    return stored.publish(run), warnings


def answers_of(run: TripRun) -> Iterator[Answer]:
    for answer in run.answers.select_related("pair").defer("pair__stories", "pair__gold"):
        yield Answer(answer.pair.example_id, answer.prediction, answer.seen)


def warnings_about(run: TripRun) -> list[str]:
    return [seen_warning(run.seen_count, run.pair_count)] * bool(run.seen_count)


def describe(run: TripRun) -> dict[str, Any]:
    """As a job's result and the command's JSON give it."""
    scores = run.scores._asdict() if run.scores else dict.fromkeys(TIERS)
    sizes = {"pairs": run.pair_count, "seen_in_training": run.seen_count, "seconds": run.seconds}
    return stored.summary(run) | scores | sizes | {"warnings": warnings_about(run)}
