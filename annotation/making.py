"""Making a study's items, whether from generations or from a table."""

import json
from collections import defaultdict
from collections.abc import Callable, Collection, Iterable, Mapping, Sequence
from dataclasses import dataclass
from typing import NamedTuple

from accounts import stored
from annotation import adaptive, carrying
from annotation.models import Item, Study
from tacomet.errors import InputError, counted
from tacomet.hashing import hash_value
from tacomet.options import StudyOptions
from worker.bulk import hidden, insert_rows


class Entry(NamedTuple):
    """One row to be judged. Rows with the same content share an item."""

    content: Mapping[str, str] | None  # all that decides what is shown; None for a blank output
    group: str
    systems: tuple[str, ...] = ()  # whose output it is; two for a pair


@dataclass(frozen=True)
class CreatedStudy:
    study: Study
    warnings: list[str]


class Draft(NamedTuple):
    """All of a study, with nothing stored yet."""

    study: Study
    entries: Sequence[Entry]
    write_sources: Callable[[list[int | None]], None]  # gets each entry's item number
    warnings: list[str]


def make_study(drafted: Draft, name: str, fingerprint: str = "") -> CreatedStudy:
    draft, entries, write_sources, warnings = drafted
    draft.name, draft.fingerprint = name, fingerprint
    adaptive.check_questions(draft)
    carrying.join(draft)
    keys = [tuple(entry.content.items()) if entry.content else None for entry in entries]
    group_of = {key: entry.group for key, entry in zip(keys, entries, strict=True) if key}
    hashes = {key: hash_value(dict(key)) for key in group_of}
    if not hashes:
        raise InputError("Every generation is blank, so there is nothing to ask about.")
    # Hash order is as good as shuffled, and gives all tasks on the same texts the same numbers.
    numbers = {key: n for n, key in enumerate(sorted(hashes, key=hashes.__getitem__), 1)}
    groups = {name: n for n, name in enumerate(sorted({entry.group for entry in entries}))}
    draft.item_count = len(numbers)
    with hidden(draft):
        items = ((n, dict(key), hashes[key], groups[group_of[key]]) for key, n in numbers.items())
        write_items(draft, items)
        write_sources([numbers[key] if key else None for key in keys])
        if draft.reuses:
            by_system = defaultdict(set)
            for key, entry in zip(keys, entries, strict=True):
                for system in entry.systems if key else ():
                    by_system[system].add(hashes[key or ()])
            carrying.carry(draft, by_system.values(), warnings)
        return CreatedStudy(stored.publish(draft), warnings)


def write_items(study: Study, items: Iterable[tuple[int, dict[str, str], str, int]]) -> None:
    """Each item is its number, content, content hash and group."""
    quota = adaptive.first_quota(study)
    insert_rows(
        Item,
        ("quota", "number", "content", "content_hash", "group"),
        ((quota, n, json.dumps(content), *rest) for n, content, *rest in items),
        study_id=study.pk,
    )


def groups_to_judge(
    by_system: Collection[set[str]], options: StudyOptions, warnings: list[str], noun: str
) -> set[str]:
    """From each system's groups. `noun` is what messages call one."""
    every, shared = set.union(*by_system), set.intersection(*by_system)
    if options.sample is None:
        if uneven := len(every - shared):
            warnings.append(
                f"not every system has {counted(uneven, noun)} of this study; "
                "a report compares systems only on the prompts that they share"
            )
        return every
    if not shared:
        raise InputError(f"sample: these systems have no {noun} in common")
    if len(shared) < options.sample:
        warnings.append(f"the sample is all {counted(len(shared), noun)} that there are")
    # By hash, so that a larger sample holds a smaller one, whatever the order of the rows.
    return set(sorted(shared, key=lambda name: hash_value([options.seed, name]))[: options.sample])
