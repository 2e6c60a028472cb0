"""Published figures on the official test split, of systems trained on the official train split."""

from collections.abc import Mapping
from typing import Any, NamedTuple

PUBLISHED_NOTE = (
    "The published systems were trained on the official train split (799 pairs) and scored on the "
    "official test split (351 pairs). The figures are those of Storks et al. (2021) and of Khalifa "
    "and Tavernor's report."
)


class Published(NamedTuple):
    name: str
    percents: tuple[float, float, float]
    variant: str = ""
    base: str = ""  # its hub name without the owner; blank for any
    settings: Mapping[str, Any] = {}

    @property
    def text(self) -> str:
        return " / ".join(f"{percent:.1f}" for percent in self.percents)


_ALL_LOSSES = {"omit_loss": "none"}
_NO_STORY_LOSS = {"omit_loss": "story"}
PUBLISHED = (
    Published("Chance", (49.5, 10.7, 0)),
    Published("Tiered, BERT-base", (72.1, 16.5, 4.8), "tiered", "bert-base", _ALL_LOSSES),
    Published("Tiered, RoBERTa-base", (72.4, 22.5, 6.3), "tiered", "roberta-base", _ALL_LOSSES),
    Published("Tiered, BERT-large", (70.9, 21.9, 8.3), "tiered", "bert-large", _ALL_LOSSES),
    Published("Tiered, RoBERTa-large", (75.2, 18.8, 5.7), "tiered", "roberta-large", _ALL_LOSSES),
    Published(
        "Tiered, RoBERTa-large, no story loss",
        *((73.6, 22.4, 10.6), "tiered", "roberta-large", _NO_STORY_LOSS),
    ),
    Published("COMET, max pooling", (74.4, 11.7, 2.8), "comet", "", {"pooling": "max"}),
    Published("COMET, average pooling", (58.9, 1.2, 0), "comet", "", {"pooling": "average"}),
    Published("wikiHow transfer, RoBERTa", (74.9, 21.4, 5.1), "wikihow", "roberta"),
    Published("wikiHow transfer, BERT", (38.2, 0, 0), "wikihow", "bert"),
    Published("EntNet", (40.7, 0, 0), "entnet"),
)


def published_as(variant: str, base: str, settings: Mapping[str, Any]) -> Published | None:
    """The published system that a model is a replication of."""
    encoder = base.rpartition("/")[2].casefold()
    for each in PUBLISHED:
        is_set_alike = all(settings.get(key) == value for key, value in each.settings.items())
        if each.variant == variant and encoder.startswith(each.base) and is_set_alike:
            return each
    return None
