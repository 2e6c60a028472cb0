"""Studies of any table, with any questions."""

import hashlib
import json
from collections import defaultdict
from collections.abc import Sequence
from pathlib import PurePath
from statistics import fmean

from accounts import stored
from accounts.models import Project
from annotation.building import new_invite_token
from annotation.making import CreatedStudy, Entry, groups_to_judge, make_study
from annotation.models import Study, TableRow
from annotation.wording import task_words
from tacomet.errors import InputError
from tacomet.judgements import Row
from tacomet.options import StudyOptions
from tacomet.tables import TableFile
from tacomet.task_files import TaskFile
from tacomet.task_tables import Judged, read_judged
from tacomet.tasks import Written
from worker.bulk import insert_rows

TABLE = "table"  # the `task` of every such study
_FACTS = ("system", "item_number", "group", "rival", "given_seconds", "facets", "metrics")


def create_table_study(
    project: Project, file: TableFile, task: TaskFile, options: StudyOptions, *, name: str
) -> CreatedStudy:
    stored.check_new_name(Study, project, name)
    if options.references:
        raise InputError("references: a table has no dataset; give them as one more system's rows")
    words = task_words(task, options.consent)
    warnings: list[str] = []
    judged = _sampled(read_judged(file, task, warnings), task, options, warnings)
    lengths = [sum(map(len, content.values())) for content, _ in judged if content]
    if not lengths:
        raise InputError(f"{file.name}: every output is blank, so there is nothing to ask about")
    columns = task.model_dump(mode="json", exclude={*Written.model_fields, "language"})
    draft = Study(
        project=project,
        name=name,
        task=TABLE,
        language=task.annotators_language,
        plan={"options": options.model_dump(), "words": words},
        invite_token=new_invite_token(),
        lineage=stored.lineage(
            table={PurePath(file.name).name: hashlib.sha256(file.data).hexdigest()},
            columns={key: names for key, names in columns.items() if names},
            item_characters=round(fmean(lengths)),
        ),
    )

    def write_sources(numbers: list[int | None]) -> None:
        rows = (
            (draft.pk, row.system, number, *row[2:5], *map(json.dumps, (row.facets, row.metrics)))
            for (_, row), number in zip(judged, numbers, strict=True)
        )
        insert_rows(TableRow, ("study_id", *_FACTS), rows)

    entries = [Entry(content, row.group) for content, row in judged]
    return CreatedStudy(make_study(draft, entries, write_sources), warnings)


def _sampled(
    judged: Sequence[Judged], task: TaskFile, options: StudyOptions, warnings: list[str]
) -> list[Judged]:
    """Systems need share no groups if they meet in pairs, or if each output is its own group."""
    on_equal_terms = not task.compares and bool(task.group or task.context_columns)
    by_system = defaultdict(set)
    for _, row in judged:
        by_system[row.system if on_equal_terms else ""].add(row.group)
    groups = groups_to_judge(list(by_system.values()), options, warnings, "group")
    return [each for each in judged if each.row.group in groups]


def table_rows(study: Study) -> list[Row]:
    """In the table's order. A pair with no item has a blank output, which is `system`'s."""
    rows = study.original.table_rows.values_list(*_FACTS).iterator(10_000)
    return [
        Row(system, None if number is None else str(number), *rest)
        for system, number, *rest in rows
    ]
