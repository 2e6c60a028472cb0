"""Reading pairs: one a line, or a split of the official release's single JSON file."""

from collections.abc import Iterator
from itertools import chain
from pathlib import Path
from typing import Any

from tacomet.errors import InputError, quoted
from tacomet.tables import TableFile
from tacomet.trip.attributes import ATTRIBUTES, INDEX_OF
from tacomet.trip.pairs import (
    LONGEST_SENTENCE,
    MOST_ENTITIES,
    MOST_SENTENCES,
    Example,
    Pair,
    Problem,
    SentenceStates,
    Story,
)
from tacomet.trip.records import Located, index, items, objects_of, parse_each, text

SPLITS = ("train", "dev", "test")


def read_examples(file: TableFile | Path, split: str | None = None) -> list[Example]:
    """Pairs with their gold answers."""
    file = TableFile.at(file) if isinstance(file, Path) else file
    return parse_each(file, _records(file, split), lambda _, record: _example(record))


def read_pairs(file: TableFile | Path, split: str | None = None) -> list[Pair]:
    """Only ids, sentences and entity names. No answer is looked at, so none has to be there."""
    file = TableFile.at(file) if isinstance(file, Path) else file
    return parse_each(file, _records(file, split), lambda _, record: _pair(record))


def _records(file: TableFile, split: str | None) -> Iterator[Located]:
    objects = objects_of(file)
    for first in objects:
        splits = [name for name in SPLITS if isinstance(first[1], dict) and name in first[1]]
        if splits and split not in splits:
            raise InputError(f"this file holds several splits; name one of {', '.join(splits)}")
        if splits:  # the official file: cloze pairs, and then order pairs, which are another task
            pairs = items(first[1][split], f"the {split} split")
            yield from ((f"{split} pair {at}", pair) for at, pair in enumerate(pairs, start=1))
        elif split:
            raise InputError("this file has no splits; leave the split out")
        else:
            yield from chain([first], objects)
        return


def _pair(record: dict[str, Any]) -> Pair:
    stories = items(record.get("stories"), "stories")
    if len(stories) != 2 or not all(isinstance(story, dict) for story in stories):
        raise InputError("stories must be a list of two objects")
    one, other = map(_story, stories)
    if len(one.sentences) != len(other.sentences):
        raise InputError("the two stories must have the same number of sentences")
    example_id = text(record.get("example_id"), "example_id")
    return Pair(example_id, text(stories[0].get("story_id"), "story_id"), Problem((one, other)))


def _story(story: dict[str, Any]) -> Story:
    sentences = items(story.get("sentences"), "sentences")
    if not 2 <= len(sentences) <= MOST_SENTENCES:
        raise InputError(f"a story must have from 2 to {MOST_SENTENCES} sentences")
    entities = [{name for _, name, _ in listed} for listed in _listed_states(story)]
    if max(map(len, entities)) > MOST_ENTITIES:
        raise InputError(f"a sentence has more than {MOST_ENTITIES} entities")
    return Story(
        tuple(text(sentence, "a sentence", LONGEST_SENTENCE) for sentence in sentences),
        tuple(tuple(sorted(names)) for names in entities),
    )


def _listed_states(story: dict[str, Any]) -> list[list[tuple[str, str, Any]]]:
    """For each sentence, (attribute, entity, label). The last sentences may have no entry."""
    states, count = items(story.get("states"), "states"), len(story["sentences"])
    return [
        [(name, entity, label) for name, rows in entry.items() for entity, label in rows]
        for entry in [*states, *[{}] * count][:count]
    ]


def _example(record: dict[str, Any]) -> Example:
    pair = _pair(record)
    label = index(record.get("label"), "label", 2)
    broken, count = record["stories"][1 - label], len(pair.problem.stories[0].sentences)
    breakpoint_ = index(broken.get("breakpoint"), "breakpoint", count)
    clashing = [index(at, "confl_sents", count) for at in broken["confl_sents"]]
    conflict = (max(at for at in clashing if at < breakpoint_), breakpoint_)
    one, other = (tuple(map(_states, _listed_states(story))) for story in record["stories"])
    return Example(pair.example_id, pair.story_id, pair.problem, label, conflict, (one, other))


def _states(listed: list[tuple[str, str, Any]]) -> SentenceStates:
    preconditions, effects = {}, {}
    for name, entity, label in listed:
        attribute = ATTRIBUTES[INDEX_OF[name]]
        before, after = attribute.split(
            index(label, f"{name} of {quoted(entity)}", attribute.labels)
        )
        if before:
            preconditions[entity, INDEX_OF[name]] = before
        if after:
            effects[entity, INDEX_OF[name]] = after
    return SentenceStates(preconditions, effects)
