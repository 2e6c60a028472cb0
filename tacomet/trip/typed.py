"""Two stories as someone types them."""

import re

from tacomet.errors import InputError
from tacomet.trip.entities import find_entities, unmarked
from tacomet.trip.pairs import Problem, Story, check_problem

_SENTENCE_END = re.compile(r"(?<=[.!?])(?<!\b[MD]r\.)(?<!\bMs\.)(?<!\bMrs\.)\s+(?=[\[\"“A-Z])")
_NUMBER = re.compile(r"^\s*(\d+[.)]|[-*•])\s+")


def typed_problem(first: str, second: str) -> Problem:
    problem = Problem((_story(first), _story(second)))
    check_problem(problem)
    return problem


def as_typed(story: Story) -> str:
    """To be typed again. Entities are in brackets only where others would be found."""
    lines = []
    for sentence, names in zip(*story, strict=True):
        if names and names != find_entities(sentence):
            longest_first = "|".join(map(re.escape, sorted(names, key=len, reverse=True)))
            sentence = re.sub(rf"(?<!\w)({longest_first})(?!\w)", r"[\1]", sentence)
        lines.append(sentence)
    return "\n".join(lines)


def _story(typed: str) -> Story:
    """A sentence a line, perhaps numbered, or all of them on one line."""
    lines = [_NUMBER.sub("", line) for line in typed.splitlines() if line.strip()]
    if len(lines) == 1:
        lines = _SENTENCE_END.split(lines[0])
    read = [each for line in lines if (each := unmarked(line))[0]]
    if not all(sentence.isprintable() for sentence, _ in read):
        raise InputError("a story may hold only printable characters")
    return Story(tuple(sentence for sentence, _ in read), tuple(names for _, names in read))
