"""From an experiment file to a job. Files are read here, so the job itself names none."""

from dataclasses import dataclass
from functools import partial
from pathlib import Path
from typing import Any, TypedDict

from accounts import stored
from accounts.access import Forbidden
from accounts.models import Project
from annotation.carrying import earlier_study
from annotation.models import Study
from experiments.definition import Experiment
from experiments.files import Files
from experiments.sections import Build, Data, Studies, System, Translate, part_of
from experiments.trip import prepare_trip
from generation.building.engines import (
    Engine,
    check_settings,
    check_spending,
    is_paid,
    resolve_engine,
)
from generation.datasets import dataset_with, leak_warnings, read_splits, store_splits
from generation.models import Dataset, GenerationSet
from generation.sources import ModelSource, resolve_model
from generation.steps import choose_encoder
from generation.systems import check_comparable, import_fingerprint, import_generations
from reasoning.action_tasks import store_task
from tacomet.errors import InputError
from tacomet.languages import Language
from tacomet.options import StudyOptions
from tacomet.releases import release_named
from worker.kinds import JobKind
from worker.models import Job
from worker.services import request_job

EXPERIMENT = JobKind("experiment", "experiments.running.run_experiment", Job.Queue.MODELS)


class Inputs(TypedDict):
    """What the file names, as stored things and resolved sources."""

    dataset: int | None  # None where the job fetches or builds it
    atomic: int | None
    engines: dict[str, Engine]  # for "build" and "translate"
    models: dict[str, ModelSource]  # by system, except those that start from an earlier one
    imported: dict[str, int]
    judge: ModelSource | None
    task: int | None
    encoder: ModelSource
    layer: int


@dataclass(frozen=True)
class Prepared:
    experiment: Experiment
    job: Job
    warnings: list[str]


def prepare(project: Project, experiment: Experiment, files: Files) -> Prepared:
    for name in (experiment.name, *(system.name for system in experiment.systems)):
        stored.check_name(name)
    reader = _Reader(project, files, [])
    arguments: dict[str, Any] = {
        "definition": experiment.model_dump(mode="json", exclude_unset=True),
        "inputs": _inputs(reader, experiment) if experiment.systems else None,
    }
    if experiment.trip:
        arguments["trip"], warnings = prepare_trip(project, experiment, files)
        reader.warnings.extend(warnings)
    spends = any(
        is_paid(arguments["inputs"]["engines"][step], section)
        for step, section in experiment.endpoints_asked.items()
    )
    job = request_job(project, EXPERIMENT, f"Run {experiment.name}", arguments, spends=spends)
    return Prepared(experiment, job, reader.warnings)


def _inputs(reader: _Reader, experiment: Experiment) -> Inputs:
    project, folder, data = reader.project, reader.files.model_folders_in, experiment.data
    earlier_studies(project, experiment.studies)  # refused now, and not after days of training
    models = {
        system.name: resolve_model(project, model, folders_in=folder)
        for system in experiment.systems
        if (model := system.base or system.model) and not experiment.starts_from(system)
    }
    judge = _judge(project, experiment, models, folder)
    dataset, atomic, engines = None, None, {}
    if data:
        asked = {"build": data.build, "translate": data.translate}
        engines = {step: _engine(project, step, a, folder) for step, a in asked.items() if a}
        dataset = reader.dataset(experiment.name, data.train, data.test, data.language)
        atomic = reader.dataset(f"{experiment.name}-atomic", data.atomic, None, None)
    imported = {
        system.name: reader.generations(system, dataset)
        for system in experiment.systems
        if system.file
    }
    check_comparable(list(imported.values()))
    language = (
        _language(data, dataset or atomic) if data else next(iter(imported.values())).language
    )
    uses_atomic = any(system.train_on == "atomic" for system in experiment.systems)
    if atomic and uses_atomic and atomic.language != language:
        raise InputError("data.atomic: it is in another language than the rest of the data")
    encoder, layer = choose_encoder(project, language, experiment.evaluate, folders_in=folder)
    rank = experiment.rank
    read = partial(reader.files.read, "rank")
    task = rank and store_task(
        project, read(rank.utterances), read(rank.actions), language=rank.language
    )
    return Inputs(
        dataset=dataset.pk if dataset else None,
        atomic=atomic.pk if atomic else None,
        engines=engines,
        models=models,
        imported={name: system.pk for name, system in imported.items()},
        judge=judge,
        task=task.pk if task else None,
        encoder=encoder,
        layer=layer,
    )


def study_options(project: Project, plan: Studies, task: str) -> StudyOptions:
    """`reuse` names a study, or an experiment, after which its study of each task is named."""
    own: dict[str, str | None] = {"adaptive": None} if task == "interval" else {}
    if plan.reuse and not Study.objects.filter(project=project, name=plan.reuse).exists():
        own["reuse"] = f"{plan.reuse}-{task}"
    return part_of(plan, StudyOptions).model_copy(update=own)


def earlier_studies(project: Project, plan: Studies) -> list[Study]:
    found = (earlier_study(project, study_options(project, plan, t), t) for t in plan.tasks)
    return [study for study in found if study]


def _judge(
    project: Project, experiment: Experiment, models: dict[str, ModelSource], folder: Path | None
) -> ModelSource | None:
    if not (section := experiment.judge):
        return None
    judge = resolve_model(project, section.base or str(section.model), folders_in=folder)
    for system in experiment.systems:
        if section.model and system.model and models.get(system.name) == judge:
            raise InputError(f"judge.model: it is {system.name} itself. Take another model.")
    return judge


def _engine(project: Project, step: str, section: Build | Translate, folder: Path | None) -> Engine:
    try:
        engine = resolve_engine(project, section.model, section.endpoint, folders_in=folder)
        check_settings(engine, section)
        check_spending(project, engine, section)
    except Forbidden:
        raise
    except InputError as error:
        lines = (f"data.{step}.{line}" for line in str(error).splitlines())
        raise InputError("\n".join(lines)) from None
    return engine


def _language(data: Data, read: Dataset | None) -> str:
    language = read.language if read and not data.fetch else release_named(str(data.fetch)).language
    if data.translate:
        if data.translate.to == language:
            raise InputError("data.translate.to: the data is in that language already")
        return data.translate.to or ("ja" if language == "en" else "en")
    return language


@dataclass(frozen=True)
class _Reader:
    """Stores what files hold, unless it is stored already."""

    project: Project
    files: Files
    warnings: list[str]

    def dataset(
        self,
        name: str,
        train: str | None,
        test: str | None,
        language: Language | None,
    ) -> Dataset | None:
        if not train and not test:
            return None
        splits = {
            split: read_splits(self.files.read("data", file), split)[split]
            for split, file in {"train": train, "test": test}.items()
            if file
        }
        if dataset := dataset_with(self.project, splits, language):
            self.warnings.extend(leak_warnings(dataset))
            return dataset
        name = stored.free_name(Dataset, self.project, name)
        imported = store_splits(self.project, splits, name=name, language=language)
        self.warnings.extend(imported.warnings)
        return imported.dataset

    def generations(self, system: System, dataset: Dataset | None) -> GenerationSet:
        file = self.files.read("systems", str(system.file))
        fingerprint = import_fingerprint(file, system.name, dataset)
        if before := stored.made_before(GenerationSet, self.project, fingerprint):
            return before
        name = stored.free_name(GenerationSet, self.project, system.name)
        imported = import_generations(
            self.project, file, name=name, dataset=dataset, fingerprint=fingerprint
        )
        self.warnings.extend(imported.warnings)
        return imported.system
