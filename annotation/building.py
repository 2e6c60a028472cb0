"""Making a study: from the generations of some systems to the items that annotators will see."""

import secrets
from collections.abc import Mapping, Sequence

from accounts import stored
from annotation import carrying
from annotation.making import CreatedStudy, Draft, Entry, groups_to_judge, make_study, write_items
from annotation.models import ItemSource, Study
from annotation.systems import System, rows_of, systems_to_judge
from annotation.wording import study_words
from tacomet.errors import InputError, counted
from tacomet.languages import readable
from tacomet.options import StudyOptions
from tacomet.quadruples import DIRECTION_OF, Quadruple
from worker.bulk import hidden, insert_rows

Rows = Mapping[int, Quadruple]


def new_invite_token() -> str:
    return secrets.token_hex(12)


def create_study(
    systems: Sequence[System], task: str, options: StudyOptions, *, name: str, fingerprint: str = ""
) -> CreatedStudy:
    stored.check_new_name(Study, systems[0].project, name)
    return make_study(draft_study(systems, task, options), name, fingerprint)


def draft_study(systems: Sequence[System], task: str, options: StudyOptions) -> Draft:
    project, language = systems[0].project, systems[0].language
    earlier = carrying.earlier_study(project, options, task)
    old = list(earlier.systems.order_by("id")) if earlier else []
    systems = systems_to_judge([*old, *systems], references=options.references)
    warnings: list[str] = []
    by_system = [_askable_rows(system, task, warnings) for system in systems]
    each = [{row.head for row in rows.values()} for rows in by_system]
    if earlier:
        heads = _heads_of(earlier, by_system)
        names = [system.name for system in systems]
        carrying.check_groups(earlier, heads, dict(zip(names, each, strict=True)), warnings, "head")
    else:
        heads = groups_to_judge(each, options, warnings, "head")
    entries = {
        pk: Entry(_shown(row), row.head, (system.name,))
        for system, rows in zip(systems, by_system, strict=True)
        for pk, row in rows.items()
        if row.head in heads
    }
    draft = Study(
        project=project,
        task=task,
        language=language,
        plan={"options": options.model_dump(), "words": study_words(language, task, options)},
        invite_token=new_invite_token(),
        lineage=stored.lineage(generations={s.name: s.content_hash for s in systems}),
    )

    def write_sources(numbers: list[int | None]) -> None:
        draft.systems.set(systems)
        sources = zip(entries, numbers, strict=True)
        insert_rows(ItemSource, ("generation_id", "item_number"), sources, study_id=draft.pk)

    return Draft(draft, list(entries.values()), write_sources, warnings)


def _heads_of(study: Study, by_system: Sequence[Rows]) -> set[str]:
    judged = set(study.sources.values_list("generation", flat=True))
    return {row.head for rows in by_system for pk, row in rows.items() if pk in judged}


def copy_of(study: Study, suffix: str) -> Study:
    """A hidden draft with the same items, for answers that are not people's."""
    copy = Study(
        project=study.project,
        name=f"{study.name[:85]}-{suffix}",
        task=study.task,
        language=study.language,
        plan={key: study.plan[key] for key in ("options", "words")},
        item_count=study.item_count,
        invite_token=new_invite_token(),
        rehearsal_of=study,
        lineage=study.lineage,
    )
    with hidden(copy):
        items = study.items.filter(quota__gt=0)
        write_items(copy, items.values_list("number", "content", "content_hash", "group"))
        if study.reuses_id:
            carrying.mirror(study, copy, as_live=suffix != "rehearsal")
    return copy


def _shown(row: Quadruple) -> dict[str, str] | None:
    return {"head": row.head, "relation": row.relation, "tail": row.tail} if row.tail else None


def _askable_rows(system: System, task: str, warnings: list[str]) -> Rows:
    """In the text that annotators will read, so that rows which look the same are equal."""
    rows = {
        pk: row._replace(
            head=readable(row.head, system.language), tail=readable(row.tail, system.language)
        )
        for pk, row in rows_of(system).items()
        if row.relation in DIRECTION_OF
    }
    if not rows:
        raise InputError(
            f"{system.name} has no xNeed or xEffect row, and a study asks about those."
        )
    if others := system.row_count - len(rows):
        warnings.append(
            f"left out {counted(others, 'row')} of {system.name}: only xNeed and xEffect are asked"
        )
    if task == "interval" and (untimed := sum(row.seconds is None for row in rows.values())):
        warnings.append(
            f"{system.name} has {counted(untimed, 'row')} with no interval to correlate with"
        )
    return rows
