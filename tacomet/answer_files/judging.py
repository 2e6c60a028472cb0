"""A file of answers as the plain data from which a report is worked out."""

from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import replace
from pathlib import PurePath
from typing import Any

import numpy as np

from tacomet.answer_files.item_rows import ONE_SYSTEM, ItemColumns, RowReader
from tacomet.answer_files.reading import ANSWER_COLUMNS, ITEM, Answers, Outcome, read_questions
from tacomet.answer_files.scales import leaves_doubt, scaled
from tacomet.errors import InputError, counted, quoted
from tacomet.judgements import JudgedItem, Judgement, Judgements, Kind, Row, Scale
from tacomet.tables import TableFile, limits, listed, read_header
from tacomet.tables.coded import Cells, read_coded

EVERY_QUESTION = ""  # a key of `kinds` and `levels`; of several questions, those in doubt
MOST_QUESTIONS = 20
MOST_SYSTEMS = 50


def judgements_in(
    file: TableFile,
    items: TableFile | None = None,
    *,
    questions: Sequence[str] = (),
    kinds: Mapping[str, Kind] = {},
    levels: Mapping[str, Sequence[str]] = {},
    columns: ItemColumns | None = None,
    adaptive: bool = False,
) -> Outcome[Judgements]:
    """`items` describes the items; without it, the file's own columns do."""
    header = read_header(items, [ITEM]) if items else read_header(file, ANSWER_COLUMNS)
    reader = RowReader(columns or ItemColumns(), header, of_items=bool(items))
    answers = read_questions(file, questions, () if items else reader.columns, with_excluded=True)
    if len(answers.numbers) > (most := limits.REPORTED_ANSWERS):
        raise InputError(f"{file.name}: a report takes at most {most:,} answers")
    answers = _with_plain_questions(answers)
    warnings: list[str] = []
    if items:
        numbers, (keys, *cells) = read_coded(items, [ITEM, *reader.columns])
        keys, cells = keys.respelled(answers.items.texts), [each.respelled() for each in cells]
        answers = _described_in(answers, items, keys, warnings)
        answered = set(answers.items.texts)
        lines = zip(numbers.tolist(), *(each.by_row() for each in (keys, *cells)), strict=True)
        described = [line for line in lines if line[1] in answered]
    else:
        described = _distinct_lines(answers)

    scales, given = _judgements(answers, kinds, levels, warnings)
    rows, shown = _rows((items or file).name, described, reader, scales, once=not items)
    warnings += _doubts((items or file).name, rows)
    quotas = _fewest_answers(answers)
    judged = [JudgedItem(k, shown[k], n) for k, n in zip(answers.items.texts, quotas, strict=True)]
    name = PurePath(file.name).stem
    return answers.outcome(Judgements(name, scales, judged, given, rows, adaptive), warnings)


def _with_plain_questions(answers: Answers) -> Answers:
    names, items = answers.questions.texts, answers.items
    pairs = np.unique(items.codes * len(names) + answers.questions.codes)
    if len(names) > 1 and len(pairs) == len(items.texts):  # each item has one question
        endings = {
            items.texts[p // len(names)]: f"/{names[p % len(names)]}" for p in pairs.tolist()
        }
        if all(item.endswith(ending) for item, ending in endings.items()):  # a converted batch
            answers = replace(answers, items=items.map(lambda i: i.removesuffix(endings[i])))
        elif len(names) > MOST_QUESTIONS:  # the column holds the items' own text
            answers = replace(answers, questions=answers.questions.map(lambda _: ""))
    if len(answers.questions.texts) > MOST_QUESTIONS:
        raise InputError(
            f"{answers.file.name}: there are {len(names):,} questions, and a report takes "
            f"{MOST_QUESTIONS}; choose with --question"
        )
    return replace(answers, questions=answers.questions.map(lambda name: name or "answer"))


def _described_in(answers: Answers, items: TableFile, keys: Cells, warnings: list[str]) -> Answers:
    known, answered = set(keys.texts), set(answers.items.texts)
    if known.isdisjoint(answered):
        raise answers.nothing_in_common(items, keys.texts)
    for lacking, why in (
        (answered - known, "that it lacks"),
        (known - answered, "with no answers"),
    ):
        if lacking:
            warnings.append(f"{items.name}: left out {counted(len(lacking), 'item')} {why}")
    return answers.at(np.flatnonzero(answers.items.where(known.__contains__)))


def _distinct_lines(answers: Answers) -> list[tuple[Any, ...]]:
    """Each answer repeats what the file says of its item."""
    lines: dict[tuple[str, ...], int] = {}
    columns = (cells.by_row() for cells in (answers.items, *answers.others))
    for number, cells in zip(answers.numbers.tolist(), zip(*columns, strict=True), strict=True):
        lines.setdefault(cells, number)
    return [(number, *cells) for cells, number in lines.items()]


def _judgements(
    answers: Answers,
    kinds: Mapping[str, Kind],
    levels: Mapping[str, Sequence[str]],
    warnings: list[str],
) -> tuple[list[Scale], list[Judgement]]:
    names = answers.questions.texts
    for name in sorted({*kinds, *levels} - {EVERY_QUESTION, *names}):
        raise InputError(
            f"{answers.file.name}: there is no question {quoted(name)} (found {listed(names)})"
        )
    # The file may hold platforms' ids, and a report may be published.
    pseudonyms = {name: f"a{at}" for at, name in enumerate(answers.annotators.texts, 1)}
    scales: list[Scale] = []
    given: list[Judgement] = []
    for name in names:
        asked = answers.to(name)
        is_meant = len(names) == 1 or leaves_doubt(asked, name, kinds.get(name))
        key = EVERY_QUESTION if is_meant else name
        try:
            found = scaled(
                asked, name, kinds.get(name, kinds.get(key)), levels.get(name, levels.get(key, ()))
            )
        except InputError as error:
            hint = f"\nFor this question alone: --kind {name}=KIND or --levels {name}=A,B,C"
            raise InputError(f"{error}{hint * (len(names) > 1 and name.isprintable())}") from None
        scales.append(found.scale)
        warnings += found.warnings
        who = asked.annotators.map(pseudonyms.__getitem__).by_row()
        columns = (
            asked.items.by_row(),
            who,
            [name] * len(who),
            found.values,
            asked.excluded.tolist(),
        )
        given += map(Judgement, *columns, strict=True)
    if all(scale.kind == "text" for scale in scales):
        raise InputError(f"{answers.file.name}: free text has no figures to report")
    return scales, given


def _rows(
    source: str,
    lines: Iterable[tuple[Any, ...]],
    reader: RowReader,
    scales: Sequence[Scale],
    *,
    once: bool,
) -> tuple[list[Row], dict[str, dict[str, str]]]:
    """With `once`, a second line for the same output contradicts the first, and adds no row."""
    kinds = {scale.kind for scale in scales}
    rows: list[Row] = []
    shown: dict[str, dict[str, str]] = {}
    seen: dict[object, Row] = {}
    for number, item, *cells in lines:
        try:
            found = reader.read(
                item, cells, timed="interval" in kinds, paired="preference" in kinds
            )
            for row in found.rows:
                first = seen.setdefault((item, row.system, row.rival, row.given_seconds), row)
                if first is row or not once:
                    rows.append(row)
                elif first != row:
                    raise InputError(
                        f"the item {quoted(item)} has another group, facet or metric in an "
                        "earlier row"
                    )
        except InputError as error:
            raise InputError(f"{source}: row {number}: {error}") from None
        shown.setdefault(item, found.shown)
    return rows, shown


def _doubts(source: str, rows: Sequence[Row]) -> Iterator[str]:
    systems = {name for row in rows for name in (row.system, row.rival) if name}
    if len(systems) > MOST_SYSTEMS:
        raise InputError(
            f"{source}: there are {len(systems):,} systems, and the limit is {MOST_SYSTEMS}; "
            "if a cell names several, give --separator"
        )
    if len(systems) > 1 and all(row.group == row.item for row in rows):
        yield (
            f"{source}: every item counts as independent. If outputs share a source, name its "
            "column with --group, so that systems are compared on the same sources"
        )
    if len(systems) > 1 and (unnamed := sum(row.system == ONE_SYSTEM for row in rows)):
        yield f"{source}: {counted(unnamed, 'item')} with no system went to {ONE_SYSTEM!r}"


def _fewest_answers(answers: Answers) -> list[int]:
    """By item, over its questions. A file has no quota, so what it holds counts as complete."""
    shape = len(answers.questions.texts), len(answers.items.texts)
    sizes = np.zeros(shape, np.intp)
    np.add.at(sizes, (answers.questions.codes, answers.items.codes), ~answers.excluded)
    return list(np.where(sizes > 0, sizes, sizes.max(axis=0)).min(axis=0).tolist())
