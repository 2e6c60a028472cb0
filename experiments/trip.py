"""An experiment's [trip] section: reading its files, and then training and scoring its systems."""

from collections.abc import Iterator, Mapping
from functools import partial
from typing import TypedDict

from accounts import stored
from accounts.models import Project
from experiments.definition import Experiment
from experiments.files import Files
from experiments.sections import Trip, TripSystem
from experiments.stepping import Steps
from generation.sources import ModelSource
from reasoning.trip import steps as trip_steps
from reasoning.trip.data import Fold, store_data, story_keys, training_examples
from reasoning.trip.models import TripComparison, TripData, TripModel, TripRun
from reasoning.trip.steps import KeptFile, Training
from tacomet.errors import InputError, TacometError
from tacomet.trip.options import WikihowOptions


class TripInputs(TypedDict):
    train: int
    test: int | None
    wikihow: KeptFile | None
    bases: dict[str, ModelSource]  # by system, except those that start from [[systems]]


def prepare_trip(
    project: Project, experiment: Experiment, files: Files
) -> tuple[TripInputs, list[str]]:
    trip = experiment.trip
    assert trip is not None
    for system in trip.systems:
        stored.check_name(system.name)
    own = {system.name for system in experiment.systems}
    bases = {
        system.name: trip_steps.choose_base(
            project, system.options(), system.base, folders_in=files.model_folders_in
        )
        for system in trip.systems
        if system.base not in own
    }
    warnings: list[str] = []
    file = partial(files.read, "trip")

    def pairs(name: str, split: str | None, usual_split: str) -> TripData:
        data, further = store_data(
            project, file(name), split, usual_split=usual_split, needs_answers=True
        )
        warnings.extend(further)
        return data

    train = pairs(trip.train, trip.train_split, "train")
    test = pairs(trip.test, trip.test_split, "test") if trip.test else None
    _check_apart(trip, train, test)
    wikihow = (
        trip_steps.keep_wikihow(WikihowOptions(), file(trip.wikihow)) if trip.wikihow else None
    )
    inputs = TripInputs(
        train=train.pk, test=test.pk if test else None, wikihow=wikihow, bases=bases
    )
    return inputs, warnings


def _check_apart(trip: Trip, train: TripData, test: TripData | None) -> None:
    if trip.folds and trip.folds > train.story_count:
        raise InputError(f"trip.folds: {trip.train} has only {train.story_count} base stories")
    known = story_keys(training_examples(train, None))
    tested = training_examples(test, None) if test else []
    if seen := [pair.example_id for pair in tested if known & story_keys([pair])]:
        raise InputError(
            f"trip.test: {len(seen):,} of its pairs, such as {seen[0]}, share a base story with "
            "trip.train. Split the files by story_id, or use trip.folds."
        )


def run_trip(
    steps: Steps, experiment: Experiment, inputs: TripInputs, models: Mapping[str, ModelSource]
) -> list[TripComparison]:
    """The comparison on the test file, and then that of the cross-validation."""
    from reasoning.trip.comparing import comparison_of  # deferred: it imports numpy

    trip = experiment.trip
    assert trip is not None
    train = TripData.objects.get(pk=inputs["train"])
    test = TripData.objects.filter(pk=inputs["test"] or 0).first()
    folds = [Fold(at, trip.folds) for at in range(trip.folds)] if trip.folds else []

    def runs_of(system: TripSystem) -> Iterator[TripRun]:
        base = inputs["bases"].get(system.name) or models[str(system.base)]
        for seed in system.seeds or trip.seeds:
            options = system.options(seed)
            wikihow = inputs["wikihow"] if isinstance(options, WikihowOptions) else None
            for fold in [*[None] * bool(test), *folds]:
                name = f"{experiment.name}-{system.name}-s{seed}"
                name += f"-fold{fold.held_out + 1}" if fold else ""
                training = Training(train, options, base, wikihow, fold)
                yield _run(steps, training, name, system.name, train if fold else test or train)

    runs: list[TripRun] = []
    for system in trip.systems:
        try:
            runs += list(runs_of(system))
        except TacometError as error:
            if not system.optional:
                raise
            steps.warnings.append(f"{system.name} is left out: {error}")
    if not runs:
        raise TacometError("No TRIP system could be run.\n" + "\n".join(steps.warnings))
    titles = {test: experiment.name, train: f"{experiment.name}, cross-validated"}
    return [
        comparison_of(own, title)
        for data, title in titles.items()
        if (own := [run for run in runs if run.data == data])
    ]


def _run(steps: Steps, training: Training, name: str, system: str, data: TripData) -> TripRun:
    request = partial(trip_steps.request_training, training)
    model = steps.made("trip train", TripModel, name, training.fingerprint, request)
    work, held_out = (model, data, system), training.fold is not None
    fingerprint = trip_steps.run_fingerprint(*work, held_out=held_out)
    request = partial(trip_steps.request_run, *work, held_out=held_out)
    return steps.made("trip predict", TripRun, name, fingerprint, request)
