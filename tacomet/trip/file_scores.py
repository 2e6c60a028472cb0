"""Scoring a file of predictions against a file of pairs, with nothing stored."""

from typing import Any, NamedTuple

from tacomet.tables import TableFile
from tacomet.trip import tiers_passed
from tacomet.trip.comparison import Compared, System, compare_systems
from tacomet.trip.prediction_files import read_predictions
from tacomet.trip.reading import read_with_answers


class FileScores(NamedTuple):
    compared: Compared
    facts: dict[str, Any]
    warnings: list[str]


def score_file(
    predictions: TableFile, gold: TableFile, split: str | None, *, allow_missing: bool
) -> FileScores:
    found = read_with_answers(gold, split, "test")
    examples = found.pairs
    answers, warnings = read_predictions(predictions, examples, allow_missing=allow_missing)
    passed = [
        tiers_passed(example, answer.prediction) if answer else 0
        for example, answer in zip(examples, answers, strict=True)
    ]
    system = System(predictions.name, [passed])
    compared = compare_systems([system], [example.story_id for example in examples])
    sizes = {"pairs": len(examples), "missing": answers.count(None)}
    return FileScores(
        compared, compared.scores_as_json(system) | sizes, [*found.warnings, *warnings]
    )
