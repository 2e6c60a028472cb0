"""Handing out items and recording answers, so that no item passes its quota.

Everything here happens under the lock of the study's row. An item's `taken` is its counted answers
plus its live leases, and a constraint keeps that within the quota. The statements are few, and
plain SQL, because annotators queue for the lock and the ORM takes longer to build one than the
database does to run it.
"""

import json
import random
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from datetime import timedelta
from typing import Any, Literal, NamedTuple

from django.db import connection
from django.utils import timezone

from annotation.adaptive import Quotas, form_of
from annotation.crowd_fits import refit_if_stale
from annotation.models import Annotator, Answer, Study
from annotation.tasks import Reply
from worker.transactions import quick_transaction

Ending = Literal["stopped", "limit", "ineligible", "done", "waiting", "paused", "closed"]

_CANDIDATES = 8
_HEADS_REMEMBERED = 5


class Shown(NamedTuple):
    id: int
    number: int
    group: int
    content_json: str

    @property
    def content(self) -> dict[str, str]:
        return dict(json.loads(self.content_json))


_SHOWN = 'i.id, i.number, i."group", CAST(i.content AS text)'


@dataclass
class Participant:
    id: int
    stage: str
    answered: int
    completion_code: str
    checks_answered: int
    excluded: bool
    recent_groups: list[int]  # oldest first
    unanswered: dict[int, Shown]  # by number: what they were shown, even if its lease has lapsed
    holding: int | None  # the number of the one whose lease is live


@contextmanager
def locked_pool(
    study: Study, shuffler: random.Random | None = None, *, quick: bool = True
) -> Iterator[Pool]:
    """One transaction. Whatever is done inside is on the disk when the block ends."""
    with quick_transaction(pipelined=quick) as cursor:
        yield Pool(cursor, study, shuffler or random.Random())
    if study.simulated and form_of(study) == "strong":  # no worker watches over a rehearsal
        refit_if_stale(study)


class Pool:
    def __init__(self, cursor: Any, study: Study, shuffler: random.Random) -> None:
        self._cursor, self._study, self._shuffler = cursor, study, shuffler
        self._options = study.plan["options"]
        self._quotas = Quotas(cursor, study) if form_of(study) else None
        now, adapt = timezone.now(), connection.ops.adapt_datetimefield_value
        self._now = adapt(now)
        self._expiry = adapt(now + timedelta(minutes=self._options["lease_minutes"]))
        lock = "FOR NO KEY UPDATE" if connection.features.has_select_for_no_key_update else ""
        lapsed = "study_id = %s AND expires_at <= %s"
        found = self._rows(
            f"SELECT state, EXISTS (SELECT 1 FROM annotation_lease WHERE {lapsed})"
            f" FROM annotation_study WHERE id = %s {lock}",
            *(study.pk, self._now, study.pk),
        )
        [(self.state, any_lapsed)] = found or [(Study.State.CLOSED, False)]  # it has been deleted
        if any_lapsed:
            self._release(lapsed, study.pk, self._now)

    def participant(self, pseudonym: str) -> Participant | None:
        rows = self._rows(
            "SELECT a.id, stage, answered, completion_code, checks_answered, a.excluded,"
            f" recent_groups, expires_at IS NOT NULL, {_SHOWN} FROM annotation_annotator a"
            " LEFT JOIN annotation_lease l ON l.annotator_id = a.id"
            " LEFT JOIN annotation_item i ON i.id = l.item_id"
            " WHERE a.study_id = %s AND pseudonym = %s",
            *(self._study.pk, pseudonym),
        )
        if not rows:
            return None
        pk, stage, answered, code, checks_answered, excluded, recent = rows[0][:7]
        leases = [(Shown(*row[8:]), row[7]) for row in rows if row[8] is not None]
        return Participant(
            *(pk, stage, answered, code, checks_answered, bool(excluded)),
            recent_groups=list(map(int, recent.split())),
            unanswered={item.number: item for item, _ in leases},
            holding=next((item.number for item, live in leases if live), None),
        )

    def record(self, who: Participant, number: int, reply: Reply | None) -> None:
        """Store the answer or report, unless it is a repeat. A late one counts if there is room."""
        if (item := who.unanswered.pop(number, None)) is None:
            return
        state, held = Answer.State.SURPLUS, who.holding == number
        if reply is None:
            state, reply = Answer.State.REPORTED, Reply("", "")
            self.let_go(who)
        elif self.state == Study.State.CLOSED or self._at_limit(who) or who.excluded:
            self.let_go(who)
        elif held or self._rows(
            "SELECT 1 FROM annotation_item WHERE id = %s AND taken < quota", item.id
        ):
            state = Answer.State.COUNTED
            self._change(
                "UPDATE annotation_item SET counted = counted + 1, taken = taken + %s"
                " WHERE id = %s",
                *(0 if held else 1, item.id),
            )
        lease = "annotation_lease WHERE annotator_id = %s AND item_id = %s"
        self._change(
            "INSERT INTO annotation_answer (study_id, item_id, annotator_id, shown_at, question,"
            " value, entered, state, answered_at)"
            f" SELECT study_id, item_id, annotator_id, shown_at, %s, %s, %s, %s, %s FROM {lease}",
            *(self._study.task, json.dumps(reply.value), reply.entered, state.value, self._now),
            *(who.id, item.id),
        )
        self._change(f"DELETE FROM {lease}", who.id, item.id)
        if self._quotas and state == Answer.State.COUNTED:
            self._quotas.follow([item.id])
        who.holding = None if held else who.holding
        who.answered += 1
        who.recent_groups = [*who.recent_groups, item.group][-_HEADS_REMEMBERED:]
        self._change(
            "UPDATE annotation_annotator SET answered = %s, recent_groups = %s WHERE id = %s",
            *(who.answered, " ".join(map(str, who.recent_groups)), who.id),
        )

    def move(self, who: Participant, stage: Annotator.Stage) -> None:
        who.stage = stage.value
        self._change("UPDATE annotation_annotator SET stage = %s WHERE id = %s", who.stage, who.id)

    def next_for(self, who: Participant) -> Shown | Ending:
        """The item that this annotator holds, or a newly leased one, or why there is none."""
        if ending := self.ending_for(who):
            self.let_go(who)
            return ending
        if who.holding is not None:
            return who.unanswered[who.holding]
        if (item := self._choose(who)) is None:
            return "waiting" if self._others_hold_work_for(who) else "done"
        self._change("UPDATE annotation_item SET taken = taken + 1 WHERE id = %s", item.id)
        self._change(
            "INSERT INTO annotation_lease (study_id, annotator_id, item_id, shown_at, expires_at)"
            " VALUES (%s, %s, %s, %s, %s) ON CONFLICT (annotator_id, item_id)"
            " DO UPDATE SET shown_at = excluded.shown_at, expires_at = excluded.expires_at",
            *(self._study.pk, who.id, item.id, self._now, self._expiry),
        )
        who.unanswered[item.number], who.holding = item, item.number
        return item

    def ending_for(self, who: Participant) -> Ending | None:
        if self.state == Study.State.CLOSED:
            return "closed"
        if who.excluded:
            return "ineligible"
        if self._at_limit(who):
            return "limit"
        if who.stage == Annotator.Stage.STOPPED:
            return "stopped"
        return None if self.state == Study.State.OPEN else "paused"

    def _at_limit(self, who: Participant) -> bool:
        limit = self._options["per_annotator"]
        return limit is not None and who.answered >= limit

    def _choose(self, who: Participant) -> Shown | None:
        """The best of a few open items from a random place on, so the pool's size is no matter.

        Best is a head that this annotator has not just seen, then the fewest places taken, which
        keeps the last annotators from finding only a few items that each still need several people.
        """
        start = self._shuffler.randint(1, self._study.item_count)
        taken = self._open_items(who, ">=", start, _CANDIDATES)
        if len(taken) < _CANDIDATES:
            taken |= self._open_items(who, "<", start, _CANDIDATES - len(taken))
        recency = {group: rank for rank, group in enumerate(who.recent_groups, start=1)}
        return min(
            taken,
            key=lambda item: (recency.get(item.group, 0), taken[item], self._shuffler.random()),
            default=None,
        )

    def _open_items(self, who: Participant, side: str, start: int, most: int) -> dict[Shown, int]:
        rows = self._rows(
            f"SELECT {_SHOWN}, taken FROM annotation_item i"
            f" WHERE study_id = %s AND role = 'asked' AND taken < quota AND number {side} %s"
            f" AND {_not_answered('i.id')} ORDER BY number LIMIT {most}",
            *(self._study.pk, start, who.id),
        )
        return {Shown(*item): taken for *item, taken in rows}

    def _others_hold_work_for(self, who: Participant) -> bool:
        return bool(
            self._rows(
                "SELECT 1 FROM annotation_lease l WHERE study_id = %s AND expires_at > %s"
                f" AND {_not_answered('l.item_id')} LIMIT 1",
                *(self._study.pk, self._now, who.id),
            )
        )

    def let_go(self, who: Participant) -> None:
        if who.holding is not None:
            self._release("annotator_id = %s AND expires_at IS NOT NULL", who.id)
            who.holding = None

    def _release(self, which: str, *values: Any) -> None:
        """Give places back. The leases stay, so that a late answer is known and can be stored."""
        leases = self._rows(f"SELECT id, item_id FROM annotation_lease WHERE {which}", *values)
        for lease_id, item_id in leases:
            self._change("UPDATE annotation_lease SET expires_at = NULL WHERE id = %s", lease_id)
            self._change("UPDATE annotation_item SET taken = taken - 1 WHERE id = %s", item_id)
        if self._quotas:
            self._quotas.follow({item_id for _, item_id in leases})

    def _change(self, sql: str, *values: Any) -> None:
        self._cursor.execute(sql, values)

    def _rows(self, sql: str, *values: Any) -> list[tuple[Any, ...]]:
        self._cursor.execute(sql, values)
        rows: list[tuple[Any, ...]] = self._cursor.fetchall()
        return rows


def _not_answered(item_id: str) -> str:
    # Not NOT EXISTS, which PostgreSQL may plan as a join over every answer of the annotator.
    return (
        f"(SELECT 1 FROM annotation_answer a WHERE a.annotator_id = %s AND a.item_id = {item_id}"
        " LIMIT 1) IS NULL"
    )
