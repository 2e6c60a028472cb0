"""Adaptive collection: an item's quota is only as many answers as are sure to be needed."""

from collections.abc import Mapping

from annotation.models import Item, Study
from annotation.reuse import originals, sources_of


def form_of(study: Study) -> str | None:
    """exact, strong, or None for a full quota on every item."""
    form: str | None = study.plan["options"].get("adaptive")
    return form


def is_adaptive(study: Study) -> bool:
    """Whether the number of an item's answers, carried ones too, may depend on what they say."""
    return any(map(form_of, (study, *sources_of(study))))


def settled_labels(study: Study) -> dict[int, Mapping[str, str]]:
    """By item number and question, the label on which the stronger form stopped."""
    labels: dict[int, Mapping[str, str] | None] = {}
    if form_of(study) == "strong":
        labels |= study.items.values_list("number", "settled_as")
    if any(form_of(source) == "strong" for source in sources_of(study)):
        carried = set(study.items.filter(role=Item.Role.CARRIED).values_list("number", flat=True))
        labels |= {n: item.settled_as for n, item in originals(study) if n in carried}
    return {number: label for number, label in labels.items() if label}
