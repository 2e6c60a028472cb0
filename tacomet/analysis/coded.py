"""One question of one study, as arrays.

A *panel* is the answers that one crowd gave to one item, and each panel has a label. Item i has
panel 2i, from this study's crowd, and panel 2i + 1, carried over from an earlier study.
"""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property

import numpy as np

from tacomet.judgements import FIRST, SECOND, TIE, Judgements, Row, Scale
from tacomet.stats.annotator_variance import Crowd
from tacomet.stats.arrays import Flags, Floats, Ints, codes_of, ratio
from tacomet.stats.bootstrap import Grouping

EVERY_SYSTEM = "all"


@dataclass(frozen=True)
class Coverage:
    """What became of the rows. `incomplete` rows have some answers; `missing` rows have none."""

    rows: int
    blank: int
    incomplete: int
    missing: int
    tied: int
    withdrawn: int
    carried: int  # rows with answers from an earlier study

    @property
    def provisional(self) -> bool:
        return self.incomplete + self.missing > 0


def classes_of(scale: Scale) -> tuple[str, ...]:
    """None for a question that is answered with a number."""
    by_kind = {"preference": (FIRST, SECOND, TIE), "yes-no": scale.levels, "choice": scale.levels}
    return by_kind.get(scale.kind, ())


class Coded:
    def __init__(self, study: Judgements, scale: Scale, *, with_excluded: bool = False) -> None:
        self.study, self.scale, self.classes = study, scale, classes_of(scale)
        place = {item.key: at for at, item in enumerate(study.items)}
        self.quotas = np.array([item.quota for item in study.items], np.intp)
        is_withdrawn = np.array([item.withdrawn for item in study.items] + [False])

        self.rows: Sequence[Row] = study.rows
        self.grouping = Grouping.of(row.group for row in self.rows)
        self.row_items = np.array([place.get(row.item or "", -1) for row in self.rows], np.intp)
        self.withdrawn: Flags = is_withdrawn[self.row_items]
        self.asked: Flags = (self.row_items >= 0) & ~self.withdrawn
        self.given = np.array([row.given_seconds or np.nan for row in self.rows], float)

        given = [answer for answer in study.answers if answer.question == scale.name]
        items, names, _, values, excluded, sources = list(zip(*given, strict=True)) or [()] * 6
        panels = np.array([2 * place[item] for item in items], np.intp)
        panels += np.array(list(map(bool, sources)), bool)
        is_excluded = np.array(excluded, bool) & ~is_withdrawn[panels // 2]
        self.excluded_answers = int(is_excluded.sum())
        self.put_back: Flags = np.zeros(2 * len(study.items), bool)  # by panel
        self.put_back[panels[is_excluded]] = with_excluded
        self.sources: Ints = np.zeros(len(self.put_back), np.intp)  # by panel: which crowd's it is
        self.sources[panels] = codes_of(sources)
        kept = np.flatnonzero(~is_withdrawn[panels // 2] & (with_excluded | ~is_excluded))
        kept = kept[np.argsort(panels[kept], kind="stable")]
        code = {name: at for at, name in enumerate(self.classes)}
        self.panels: Ints = panels[kept]  # by answer, in order
        self.values: Floats = np.array([code[v] for v in values] if code else values, float)[kept]
        self.annotators: Ints = codes_of(codes_of(names)[kept].tolist())
        self.sizes: Ints = np.bincount(self.panels, minlength=2 * len(study.items))  # by panel
        self.starts: Ints = np.cumsum(self.sizes) - self.sizes

    @cached_property
    def rows_by_system(self) -> dict[str, Ints]:
        return {s: rows for s, rows in self._rows.items() if s not in self.study.unshown_systems}

    @cached_property
    def old_rows(self) -> dict[str, Ints]:
        """By system, those on which drift is measured. It favours neither side of a pair."""
        old = () if self.scale.kind == "preference" else self.study.earlier_systems
        return {system: rows for system, rows in self._rows.items() if system in old}

    def answered_by_both(self, first: str, second: str) -> Flags | None:
        """By row: whether neither system is blank for its prompt. None if that is so for all."""
        rows = np.concatenate([self._rows[first], self._rows[second]])
        unasked = rows[~self.asked[rows]]
        return ~np.isin(self._prompts, self._prompts[unasked]) if len(unasked) else None

    @cached_property
    def _prompts(self) -> Ints:
        return codes_of((r.group, r.given_seconds, r.facets.get("relation")) for r in self.rows)

    @cached_property
    def _rows(self) -> dict[str, Ints]:
        """A match is a row of both of its systems. Other questions about a match are of neither."""
        found: dict[str, list[int]] = {}
        for at, row in enumerate(self.rows):
            sides = (row.system, row.rival) if self.scale.kind == "preference" else (EVERY_SYSTEM,)
            for system in dict.fromkeys(sides) if row.rival else (row.system,):
                found.setdefault(system, []).append(at)
        return {system: np.array(rows, np.intp) for system, rows in found.items()}

    @cached_property
    def panel_grouping(self) -> Grouping:
        """An item that rows of several groups share goes with the first of them."""
        codes, rows = np.zeros(len(self.quotas), np.intp), np.flatnonzero(self.asked)[::-1]
        codes[self.row_items[rows]] = self.grouping.codes[rows]
        return Grouping(np.repeat(codes, 2), self.grouping.count)

    @cached_property
    def crowd(self) -> Crowd:
        """An item that stands for rows of many groups is resampled as if each had its own."""
        items, count = self.row_items[self.asked], self.grouping.count
        cells, rows = np.unique(items * count + self.grouping.codes[self.asked], return_counts=True)
        squares, totals = (
            np.bincount(cells // count, w, len(self.quotas)) for w in (rows**2, rows)
        )
        seen = ratio(np.sqrt(squares), totals.astype(float), 1)[self.panels // 2]
        return Crowd(self.annotators, self.panel_grouping.codes[self.panels], seen)

    @property
    def finished(self) -> Flags:
        """By item: whether this study's own crowd has given all its answers."""
        return np.asarray(self.sizes[::2] >= np.maximum(self.quotas, 1))

    @cached_property
    def reported(self) -> Flags:
        """By answer: whether its item stands for some row."""
        return np.isin(self.panels // 2, self.row_items[self.asked])

    @cached_property
    def row_panels(self) -> Ints:
        """The carried panel where there is one, or else the study's own; -1 with no answers."""
        own = 2 * self.row_items[self.asked]
        panels = np.full(len(self.rows), -1)
        chosen = own + (self.sizes[own + 1] > 0)
        panels[self.asked] = np.where(self.sizes[chosen] > 0, chosen, -1)
        return panels

    def answers_for(self, *rows: Ints) -> int:
        """How many answers stand behind those rows. A shared item's are counted once."""
        panels = np.unique(self.row_panels[np.concatenate(rows)])
        return int(self.sizes[panels[panels >= 0]].sum())

    def coverage(self, rows: Ints, tied: Flags) -> Coverage:
        """`tied` is by panel."""
        asked = rows[self.asked[rows]]
        items, panels = self.row_items[asked], self.row_panels[asked]
        is_short = self.sizes[2 * items] < self.quotas[items]
        return Coverage(
            rows=len(rows),
            blank=int((self.row_items[rows] < 0).sum()),
            incomplete=int((is_short & (panels >= 0)).sum()),
            missing=int((panels < 0).sum()),
            tied=int(tied[panels[panels >= 0]].sum()),
            withdrawn=int(self.withdrawn[rows].sum()),
            carried=int((self.sizes[2 * items + 1] > 0).sum()),
        )
