"""Importing and exporting datasets."""

import hashlib
from collections import defaultdict
from collections.abc import Iterable, Iterator, Mapping, Sequence
from contextlib import ExitStack
from dataclasses import dataclass
from functools import cached_property
from pathlib import PurePath
from typing import Any

from django.db import transaction

from accounts import stored
from accounts.access import audit
from accounts.models import Project
from generation.models import Dataset, DatasetRow, Split, quadruples
from generation.profiles import PROFILE, shared_heads
from tacomet.atomic import Triples, read_atomic
from tacomet.errors import InputError, counted, quoted
from tacomet.hashing import hash_rows
from tacomet.languages import LANGUAGES, Language, guess_language
from tacomet.profiles import profile_rows
from tacomet.quadruple_files import export_rows, read_dataset, split_in_name
from tacomet.quadruples import Quadruple
from tacomet.tables import Cell, TableFile
from worker.bulk import hidden, insert_rows

_HEADS_NAMED = 3


@dataclass(frozen=True)
class SplitRows:
    rows: list[Quadruple]
    source: dict[str, Any]
    warnings: Sequence[str] = ()  # what reading changed or left out

    @cached_property
    def content_hash(self) -> str:
        return hash_rows(self.rows)


@dataclass(frozen=True)
class ImportedData:
    dataset: Dataset
    rows: dict[str, int]  # by split
    warnings: list[str]


def file_lineage(file: TableFile) -> dict[str, Any]:
    facts = {"name": PurePath(file.name).name, "sha256": hashlib.sha256(file.data).hexdigest()}
    return facts | ({"columns": dict(file.mapping)} if file.mapping else {})


def language_of(rows: Sequence[Quadruple]) -> Language:
    return guess_language([row.head for row in rows[:: max(1, len(rows) // 1000)]])


def read_splits(file: TableFile, split: str | None = None) -> dict[str, SplitRows]:
    """A row's split is its own cell, else `split`, else what the file's name says, else train."""
    default = split or split_in_name(file.name) or "train"
    if not file.mapping and (atomic := read_atomic(file, split, default)):
        return _atomic_splits(file, atomic)
    by_split: dict[str, list[Quadruple]] = defaultdict(list)
    first_is_marked: list[bool] = []

    def keep(row: Quadruple, marked: str) -> None:
        if split and marked and marked != split:
            raise InputError(f"it is marked {marked}, but the file is being imported as {split}")
        if not first_is_marked:
            first_is_marked.append(bool(marked))
        if not split and bool(marked) != first_is_marked[0]:
            raise InputError("some rows name their split and some do not; fill in all or none")
        by_split[marked or default].append(row)

    read_dataset(file, keep)
    source = file_lineage(file)
    return {name: SplitRows(rows, source) for name, rows in by_split.items()}


def _atomic_splits(file: TableFile, atomic: Mapping[str, Triples]) -> dict[str, SplitRows]:
    source = file_lineage(file)
    return {
        name: SplitRows(
            part.rows,
            source | {"layout": part.layout, **part.counts()},
            [f"{source['name']} ({name}): {warning}" for warning in part.warnings()],
        )
        for name, part in atomic.items()
    }


def import_dataset(
    project: Project,
    file: TableFile,
    *,
    name: str,
    split: str | None = None,
    language: Language | None = None,
) -> ImportedData:
    stored.check_name(name)
    return store_splits(project, read_splits(file, split), name=name, language=language)


def store_splits(
    project: Project, splits: Mapping[str, SplitRows], *, name: str, language: Language | None
) -> ImportedData:
    """Make the dataset, or add a split that it lacks. All of the rows appear at once, or none."""
    seems = language_of(next(iter(splits.values())).rows)
    datasets = Dataset.objects.filter(project=project, name=name)
    new = _new_splits(datasets.first(), splits, language or seems)
    with ExitStack() as stack:
        drafts = {split: _write(stack, split, splits[split]) for split in new}
        with transaction.atomic():
            stored.lock_names(project)
            dataset = datasets.first() or stored.publish(
                Dataset(project=project, name=name, language=language or seems)
            )
            # Asked again under the lock, in case the same import has just run elsewhere.
            for split in _new_splits(dataset, splits, language or seems):
                Split.objects.filter(pk=drafts[split].pk).update(dataset=dataset, published=True)
                audit("dataset.split_added", dataset, split)
    warnings = [
        f"{name} already holds these rows as its {split} split, so nothing was added"
        for split in splits
        if split not in new
    ]
    warnings += [warning for part in splits.values() for warning in part.warnings]
    tables = (part for part in splits.values() if "layout" not in part.source)
    warnings += untimed_warnings(row for part in tables for row in part.rows)
    warnings += leak_warnings(dataset)
    return ImportedData(
        dataset, {split: len(part.rows) for split, part in splits.items()}, warnings
    )


def _new_splits(
    dataset: Dataset | None, splits: Mapping[str, SplitRows], language: Language
) -> list[str]:
    if dataset is None:
        return list(splits)
    hashes = dict(dataset.splits.values_list("name", "content_hash"))
    for split, part in splits.items():
        if hashes.get(split, part.content_hash) != part.content_hash:
            raise InputError(
                f"{part.source['name']}: {dataset.name} already has a different {split} split, "
                "and stored data never changes. Use another name, or name the other split."
            )
    if dataset.language != language:
        raise InputError(
            f"{dataset.name} is in {dataset.get_language_display()}, but this file is in "
            f"{LANGUAGES[language]}. Use another name or, if that is wrong, state the language."
        )
    return [split for split in splits if split not in hashes]


def write_hidden(splits: Mapping[str, SplitRows]) -> list[Split]:
    """Store splits that belong to no dataset yet, for a job to publish."""
    with ExitStack() as stack:
        return [_write(stack, name, part) for name, part in splits.items()]


def publish_with(dataset: Dataset, splits: Sequence[Split]) -> None:
    """Call it in a transaction, so that the dataset never shows without them."""
    stored.publish(dataset)
    Split.objects.filter(pk__in=[s.pk for s in splits]).update(dataset=dataset, published=True)


def _write(stack: ExitStack, name: str, part: SplitRows) -> Split:
    split = Split(
        name=name,
        content_hash=part.content_hash,
        row_count=len(part.rows),
        lineage=stored.lineage(file=part.source) | {PROFILE: profile_rows(part.rows)},
    )
    stack.enter_context(hidden(split))
    insert_rows(DatasetRow, Quadruple._fields, part.rows, split_id=split.pk)
    return split


def untimed_warnings(rows: Iterable[Quadruple]) -> list[str]:
    untimed = sum(row.seconds is None for row in rows)
    lack = f"{counted(untimed, 'row')} with no interval (in a column named time or interval)"
    return [f"{lack} will be used as ATOMIC triples"] if untimed else []


def leak_warnings(dataset: Dataset) -> list[str]:
    if not (shared := shared_heads(dataset)):
        return []
    heads, rows = shared["heads"], shared["test_rows"]
    named = ", ".join(map(quoted, shared["first"][:_HEADS_NAMED])) + ", …" * (heads > _HEADS_NAMED)
    return [
        f"both splits have {counted(heads, 'head')} ({counted(rows, 'test row')}), "
        f"which can flatter a model: {named}"
    ]


def dataset_with(
    project: Project, splits: Mapping[str, SplitRows], language: Language | None
) -> Dataset | None:
    """A stored dataset that holds exactly these rows in these splits."""
    others = Split.objects.filter(dataset__project=project).exclude(name__in=list(splits))
    datasets = Dataset.objects.filter(project=project).exclude(splits__in=others)
    for split, part in splits.items():
        datasets = datasets.filter(splits__name=split, splits__content_hash=part.content_hash)
    return (datasets.filter(language=language) if language else datasets).last()


def dataset_table(dataset: Dataset) -> Iterator[tuple[Cell, ...]]:
    for split in dataset.splits.all():
        yield from export_rows(quadruples(split.rows.all()), split.name)
