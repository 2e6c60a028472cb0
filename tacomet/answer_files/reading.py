"""The rows of a file of answers that count, by column."""

from collections import Counter
from collections.abc import Callable, Iterable, Mapping, Sequence
from dataclasses import dataclass, field, replace
from itertools import islice

import numpy as np

from tacomet.errors import InputError, counted, quoted
from tacomet.stats.arrays import Flags, Ints
from tacomet.tables import Column, TableFile, listed
from tacomet.tables.coded import Cells, read_coded
from tacomet.tables.reading import PROBLEMS_SHOWN

ITEM = Column("item", ("item id", "task", "task id", "id", "question"))
UNIT = Column("unit", ("units", "time unit", "time units", "answer unit", "単位"), required=False)
ANSWER_COLUMNS = (
    ITEM,
    Column("annotator", ("annotator id", "worker", "worker id", "rater", "participant")),
    Column("answer", ("label", "response", "value", "rating", "duration")),
    UNIT,
    Column("question", required=False),
    Column("state", required=False),
    Column("simulated", required=False),
)
NO_VALUE = {"", "NA", "#N/A", "NaN", "nan", "NULL"}  # as R, Excel, pandas and SQL write it
_UNCOUNTED_STATES = ("surplus", "unconfirmed", "excluded", "rejected")
_AGAIN = "in which an annotator answers an item again (the first answer counts)"


@dataclass
class Outcome[T]:
    result: T
    simulated: bool = False
    warnings: list[str] = field(default_factory=list)


@dataclass(frozen=True)
class Answers:
    file: TableFile
    numbers: Ints  # of the rows in the file
    items: Cells
    annotators: Cells
    texts: Cells  # each answer, with its unit
    questions: Cells  # empty where the file names none
    excluded: Flags
    others: Sequence[Cells]
    simulated: bool
    warnings: list[str]

    def at(self, rows: Ints) -> Answers:
        if len(rows) == len(self.numbers):
            return self
        return replace(
            self,
            numbers=self.numbers[rows],
            items=self.items.at(rows),
            annotators=self.annotators.at(rows),
            texts=self.texts.at(rows),
            questions=self.questions.at(rows),
            excluded=self.excluded[rows],
            others=[cells.at(rows) for cells in self.others],
        )

    def to(self, question: str) -> Answers:
        return self.at(np.flatnonzero(self.questions.where(question.__eq__)))

    def parsed[T](self, parse: Callable[[str, int], T]) -> list[T]:
        """Of each distinct answer, which `parse` gets with its number of rows, and may refuse."""
        return parsed(self.file, self.numbers, self.texts, parse)

    def nothing_in_common(self, other: TableFile, items: Iterable[str]) -> InputError:
        return InputError(
            f"{self.file.name} and {other.name} have no item in common: one has "
            f"{listed(self.items.texts[:4], 3)} and the other {listed(islice(items, 4), 3)}"
        )

    def outcome[T](self, result: T, warnings: Sequence[str] = ()) -> Outcome[T]:
        return Outcome(result, self.simulated, [*self.warnings, *warnings])


def read_answers(file: TableFile, question: str | None = None) -> Answers:
    """The answers that count. No item has more than one question among them."""
    answers = read_questions(file, [question] if question else [])
    items, questions = answers.items, answers.questions
    last = np.empty(len(items.texts), np.intp)
    last[items.codes] = questions.codes
    if (last[items.codes] != questions.codes).any():
        raise InputError(
            f"{file.name}: its items have several questions ({listed(questions.texts)}); "
            "choose one with --question"
        )
    return answers


def read_questions(
    file: TableFile,
    wanted: Sequence[str] = (),
    others: Sequence[Column] = (),
    *,
    with_excluded: bool = False,
) -> Answers:
    """The answers to the questions `wanted`, or else to all, with the columns `others`."""
    numbers, columns = read_coded(file, [*ANSWER_COLUMNS, *others])
    items, annotators, texts, units, questions, states, origins, *rest = columns
    items, annotators, questions, *rest = map(
        Cells.respelled, (items, annotators, questions, *rest)
    )
    for name, cells in (("item", items), ("annotator", annotators)):
        if "" in cells.texts:
            _refuse(file, numbers, cells, {cells.texts.index(""): f"the {name} is empty"})
    simulated = {text.casefold() in ("true", "yes", "1") for text in origins.texts}
    if len(simulated) > 1:
        raise InputError(f"{file.name}: simulated answers are mixed with people's; separate them")
    if questions.texts == items.texts and np.array_equal(questions.codes, items.codes):
        questions = Cells([""], np.zeros_like(items.codes))  # that column is the items'

    kept = _asked(file, questions, wanted)
    left_out: Counter[str] = Counter()

    def leave_out(rows: Flags, why: str) -> None:
        left_out[why] += int(np.count_nonzero(kept & rows))
        kept[rows] = False

    leave_out(texts.where(NO_VALUE.__contains__), "with no answer")
    states = states.map(str.casefold)
    for state in _UNCOUNTED_STATES:
        if state in states.texts and not (with_excluded and state == "excluded"):
            leave_out(states.where(state.__eq__), f"marked {state}")
    excluded = states.where("excluded".__eq__)
    asked = items.codes * len(questions.texts) + questions.codes
    if len(questions.texts) > 1:  # or the next product could overflow
        asked = np.unique(asked, return_inverse=True)[1]
    leave_out(_repeats(asked * len(annotators.texts) + annotators.codes, kept, excluded), _AGAIN)
    if not (kept & ~excluded).any():
        raise InputError(f"{file.name}: no row has an answer that counts")

    warnings = [
        f"{file.name}: left out {counted(n, 'row')} {why}" for why, n in (+left_out).items()
    ]
    return Answers(
        *(file, numbers, items, annotators, with_units(texts, units), questions, excluded, rest),
        simulated=True in simulated,
        warnings=warnings,
    ).at(np.flatnonzero(kept))


def with_units(amounts: Cells, units: Cells) -> Cells:
    if units.texts == [""]:
        return amounts
    pairs, codes = np.unique(amounts.codes * len(units.texts) + units.codes, return_inverse=True)
    both = (divmod(pair, len(units.texts)) for pair in pairs.tolist())
    texts = [f"{amounts.texts[amount]} {units.texts[unit]}" for amount, unit in both]
    return Cells(texts, codes).map(str.strip).at(np.arange(len(codes)))


def parsed[T](
    file: TableFile, numbers: Ints, cells: Cells, parse: Callable[[str, int], T]
) -> list[T]:
    values, problems = [], {}
    sizes = np.bincount(cells.codes).tolist()
    for code, (text, size) in enumerate(zip(cells.texts, sizes, strict=True)):
        try:
            values.append(parse(text, size))
        except InputError as error:
            problems[code] = str(error)
            if len(problems) > PROBLEMS_SHOWN:
                break
    if problems:
        _refuse(file, numbers, cells, problems)
    return values


def _refuse(file: TableFile, numbers: Ints, cells: Cells, problems: Mapping[int, str]) -> None:
    rows = np.flatnonzero(np.isin(cells.codes, list(problems)))
    lines = [f"row {numbers[row]}: {problems[cells.codes[row]]}" for row in rows[:PROBLEMS_SHOWN]]
    if len(rows) > PROBLEMS_SHOWN:
        lines.append(f"stopped after {PROBLEMS_SHOWN} problems; there are more")
    raise InputError("\n".join(f"{file.name}: {line}" for line in lines))


def _asked(file: TableFile, questions: Cells, wanted: Sequence[str]) -> Flags:
    for name in wanted:
        if name not in questions.texts:
            raise InputError(
                f"{file.name}: no row has the question {quoted(name)} "
                f"(found {listed(questions.texts)})"
            )
    return questions.where(lambda name: not wanted or name in wanted)


def _repeats(keys: Ints, kept: Flags, excluded: Flags) -> Flags:
    """The kept rows whose key came before. An excluded answer never displaces one that counts."""
    repeats = np.zeros(len(keys), bool)
    if np.diff(np.sort(keys[kept])).all():
        return repeats
    rows = np.concatenate([np.flatnonzero(kept & ~excluded), np.flatnonzero(kept & excluded)])
    repeats[rows] = True
    repeats[rows[np.unique(keys[rows], return_index=True)[1]]] = False
    return repeats
