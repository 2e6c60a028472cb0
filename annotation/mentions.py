"""Finding a platform id wherever someone may have typed or uploaded it, and taking it out."""

import json
import re
from collections.abc import Iterator
from functools import reduce
from operator import or_
from typing import Any

from django.db.models import Q, QuerySet

from accounts.models import AuditEntry, KeyedCall, Project
from annotation.models import Assignment, Bonus, Campaign, Event, Note, Study
from annotation.questions import scales_of, task_of, values_by_question
from annotation.tasks import is_plain
from tacomet.errors import InputError
from tacomet.tables import TableFile
from worker import uploads
from worker.models import Job, LogLine, Notice, Upload

ERASED = "erased"
_PROSE = (  # each table, its way to the project, and its columns of free text
    (Assignment, "study__project", ("message", "problem")),
    (Bonus, "campaign__study__project", ("reason", "problem")),
    (Campaign, "study__project", ("problems", "reconciliation")),
    (Event, "study__project", ("subject", "text")),
    (Note, "study__project", ("text",)),
    (AuditEntry, "project", ("subject", "details")),
    (KeyedCall, "membership__project", ("reply",)),
    (Job, "project", ("title", "arguments", "result", "error")),
    (LogLine, "job__project", ("text",)),
    (Notice, "project", ("text",)),
)


class Mentions:
    """Of one id, as a whole word in any letter case."""

    def __init__(self, project: Project, platform_id: str) -> None:
        self._project, self._id = project, platform_id
        # Any other could be a word or a number that means something else.
        self.is_unmistakable = len(platform_id) >= len(ERASED) and not platform_id.isalpha()
        # In stored JSON, the letter before it may be that of a line break's escape.
        start = r"(?:(?<![a-z0-9])|(?<=\\[nt]))"
        self._word = re.compile(rf"{start}{re.escape(platform_id)}(?![a-z0-9])", re.IGNORECASE)

    def uploads(self) -> Iterator[Upload]:
        for upload in Upload.objects.filter(project=self._project):
            if self._word.search(upload.name) or any(map(self._word.search, _texts(upload))):
                yield upload

    def take_from_rows(self) -> None:
        if not self.is_unmistakable:
            return
        for study in Study.objects.filter(project=self._project):
            self._take_from_answers(study)
        for kind, way, columns in _PROSE:
            rows: QuerySet[Any] = kind._base_manager.filter(**{way: self._project})
            likely = reduce(or_, (Q(**{f"{name}__icontains": self._id}) for name in columns))
            for pk, *values in rows.filter(likely).values_list("pk", *columns):
                clean = dict(zip(columns, map(self._without, values), strict=True))
                kind._base_manager.filter(pk=pk).update(**clean)
        calls = KeyedCall.objects.filter(membership__project=self._project)
        calls.filter(key__icontains=self._id).delete()  # the ledger's keys still stop a repeat

    def _take_from_answers(self, study: Study) -> None:
        """Only from free text, which enters no figure."""
        task = task_of(study)
        if not (written := {each.name for each in task.questions if each.kind == "text"}):
            return
        for answer in study.answers.filter(entered__icontains=self._id):
            values = values_by_question(scales_of(study), answer.value)
            clean = {name: self._without(values[name]) for name in written & values.keys()}
            answer.value = task.folded({**values, **clean})
            if is_plain(task):
                answer.entered = answer.value
            else:
                answer.entered = json.dumps(json.loads(answer.entered) | clean, ensure_ascii=False)
            answer.save(update_fields=["value", "entered"])

    def _without(self, value: Any) -> Any:
        if isinstance(value, dict):
            return {self._without(key): self._without(each) for key, each in value.items()}
        if isinstance(value, list):
            return list(map(self._without, value))
        return self._word.sub(ERASED, value) if isinstance(value, str) else value


def _texts(upload: Upload) -> Iterator[str]:
    try:
        file: TableFile = uploads.opened(upload)
    except FileNotFoundError:
        return
    try:
        if file.sheets:
            yield from (" ".join(map(str, row)) for sheet in file.sheets for row in sheet.rows())
        else:
            yield from file.open_text()
    except InputError, UnicodeError:  # a damaged file still holds what it holds
        yield file.data.replace(b"\0", b"").decode("latin-1")
