"""TRIP's model jobs. Only a process that runs one imports this module, and with it torch."""

import time
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from django.urls import reverse

from accounts import stored
from generation import sources
from generation.jobs import checkpoint_of, load_from, model_job
from generation.sources import ModelSource
from models_ml.trip import systems
from reasoning.trip import runs
from reasoning.trip.data import Fold, held_out_rows, story_keys, training_examples
from reasoning.trip.models import TripData, TripModel, TripRun
from reasoning.trip.steps import KeptFile, Training, key_of_kept, run_fingerprint
from tacomet.hashing import hash_folder, hash_value
from tacomet.progress import PartOf, Progress
from tacomet.tables import TableFile
from tacomet.trip import Prediction, Problem, trip_options
from tacomet.trip.as_json import prediction_as_json, prediction_from, problem_from
from tacomet.trip.prediction_files import Answer
from worker import storage
from worker.running import Publish, Run

PAIRS_BETWEEN_SAVES = 128


@model_job
def train(
    run: Run,
    name: str,
    data_id: int,
    variant: str,
    options: dict[str, Any],
    base: ModelSource,
    wikihow: KeptFile | None,
    fold: list[int] | None,
) -> Publish:
    data, chosen = TripData.objects.get(pk=data_id), trip_options(variant, options)
    training = Training(data, chosen, base, wikihow, Fold(*fold) if fold else None)
    examples = training_examples(data, training.fold)
    folder, watch = run.scratch / f"model-{run.job.attempt}", _Stopwatch(run)
    facts = systems.train(
        *(examples, chosen, load_from(run, base), folder, watch),
        checkpoint_of(run),
        wikihow=TableFile(wikihow["name"], storage.read(key_of_kept(wikihow))) if wikihow else None,
    )
    # After a resume, only the system's own clocks know of the earlier attempts.
    seconds = max(watch.seconds, sum(v for key, v in facts.items() if key.endswith("seconds")))
    content_hash = _hash_with_subfolders(folder)
    model = TripModel(
        project=run.job.project,
        name=name,
        data=data,
        job=run.job,
        variant=variant,
        base=base["label"],
        seed=chosen.seed,
        settings=chosen.changed(),
        fold=fold[0] if fold else None,
        folds=fold[1] if fold else None,
        recipe=training.recipe,
        pair_count=len(examples),
        story_keys=sorted(story_keys(examples)),
        seconds=seconds,
        content_hash=content_hash,
        storage_key=f"trip-models/{content_hash[:24]}",
        fingerprint=training.fingerprint,
        lineage=stored.lineage(
            base=sources.source_lineage(base),
            pairs=data.fingerprint,
            wikihow=wikihow,
            settings=options,
            training=dict(facts),
            **systems.made_with(),
        ),
    )
    storage.store().keep(folder, model.storage_key)

    def publish() -> dict[str, Any]:
        figures = {"variant": variant, "pairs": len(examples), "seconds": seconds}
        return stored.summary(stored.publish(model)) | figures

    return publish


def _hash_with_subfolders(folder: Path) -> str:
    folders = (each for each, _, _ in folder.walk())
    return hash_value({each.relative_to(folder).as_posix(): hash_folder(each) for each in folders})


@model_job
def predict(
    run: Run, name: str, model_id: int, data_id: int, system: str, held_out: bool
) -> Publish:
    model, data = TripModel.objects.get(pk=model_id), TripData.objects.get(pk=data_id)
    if held_out and model.fold is not None and model.folds:
        rows = held_out_rows(data, Fold(model.fold, model.folds))
    else:
        rows = list(data.pairs.all())
    predictions, seconds = _predict_in_parts(run, model, [row.pair.problem for row in rows])
    known = set(model.story_keys)
    answers = [
        Answer(row.example_id, prediction, bool(known & story_keys([row.pair])))
        for row, prediction in zip(rows, predictions, strict=True)
    ]
    saved = TripRun(
        project=run.job.project,
        name=name,
        data=data,
        model=model,
        system=system,
        trained_on=model.trained_on,
        seconds=seconds,
        fingerprint=run_fingerprint(model, data, system, held_out=held_out),
        lineage=stored.lineage(
            model={"name": model.name, "hash": model.content_hash},
            pairs=data.fingerprint,
            **systems.made_with(),
        ),
    )
    runs.write_hidden(saved, rows, answers)
    return lambda: runs.describe(stored.publish(saved))


def _predict_in_parts(
    run: Run, model: TripModel, problems: Sequence[Problem]
) -> tuple[list[Prediction], float]:
    """No answer depends on another pair, so parts give the same answers as the whole."""
    checkpoint, answer = checkpoint_of(run), systems.load(storage.store().fetch(model.storage_key))
    state = checkpoint.load() or {"given": [], "seconds": 0.0}
    with checkpoint.saving(lambda: state) as save_if_due:
        while (done := len(state["given"])) < len(problems):
            part = problems[done : done + PAIRS_BETWEEN_SAVES]
            watch = _Stopwatch(PartOf(run, done, len(part), len(problems)))
            state["given"] += map(prediction_as_json, answer(part, watch))
            state["seconds"] += watch.seconds
            save_if_due()
    return list(map(prediction_from, state["given"])), state["seconds"]


@dataclass
class _Stopwatch:
    """From the first report of progress, which leaves out imports and loading, to the last."""

    progress: Progress
    started: float | None = None
    seconds: float = 0.0

    def advance(self, phase: str, done: int, total: int, *, loss: float | None = None) -> None:
        self.started = self.started or time.perf_counter()
        self.seconds = time.perf_counter() - self.started
        self.progress.advance(phase, done, total, loss=loss)

    def log(self, message: str) -> None:
        self.progress.log(message)


@model_job
def check(run: Run, model_id: int, stories: list[dict[str, Any]]) -> Publish:
    model = TripModel.objects.get(pk=model_id)
    run.advance(f"Loading {model}", 0, 0)
    [prediction] = systems.predict(
        storage.store().fetch(model.storage_key), [problem_from(stories)], run
    )
    result = {"name": "the answer", "page": reverse("trip-check-answer", args=[run.job.pk])}
    return lambda: result | prediction_as_json(prediction)
