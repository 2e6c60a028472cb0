"""Storing a file of pairs, and choosing from its pairs."""

import json
from collections.abc import Iterable
from pathlib import PurePath
from typing import NamedTuple

from accounts import stored
from accounts.models import Project
from generation.datasets import file_lineage
from reasoning.action_tasks import as_name
from reasoning.trip.models import TripData, TripPair
from tacomet.hashing import hash_rows
from tacomet.tables import TableFile
from tacomet.trip import Example, Pair, split_fold
from tacomet.trip.as_json import gold_as_json, problem_as_json
from tacomet.trip.reading import read_as_far_as_it_goes, read_with_answers
from worker.bulk import hidden, insert_rows


class Fold(NamedTuple):
    held_out: int  # from 0
    of: int


def store_data(
    project: Project,
    file: TableFile,
    split: str | None = None,
    *,
    usual_split: str | None = None,
    name: str = "",
    needs_answers: bool = False,
) -> tuple[TripData, list[str]]:
    """The stored pairs with this content, whatever their name, and warnings about the file."""
    read = read_with_answers if needs_answers else read_as_far_as_it_goes
    found = read(file, split, usual_split)
    rows = [
        (
            *(pair.example_id, pair.story_id, json.dumps(problem_as_json(pair.problem))),
            json.dumps(gold_as_json(pair)) if isinstance(pair, Example) else None,
        )
        for pair in found.pairs
    ]
    fingerprint = hash_rows(rows)
    if data := stored.made_before(TripData, project, fingerprint):
        return data, found.warnings
    name = name or as_name(f"{PurePath(file.name).stem} {found.split or ''}")
    stored.check_name(name)
    data = TripData(
        project=project,
        name=name,
        pair_count=len(rows),
        story_count=len({pair.story_id for pair in found.pairs}),
        no_answers=found.no_answers.removeprefix(f"{file.name}: "),
        fingerprint=fingerprint,
        lineage=stored.lineage(file=file_lineage(file), split=found.split),
    )
    with hidden(data):
        columns = ("example_id", "story_id", "stories", "gold")
        insert_rows(TripPair, columns, rows, data_id=data.pk)
    return stored.publish(data), found.warnings


def training_examples(data: TripData, fold: Fold | None) -> list[Example]:
    examples = [row.example for row in data.pairs.all() if row.example]
    return split_fold(examples, *fold)[0] if fold else examples


def held_out_rows(data: TripData, fold: Fold) -> list[TripPair]:
    rows = {row.example_id: row for row in data.pairs.all()}
    _, held_out = split_fold([row.pair for row in rows.values()], *fold)
    return [rows[pair.example_id] for pair in held_out]


def story_keys(pairs: Iterable[Pair]) -> set[str]:
    """Pairs of one base story share its plausible story, whatever ids a file gives them."""
    return {story.key for pair in pairs for story in pair.problem.stories}
