"""Adaptive collection: an item's quota is only as many answers as are sure to be needed."""

import json
from collections import Counter, defaultdict
from collections.abc import Iterable, Mapping, Sequence
from functools import cached_property
from typing import TYPE_CHECKING, Any, NamedTuple

from django.db.models import F, Sum

from annotation.crowd_fits import CATEGORICAL, classes_of, crowds_of
from annotation.models import Study
from annotation.questions import scales_of, values_by_question
from annotation.reuse import sources_of
from tacomet.errors import InputError, quoted
from worker.bulk import in_parts

if TYPE_CHECKING:
    from tacomet.stats.adaptive import Crowd

Given = Sequence[tuple[int, Mapping[str, str | float]]]  # each annotator, and what they said


class Target(NamedTuple):
    quota: int
    settled_as: dict[str, str] | None = None


def form_of(study: Study) -> str | None:
    """exact, strong, or None for a full quota on every item."""
    form: str | None = study.plan["options"].get("adaptive")
    return form


def is_adaptive(study: Study) -> bool:
    """Whether the number of an item's answers, carried ones too, may depend on what they say."""
    return any(map(form_of, (study, *sources_of(study))))


def check_questions(study: Study) -> None:
    """Free text has no label to wait for, so it may stand beside a question that has one."""
    if not form_of(study):
        return
    scales = scales_of(study)
    for scale in scales:
        if scale.kind not in (*CATEGORICAL, "text"):
            raise InputError(
                f"adaptive: {quoted(scale.name)} is answered with a number, and every further "
                "answer moves a mean. Only yes/no, choice and preference questions can stop early."
            )
    if all(scale.kind == "text" for scale in scales):
        raise InputError("adaptive: this needs a yes/no, choice or preference question")


def first_quota(study: Study) -> int:
    """The fewest answers that an item can end with."""
    most: int = study.plan["options"]["answers"]
    if not (form := form_of(study)):
        return most
    from tacomet.stats.adaptive import answers_surely_needed
    from tacomet.stats.stopping import FEWEST_ANSWERS

    return min(FEWEST_ANSWERS, most) if form == "strong" else answers_surely_needed([], most)


class Quotas:
    """Keeps quotas in step with answers, in one transaction under the study's lock.

    It is plain SQL for the reason that the pool is.
    """

    def __init__(self, cursor: Any, study: Study) -> None:
        self._cursor, self._study = cursor, study
        self._most: int = study.plan["options"]["answers"]
        self._scales, self._classes = scales_of(study), classes_of(study)

    def follow(self, item_ids: Iterable[int]) -> dict[int, int]:
        """For items whose counted answers have changed, or that got a place back.

        Returns the quotas that have moved, by item id. A place that someone holds is never
        taken away, so an item with one is not yet settled.
        """
        moved = {}
        for some in in_parts(item_ids):
            self._cursor.execute(
                "SELECT i.id, quota, taken, CAST(settled_as AS text), annotator_id,"
                " CAST(a.value AS text) FROM annotation_item i LEFT JOIN annotation_answer a"
                " ON a.item_id = i.id AND a.state = 'counted'"
                f" WHERE i.id IN ({','.join(['%s'] * len(some))}) AND quota > 0",
                some,
            )
            given = defaultdict(list)
            items = {}
            for pk, quota, taken, labels, annotator, value in self._cursor.fetchall():
                items[pk] = Target(quota, json.loads(labels) if labels else None), taken
                if annotator is not None:
                    values = values_by_question(self._scales, json.loads(value))
                    given[pk].append((annotator, values))
            for pk, (before, taken) in items.items():
                target = self._target(given[pk])
                if target.quota < taken:
                    target = Target(taken)
                if target != before:
                    self._store(pk, target)
                    moved[pk] = target.quota
        return moved

    def _store(self, item_id: int, target: Target) -> None:
        labels = json.dumps(target.settled_as) if target.settled_as else None
        self._cursor.execute(
            "UPDATE annotation_item SET quota = %s, settled_as = %s WHERE id = %s",
            (target.quota, labels, item_id),
        )

    def _target(self, given: Given) -> Target:
        return self._strong(given) if form_of(self._study) == "strong" else self._exact(given)

    def _exact(self, given: Given) -> Target:
        from tacomet.stats.adaptive import answers_surely_needed  # deferred: it imports numpy

        left, needed = self._most - len(given), 0
        for name in self._classes:
            votes = Counter(values[name] for _, values in given if name in values)
            needed = max(needed, answers_surely_needed(votes.values(), votes.total() + left))
        return Target(len(given) + needed)

    def _strong(self, given: Given) -> Target:
        labels, needed = {}, 0
        for name, classes in self._classes.items():
            votes = [(who, classes.index(str(v[name]))) for who, v in given if name in v]
            verdict = self._crowds[name].verdict(votes)
            needed = max(needed, verdict.needed)
            if verdict.label is not None:
                labels[name] = classes[verdict.label]
        quota = min(len(given) + needed, self._most)
        return Target(quota, labels if labels and quota == len(given) else None)

    @cached_property
    def _crowds(self) -> Mapping[str, Crowd]:
        sql = "SELECT stamp FROM annotation_crowdfit WHERE study_id = %s"
        self._cursor.execute(sql, (self._study.pk,))
        return crowds_of(self._study, next((row[0] for row in self._cursor.fetchall()), None))


def adaptive_facts(study: Study) -> dict[str, Any]:
    """For a status or a methods section, as JSON. Empty if every item gets its full quota."""
    if not (form := form_of(study)):
        return {}
    most, items = study.plan["options"]["answers"], study.items.to_buy()
    settled = items.filter(counted=F("quota"))
    count, answers = settled.count(), settled.aggregate(n=Sum("counted", default=0))["n"]
    return {
        "form": form,
        "fewest_answers": first_quota(study),
        "most_answers": most,
        "settled_items": count,
        "answers_per_item": round(answers / count, 2) if count else None,
        "answers_saved": count * most - answers,
    }
