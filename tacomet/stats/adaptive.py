"""When an item has had enough answers.

The exact form stops once the majority of the full quota cannot change. The stronger form weighs
each answer by what is known of its annotator, and stops once another is not worth its price
(see `stopping` for that price):

    crowd = fit_crowd(items, annotators, answers, n_classes=2, most=5)  # again if crowd.is_stale
    crowd.verdict([(annotator, answer), ...])                           # for one item; cheap
"""

import math
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass
from typing import Any, NamedTuple, Self

import numpy as np
from numpy.typing import ArrayLike

from tacomet.stats.confusions import fit_confusions
from tacomet.stats.stopping import FEWEST_ANSWERS as FEWEST_ANSWERS
from tacomet.stats.stopping import Pending, budget, thresholds

_NEWCOMER_ODDS = 0.25  # that the next answer is from someone not yet seen
_GROWTH = 1.1  # of the number of answers, between fits
_FIRST_FIT = 10  # answers
_TIE = 1e-9


def majority_is_settled(counts: Iterable[int], quota: int) -> bool:
    """Whether the rest of the quota could neither overturn nor tie the lead. True at the quota.

    `counts` has the number of answers for each class, in any order; zeros may be left out.
    """
    return answers_surely_needed(counts, quota) == 0


def answers_surely_needed(counts: Iterable[int], quota: int) -> int:
    """How many more answers it takes to settle the majority, even if all go to the leader."""
    first, second, *others = sorted([*counts, 0, 0], reverse=True)
    left = quota - first - second - sum(others)
    return max(0, min(left, (left - (first - second)) // 2 + 1))


class Verdict(NamedTuple):
    label: int | None  # None for a tie, or with no answer
    probability: float  # of the label, under the model
    needed: int  # answers to buy now; ask again once they are in

    @property
    def settled(self) -> bool:
        return self.needed == 0


@dataclass(frozen=True)
class Crowd:
    """What the stronger form knows. It holds plain lists, since one item is too small for numpy."""

    fitted_on: int  # answers
    log_shares: Sequence[float]
    # By annotator, then answer, then class: the log probability of that answer.
    evidence: Mapping[int, Sequence[Sequence[float]]]
    newcomer: Sequence[Sequence[float]]
    # The probability that settles a label, by the number of answers, up to the most allowed.
    enough: Sequence[float]

    def verdict(self, given: Sequence[tuple[int, int]]) -> Verdict:
        """For one item, from the annotator and the class of each of its answers."""
        terms = [self.evidence.get(annotator, self.newcomer)[answer] for annotator, answer in given]
        scores: list[float] = list(map(sum, zip(self.log_shares, *terms, strict=True)))
        *_, second, top = sorted([-math.inf, *scores])
        probability = 1 / sum([math.exp(score - top) for score in scores])
        label = scores.index(top) if given and top - second > _TIE else None
        most = len(self.enough)
        if len(given) >= most:
            return Verdict(label, probability, 0)
        if len(given) < FEWEST_ANSWERS:
            return Verdict(label, probability, min(FEWEST_ANSWERS, most) - len(given))
        if len(given) == FEWEST_ANSWERS and given[0][1] != given[1][1]:
            # Two people's answers cannot show which of them is the careless one.
            return Verdict(label, probability, 1)
        return Verdict(label, probability, int(probability < self.enough[len(given)]))

    def is_stale(self, answers: int) -> bool:
        """Whether to fit again. All the fits of a study cost about eleven times its last."""
        return answers < self.fitted_on or answers >= max(_FIRST_FIT, self.fitted_on * _GROWTH)

    def as_json(self) -> dict[str, Any]:
        return vars(self) | {"evidence": {str(key): rows for key, rows in self.evidence.items()}}

    @classmethod
    def from_json(cls, stored: Mapping[str, Any]) -> Self:
        evidence = {int(key): rows for key, rows in stored["evidence"].items()}
        return cls(**{**stored, "evidence": evidence})


def fit_crowd(
    items: ArrayLike,
    annotators: ArrayLike,
    answers: ArrayLike,
    *,
    n_classes: int,
    most: int,
    open_items: ArrayLike | None = None,
) -> Crowd:
    """Learn from all the answers that count so far, which may be none.

    Items and annotators are any whole numbers, such as database keys. Answers are classes from 0.
    An item gets at most `most` answers. `open_items` are all that are not closed for good,
    answered or not. With them, what was spent over or under the budget is made up for.
    """
    item_keys, item, held = np.unique(
        np.asarray(items, dtype=np.int64), return_inverse=True, return_counts=True
    )
    keys, annotator = np.unique(np.asarray(annotators, dtype=np.int64), return_inverse=True)
    fitted = fit_confusions(item, annotator, np.asarray(answers, dtype=np.intp), n_classes)
    activity = np.append(np.bincount(annotator), _NEWCOMER_ODDS * len(item) + 1)

    pending, allowance = Pending(fitted.shares[:, None], np.zeros(1, np.intp)), budget(most)
    if open_items is not None and (n_open := np.size(open_items)):
        is_open = np.isin(item_keys, open_items)
        unanswered = n_open - int(is_open.sum())
        pending = Pending(
            np.hstack([fitted.posterior[:, is_open], pending.posterior.repeat(unanswered, axis=1)]),
            np.pad(held[is_open], (0, unanswered)),
        )
        allowance = (budget(most) * (len(item_keys) + unanswered) - len(item)) / n_open

    *evidence, newcomer = np.log(fitted.matrices).swapaxes(1, 2).tolist()
    return Crowd(
        fitted_on=len(item),
        log_shares=np.log(fitted.shares).tolist(),
        evidence=dict(zip(keys.tolist(), evidence, strict=True)),
        newcomer=newcomer,
        enough=thresholds(fitted, activity / activity.sum(), pending, most, allowance),
    )
