"""A pair of stories, its gold answer, and a system's answer. Sentence indices start at 0."""

from collections.abc import Mapping
from dataclasses import dataclass, field, replace
from typing import NamedTuple, Self

from tacomet.errors import InputError
from tacomet.hashing import hash_value

# (entity, index into ATTRIBUTES) → value. Whatever is not listed is 0.
type States = Mapping[tuple[str, int], int]

MOST_SENTENCES = 20
MOST_ENTITIES = 20  # in one sentence
LONGEST_SENTENCE = 500  # characters


class Story(NamedTuple):
    sentences: tuple[str, ...]
    entities: tuple[tuple[str, ...], ...]  # for each sentence; it may have none

    @property
    def key(self) -> str:
        """The same for the same words, so a story is known again whatever a file calls it."""
        words = "".join(filter(str.isalnum, "".join(self.sentences).casefold()))
        return hash_value(words)[:16]

    def tidied(self) -> Story:
        """With each sentence's entities sorted, since a file's order of them means nothing."""
        return Story(self.sentences, tuple(tuple(sorted(set(names))) for names in self.entities))


@dataclass(frozen=True)
class Problem:
    """All that a system may see. The stories are equally long, with two sentences or more."""

    stories: tuple[Story, Story]

    @property
    def differing(self) -> tuple[int, ...]:
        """Where the stories differ: one sentence in the benchmark, any number in a user's pair."""
        both = zip(self.stories[0].sentences, self.stories[1].sentences, strict=True)
        return tuple(index for index, (one, other) in enumerate(both) if one != other)

    def swapped(self) -> Problem:
        return Problem((self.stories[1], self.stories[0]))


class UnusablePair(InputError):
    """It is well formed, but cannot be asked or has no answer."""


def check_problem(problem: Problem) -> None:
    one, other = (len(story.sentences) for story in problem.stories)
    if one != other:
        raise UnusablePair(
            f"the stories must be equally long, but have {one} and {other} sentences"
        )
    if not 2 <= one <= MOST_SENTENCES:
        raise UnusablePair(f"a story must have from 2 to {MOST_SENTENCES} sentences, not {one}")
    if not problem.differing:
        raise UnusablePair("the two stories are the same")
    for sentences, entities in problem.stories:
        if max(map(len, sentences)) > LONGEST_SENTENCE:
            raise UnusablePair(f"a sentence is longer than {LONGEST_SENTENCE} characters")
        if max(map(len, entities)) > MOST_ENTITIES:
            raise UnusablePair(f"a sentence has more than {MOST_ENTITIES} entities")


class SentenceStates(NamedTuple):
    preconditions: States
    effects: States


@dataclass(frozen=True)
class Pair:
    """A problem as a file names it."""

    example_id: str
    story_id: str  # the base story, which several pairs may share
    problem: Problem


@dataclass(frozen=True)
class Example(Pair):
    """A pair with its gold answer."""

    label: int  # the plausible story
    conflict: tuple[int, int]  # (evidence, breakpoint), in the other story
    states: tuple[tuple[SentenceStates, ...], tuple[SentenceStates, ...]]  # [story][sentence]

    @property
    def effects(self) -> States:
        """Of the evidence sentence."""
        return self.states[1 - self.label][self.conflict[0]].effects

    @property
    def preconditions(self) -> States:
        """Of the breakpoint."""
        return self.states[1 - self.label][self.conflict[1]].preconditions

    def swapped(self) -> Self:
        states = (self.states[1], self.states[0])
        return replace(self, problem=self.problem.swapped(), label=1 - self.label, states=states)


@dataclass(frozen=True)
class Prediction:
    label: int  # the plausible story
    conflict: tuple[int, int] | None = None  # (evidence, breakpoint), in the other story
    effects: States = field(default_factory=dict)  # of the evidence sentence
    preconditions: States = field(default_factory=dict)  # of the breakpoint
