"""What each kind of stored thing holds, and what cannot stand without it."""

from collections.abc import Iterator
from typing import Any

from django.db.models import Model, Q, QuerySet

from accounts.models import Stored
from annotation.models import Annotator, Bonus, LedgerEntry, Person, Study
from experiments.models import Report, SavedExperiment
from generation.models import Dataset, DatasetRow, GenerationSet, Split, TrainedModel
from reasoning.models import ActionTask, Ranking
from reasoning.trip.models import TripComparison, TripData, TripModel, TripRun
from reasoning.trip.steps import key_of_kept
from worker.models import Job

# By the kind that is needed: each kind that needs it, and by which field.
_NEEDED_BY: dict[type[Stored], list[tuple[type[Stored], str]]] = {
    Dataset: [(GenerationSet, "split__dataset"), (TrainedModel, "split__dataset")],
    TrainedModel: [(GenerationSet, "model"), (Ranking, "model")],
    GenerationSet: [(Report, "systems"), (Study, "systems")],
    Study: [(Report, "studies"), (Study, "rehearsal_of"), (Study, "reuses")],
    ActionTask: [(Ranking, "task")],
    Ranking: [(Report, "rankings")],
    TripData: [(TripRun, "data"), (TripModel, "data")],
    TripModel: [(TripRun, "model")],
}
# The keys under which a job's arguments give a thing's id.
ID_KEYS: dict[type[Model], tuple[str, ...]] = {
    Dataset: ("dataset_id", "dataset", "atomic"),
    Split: ("split_id",),
    TrainedModel: ("location",),  # of a ModelSource
    GenerationSet: ("system_id", "imported"),
    Study: ("study_id",),
    Report: ("report_id",),
    ActionTask: ("task_id", "task"),
    TripData: ("data_id", "train", "test"),
    TripModel: ("model_id",),
}
_GIVEN_AS_TEXT = ("location", "page")


def dependents_of(thing: Stored) -> Iterator[Stored]:
    """Hidden ones too, which a killed job may have left."""
    for kind, field in _NEEDED_BY.get(type(thing), ()):
        yield from kind._base_manager.filter(**{field: thing})
    if isinstance(thing, Study):
        carrying = Q(reuses__isnull=False, items__carried_from=thing)
        yield from Study._base_manager.filter(
            pk__in=Study._base_manager.filter(carrying).values("pk")
        )
    if isinstance(thing, TripRun):
        comparisons = TripComparison.objects.filter(project=thing.project_id)
        yield from (each for each in comparisons if thing.pk in each.run_ids)


def referring_to(thing: Stored) -> Iterator[Stored]:
    """Those that know a model only by its hash or its name, and so can outlive it."""
    if isinstance(thing, TrainedModel):
        near = Q(project=thing.project_id)
        for kind in (TrainedModel, TripModel):
            yield from kind.objects.filter(near, lineage__base__hash=thing.content_hash)
        naming = Q(text__contains=f'"{thing.name}"') | Q(text__contains=f"'{thing.name}'")
        yield from SavedExperiment.objects.filter(near, naming)


def rows_of(thing: Stored) -> list[QuerySet[Any]]:
    """Its many rows, in an order in which they can be deleted."""
    if isinstance(thing, Dataset):
        return [DatasetRow.objects.filter(split__in=thing.splits.values("pk"))]
    if isinstance(thing, Study):
        money = [kind._base_manager.filter(campaign=thing.pk) for kind in (LedgerEntry, Bonus)]
        own = thing.answers, thing.sources, thing.table_rows, thing.items
        elsewhere = Annotator.objects.exclude(study=thing).values("pseudonym")
        people = Person.objects.filter(pseudonym__in=thing.annotators.values("pseudonym"))
        return [*money, *(rows.all() for rows in own), people.exclude(pseudonym__in=elsewhere)]
    names = ("rows", "placings", "utterances", "answers", "pairs")
    return [getattr(thing, name).all() for name in names if hasattr(thing, name)]


def own_files(thing: Stored, going: list[Stored]) -> Iterator[str]:
    """Their keys. A key names content, so a thing that stays may share one, in any project."""

    def is_last_with(**facts: str) -> bool:
        return all(other in going for other in type(thing)._base_manager.filter(**facts))

    if (key := getattr(thing, "storage_key", "")) and is_last_with(storage_key=key):
        yield key
    if isinstance(thing, TripModel) and (kept := thing.lineage.get("wikihow")):
        content = kept["sha256"]
        reading = Q(arguments__wikihow__sha256=content) | Q(
            arguments__trip__wikihow__sha256=content
        )
        unfinished = Job.objects.filter(reading, state__in=Job.UNFINISHED)
        if is_last_with(lineage__wikihow__sha256=content) and not unfinished.exists():
            yield key_of_kept(kept)


def is_used_by(job: Job, thing: Stored) -> bool:
    parts = [thing, *thing.splits.all()] if isinstance(thing, Dataset) else [thing]
    marks = {(key, str(part.pk)) for part in parts for key in ID_KEYS.get(type(part), ())}
    marks.add(("page", thing.get_absolute_url()))  # made by one of its steps
    facts = [job.arguments, *job.steps.values_list("result", flat=True)]
    return not marks.isdisjoint(_leaves(facts))


def _leaves(tree: Any, key: str = "") -> Iterator[tuple[str, str]]:
    if isinstance(tree, dict):
        for name, branch in tree.items():
            yield from _leaves(branch, key if key == "imported" else name)
    elif isinstance(tree, list):
        for branch in tree:
            yield from _leaves(branch, key)
    elif isinstance(tree, int) or key in _GIVEN_AS_TEXT:
        yield key, str(tree)
