from collections.abc import Iterator, Mapping
from typing import Any

from django import template
from django.urls import reverse

from tacomet.intervals import describe_seconds
from tacomet.money import money

_SECTIONS = {
    "Experiments": "experiments",
    "Datasets": "datasets",
    "Models": "models",
    "Generations": "systems",
    "Studies": "studies",
    "Reports": "reports",
    "Rankings": "rankings",
    "TRIP": "trip",
    "Playground": "playground",
    "Planner": "plan",
    "Jobs": "jobs",
}

register = template.Library()
register.filter("duration", describe_seconds)
register.filter("money", money)


@register.filter
def facts(tree: Mapping[str, Any], prefix: str = "") -> Iterator[tuple[str, Any]]:
    """A nested record as (label, value) lines."""
    for key, value in tree.items():
        label = f"{prefix}{key.replace('_', ' ')}"
        if isinstance(value, Mapping):
            yield from facts(value, f"{label}: ")
        elif value is not None:
            yield label, value


@register.simple_tag(takes_context=True)
def sections(context: Mapping[str, Any]) -> list[tuple[str, str, bool]]:
    """Each one's label and address, and whether the page is in it."""
    addresses = {label: reverse(name) for label, name in _SECTIONS.items()}
    return [(label, at, context["request"].path.startswith(at)) for label, at in addresses.items()]
