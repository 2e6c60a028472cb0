"""Pairs laid out as entities by sentences, with a story that recurs laid out once."""

from collections.abc import Hashable, Iterable, Sequence
from typing import NamedTuple

import torch
from torch import Tensor

from tacomet.trip import ATTRIBUTES, Example, Problem, Story

NOBODY = ""  # stands in for the entities of a story that names none


class Track(NamedTuple):
    """One entity, followed through one story."""

    story: Story
    entity: str


class Grid:
    def __init__(self, problems: Iterable[Problem]) -> None:
        self.tracks: list[Track] = []
        self.rows_of: dict[Story, slice] = {}
        for story in dict.fromkeys(story for problem in problems for story in problem.stories):
            start = len(self.tracks)
            self.tracks += (Track(story, entity) for entity in entities_of(story))
            self.rows_of[story] = slice(start, len(self.tracks))
        self.length = max(len(story.sentences) for story in self.rows_of)

    @property
    def shape(self) -> tuple[int, int]:
        return len(self.tracks), self.length

    def cells(self) -> list[tuple[str, str]]:
        """(entity, sentence), row by row. A short story repeats its last, which costs no pass."""
        return [
            (entity, story.sentences[min(index, len(story.sentences) - 1)])
            for story, entity in self.tracks
            for index in range(self.length)
        ]

    def padding(self) -> Tensor:
        lengths = torch.tensor([len(track.story.sentences) for track in self.tracks])
        return torch.arange(self.length) >= lengths[:, None]

    def mentions(self) -> Tensor:
        """Whether each sentence names each track's entity."""
        named = torch.zeros(self.shape)
        for row, (story, entity) in enumerate(self.tracks):
            named[row, : len(story.entities)] = torch.tensor([entity in e for e in story.entities])
        return named

    def part_of(self, values: Tensor, story: Story) -> Tensor:
        """(tracks, length, ...) to the story's own (entities, sentences, ...)."""
        return values[self.rows_of[story], : len(story.sentences)]


def entities_of(story: Story) -> list[str]:
    return sorted({name for names in story.entities for name in names}) or [NOBODY]


def distinct[Item: Hashable](items: Sequence[Item]) -> tuple[list[Item], Tensor]:
    """Each item once, and where in that list each of `items` is."""
    places: dict[Item, int] = {}
    where = torch.tensor([places.setdefault(item, len(places)) for item in items])
    return list(places), where


def gold_states(example: Example, side: int) -> Tensor:
    """(entities, sentences, precondition or effect, attributes)"""
    story = example.problem.stories[side]
    rows = {entity: row for row, entity in enumerate(entities_of(story))}
    gold = torch.zeros(len(rows), len(story.sentences), 2, len(ATTRIBUTES), dtype=torch.long)
    values = gold.numpy()  # setting a tensor's items one by one is slow
    for sentence, both in enumerate(example.states[side]):
        for moment, states in enumerate(both):
            for (entity, attribute), value in states.items():
                if entity in rows:
                    values[rows[entity], sentence, moment, attribute] = value
    return gold


def gold_conflicts(example: Example, side: int) -> Tensor:
    """(entities, sentences): both conflicting sentences, for each entity that either names."""
    story = example.problem.stories[side]
    entities = entities_of(story)
    gold = torch.zeros(len(entities), len(story.sentences))
    if side != example.label:
        named = {name for index in example.conflict for name in story.entities[index]}
        for row, entity in enumerate(entities):
            gold[row, list(example.conflict)] = float(entity in named)
    return gold
