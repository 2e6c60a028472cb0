"""What a study's log shows of departures from its frozen plan, in words that name nobody.

A researcher's reason for an exclusion or a rejection may identify someone, so it stays in the log.
"""

from collections import Counter
from collections.abc import Iterator
from datetime import date

from annotation.models import Assignment, Study
from tacomet.errors import counted
from tacomet.paper.record import Departure

BY_THE_RULE = "by the plan's rule"
_KINDS = ("amendment", "closed", "excluded", "included", "item withdrawn", "item kept", "reject")
# What is counted, and the sentence.
_DECISIONS = {
    "excluded": ("annotator", "We excluded {} on our own judgement, not by a rule of the plan"),
    "restored": ("annotator", "We restored {} whom the plan's rule had excluded"),
    "undone": ("annotator", "We undid our exclusion of {}"),
    "exempted": ("annotator", "We exempted {} from exclusion by rule"),
    "rejected": ("task", "We rejected {}"),
    "item withdrawn": ("item", "We withdrew {} as broken or offensive"),
    "item restored": ("item", "We restored {} that we had withdrawn"),
}


class Log:
    """One reading of the log. `items_short` is how many items lack answers."""

    def __init__(self, study: Study, items_short: int) -> None:
        self.closed_on: date | None = None
        self.excluded_by: dict[str, str] = {}  # "rule" or "researcher", by pseudonym
        self._items_short = items_short
        self._withdrawn: set[str] = set()
        rejected = study.assignments.filter(state=Assignment.State.REJECTED)
        self._rejected = {str(task) for task in rejected.only("pk", "study")}
        self.rejected_tasks = len(self._rejected)
        # Like decisions of one day make one line.
        self._lines: Counter[tuple[date, str, bool]] = Counter()
        events = study.events.filter(kind__in=_KINDS).order_by("id")
        for at, kind, subject, text in events.values_list("at", "kind", "subject", "text"):
            is_late = self.closed_on is not None
            if what := self._read(at.date(), kind, subject, text):
                self._lines[at.date(), what, is_late] += 1

    def departures(self) -> Iterator[Departure]:
        for (on, what, is_late), times in self._lines.items():
            if what in _DECISIONS:
                noun, words = _DECISIONS[what]
                what = words.format(counted(times, noun)) + ", after closing" * is_late + "."
            yield Departure(on=on, text=what)
        if unlogged := len(self._rejected):
            text = f"On the site itself, we rejected {counted(unlogged, 'task')}."
            yield Departure(on=None, text=text)

    def _read(self, on: date, kind: str, subject: str, text: str) -> str | None:
        """The name of a decision, or a sentence, or None if it keeps to the plan."""
        match kind:
            case "amendment":
                return text
            case "closed":
                self.closed_on = on
                if self._items_short:
                    short = counted(self._items_short, "item")
                    return f"We closed the study, which leaves {short} short of answers."
            case "excluded" if subject not in self.excluded_by:
                is_planned = text.startswith(BY_THE_RULE)
                self.excluded_by[subject] = "rule" if is_planned else "researcher"
                return None if is_planned else "excluded"
            case "included":
                by = self.excluded_by.pop(subject, "")
                return {"rule": "restored", "researcher": "undone", "": "exempted"}[by]
            case "reject" if (task := text.partition(":")[0]) in self._rejected:
                self._rejected.remove(task)
                return "rejected"
            case "item withdrawn" if text not in self._withdrawn:
                self._withdrawn.add(text)
                return "item withdrawn"
            case "item kept" if text in self._withdrawn:
                self._withdrawn.remove(text)
                return "item restored"
        return None
