"""Reading bAbI (Weston et al., 2015): numbered sentences, with questions among them."""

import re
import unicodedata
from typing import NamedTuple

from tacomet.errors import InputError, quoted
from tacomet.tables import TableFile, checked_cells

type Words = tuple[str, ...]

_LINE = re.compile(r"(\d{1,6})\s++(\W*+\w.*)")


class Question(NamedTuple):
    after: int  # how many of the story's sentences come before it
    words: Words
    answer: str


class BabiStory(NamedTuple):
    sentences: list[Words]
    questions: list[Question]


def read_babi(file: TableFile) -> list[BabiStory]:
    """The stories that have questions, as lower-case words."""
    try:
        lines = file.open_text().read().split("\n")
    except InputError, UnicodeDecodeError:
        raise InputError(f"{file.name}: this is not a text file") from None
    stories: list[BabiStory] = []
    for row, line in enumerate(lines, start=1):
        try:
            if line.strip():
                _add(unicodedata.normalize("NFC", checked_cells([line])[0]), stories)
        except InputError as error:
            raise InputError(f"{file.name}: line {row}: {error}") from None
    if not (asked := [story for story in stories if story.questions]):
        raise InputError(f"{file.name}: there are no questions")
    return asked


def _without_support(answer: str) -> str:
    """The numbers of the lines that support an answer follow it."""
    words = answer.split()
    while words and words[-1].isdecimal():
        words.pop()
    return " ".join(words)


def _add(line: str, stories: list[BabiStory]) -> None:
    if not (match := _LINE.fullmatch(line)):
        raise InputError(f"{quoted(line)} is not a number and then a sentence")
    number, (text, asks, rest) = int(match[1]), match[2].partition("?")
    if number == 1:
        stories.append(BabiStory([], []))
    elif not stories or number != len(stories[-1].sentences) + len(stories[-1].questions) + 1:
        raise InputError(f"the number {number} neither follows the one before nor starts a story")
    sentences, questions = stories[-1]
    words = tuple(re.findall(r"\w+", text.casefold()))
    if not asks:
        sentences.append(words)
    elif not words or not (answer := _without_support(rest)):
        raise InputError("a question needs its words, and after them its answer")
    elif not sentences:
        raise InputError("the question comes before any sentence")
    else:
        questions.append(Question(len(sentences), words, answer.casefold()))
