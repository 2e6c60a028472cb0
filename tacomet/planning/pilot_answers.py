"""What a pilot's single answers show: how far annotators agree, and in what ways they differ."""

import math
from functools import cached_property
from typing import Any

import numpy as np
from scipy.special import log_ndtr

from tacomet.analysis.agreeing import comparable
from tacomet.planning.pilot_rows import FEWEST_PILOT_HEADS, SCORES, PilotRows
from tacomet.stats.arrays import Floats, Ints, ratio

_FEWEST_REPEATED = 10  # items with two answers or more
_FEWEST_ANNOTATORS = 5
_NOISE_POINTS = 2000


class PilotAnswers:
    """The answers behind finished rows, as scores, points, numbers or log seconds."""

    def __init__(self, rows: PilotRows) -> None:
        coded, kind = rows.coded, rows.coded.scale.kind
        self._rows, self._coded = rows, coded
        kept = np.isin(coded.panels, coded.row_panels[rows.answered]) & comparable(coded)
        self.panels, self.annotators = coded.panels[kept], coded.annotators[kept]
        values = coded.values[kept]
        if kind in SCORES:
            values = rows.one_way(SCORES[kind][values.astype(np.intp)], self.panels)
        self.values: Floats = np.log(values) if kind == "interval" else values
        self._sizes = np.bincount(self.panels)[self.panels].astype(float)  # by answer

    @cached_property
    def variance(self) -> float:
        """Each item weighs the same, however many answers it has."""
        mean = np.average(self.values, weights=1 / self._sizes)
        return float(np.average((self.values - mean) ** 2, weights=1 / self._sizes))

    @cached_property
    def residuals(self) -> Floats:
        """From the item's mean, and scaled up to the noise's size. Zero for a lone answer."""
        means = np.bincount(self.panels, self.values)[self.panels] / self._sizes
        return np.asarray((self.values - means) * np.sqrt(ratio(self._sizes, self._sizes - 1, 0.0)))

    @property
    def annotator_count(self) -> float:
        shares = np.bincount(self.annotators) / len(self.annotators)
        return 1 / float(shares @ shares)

    def measures(self) -> dict[str, Any]:
        kind, repeated = self._coded.scale.kind, self._sizes > 1
        found: dict[str, Any] = {} if kind in SCORES else {"spread": math.sqrt(self.variance)}
        if kind == "preference":
            found["ties"] = min(float(np.average(self.values == 0.5, weights=1 / self._sizes)), 0.8)
        if len(np.unique(self.panels[repeated])) < _FEWEST_REPEATED:
            return found
        residuals = self.residuals[repeated]
        noise = float(np.average(residuals**2, weights=1 / self._sizes[repeated]))
        found["agreement"] = min(max(1 - noise / self.variance, 0.02), 0.95)
        if kind == "interval" and noise:
            points = (np.arange(_NOISE_POINTS) + 0.5) / _NOISE_POINTS
            found["noise"] = tuple(np.quantile(residuals, points, method="inverted_cdf").tolist())
        if kind != "preference" and (bias := self._leaning([np.ones(len(self._coded.sizes))])):
            found["bias"] = min(max(bias[0], 0), 0.9)
        return found

    def likeness(self, agreement: float) -> dict[str, float]:
        """Correlations of merit. Different items' noise is apart, so it is in no covariance."""
        rows, of_items = self._rows, agreement * self.variance
        across, within, within_pairs = [], 0.0, 0
        for one, other in rows.pairs:
            if rows.figure == "preference":
                gaps = self._merits(one)[0] / math.sqrt(of_items)
            else:
                one, other, _ = rows.unshared(one, other)
                if len(one) < FEWEST_PILOT_HEADS:
                    continue
                (first, explained), (second, also) = self._merits(one), self._merits(other)
                left = max(of_items - (explained + also) / 2, 0.05 * of_items)
                across.append(alike := min(max(float(np.mean(first * second)) / left, 0), 0.9))
                gaps = (first - second) * rows.weights(one) / math.sqrt(2 * left * (1 - alike))
            sizes = np.bincount(rows.heads[one])
            within += float((np.bincount(rows.heads[one], gaps) ** 2).sum() - gaps @ gaps)
            within_pairs += int(sizes @ (sizes - 1))
        found = {"system_correlation": float(np.mean(across))} if across else {}
        if within_pairs:
            found["head_correlation"] = min(max(within / within_pairs, 0), 1)
        return found

    def _merits(self, rows: Ints) -> tuple[Floats, float]:
        """Mean answers less what the system and the given interval explain; and that variance."""
        panels, given = self._coded.row_panels[rows], self._rows.given(rows)
        means = np.bincount(self.panels, self.values / self._sizes)[panels]
        slope = float(np.mean(given * means))
        return means - means.mean() - slope * given, slope**2

    def taste(self, usual: float) -> float | None:
        """A pilot says little of it, so this is its mean given an exponential prior of `usual`."""
        coded, contrasts = self._coded, []
        for pair in self._rows.pairs:
            one, other = (
                np.bincount(coded.row_panels[rows], self._rows.weights(rows), len(coded.sizes))
                for rows in pair
            )
            contrasts.append(one if coded.scale.kind == "preference" else one - other)
        if (found := self._leaning(contrasts)) is None:
            return None
        sides = 1 if self._coded.scale.kind == "preference" else 2
        estimate, error = (sides * each for each in found)
        z = (estimate - error**2 / usual) / error  # of a normal that is cut off at zero
        above = z + math.exp(-(z**2) / 2 - log_ndtr(z)) / math.sqrt(2 * math.pi)
        return min(error * above, 0.5) if z > -1000 else usual

    def _leaning(self, weightings: list[Floats]) -> tuple[float, float] | None:
        """The mean product of two of one annotator's weighted residuals, and its standard error.

        It is a share of the answers' variance. Each item's mean has taken up part of it.
        """
        products, pairs = np.zeros((2, self.annotators.max() + 1))
        for by_panel in weightings:
            weights = by_panel[self.panels] * (self._sizes > 1)
            kept = weights**2 * np.sqrt(1 - 1 / self._sizes)
            for total, terms in ((products, weights * self.residuals), (pairs, kept)):
                total += np.bincount(self.annotators, terms) ** 2
                total -= np.bincount(self.annotators, terms**2)
        if (count := np.count_nonzero(pairs > 1e-9)) < _FEWEST_ANNOTATORS:
            return None
        mean = products.sum() / pairs.sum()
        error = np.linalg.norm(products - mean * pairs) / pairs.sum() * count / (count - 1)
        return (float(mean) / self.variance, float(error) / self.variance) if error else None
