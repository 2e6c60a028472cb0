"""Any platform's results as rows of: who, what they were shown, and what they gave."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import NamedTuple

from tacomet.batches import columns
from tacomet.batches.crowd_form import Form, lowered
from tacomet.batches.families import named_by
from tacomet.batches.mturk import check_worker, prefixed
from tacomet.errors import InputError, quoted
from tacomet.tables import Column, TableFile, limits, listed, name_key, read_header, read_table
from tacomet.tables.columns import too_many_columns

_UNIT = Column("unit", ("units", "単位"))
_CARRIED = (Column("state"), Column("simulated"))  # `answers aggregate` acts on these


@dataclass(frozen=True)
class ColumnChoice:
    """The columns that the user named. In a name, `#` stands for a number."""

    item: Sequence[str] = ()
    annotator: str | None = None
    answer: Sequence[str] = ()
    unit: str | None = None


class Submission(NamedTuple):
    row: int
    assignment: str
    worker: str
    rejected: bool
    seconds: str
    shown: tuple[str, ...]
    given: dict[str, str]


@dataclass(frozen=True)
class Submissions:
    rows: list[Submission]
    shown: list[str]  # the names of each row's `shown`
    fields: list[str]  # every key of any row's `given`
    choice: ColumnChoice  # with the guesses filled in
    is_mturk: bool


def read_submissions(file: TableFile, choice: ColumnChoice) -> Submissions:
    named = [*choice.item, *choice.answer, *filter(None, (choice.annotator, choice.unit))]
    likely = (columns.WORKER, columns.QUESTION, columns.ANSWER, Column("AssignmentId"))
    header = read_header(file, [*likely, *map(Column, named)])
    inputs, answers = prefixed(header, "input"), prefixed(header, "answer")
    # Any table may have an `answer_time`; only MTurk's has a dot there, or its other columns.
    is_mturk = bool(answers) and (
        any(name[6] == "." for name in answers) or bool(columns.find(header, Column("HITId")))
    )
    if not is_mturk:
        inputs, answers = {}, {}
    try:
        choice = _with_guesses(header, choice, is_mturk=is_mturk, has_inputs=bool(inputs))
        worker = _columns(choice.annotator or "", header, "--annotator")[0]
        keys = dict(zip(inputs, lowered(list(inputs.values())), strict=True))
        shown = {
            name: keys.get(name, name)
            for pattern in choice.item
            for name in named_by(f"Input.{pattern}", inputs) or _columns(pattern, header, "--item")
        } or keys
    except InputError as error:
        raise InputError(f"{file.name}: {error}") from None
    if is_mturk:
        form = Form(list(answers.values()), explicit_boxes=True)
        rest = [name for name in header if name not in answers and name not in inputs]
        wanted = [*choice.answer, choice.unit or ""]
        others = [name for pattern in wanted if pattern for name in named_by(pattern, rest)]
    else:
        form = Form([])
        wanted = [*choice.answer, choice.unit or "", *(column.name for column in _CARRIED)]
        others = [name for pattern in wanted if pattern for name in named_by(pattern, header)]

    answers_at, others_at = len(shown), len(shown) + len(answers)
    tasks: dict[tuple[str, ...], tuple[str, ...]] = {}  # one copy of a task, however many did it
    fields: dict[str, str] = {}

    def parse(
        row: int, worker: str, assignment: str, seconds: str, status: str, mark: str, *cells: str
    ) -> Submission:
        check_worker(worker)
        task, given = cells[:answers_at], form(cells[answers_at:others_at])
        given.update(zip(others, cells[others_at:], strict=True))
        fields.update(given)
        if len(fields) > limits.COLUMNS:  # nested answers make columns too
            raise too_many_columns()
        rejected = columns.is_rejected(status, mark)
        task = tasks.setdefault(task, task)
        return Submission(row, assignment, worker, rejected, seconds, task, given)

    wanted_columns = (
        Column(worker, exact=True),
        *(columns.ASSIGNMENT, columns.SECONDS, columns.STATUS, columns.REJECT),
        *(Column(name, exact=True) for name in shown),
        *(Column(name, exact=True, required=False) for name in (*answers, *others)),
    )
    rows = read_table(file, wanted_columns, parse, numbered=True)
    return Submissions(rows, list(shown.values()), list(fields), choice, is_mturk)


def _with_guesses(
    header: Sequence[str], choice: ColumnChoice, *, is_mturk: bool, has_inputs: bool
) -> ColumnChoice:
    unclear = []

    def guess(column: Column, option: str) -> tuple[str]:
        if not (name := columns.find(header, column)):
            unclear.append(option)
        return (name or "",)

    item, answer, unit = choice.item, choice.answer, choice.unit
    if not item and not has_inputs:
        item = guess(Column("HITId") if is_mturk else columns.QUESTION, "item")
    annotator = choice.annotator or guess(columns.WORKER, "annotator")[0]
    if not is_mturk and not answer:
        answer, unit = guess(columns.ANSWER, "answer"), unit or columns.find(header, _UNIT)
        # Yahoo's form has the number in a text field, and its unit as the choice.
        if unit is None and columns.matching(header, "^設問id"):
            boxes = columns.matching(header, "テキストボックス|^数値$")
            if boxes and "answer" not in unclear:
                unclear.append("answer")
    if unclear:
        raise InputError(
            f"it is not clear which column holds the {' or the '.join(unclear)} "
            f"(found {listed(header, 40, 40)}). Name the columns with --item, --annotator and "
            "--answer, and a number's unit with --unit"
        )
    if not is_mturk:
        for pattern in (*answer, *filter(None, [unit])):
            _columns(pattern, header, "--unit" if pattern == unit else "--answer")
    return ColumnChoice(item, annotator, answer, unit)


def _columns(pattern: str, header: Sequence[str], option: str) -> list[str]:
    if found := named_by(pattern, header):
        return found
    ordered = sorted(header, key=lambda name: not name_key(name).startswith("input"))
    raise InputError(
        f"there is no {quoted(pattern)} column for {option} (found {listed(ordered, 40, 40)})"
    )
