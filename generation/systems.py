"""Storing, importing and exporting sets of generations."""

from collections import Counter, defaultdict
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from typing import NamedTuple

from accounts import stored
from accounts.models import Project
from generation.datasets import file_lineage, language_of, untimed_warnings
from generation.models import Dataset, Generation, GenerationSet, Split, quadruples
from tacomet.errors import InputError, counted, quoted
from tacomet.hashing import hash_rows, hash_value
from tacomet.languages import Language
from tacomet.quadruple_files import export_rows, read_generations
from tacomet.quadruples import PromptKey, Quadruple
from tacomet.tables import Cell, TableFile
from worker.bulk import hidden, insert_rows


class Output(NamedTuple):
    row: Quadruple
    reference: str
    cut_off: bool | None = None


@dataclass(frozen=True)
class ImportedGenerations:
    system: GenerationSet
    warnings: list[str]


def write_hidden(system: GenerationSet, outputs: Sequence[Output]) -> GenerationSet:
    """Store the set and its rows, ready for `publish`."""
    system.content_hash, system.row_count = hash_rows(outputs), len(outputs)
    with hidden(system):
        rows = ((*row, reference, cut_off) for row, reference, cut_off in outputs)
        columns = (*Quadruple._fields, "reference", "cut_off")
        insert_rows(Generation, columns, rows, system_id=system.pk)
    return system


def outputs_of(system: GenerationSet) -> dict[int, Output]:
    """By generation id, in order."""
    rows = system.rows.values_list("id", *Quadruple._fields, "reference", "cut_off")
    return {pk: Output(Quadruple(*row), ref, cut) for pk, *row, ref, cut in rows.iterator(10_000)}


def import_fingerprint(file: TableFile, name: str, dataset: Dataset | None) -> str:
    split = dataset and dataset.split("test").identity
    return hash_value(["import", name, file_lineage(file)["sha256"], split])


def import_generations(
    project: Project,
    file: TableFile,
    *,
    name: str,
    dataset: Dataset | None = None,
    language: Language | None = None,
    fingerprint: str = "",
) -> ImportedGenerations:
    """With a dataset, each row takes its reference from the test row that has its prompt."""
    stored.check_new_name(GenerationSet, project, name)
    if dataset and language not in (None, dataset.language):
        raise InputError(f"language: {dataset.name} is in {dataset.get_language_display()}")
    split = dataset.split("test") if dataset else None
    if split:
        references = _References(split)
        outputs = read_generations(file, references.attach)
        warnings = references.warnings()
    else:
        outputs = read_generations(file, lambda row, _, reference: Output(row, reference))
        warnings = untimed_warnings(output.row for output in outputs)
    if blank := sum(not output.row.tail for output in outputs):
        warnings.append(f"{counted(blank, 'blank generation')} will score 0 and count as invalid")
    if 2 * (same := sum(o.row.tail == o.reference != "" for o in outputs)) > len(outputs):
        warnings.append(
            f"in {counted(same, 'row')} the generation is the reference itself; "
            "check that the tail column holds what the system wrote"
        )
    system = GenerationSet(
        project=project,
        name=name,
        origin=GenerationSet.Origin.IMPORTED,
        language=dataset.language if dataset else language or language_of([o.row for o in outputs]),
        split=split,
        fingerprint=fingerprint,
        lineage=stored.lineage(file=file_lineage(file), test_split=split and split.content_hash),
    )
    return ImportedGenerations(stored.publish(write_hidden(system, outputs)), warnings)


class _References:
    """A prompt can recur with other tails. Its n-th generation takes its n-th reference."""

    def __init__(self, split: Split) -> None:
        assert split.dataset is not None  # only unpublished splits have none
        self._split, self._language = split, split.dataset.language
        self._tails: dict[PromptKey, list[str]] = defaultdict(list)
        self._taken: Counter[PromptKey] = Counter()
        for row in quadruples(split.rows.all()):
            self._tails[row.prompt_key(self._language)].append(row.tail)

    def attach(self, row: Quadruple, marked: str, _: str) -> Output:
        key = row.prompt_key(self._language)
        if not (tails := self._tails.get(key)):
            raise InputError(
                f"{self._split} has no row for {quoted(row.head)}, {row.relation}, "
                f"{row.time or 'no interval'}" + "; leave out the train rows" * (marked == "train")
            )
        self._taken[key] += 1
        return Output(row, tails[(self._taken[key] - 1) % len(tails)])

    def warnings(self) -> list[str]:
        wanted = Counter({key: len(tails) for key, tails in self._tails.items()})
        lacking, extra = (wanted - self._taken).total(), (self._taken - wanted).total()
        return [
            *[f"there is no generation for {counted(lacking, 'row')} of {self._split}"]
            * bool(lacking),
            *[f"prompts repeat in {counted(extra, 'row')} more than in {self._split}"]
            * bool(extra),
        ]


def references_as_system(split: Split) -> GenerationSet:
    """The split's own tails as a set of generations, made once."""
    dataset = split.dataset
    assert dataset is not None  # only unpublished splits have none
    fingerprint = hash_value(["references", split.identity])
    if system := stored.made_before(GenerationSet, dataset.project, fingerprint):
        return system
    system = GenerationSet(
        project=dataset.project,
        name=f"{dataset.name[:80]}-references",
        origin=GenerationSet.Origin.REFERENCES,
        language=dataset.language,
        split=split,
        fingerprint=fingerprint,
        lineage=stored.lineage(test_split=split.content_hash),
    )
    outputs = [Output(row, reference="") for row in quadruples(split.rows.all())]
    return stored.publish(write_hidden(system, outputs))


def check_comparable(systems: Sequence[GenerationSet]) -> None:
    if len({system.language for system in systems}) > 1:
        listed = ", ".join(
            f"{system.name} is {system.get_language_display()}" for system in systems
        )
        raise InputError(f"Systems cannot be compared across languages: {listed}.")


def generations_table(system: GenerationSet) -> Iterator[tuple[Cell, ...]]:
    return export_rows(quadruples(system.rows.all()), system.split.name if system.split else "")
