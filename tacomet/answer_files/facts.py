"""What was found in a file of answers, as JSON."""

from collections.abc import Mapping
from typing import Any

from tacomet.answer_files.labels import Label
from tacomet.answer_files.reading import Outcome


def label_facts(outcome: Outcome[Any]) -> dict[str, Any]:
    labels, annotators = outcome.result
    facts = {"labels": labels, "tied": _tied(labels), "simulated": outcome.simulated}
    return facts | ({"annotators": annotators} if annotators else {})


def replay_facts(outcome: Outcome[Any], rule: str) -> dict[str, Any]:
    found: dict[str, Any] = outcome.result._asdict()
    return found | {"rule": rule, "tied": _tied(found["labels"]), "simulated": outcome.simulated}


def correlation_facts(outcome: Outcome[Any]) -> dict[str, Any]:
    figures = vars(outcome.result)
    reasons = {name: figure.reason for name, figure in figures.items() if figure.value is None}
    values = {name: figure.value for name, figure in figures.items()}
    return {
        "n": outcome.result.pearson.n,
        **values,
        "undefined": reasons,
        "simulated": outcome.simulated,
    }


def _tied(labels: Mapping[str, Label]) -> int:
    return sum(label is None for label in labels.values())
