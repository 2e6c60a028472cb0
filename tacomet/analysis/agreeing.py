"""How much a question's annotators agreed, and where they did not."""

from collections.abc import Mapping
from dataclasses import replace
from typing import NamedTuple

import numpy as np

from tacomet.analysis.coded import Coded
from tacomet.analysis.figures import through
from tacomet.analysis.preference import FIRST_SIDE_WINS
from tacomet.stats import agreement as coefficients
from tacomet.stats.arrays import Flags, Floats, Ints, ratio, sums_by
from tacomet.stats.bootstrap import Estimate
from tacomet.stats.confidence import figure_of
from tacomet.stats.correlation import Axis, on_logs, on_ranks, on_raw
from tacomet.stats.figure import Figure, undefined
from tacomet.stats.split_half import ceiling, reliability, split_half

TITLES = {
    "alpha_nominal": "Krippendorff's alpha, nominal",
    "alpha_ordinal": "Krippendorff's alpha, ordinal",
    "alpha_interval": "Krippendorff's alpha, interval",
    "alpha_log": "Krippendorff's alpha, interval on logs",
    "fleiss_kappa": "Fleiss' kappa",
    "split_half": "Split-half reliability",
    "ceiling": "Ceiling on a correlation",
    "split_half_log": "Split-half reliability, on logs",
    "ceiling_log": "Ceiling on log-Pearson",
    "split_half_rank": "Split-half reliability, on ranks",
    "ceiling_rank": "Ceiling on Spearman",
}
_MOST_DISPUTED = 10


class Dispute(NamedTuple):
    item: str
    shown: Mapping[str, str]
    answers: list[str | float]
    spread: float


class _Panels:
    """Some of a question's answers. Two crowds' answers are never paired."""

    def __init__(self, coded: Coded, among: Flags) -> None:
        self._coded, self._kept = coded, among & comparable(coded)
        self._panels, self.values = coded.panels[self._kept], coded.values[self._kept]
        self._paired = int((np.bincount(self._panels) > 1).sum())

    def coefficient(self, which: coefficients.Coefficient, of: Floats | None = None) -> Figure:
        if not self._paired:
            return undefined("no item has two answers")
        values, groups = self.values if of is None else of, self._coded.panel_grouping
        return self._figure(coefficients.agreement(which, self._panels, values, groups))

    def halves(self, axis: Axis, suffix: str = "", of: Floats | None = None) -> dict[str, Figure]:
        between = undefined("fewer than 3 items have two answers", self._paired)
        if self._paired >= 3:
            values, groups = self.values if of is None else of, self._coded.panel_grouping
            between = self._figure(split_half(self._panels, values, groups, axis))
        return {
            f"split_half{suffix}": through(reliability, between),
            f"ceiling{suffix}": through(ceiling, between),
        }

    def _figure(self, estimate: Estimate) -> Figure:
        if not np.isfinite(estimate.value):
            return undefined("every answer is the same", self._paired)
        pulls = np.zeros(len(self._kept))
        pulls[self._kept] = estimate.pulls
        whole = replace(estimate, pulls=pulls)
        return figure_of(whole, "correlation", self._paired, self._coded.crowd)


def ceilings_of(coded: Coded, rows: Ints) -> dict[str, Figure]:
    """For the labels of just those rows."""
    own = _Panels(coded, np.isin(coded.panels, coded.row_panels[rows]))
    halves = own.halves(on_ranks, "_rank") | own.halves(on_logs, "_log")
    return {key: figure for key, figure in halves.items() if key.startswith("ceiling")}


def agreement_of(coded: Coded) -> dict[str, Figure]:
    """By the keys of TITLES, the one to quote first."""
    panels, kind = _Panels(coded, coded.reported), coded.scale.kind
    coefficient, halves, values = panels.coefficient, panels.halves, panels.values
    found = {}
    if kind == "interval":
        found["alpha_log"] = coefficient(coefficients.INTERVAL_ALPHA, np.log(values))
    if kind == "number":
        found["alpha_interval"] = coefficient(coefficients.INTERVAL_ALPHA)
    if not coded.classes:
        found["alpha_ordinal"] = coefficient(coefficients.ORDINAL_ALPHA)
    if kind == "likert":
        found["alpha_interval"] = coefficient(coefficients.INTERVAL_ALPHA)
    if coded.classes or kind == "likert":
        found["alpha_nominal"] = coefficient(coefficients.NOMINAL_ALPHA)
        found["fleiss_kappa"] = coefficient(coefficients.FLEISS_KAPPA)
    if kind == "interval":
        return found | halves(on_logs, "_log") | halves(on_ranks, "_rank")
    if kind == "preference":
        return found | halves(on_raw, of=FIRST_SIDE_WINS[values.astype(np.intp)])
    return found if kind == "choice" else found | halves(on_raw)


def first_answers(coded: Coded) -> int | None:
    """Adaptive collection asks again where people differ, so only first answers are compared."""
    if not coded.study.adaptive:
        return None
    return max(int(coded.sizes[::2][coded.finished].min(initial=100)), 2)


def comparable(coded: Coded) -> Flags:
    if (most := first_answers(coded)) is None:
        return np.ones(len(coded.panels), bool)
    return np.arange(len(coded.panels)) - coded.starts[coded.panels] < most


def disputes_of(coded: Coded) -> list[Dispute]:
    """By the share of pairs of answers that differ, or else by their sd (of logs, for time)."""
    sizes, size = coded.sizes.astype(float), len(coded.sizes)
    if coded.classes:
        votes = sums_by(coded.panels, np.eye(len(coded.classes))[coded.values.astype(int)], size)
        spreads = ratio(sizes**2 - np.square(votes).sum(axis=1), sizes * (sizes - 1), 0)
    else:
        values = np.log10(coded.values) if coded.scale.kind == "interval" else coded.values
        means = ratio(np.bincount(coded.panels, values, size), sizes, 0)
        squares = np.bincount(coded.panels, np.square(values - means[coded.panels]), size)
        spreads = np.sqrt(ratio(squares, sizes - 1, 0))
    # Two answers that differ would otherwise outrank five that split three to two.
    usual = np.median(sizes[sizes > 0]) if sizes.any() else 0
    candidates = np.unique(coded.panels[coded.reported])
    candidates = candidates[(spreads[candidates] > 1e-9) & (sizes[candidates] >= min(usual, 5))]
    disputes: list[Dispute] = []
    for panel in candidates[np.argsort(-spreads[candidates].round(9), kind="stable")]:
        if len(disputes) == _MOST_DISPUTED:
            break
        item = coded.study.items[panel // 2]
        given = np.sort(coded.values[coded.starts[panel] :][: coded.sizes[panel]]).tolist()
        answers = [coded.classes[int(value)] for value in given] if coded.classes else given
        disputes.append(Dispute(item.key, item.shown, list(answers), float(spreads[panel])))
    return disputes
