"""The public crowd sets, from the folder `crowd` under TACOMET_TEST_DATA."""

import os
from pathlib import Path

import numpy as np

from tacomet.answer_files.reading import read_answers
from tacomet.answer_files.values import ballots_in, classes_in, places_in
from tacomet.stats.arrays import Ints
from tacomet.stats.ballots import Ballots, majorities
from tacomet.tables import Column, TableFile, read_table

SETS = ("rte", "duck", "dog")
DURATIONS = (
    *("instant", "seconds", "minutes", "hours", "days", "weeks"),
    *("months", "years", "decades", "centuries", "forever"),
)


def _file(name: str) -> TableFile:
    return TableFile.at(Path(os.environ.get("TACOMET_TEST_DATA", "data"), "crowd", f"{name}.csv"))


def with_truth(name: str) -> tuple[Ballots, Ints]:
    answers = read_answers(_file(name))
    classes = classes_in(answers)
    columns = Column("item"), Column("truth")
    truth = dict(read_table(_file(f"{name}_truth"), columns, lambda item, label: (item, label)))
    codes = [classes.texts.index(truth[item]) for item in answers.items.texts]
    return ballots_in(answers, classes), np.array(codes)


def durations(*cuts: str) -> tuple[Ballots, Ints]:
    """UDS-Time, with a new class from each of `cuts` on.

    It has no truth. Of items with ten answers or more, the first five are on offer, and the
    majority of the others stands in for the truth.
    """
    answers = read_answers(_file("uds_time_durations"))
    classes = np.digitize(places_in(answers, DURATIONS), list(map(DURATIONS.index, cuts)))
    items = answers.items.codes
    sizes = np.bincount(items)
    turn = np.empty_like(items)
    turn[np.argsort(items, kind="stable")] = np.concatenate(list(map(np.arange, sizes)))
    rows = np.flatnonzero(sizes[items] >= 10)
    kept, codes = np.unique(items[rows], return_inverse=True)
    every = Ballots(codes, answers.annotators.codes[rows], classes[rows], len(kept), len(cuts) + 1)
    early = turn[rows] < 5
    return every.at(np.flatnonzero(early)), majorities(every.at(np.flatnonzero(~early)))
