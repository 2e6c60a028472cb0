"""A pilot's rows: their labels, which of them pair up, and what each head adds to a figure."""

import math
from collections import Counter, defaultdict
from functools import cached_property
from itertools import combinations
from typing import Any, NamedTuple

import numpy as np

from tacomet.analysis.coded import Coded
from tacomet.analysis.labelling import headline
from tacomet.analysis.preference import FIRST_SIDE_WINS
from tacomet.errors import InputError, counted, quoted
from tacomet.planning.population import CORRELATIONS, MOST_SYSTEMS, FigureName
from tacomet.stats.arrays import Floats, Ints, codes_of
from tacomet.stats.bootstrap import gradient
from tacomet.stats.correlation import moments, on_logs, on_ranks, pearson, why_undefined

FEWEST_PILOT_HEADS = 10
SCORES = {"yes-no": np.array([1.0, 0.0]), "preference": FIRST_SIDE_WINS}  # by class


class Tally(NamedTuple):
    level: float
    by_unit: Floats  # what each unit adds to it, times the number of units


class PilotRows:
    """Of the chosen systems. Rows are given as their places in the study's."""

    def __init__(self, coded: Coded, figure: FigureName, between: list[str]) -> None:
        self.coded, self.figure, self.systems = coded, figure, _chosen(coded, between)
        sides = np.bincount(np.concatenate([[], *self.systems.values()]).astype(np.intp))
        self.rows = np.flatnonzero(sides > (figure == "preference" and len(self.systems) > 1))
        self.asked = self.rows[coded.asked[self.rows]]
        self.heads = codes_of(row.group for row in coded.rows)
        self.labels = self._labels()
        self.answered = self.rows[np.isfinite(self.labels[self.rows])]
        if (count := len(np.unique(self.heads[self.answered]))) < FEWEST_PILOT_HEADS:
            raise InputError(
                f"{coded.study.name} has finished items of {counted(count, 'head')}, and a plan "
                f"needs {FEWEST_PILOT_HEADS}."
            )

    def _labels(self) -> Floats:
        """NaN for a row whose item is unfinished, since it is noisier than a finished one."""
        coded, labels = self.coded, np.full(len(self.coded.rows), np.nan)
        found = headline(coded, split_ties=True)
        if coded.classes:
            found = found.score(SCORES[coded.scale.kind])
        rows = np.flatnonzero(coded.row_panels >= 0)
        panels = coded.row_panels[rows]
        is_finished = (coded.sizes[panels] >= coded.quotas[panels // 2]) | (panels % 2 == 1)
        labels[rows[is_finished]] = self.one_way(found.by_panel[panels], panels)[is_finished]
        return labels

    def one_way(self, scores: Floats, panels: Ints) -> Floats:
        """A preference as the wins of the system whose name comes first, on either side."""
        coded = self.coded
        turned = [at for at, row in enumerate(coded.rows) if "" < row.rival < row.system]
        is_turned = np.isin(panels, coded.row_panels[turned]) & (self.figure == "preference")
        return np.where(is_turned, 1 - scores, scores)

    @cached_property
    def pairs(self) -> list[tuple[Ints, Ints]]:
        """Each two systems' rows in the finished heads that both have; for a preference, matches.

        A pilot of some of a study's items leaves most heads in part, and those show no pairing.
        """
        waiting = self.heads[np.setdiff1d(self.asked, self.answered)]
        found = []
        for one, other in self._by_twos(
            self.answered[~np.isin(self.heads[self.answered], waiting)]
        ):
            if self.figure == "preference":
                one = other = np.intersect1d(one, other)
            both = np.intersect1d(self.heads[one], self.heads[other])
            if len(both) >= FEWEST_PILOT_HEADS:
                first, second = (rows[np.isin(self.heads[rows], both)] for rows in (one, other))
                found.append((first, second))
        return found

    def _by_twos(self, among: Ints) -> list[tuple[Ints, Ints]]:
        return list(combinations([np.intersect1d(r, among) for r in self.systems.values()], 2))

    def unshared(self, one: Ints, other: Ints) -> tuple[Ints, Ints, int]:
        """Two systems' rows for the prompts on which they differ, and how many both have."""
        first, second = self._by_prompt(one), self._by_prompt(other)
        both = [(at, second[prompt]) for prompt, at in first.items() if prompt in second]
        one, other = np.array(both, np.intp).reshape(-1, 2).T
        differ = self.coded.row_items[one] != self.coded.row_items[other]
        return one[differ], other[differ], len(both)

    def _by_prompt(self, rows: Ints) -> dict[object, int]:
        turns: Counter[object] = Counter()
        found: dict[object, int] = {}
        for at in rows.tolist():
            row = self.coded.rows[at]
            prompt = row.group, row.given_seconds, *row.facets.values()
            turns[prompt] += 1
            found[prompt, turns[prompt]] = at
        return found

    @cached_property
    def _outputs(self) -> list[int]:
        """How many each system, or each pair for a preference, has for each of its heads.

        A row that repeats an item is news only to a correlation.
        """
        outputs: dict[object, set[int]] = defaultdict(set)
        for at in self.asked.tolist():
            row = self.coded.rows[at]
            output = at if self.figure in CORRELATIONS else self.coded.row_items[at]
            outputs[row.group, frozenset((row.system, row.rival))].add(output)
        return list(map(len, outputs.values()))

    @property
    def items_per_head(self) -> float:
        """For a head that every system has, even if none here is so."""
        sides = math.comb(len(self.systems), 2 if self.figure == "preference" else 1)
        return len(np.unique(self.coded.row_items[self.asked])) * sides / len(self._outputs)

    def layout(self) -> dict[str, Any]:
        """What needs no answers."""
        found: dict[str, Any] = {"rows": float(np.mean(self._outputs))}
        if len(self.systems) > 1:
            found["systems"] = len(self.systems)
        if len(self.systems) > 1 and self.figure != "preference":
            pairs = [self.unshared(*pair) for pair in self._by_twos(self.asked)]
            if prompts := sum(count for _, _, count in pairs):
                found["shared"] = min(1 - sum(len(rows) for rows, _, _ in pairs) / prompts, 0.95)
        return found

    def given(self, rows: Ints) -> Floats:
        """Standard scores of the logs, or zeros where the figure has no use for them."""
        given = self.coded.given[rows]
        if self.figure not in CORRELATIONS or np.isnan(given).any():
            return np.zeros(len(rows))
        return on_logs(given)(given)

    def weights(self, rows: Ints) -> Floats:
        """How much a rise in each row's label raises the figure."""
        return self.given(rows) if self.figure in CORRELATIONS else np.ones(len(rows))

    def tally(self, rows: Ints, units: Ints) -> Tally | None:
        """By the figure's first-order expansion, which is what a bootstrap of it sees."""
        labels, given = self.labels[rows], self.coded.given[rows]
        if self.figure not in CORRELATIONS:
            level, by_row = float(labels.mean()), (labels - labels.mean()) / len(rows)
        elif np.isnan(given).any() or why_undefined({"given": given, "label": labels}):
            return None
        else:
            axis = on_ranks if self.figure == "spearman" else on_logs
            terms = moments(axis(given)(given), axis(labels)(labels))
            sums = terms.sum(axis=0)
            level, by_row = float(pearson(sums)), terms @ gradient(pearson, sums)
        by_unit = np.bincount(np.unique(units, return_inverse=True)[1], by_row)
        return Tally(level, by_unit * len(by_unit))


def _chosen(coded: Coded, between: list[str]) -> dict[str, Ints]:
    known = coded.rows_by_system
    for name in between:
        if name not in known:
            names = ", ".join(map(quoted, list(known)[:MOST_SYSTEMS]))
            raise InputError(f"between: there is no {quoted(name)}, only {names}")
    chosen = {name: known[name] for name in between or known}
    if len(chosen) > MOST_SYSTEMS:
        raise InputError(f"between: choose at most {MOST_SYSTEMS} of the {len(known):,} systems")
    return chosen
