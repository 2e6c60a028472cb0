"""Figures from matches between two systems' outputs."""

import numpy as np

from tacomet.analysis.coded import Coded
from tacomet.analysis.labelling import Labels
from tacomet.analysis.measuring import NO_ANSWERS, Measured, Outcome, labels_of, mean_of, pulls_on
from tacomet.analysis.samples import Sample
from tacomet.stats import bradley_terry
from tacomet.stats.arrays import Floats, Ints, ratio
from tacomet.stats.bootstrap import Estimate

FIRST_SIDE_WINS = np.array([1.0, 0.0, 0.5])  # by class
MOST_RANKED = 64


def win_share(coded: Coded, sample: Sample, labels: Labels, system: str) -> Outcome:
    is_first = np.array([row.system == system for row in coded.rows], bool)

    def won(scores: Floats, rows: Ints) -> Floats:
        return np.where(is_first[rows], scores, 1 - scores)

    forfeits = np.where(coded.row_items < 0, ~is_first, np.nan)  # a blank side loses
    return mean_of(coded, sample, labels.score(FIRST_SIDE_WINS), unasked=forfeits, per_row=won)


def strengths(coded: Coded, sample: Sample, labels: Labels) -> dict[str, Outcome]:
    """Every system's, from all of the matches."""
    systems, labels = list(coded.rows_by_system), labels.score(FIRST_SIDE_WINS)
    if len(systems) > MOST_RANKED:
        return dict.fromkeys(systems, f"at most {MOST_RANKED} systems can be ranked")
    code = {name: at for at, name in enumerate(systems)}
    sides = np.array([(code[r.system], code[r.rival or r.system]) for r in coded.rows], np.intp)
    scores = np.where(coded.row_items[sample.rows] < 0, 0, labels_of(sample, labels))
    is_match = np.isfinite(scores) & (sides[sample.rows, 0] != sides[sample.rows, 1])
    sample, scores = sample.where(is_match), scores[is_match]
    if not (is_judged := sample.panels >= 0).any():
        return dict.fromkeys(systems, NO_ANSWERS)
    sides = sides[sample.rows]
    pairs, pair_of = np.unique(np.sort(sides, axis=1), axis=0, return_inverse=True)
    if not bradley_terry.are_linked(pairs, len(systems)):
        return dict.fromkeys(systems, "no chain of judged pairs links all of the systems")

    is_turned, judged = sides[:, 0] > sides[:, 1], sample.where(is_judged)
    groups = coded.grouping[sample.rows]
    cells, shape = groups.codes * len(pairs) + pair_of, (groups.count, len(pairs))
    wins, matches = (
        groups.times_drawn.T @ np.bincount(cells, each, shape[0] * shape[1]).reshape(shape)
        for each in (np.where(is_turned, 1 - scores, scores) * sample.weights, sample.weights)
    )
    found, slopes = bradley_terry.strengths(pairs, wins, np.maximum(matches, 0), len(systems))

    first_wins = ratio(wins[0], matches[0], 0.5)[pair_of]
    usual = np.where(is_turned, 1 - first_wins, first_wins)[is_judged]

    def measured(system: int) -> Measured:
        slope = (slopes[system, pair_of] * np.where(is_turned, -1, 1))[is_judged]
        pulls = pulls_on(coded, judged, labels, lambda won, at: (won - usual[at]) * slope[at])
        own = (sides == system).any(axis=1)
        return Measured(
            Estimate(found[:, system], groups[own].present, pulls), sample.where(own).size
        )

    return {name: measured(at) for name, at in code.items()}
