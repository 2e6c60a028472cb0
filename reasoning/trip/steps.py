"""Asking to train, to predict and to check two stories. Each is checked first, then made a job."""

from pathlib import Path
from typing import Any, NamedTuple

from django.db.models import QuerySet

from accounts import stored
from accounts.models import Project
from generation.datasets import file_lineage
from generation.sources import ModelSource, resolve_model
from reasoning.action_tasks import as_name
from reasoning.trip.data import Fold
from reasoning.trip.models import TripData, TripModel, TripRun
from tacomet.errors import InputError
from tacomet.hashing import hash_value
from tacomet.tables import TableFile
from tacomet.trip import Problem, TripOptions
from tacomet.trip.as_json import problem_as_json
from tacomet.trip.options import WikihowOptions, base_name
from tacomet.trip.wikihow import read_questions
from worker import storage
from worker.kinds import JobKind
from worker.models import Job
from worker.services import forget_all_but_latest, request_job

TRAIN = JobKind("trip-train", "reasoning.trip.jobs.train", Job.Queue.MODELS)
PREDICT = JobKind("trip-predict", "reasoning.trip.jobs.predict", Job.Queue.MODELS)
CHECK = JobKind("trip-check", "reasoning.trip.jobs.check", Job.Queue.INTERACTIVE)
_CHECKS_KEPT = 50

KeptFile = dict[str, str]  # its name and sha256


class Training(NamedTuple):
    data: TripData
    options: TripOptions
    base: ModelSource
    wikihow: KeptFile | None = None
    fold: Fold | None = None

    @property
    def recipe(self) -> str:
        settings = {key: value for key, value in self.options.changed().items() if key != "seed"}
        inputs = self.base["identity"], self.wikihow and self.wikihow["sha256"]
        folds = self.fold and self.fold.of
        return hash_value([self.data.fingerprint, self.options.variant, settings, inputs, folds])

    @property
    def fingerprint(self) -> str:
        return hash_value(["trip-train", self.recipe, self.options.seed, self.fold])


def choose_base(
    project: Project, options: TripOptions, name: str | None, *, folders_in: Path | None = None
) -> ModelSource:
    return resolve_model(project, base_name(options, name), folders_in=folders_in)


def keep_wikihow(options: TripOptions, file: TableFile | None) -> KeptFile | None:
    """Check the file that only the wikihow variant reads, and store it for the job."""
    if isinstance(options, WikihowOptions) != (file is not None):
        need = "does not read this" if file else "needs a file of goals and their steps"
        raise InputError(f"wikihow: the {options.variant} variant {need}")
    if file is None:
        return None
    read_questions(file)
    kept = file_lineage(file)
    storage.write(key_of_kept(kept), file.data)
    return kept


def key_of_kept(file: KeptFile) -> str:
    return f"wikihow/{file['sha256']}"


def request_training(training: Training, *, name: str) -> Job:
    data = training.data
    stored.check_new_name(TripModel, data.project, name)
    data.check_has_answers()
    arguments = {
        "name": name,
        "data_id": data.pk,
        "variant": training.options.variant,
        "options": training.options.model_dump(),
        "base": training.base,
        "wikihow": training.wikihow,
        "fold": training.fold,
    }
    return request_job(
        data.project,
        TRAIN,
        f"Train {name} on TRIP",
        arguments,
        needs_gpu=training.options.needs_gpu,
    )


def run_fingerprint(model: TripModel, data: TripData, system: str, *, held_out: bool) -> str:
    return hash_value(["trip-predict", model.pk, data.fingerprint, system, held_out])


def request_run(
    model: TripModel, data: TripData, system: str = "", *, held_out: bool = False, name: str = ""
) -> Job:
    """With `held_out`, only the pairs of the fold that the model was not trained on."""
    if name:
        stored.check_new_name(TripRun, data.project, name)
    arguments: dict[str, Any] = {
        "name": name or as_name(f"{model} on {data}"),
        "model_id": model.pk,
        "data_id": data.pk,
        "system": system,
        "held_out": held_out,
    }
    return request_job(data.project, PREDICT, f"Predict {arguments['name']}", arguments)


def checks(project: Project) -> QuerySet[Job]:
    return Job.objects.filter(project=project, kind=CHECK.name)


def request_check(model: TripModel, problem: Problem) -> Job:
    """The answer is the job's result, and only the latest are kept."""
    forget_all_but_latest(checks(model.project), _CHECKS_KEPT)
    arguments = {"model_id": model.pk, "stories": problem_as_json(problem)}
    return request_job(model.project, CHECK, f"Check two stories with {model}", arguments)
