"""Turning a model's scores into a stored ranking, and reading its rows back."""

import json
from collections.abc import Iterator, Mapping, Sequence
from itertools import chain
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from accounts import stored
from reasoning.models import Placing, Ranking, Utterance
from tacomet.hashing import hash_value
from tacomet.ranking_panels import NO_TIME
from tacomet.stats.ranks import best_first, chance_at, rank_of, recall_at
from tacomet.tables import Cell
from worker.bulk import hidden, insert_rows

TOP = 5
PLACING_COLUMNS = (
    *("system", "utterance", "action", "time", "rank", "lenient_rank", "score"),
    *(f"{column}_{place}" for place in range(1, TOP + 1) for column in ("top", "score")),
)


class _Placed(NamedTuple):
    utterance_id: int
    time: str
    rank: int
    lenient_rank: int
    score: float
    top: str  # JSON


def write_hidden(
    ranking: Ranking, utterances: Sequence[Utterance], scores: Mapping[str, NDArray[np.float64]]
) -> None:
    """Store it, ready for `publish`. `scores` has (utterances, actions) by time, and by NO_TIME."""
    placed = {
        time: [_place(u, time, row) for u, row in zip(utterances, table, strict=True)]
        for time, table in scores.items()
    }
    actions = len(ranking.task.actions)
    right_counts = [1 + len(utterance.acceptable) for utterance in utterances]
    lenient = max(right_counts) > 1

    def figures(time: str) -> dict[str, float | None]:
        ranks, lenient_ranks = zip(*((p.rank, p.lenient_rank) for p in placed[time]), strict=True)
        return {
            "accuracy": recall_at(1, ranks),
            "recall_at_5": recall_at(TOP, ranks),
            "lenient_accuracy": recall_at(1, lenient_ranks) if lenient else None,
            "lenient_recall_at_5": recall_at(TOP, lenient_ranks) if lenient else None,
        }

    ranking.figures |= {
        "results": [{"time": time, **figures(time)} for time in scores if time != NO_TIME],
        "no_time": figures(NO_TIME),
        "chance": {
            "accuracy": chance_at(1, actions, [1]),
            "recall_at_5": chance_at(TOP, actions, [1]),
            "lenient_accuracy": chance_at(1, actions, right_counts) if lenient else None,
            "lenient_recall_at_5": chance_at(TOP, actions, right_counts) if lenient else None,
        },
    }
    ranking.utterance_count = len(utterances)
    ranking.sample_hash = hash_value([utterance.pk for utterance in utterances])
    with hidden(ranking):
        rows = chain.from_iterable(zip(*placed.values(), strict=True))
        insert_rows(Placing, _Placed._fields, rows, ranking_id=ranking.pk)


def _place(utterance: Utterance, time: str, scores: NDArray[np.float64]) -> _Placed:
    answer = utterance.answer
    top = [(action, float(scores[action])) for action in best_first(scores, answer, TOP)]
    ranks = rank_of(scores, [answer]), rank_of(scores, [answer, *utterance.acceptable])
    return _Placed(utterance.pk, time, *ranks, float(scores[answer]), json.dumps(top))


def describe(ranking: Ranking) -> dict[str, Any]:
    """As a job's result and the command's JSON give it."""
    sizes = {"utterances": ranking.utterance_count, "actions": len(ranking.task.actions)}
    return {**stored.summary(ranking), "model": ranking.model_label, **sizes, **ranking.figures}


def placings_table(rankings: Sequence[Ranking]) -> Iterator[list[Cell]]:
    """A row for each ranking, utterance and time, under PLACING_COLUMNS."""
    for ranking in rankings:
        actions = ranking.task.actions
        for p in ranking.placings.select_related("utterance").iterator(10_000):
            row: list[Cell] = [ranking.name, p.utterance.text, actions[p.utterance.answer], p.time]
            row += [p.rank, p.lenient_rank, p.score]
            for action, score in p.top:
                row += [actions[action], score]
            yield row + [None] * (len(PLACING_COLUMNS) - len(row))
