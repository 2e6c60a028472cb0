"""Asking for a finetune, a generation or an evaluation. Each is checked first, then made a job."""

from pathlib import Path

from accounts import stored
from accounts.models import Project
from generation.models import Dataset, Evaluation, GenerationSet, TrainedModel
from generation.sources import ModelSource, resolve_model
from tacomet.errors import InputError
from tacomet.hashing import hash_value
from tacomet.options import EvaluateOptions, GenerateOptions, TrainOptions
from worker.kinds import JobKind
from worker.models import Job
from worker.services import request_job

TRAIN = JobKind("train", "generation.jobs.train", Job.Queue.MODELS)
GENERATE = JobKind("generate", "generation.jobs.generate", Job.Queue.MODELS)
EVALUATE = JobKind("evaluate", "generation.jobs.evaluate", Job.Queue.MODELS)
HELP = JobKind("help", "generation.jobs.help_with", Job.Queue.MODELS, quiet=True)

DEFAULT_ENCODERS = {
    "en": "FacebookAI/roberta-base",
    "ja": "google-bert/bert-base-multilingual-cased",
}
# The layers that the bert-score package uses, tuned by its authors on WMT16.
_TUNED_LAYERS = {
    "FacebookAI/roberta-base": 10,
    "FacebookAI/roberta-large": 17,
    "FacebookAI/xlm-roberta-base": 9,
    "distilbert/distilroberta-base": 5,
    "distilbert/distilbert-base-uncased": 5,
    "google-bert/bert-base-uncased": 9,
    "google-bert/bert-base-multilingual-cased": 9,
}
_FULL_NAMES = {name.partition("/")[2]: name for name in _TUNED_LAYERS}


def training_fingerprint(dataset: Dataset, base: ModelSource, options: TrainOptions) -> str:
    rows = dataset.split("train").content_hash
    return hash_value(["train", rows, base["identity"], options.changed()])


def request_training(
    dataset: Dataset, base: ModelSource, options: TrainOptions, *, name: str
) -> Job:
    stored.check_new_name(TrainedModel, dataset.project, name)
    arguments = {
        "name": name,
        "split_id": dataset.split("train").pk,
        "base": base,
        "options": options.model_dump(),
        "fingerprint": training_fingerprint(dataset, base, options),
    }
    return request_job(
        dataset.project,
        TRAIN,
        f"Finetune {name}",
        arguments,
        gpus=options.devices,
        needs_gpu=options.needs_gpu,
    )


def generation_fingerprint(
    dataset: Dataset, model: ModelSource, options: GenerateOptions, label: str
) -> str:
    split = dataset.split("test").identity
    return hash_value(["generate", label, split, model["identity"], options.changed()])


def request_generation(
    dataset: Dataset, model: ModelSource, options: GenerateOptions, *, name: str, label: str = ""
) -> Job:
    """`label` is the name that was wanted, where `name` had to take a number."""
    stored.check_new_name(GenerationSet, dataset.project, name)
    arguments = {
        "name": name,
        "split_id": dataset.split("test").pk,
        "model": model,
        "options": options.model_dump(),
        "fingerprint": generation_fingerprint(dataset, model, options, label or name),
    }
    return request_job(
        dataset.project, GENERATE, f"Generate {name}", arguments, needs_gpu=options.needs_gpu
    )


def choose_encoder(
    project: Project, language: str, options: EvaluateOptions, *, folders_in: Path | None = None
) -> tuple[ModelSource, int]:
    name = options.encoder or DEFAULT_ENCODERS[language]
    encoder = resolve_model(project, name, folders_in=folders_in)
    if encoder["kind"] == "hub" and name in _FULL_NAMES:
        encoder = resolve_model(project, _FULL_NAMES[name])
    layer = options.layer or _TUNED_LAYERS.get(encoder["identity"])
    if layer is None:
        raise InputError(f"layer: no tuned layer is known for {name}, so give one")
    return encoder, layer


def evaluated_before(system: GenerationSet, encoder: ModelSource, layer: int) -> Evaluation | None:
    return system.evaluations.filter(encoder_identity=encoder["identity"], layer=layer).first()


def request_evaluation(system: GenerationSet, encoder: ModelSource, layer: int) -> Job:
    arguments = {"system_id": system.pk, "encoder": encoder, "layer": layer}
    return request_job(system.project, EVALUATE, f"Score {system.name}", arguments)
