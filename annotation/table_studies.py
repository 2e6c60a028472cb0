"""Studies of any table, with any questions."""

import hashlib
import json
import math
from collections import defaultdict
from collections.abc import Sequence
from pathlib import PurePath
from statistics import fmean

from accounts import stored
from accounts.models import Project
from annotation import carrying
from annotation.building import new_invite_token
from annotation.making import CreatedStudy, Draft, Entry, groups_to_judge, make_study
from annotation.models import Study, TableRow
from annotation.questions import assumed_seconds
from annotation.wording import task_words
from tacomet.errors import InputError, quoted
from tacomet.judgements import Row
from tacomet.options import StudyOptions
from tacomet.tables import TableFile
from tacomet.task_files import TaskFile
from tacomet.task_tables import Judged, read_judged
from tacomet.tasks import Written
from worker.bulk import insert_rows

TABLE = "table"  # the `task` of every such study
_LONGEST_LEASE = 1440  # minutes
_FACTS = ("system", "item_number", "group", "rival", "given_seconds", "facets", "metrics")


def create_table_study(
    project: Project, file: TableFile, task: TaskFile, options: StudyOptions, *, name: str
) -> CreatedStudy:
    stored.check_new_name(Study, project, name)
    return make_study(draft_table_study(project, file, task, options), name)


def draft_table_study(
    project: Project, file: TableFile, task: TaskFile, options: StudyOptions
) -> Draft:
    if options.references:
        raise InputError("references: a table has no dataset; give them as one more system's rows")
    words = task_words(task, options.consent)
    warnings: list[str] = []
    judged = read_judged(file, task, warnings)
    if earlier := carrying.earlier_study(project, options, TABLE):
        judged = _joined(earlier, judged, task, warnings)
    else:
        groups = groups_to_judge(list(_groups(judged, task).values()), options, warnings, "group")
        judged = [each for each in judged if each.row.group in groups]
    lengths = [sum(map(len, content.values())) for content, _ in judged if content]
    if not lengths:
        raise InputError(f"{file.name}: every output is blank, so there is nothing to ask about")
    columns = task.model_dump(mode="json", exclude={*Written.model_fields, "language"})
    draft = Study(
        project=project,
        task=TABLE,
        language=task.annotators_language,
        plan={"options": options.model_dump(), "words": words},
        invite_token=new_invite_token(),
        lineage=stored.lineage(
            table={PurePath(file.name).name: hashlib.sha256(file.data).hexdigest()},
            columns={k: v if isinstance(v, str) else ", ".join(v) for k, v in columns.items() if v},
            item_characters=round(fmean(lengths)),
        ),
    )
    if "lease_minutes" not in options.changed():  # a form sends the default too
        # Or a careful reader would lose their place, and their answer with it.
        ample = min(math.ceil(3 * assumed_seconds(draft) / 60), _LONGEST_LEASE)
        draft.plan["options"]["lease_minutes"] = max(options.lease_minutes, ample)

    def write_sources(numbers: list[int | None]) -> None:
        rows = (
            (row.system, number, *row[2:5], *map(json.dumps, (row.facets, row.metrics)))
            for (_, row), number in zip(judged, numbers, strict=True)
        )
        insert_rows(TableRow, _FACTS, rows, study_id=draft.pk)

    entries = [Entry(content, row.group, _systems(row)) for content, row in judged]
    return Draft(draft, entries, write_sources, warnings)


def _systems(row: Row) -> tuple[str, ...]:
    return (row.system, row.rival) if row.rival else (row.system,)


def _groups(judged: Sequence[Judged], task: TaskFile) -> dict[str, set[str]]:
    """By system. Systems need share none if they meet in pairs, or if outputs have no source."""
    by_system = defaultdict(set)
    for _, row in judged:
        name = row.system if task.has_sources and not task.compares else "the table"
        by_system[name].add(row.group)
    return by_system


def _joined(
    earlier: Study, judged: Sequence[Judged], task: TaskFile, warnings: list[str]
) -> list[Judged]:
    """The earlier study's rows, and on its groups those of the systems that are new."""
    contents = {str(n): content for n, content in earlier.items.values_list("number", "content")}
    old = [Judged(contents.get(row.item or ""), row) for row in table_rows(earlier)]
    if task.has_sources:
        groups = {each.row.group for each in old}
        carrying.check_groups(earlier, groups, _groups(judged, task), warnings, "group")
        judged = [each for each in judged if each.row.group in groups]
    old_systems = {system for each in old for system in _systems(each.row)}
    known = {frozenset((each.content or {}).values()) for each in old}
    new = []
    for each in judged:
        if not old_systems.issuperset(_systems(each.row)):
            new.append(each)
        elif each.content and frozenset(each.content.values()) not in known:
            raise InputError(
                f"reuse: {earlier} has other outputs of {' and '.join(_systems(each.row))} for "
                f"{quoted(each.row.group)}; give a system that has changed a new name"
            )
    # The database may have reordered the keys, and equal contents must be one item.
    return [Judged(content and dict(sorted(content.items())), row) for content, row in old + new]


def table_rows(study: Study) -> list[Row]:
    """In the table's order. A pair with no item has a blank output, which is `system`'s."""
    rows = study.original.table_rows.values_list(*_FACTS).iterator(10_000)
    return [
        Row(system, None if number is None else str(number), *rest)
        for system, number, *rest in rows
    ]


def systems_in_table(study: Study) -> list[str]:
    sides = study.original.table_rows.order_by().values_list("system", "rival").distinct()
    return sorted({name for pair in sides for name in pair if name})
