"""GEN-REF and INNER: which texts are compared, and what their BERTScores add up to.

GEN-REF  mean ± sd over rows of F1(generation, reference). A blank generation scores 0.
INNER    for each head and relation, the mean F1 over pairs of rows with different intervals;
         then mean ± sd over those groups. Blank generations stay out. Lower is better.

Both are from Murata and Kawahara (2024). The sd is the population's (it divides by n).
"""

import math
from collections import defaultdict
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass
from itertools import combinations
from statistics import fmean
from typing import Any

from tacomet.errors import InputError
from tacomet.quadruples import Quadruple
from tacomet.stats.figure import Figure, Measure, undefined

TextPair = tuple[str, str]
Similarity = Callable[[Sequence[TextPair]], Sequence[float]]

MOST_PAIRS = 10_000_000
NO_REFERENCES = "there are no references"


@dataclass(frozen=True)
class Scores:
    """F1 by row, kept so that a report can be limited to the prompts that its systems share."""

    to_reference: list[float | None]
    head_to_reference: list[float | None]
    pairs: list[tuple[int, int, float]]  # two row indices and their F1


@dataclass(frozen=True)
class AutomaticResult:
    gen_ref: Figure
    inner: Figure
    identical_pairs: Figure
    copy_head_gen_ref: Figure

    def as_json(self) -> dict[str, Any]:
        return {
            "gen_ref": {"mean": self.gen_ref.value, "sd": self.gen_ref.sd, "n": self.gen_ref.n},
            "inner": {"mean": self.inner.value, "sd": self.inner.sd, "n": self.inner.n},
            "identical_pairs": self.identical_pairs.value,
            "undefined": {name: f.reason for name, f in vars(self).items() if f.value is None},
        }


def by_row(scores: Scores) -> list[dict[str, float]]:
    """Each row's part in the figures. Its INNER is the mean over the pairs that it is in."""
    beside: dict[int, list[float]] = defaultdict(list)
    for first, second, f1 in scores.pairs:
        beside[first].append(f1)
        beside[second].append(f1)
    return [
        ({} if f1 is None else {"GEN-REF": f1})
        | ({"INNER": fmean(beside[at])} if at in beside else {})
        for at, f1 in enumerate(scores.to_reference)
    ]


def pairs_to_score(rows: Sequence[Quadruple], references: Sequence[str]) -> list[TextPair]:
    """Each once, with those that share texts close together."""
    groups = _groups(rows)
    if sum(math.comb(len(group), 2) for group in groups) > MOST_PAIRS:
        raise InputError(
            f"INNER would compare more than {MOST_PAIRS:,} pairs of rows; "
            "use fewer generations for each head and relation"
        )
    wanted: dict[TextPair, None] = {}
    for group in groups:
        for index in group:
            wanted[rows[index].tail, references[index]] = None
            wanted[rows[index].head, references[index]] = None
        for first, second in _inner_pairs(rows, group):
            wanted[rows[first].tail, rows[second].tail] = None
    return [(a, b) for a, b in wanted if a and b and a != b]


def score_rows(rows: Sequence[Quadruple], references: Sequence[str], f1: Similarity) -> Scores:
    """`f1` is called once, with `pairs_to_score`."""
    distinct = pairs_to_score(rows, references)
    row_pairs = [pair for group in _groups(rows) for pair in _inner_pairs(rows, group)]
    known = dict(zip(distinct, f1(distinct), strict=True))

    def score(a: str, b: str) -> float:
        return 0.0 if not a else 1.0 if a == b else known[a, b]

    with_references = list(zip(rows, references, strict=True))
    return Scores(
        to_reference=[score(row.tail, ref) if ref else None for row, ref in with_references],
        head_to_reference=[score(row.head, ref) if ref else None for row, ref in with_references],
        pairs=[(a, b, score(rows[a].tail, rows[b].tail)) for a, b in row_pairs],
    )


def values_of(
    rows: Sequence[Quadruple], scores: Scores, kept: Sequence[bool]
) -> dict[str, Measure]:
    """What each figure is the mean of, over the rows that are `kept`."""
    by_group: dict[tuple[str, str], list[float]] = defaultdict(list)
    equal = []
    for first, second, f1 in scores.pairs:
        if kept[first] and kept[second]:
            by_group[rows[first].head, rows[first].relation].append(f1)
            equal.append((rows[first].head, float(rows[first].tail == rows[second].tail)))
    inner = [(head, math.fsum(f1s) / len(f1s)) for (head, _), f1s in by_group.items()]
    no_pairs = "no head and relation has generations for two different intervals"

    def over_rows(values: Sequence[float | None]) -> Measure:
        scored = zip(rows, values, kept, strict=True)
        pairs = [(row.head, v) for row, v, keep in scored if keep and v is not None]
        return Measure.of(pairs, NO_REFERENCES)

    return {
        "gen_ref": over_rows(scores.to_reference),
        "inner": Measure.of(inner, no_pairs),
        "identical_pairs": Measure.of(equal, no_pairs),
        "copy_head_gen_ref": over_rows(scores.head_to_reference),
    }


def summarise(rows: Sequence[Quadruple], scores: Scores) -> AutomaticResult:
    measures = values_of(rows, scores, [True] * len(rows))
    return AutomaticResult(**{name: _mean_and_sd(each) for name, each in measures.items()})


def copies_head(row: Quadruple) -> bool:
    """Whether a generation only repeats its head, give or take case, spaces and a full stop."""

    def bare(text: str) -> str:
        return "".join(text.casefold().split()).rstrip(".。")

    return bare(row.tail) == bare(row.head)


def _groups(rows: Sequence[Quadruple]) -> list[list[int]]:
    groups = defaultdict(list)
    for index, row in enumerate(rows):
        groups[row.head, row.relation].append(index)
    return list(groups.values())


def _inner_pairs(rows: Sequence[Quadruple], group: list[int]) -> Iterator[tuple[int, int]]:
    written = [index for index in group if rows[index].tail and rows[index].seconds is not None]
    return ((a, b) for a, b in combinations(written, 2) if rows[a].seconds != rows[b].seconds)


def _mean_and_sd(measure: Measure) -> Figure:
    if not (values := measure.values):
        return undefined(measure.reason)
    mean = math.fsum(values) / len(values)
    variance = math.fsum((value - mean) ** 2 for value in values) / len(values)
    return Figure(mean, len(values), sd=math.sqrt(variance))
