"""Yahoo! Crowdsourcing's files. The rules come from requesters' scripts, not from its manual."""

import re
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass
from itertools import accumulate, count, islice
from typing import IO, NamedTuple

from tacomet.batches.columns import (
    ANSWER,
    QUESTION,
    REJECT,
    STATUS,
    WORKER,
    find,
    is_rejected,
    matching,
)
from tacomet.errors import InputError, quoted
from tacomet.tables import Column, TableFile, listed, name_key, read_header, read_table

MOST_ROWS = 10_500
MOST_CHARACTERS = 10_000  # in one question
MOST_BYTES = 90_000_000
NUMBER_BOX, TEXT_BOX = "数値 (number)", "記述 (text)"  # a field with an empty cell may not be shown

_LONGEST_ID = 20
_SPARE_BYTES = 200  # in a row: for a longer id, a template's further columns, and the header
_ID, _FLAG = "設問ID(半角英数字20文字以内)", "チェック設問有無(0:無 1:有)"
_RADIO, _TEXT = "ラジオボタン", "テキスト(ボックス|エリア|フィールド|入力)"
_LABEL = r"^f\d+ラベル"
_LOOK_ALIKES = str.maketrans('"<>@#', "”＜＞＠＃")
_CONTROL = re.compile(r"[\x00-\x1f\x7f-\x9f\u2028\u2029]")
_AMOUNT = Column("数値", ("数量", "amount", "number"))


class Part(NamedTuple):
    """One thing that is asked: with radio buttons, a text field, or both."""

    text: str
    choices: Sequence[str] = ()
    box: str = ""  # NUMBER_BOX or TEXT_BOX
    expected: str = ""  # a check question's answer: one of `choices`


@dataclass(frozen=True)
class Question:
    id: str
    lines: Sequence[str]  # the paragraphs to show
    parts: Sequence[Part]  # alike in shape for all of a file's questions


@dataclass(frozen=True)
class ResultColumns:
    """Header names that the user gave. None is guessed. Several fields take a list with commas."""

    question: str | None = None
    annotator: str | None = None
    answer: str | None = None
    amount: str | None = None


@dataclass(frozen=True)
class Reply:
    row: int
    question_id: str
    worker_id: str
    choices: tuple[str, ...]
    boxes: tuple[str, ...]
    rejected: bool


def write_tasks(file: IO[bytes], questions: Sequence[Question], template: TableFile | None) -> None:
    """Shift JIS, as templates are, or UTF-8 if the text needs it. Nothing is written on error."""
    if not 0 < len(questions) <= MOST_ROWS:
        raise InputError(f"Yahoo takes 1 to {MOST_ROWS:,} questions a file, not {len(questions):,}")
    design = _Design(template, questions[0].parts)
    lines = ["\t".join(row) for row in (design.header, *design.rows(questions))]
    text = "\r\n".join(lines) + "\r\n"
    data = text.encode("cp932", errors="replace")
    if data.decode("cp932") != text:
        data = text.encode()
    if len(data) > MOST_BYTES:
        raise InputError("the file would be larger than Yahoo's limit of 90 MB")
    file.write(data)


def check_questions(questions: Iterable[Question]) -> None:
    """Refuse any that no file could hold, whatever id it is given there."""
    for question, row in _default_rows(questions):
        if (length := sum(map(len, row)) - len(question.id) + _LONGEST_ID) > MOST_CHARACTERS:
            raise InputError(f"question {quoted(question.id)}: {_too_long(length)}")


def how_many_fit(questions: Iterable[Question]) -> int:
    """In one file, from the first on."""
    sizes = (len("\t".join(row).encode()) + _SPARE_BYTES for _, row in _default_rows(questions))
    return sum(total <= MOST_BYTES for total in accumulate(islice(sizes, MOST_ROWS)))


def _default_rows(questions: Iterable[Question]) -> Iterator[tuple[Question, list[str]]]:
    design = None
    for question in questions:
        design = design or _Design(None, question.parts)
        yield question, next(design.rows([question]))


def _too_long(length: int) -> str:
    return f"it has {length:,} characters; Yahoo takes {MOST_CHARACTERS:,}"


def as_shown(text: str) -> str:
    """One line of text as Yahoo shows it, which is how a choice comes back."""
    return _CONTROL.sub(" ", text).translate(_LOOK_ALIKES).strip()


def _inert(cell: str) -> str:
    """Japanese Excel takes full-width signs for a formula too, so a space goes in front."""
    return f"\u3000{cell}" if cell.startswith(tuple("=+-＝＋－−＠")) else cell


def _default_header(parts: Sequence[Part]) -> list[str]:
    numbers, marks, fields = count(1), [], []
    for part in parts:
        fields.append(f"F{next(numbers):02}:ラベル")
        if part.choices:
            fields.append(f"F{(number := next(numbers)):02}:{_RADIO}")
            marks.append(f"チェック設問の解答(F{number:02}用)")
        if part.box:
            fields.append(f"F{next(numbers):02}:テキストボックス")
    return [_ID, _FLAG, *marks, *fields]


class _Place(NamedTuple):
    """The columns of one part."""

    labels: list[str]
    radio: str
    box: str


class _Design:
    """Which of a template's columns takes what. Parts take its fields from the top down."""

    def __init__(self, template: TableFile | None, parts: Sequence[Part]) -> None:
        self.header, self._source = _default_header(parts), "the default header"
        if template:
            self.header = read_header(template, [Column(_ID, ("設問ID",)), Column(_FLAG)])
            self._source = template.name
        self._id = self._first("^設問id", "設問ID column")
        self._flag = self._first("^チェック設問有無", "チェック設問有無 column")
        for name in self.header:
            if _CONTROL.search(name) or re.search('["<]', name) or _inert(name) != name:
                raise InputError(f"{self._source}: Yahoo would not take the column {quoted(name)}")
        self._places: list[_Place] = []
        self._marks: dict[str, str] = {}
        start = 0
        for part in parts:
            asked = f"for {quoted(part.text, 30)}"
            radio = box = ""
            label = self._first(_LABEL, f"label field (ラベル) {asked}", start)
            if part.choices:
                radio = self._first(
                    rf"^f\d+{_RADIO}", f"radio-button field ({_RADIO}) {asked}", start
                )
            if part.box:
                box = self._first(rf"^f\d+{_TEXT}", f"text field (テキストボックス) {asked}", start)
            fields = [self.header.index(name) for name in (radio, box) if name]
            labels = matching(self.header[start : min(fields)], _LABEL) or [label]
            self._places.append(_Place(labels, radio, box))
            start = max(*fields, self.header.index(label)) + 1

    def _mark(self, radio: str) -> str:
        """The column for the right answer to that field."""
        if radio not in self._marks:
            field = re.split(r"(?<=\d)\D", name_key(radio))[0]
            own = f"({field}用)" + "?" * (len(self._places) == 1)
            wanted = f"チェック設問の解答 column for {quoted(radio)}"
            self._marks[radio] = self._first(f"^チェック設問の解答{own}$", wanted)
        return self._marks[radio]

    def _first(self, pattern: str, what: str, start: int = 0) -> str:
        if found := matching(self.header[start:], pattern):
            return found[0]
        raise InputError(
            f"{self._source}: the task's design has no {what} (found {listed(self.header, 30)}); "
            "add it on Yahoo's site and download the template again"
        )

    def rows(self, questions: Iterable[Question]) -> Iterator[list[str]]:
        seen = set()
        for question in questions:
            try:
                if question.id in seen:
                    raise InputError("an earlier question has the same id")
                seen.add(question.id)
                yield self._row(question)
            except InputError as error:
                raise InputError(f"question {quoted(question.id)}: {error}") from None

    def _row(self, question: Question) -> list[str]:
        if not re.fullmatch("[A-Za-z0-9]{1,20}", question.id):
            raise InputError("an id must be 1 to 20 ASCII letters or digits")
        is_check = any(part.expected for part in question.parts)
        cells, above = {self._id: question.id, self._flag: str(int(is_check))}, question.lines
        for part, place in zip(question.parts, self._places, strict=True):
            choices = [_inert(as_shown(choice)) for choice in part.choices]
            if not all(choices) or len(set(choices)) < len(choices):
                raise InputError("none of its choices may be empty, and no two alike")
            if expected := _inert(as_shown(part.expected)):
                if expected not in choices:
                    raise InputError(
                        f"the expected answer {quoted(expected)} is not one of its choices"
                    )
                cells[self._mark(place.radio)] = expected
            # A paragraph for each label above the answer fields; the last label takes the rest.
            lines = ["##".join(map(as_shown, line.splitlines())) for line in (*above, part.text)]
            last, above = len(place.labels) - 1, ()
            shown = map(_inert, [*lines[:last], "##".join(lines[last:])])
            cells |= dict(zip(place.labels, shown, strict=False))
            cells |= {place.radio: "@".join(choices), place.box: part.box}
        row = [cells.get(name, "") for name in self.header]
        if (length := sum(map(len, row))) > MOST_CHARACTERS:
            raise InputError(_too_long(length))
        return row


def read_results(
    file: TableFile, columns: ResultColumns, radios: int = 1, boxes: int = 0
) -> list[Reply]:
    """Every row, in the file's order: rejected work and empty answers too."""
    # For each option: the user's names, the likely name, the kind of field, and how many there are.
    wanted = {
        "question": (columns.question, QUESTION, "^設問id", 1),
        "annotator": (columns.annotator, WORKER, "(回答者|作業者|ワーカー|ユーザー?)id", 1),
        "answer": (columns.answer, ANSWER, _RADIO, radios),
        "amount": (columns.amount, _AMOUNT, _TEXT, boxes),
    }
    named = {
        option: [Column(name) for name in (given.split(",") if number > 1 else [given])]
        for option, (given, _, _, number) in wanted.items()
        if given
    }
    landmarks = [c for option, each in wanted.items() for c in named.get(option, [each[1]])]
    header = read_header(file, landmarks)
    names: list[str] = []
    lacking = []
    for option, (given, likely, kind, number) in wanted.items():
        if not number:
            continue
        found = [name for c in named.get(option, [likely]) if (name := find(header, c))]
        if not given and len(found) != number:
            found = matching(header, kind)
        if len(found) > number:  # the uploaded cells may stand beside the answers
            found = matching(found, "回答|answer") or found
        if len(found) == number:
            names += found
        elif number > 1:
            lacking.append(f"the {number} {option} columns are not clear; list them with commas")
        elif given:
            lacking.append(f"there is no {quoted(given)} column")
        else:
            lacking.append(f"the {option} column is not clear")
    if lacking:
        raise InputError(
            f"{file.name}: {'; '.join(lacking)} (found {listed(header, 40, 40)}). Name the columns "
            "with --question-column, --annotator-column, --answer-column and --amount-column"
        )

    def parse(row: int, status: str, mark: str, question: str, worker: str, *cells: str) -> Reply:
        if not question or not worker:
            raise InputError(f"the {'worker' if question else 'question'}'s id is empty")
        for at, cell in enumerate(cells):
            if "@" in cell if at < radios else cell in (NUMBER_BOX, TEXT_BOX):
                raise InputError(
                    f"{quoted(names[2 + at])} holds what was uploaded, not an answer; "
                    f"name the right column with --{'answer' if at < radios else 'amount'}-column"
                )
        rejected = is_rejected(status, mark)
        return Reply(row, question, worker, cells[:radios], cells[radios:], rejected)

    chosen = [Column(name, exact=True, required=at < 2) for at, name in enumerate(names)]
    return read_table(file, [STATUS, REJECT, *chosen], parse, numbered=True)
