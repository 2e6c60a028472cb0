"""What a plan takes to be true of the systems, the heads and the annotators."""

import math
from dataclasses import dataclass, field
from typing import Any, Literal

FigureName = Literal["valid", "spearman", "log-pearson", "mean", "preference"]
CORRELATIONS = ("spearman", "log-pearson")
MAJORITIES = ("valid", "preference")
MOST_ANSWERS, MOST_SYSTEMS = 25, 50


@dataclass(frozen=True)
class Population:
    """The settings of the same names in `PlanOptions` say what each number means."""

    figure: FigureName
    baseline: float
    stated_for: int = 5
    systems: int = 2
    rows: float = 5.44  # TimeATOMIC's test split
    shared: float = 0.0
    agreement: float = 0.3
    spread: float = 1.0
    ties: float = 0.0
    head_correlation: float = 0.2
    system_correlation: float = 0.3
    bias: float = 0.1
    taste: float = 0.005
    # Only a pilot sets the rest.
    centred: bool = False  # the baseline is midway between the systems, not the weaker one's
    noise: tuple[float, ...] = field(default=(), repr=False)  # answers less their item's mean
    variance_scale: float = 1.0  # the variance that it showed, over the one that these imply
    item_scale: float = 1.0  # likewise for its items a head
    freedom: float = math.inf

    @property
    def pairs(self) -> int:
        return math.comb(self.systems, 2)

    @property
    def items_per_head(self) -> float:
        """Each system gives a prompt's usual output by chance, so that two match as `shared`."""
        if self.figure == "preference":
            return self.item_scale * self.rows * self.pairs
        own = 1 - math.sqrt(self.shared)
        return self.item_scale * self.rows * (self.systems * own + 1 - own**self.systems)


# A TimeATOMIC head's intervals are uncorrelated, and so is what its rows add to a correlation.
_INTERVALS = {"baseline": 0.39, "spread": 3.0, "agreement": 0.4, "head_correlation": 0.0}
_USUAL: dict[FigureName, dict[str, Any]] = {
    "valid": {"baseline": 0.767},
    "spearman": _INTERVALS,
    "log-pearson": _INTERVALS,
    "mean": {"baseline": 0.0, "agreement": 0.4},
    "preference": {"baseline": 0.5, "bias": 0.0, "taste": 0.02},
}


def usual_population(figure: FigureName) -> Population:
    return Population(figure, **_USUAL[figure])
