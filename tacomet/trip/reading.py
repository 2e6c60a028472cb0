"""Reading pairs: one a line, or a split of the official release's single JSON file."""

from collections.abc import Callable, Iterator
from dataclasses import dataclass, replace
from itertools import chain
from pathlib import Path
from typing import Any

from tacomet.errors import InputError, counted, quoted
from tacomet.tables import TableFile, listed
from tacomet.trip.attributes import ATTRIBUTES, attribute_index
from tacomet.trip.entities import find_entities
from tacomet.trip.pairs import (
    Example,
    Pair,
    Problem,
    SentenceStates,
    Story,
    UnusablePair,
    check_problem,
)
from tacomet.trip.records import Located, index, items, objects_of, parse_each, text

SPLITS = ("train", "dev", "test")

_Record = dict[str, Any]
_Listed = list[tuple[int, str, Any]]  # one sentence's (attribute, entity, label)


@dataclass(frozen=True)
class PairFile[P: Pair]:
    pairs: list[P]
    split: str | None  # None unless it is the official file
    warnings: list[str]
    no_answers: str = ""  # why, if they are not Examples


def read_examples(file: TableFile | Path, split: str | None = None) -> list[Example]:
    """Pairs with their gold answers."""
    return read_with_answers(_opened(file), split).pairs


def read_pairs(file: TableFile | Path, split: str | None = None) -> list[Pair]:
    """Only ids, sentences and entity names. No answer is looked at, so none has to be there."""
    return _Reader(_opened(file), split).read(_pair).pairs


def read_with_answers(
    file: TableFile, split: str | None = None, usual_split: str | None = None
) -> PairFile[Example]:
    """`usual_split` is taken from the official file when no `split` is given."""
    found = _Reader(file, split, usual_split).read(example_of)
    if not any(example.effects or example.preconditions for example in found.pairs):
        found.warnings.append(f"{file.name} has no gold states, so no answer can be verifiable")
    return found


def read_as_far_as_it_goes(
    file: TableFile, split: str | None = None, usual_split: str | None = None
) -> PairFile[Example] | PairFile[Pair]:
    """With the gold answers if every pair has one."""
    try:
        return read_with_answers(file, split, usual_split)
    except InputError as error:
        found = _Reader(file, split, usual_split).read(_pair)
        return replace(found, no_answers=str(error).partition("\n")[0])


def _opened(file: TableFile | Path) -> TableFile:
    return TableFile.at(file) if isinstance(file, Path) else file


class _Reader:
    def __init__(self, file: TableFile, split: str | None, usual_split: str | None = None) -> None:
        self._file, self._split, self._usual_split = file, split, usual_split

    def read[P: Pair](self, parse: Callable[[_Record], P]) -> PairFile[P]:
        places: dict[str, str] = {}
        left_out, unnamed = [], []

        def parse_one(place: str, record: _Record) -> P | None:
            try:
                pair = parse(record)
                if (first := places.setdefault(pair.example_id, place)) != place:
                    raise UnusablePair(f"{quoted(pair.example_id)} is also the id of {first}")
            except UnusablePair as error:
                if not self._split:
                    raise
                left_out.append(f"{place}: {error}")  # nobody should have to edit the release
                return None
            if not all(map(_named_entities, record["stories"])):
                unnamed.append(pair.example_id)
            return pair

        name, warnings = self._file.name, []
        pairs = [pair for pair in parse_each(self._file, self._records(), parse_one) if pair]
        if not pairs:
            raise InputError(f"{name}: no pair can be used; {left_out[0]}")
        if left_out:
            warnings.append(f"{name}: {counted(len(left_out), 'pair')} left out. {left_out[0]}")
        if unnamed:
            warnings.append(
                f"{name} names no entities for {counted(len(unnamed), 'pair')} "
                f"({listed(unnamed, 3)}), so they were found in the sentences, by rule"
            )
        return PairFile(pairs, self._split, warnings)

    def _records(self) -> Iterator[Located]:
        objects = objects_of(self._file)
        if (first := next(objects, None)) is None:
            return
        # The official file holds the cloze pairs, and then the order pairs, which are another task.
        cloze = first[1] if isinstance(first[1], dict) else {}
        if splits := [name for name in SPLITS if isinstance(cloze.get(name), list)]:
            self._split = split = self._split or self._usual_split
            if split not in splits:
                raise InputError(f"this file holds splits, so name one of {', '.join(splits)}")
            yield from ((f"{split} pair {at}", pair) for at, pair in enumerate(cloze[split], 1))
        elif self._split:
            raise InputError("this file has no splits, so leave the split out")
        else:
            yield from chain([first], objects)


def _pair(record: _Record) -> Pair:
    stories = items(record.get("stories"), "stories")
    if len(stories) != 2 or not all(isinstance(story, dict) for story in stories):
        raise InputError("stories must be a list of two objects, each with its sentences")
    example_id = text(record.get("example_id"), "example_id")
    story_id = text(stories[0].get("story_id") or record.get("story_id") or example_id, "story_id")
    problem = Problem((_story(stories[0]), _story(stories[1])))
    check_problem(problem)
    return Pair(example_id, story_id, problem)


def _story(story: _Record) -> Story:
    sentences = tuple(
        text(sentence, f"sentence {at}", longest=None)
        for at, sentence in enumerate(items(story.get("sentences"), "sentences"))
    )
    return Story(sentences, _named_entities(story) or tuple(map(find_entities, sentences))).tidied()


def _named_entities(story: _Record) -> tuple[tuple[str, ...], ...]:
    """From `entities` and `states` together. Nothing, if neither names any."""
    named = tuple(
        (
            *(text(name, "an entity") for name in items(names, "each entry of entities")),
            *(entity for _, entity, _ in states),
        )
        for names, states in zip(_by_sentence(story, "entities"), _listed(story), strict=True)
    )
    return named if any(named) else ()


def _by_sentence(story: _Record, key: str) -> list[Any]:
    """The last sentences may have no entry."""
    entries, count = items(story.get(key), key), len(items(story.get("sentences"), "sentences"))
    if any(entries[count:]):
        raise UnusablePair(f"{key} has {len(entries)} entries for {counted(count, 'sentence')}")
    return [*entries, *[None] * count][:count]


def _listed(story: _Record) -> list[_Listed]:
    sentences: list[_Listed] = []
    for entry in _by_sentence(story, "states"):
        if entry and not isinstance(entry, dict):
            raise InputError("each entry of states must be an object, with attributes as its keys")
        sentences.append([])
        for name, rows in (entry or {}).items():
            attribute = attribute_index(name)
            for row in items(rows, name):
                if not isinstance(row, list) or len(row) != 2:
                    raise InputError(f"{name} must be a list of [entity, label]")
                sentences[-1].append((attribute, text(row[0], "an entity"), row[1]))
    return sentences


def example_of(record: _Record) -> Example:
    pair = _pair(record)
    label, stories = index(record.get("label"), "label", 2), record["stories"]
    if stories[label].get("plausible") is False or stories[1 - label].get("plausible") is True:
        raise InputError(f"label is {label}, but the other story is marked as the plausible one")
    story_id = pair.story_id
    if not (stories[0].get("story_id") or record.get("story_id")):
        story_id = pair.problem.stories[label].key
    conflict = _conflict(record | stories[1 - label], len(stories[0]["sentences"]))
    one, other = (tuple(map(_states, _listed(story))) for story in stories)
    return Example(pair.example_id, story_id, pair.problem, label, conflict, (one, other))


def _conflict(fields: _Record, sentences: int) -> tuple[int, int]:
    """The breakpoint, and the latest sentence before it that clashes with it."""
    last = index(fields.get("breakpoint"), "breakpoint", sentences)
    clashing = items(fields.get("confl_sents"), "confl_sents") or [
        at for pair in items(fields.get("confl_pairs"), "confl_pairs") for at in items(pair, "each")
    ]
    indices = (index(at, "an entry of confl_sents", sentences) for at in clashing)
    if not (earlier := [at for at in indices if at < last]):
        raise UnusablePair("confl_sents has no sentence before the breakpoint")
    return max(earlier), last


def _states(rows: _Listed) -> SentenceStates:
    states: tuple[dict[tuple[str, int], int], ...] = ({}, {})
    for at, entity, label in rows:
        if label != "0":  # nearly all of them
            name = f"{ATTRIBUTES[at].name} of {quoted(entity)}"
            values = ATTRIBUTES[at].split(index(label, name, ATTRIBUTES[at].labels))
            for side, value in zip(states, values, strict=True):
                if value:
                    side[entity, at] = value
    return SentenceStates(*states)
