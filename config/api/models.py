"""Finetuning, generating and scoring."""

from typing import Annotated, Literal

from django.http import HttpRequest, HttpResponseBase
from django.shortcuts import get_object_or_404
from pydantic import Field

from accounts.access import current_project
from accounts.pages import one_in_project
from config.api.app import api
from config.api.calls import A_FILE, model_named, named, queued, table_reply
from config.api.data import Import
from config.api.shapes import Body, Facts, JobFacts, Model, Name, Ref, Several, TableFormat, Thing
from config.api.things import facts_of
from generation import estimates, steps
from generation.models import Dataset, GenerationSet
from generation.playground.asking import PlayOptions, request_play
from generation.systems import generations_table, import_generations
from tacomet.options import TRAIN_PRESETS, EvaluateOptions, GenerateOptions, TrainOptions
from tacomet.quadruple_files import EXPORT_COLUMNS


class Training(Body):
    dataset: Ref
    base: Model
    name: Name
    preset: Literal["authors"] | None = Field(None, description="Published settings to start from.")
    settings: TrainOptions = TrainOptions()


class Generating(Body):
    model: Model
    dataset: Ref
    name: Name
    settings: GenerateOptions = GenerateOptions()


class GenerationsImport(Import):
    dataset: Ref | None = Field(None, description="Its test split holds the references.")


class Estimating(Body):
    judge: Model


class Play(Body):
    event: str
    models: Annotated[list[Model], Several]
    settings: PlayOptions = PlayOptions()


@api.post("/models", response=JobFacts)
def train(request: HttpRequest, body: Training) -> Facts:
    """Finetune a causal model on a dataset's train split."""
    preset = TRAIN_PRESETS[body.preset] if body.preset else {}
    options = TrainOptions.checked(preset | body.settings.model_dump(exclude_unset=True))
    dataset, base = named(Dataset, body.dataset), model_named(body.base)
    return queued(steps.request_training(dataset, base, options, name=body.name))


@api.post("/models/play", response=JobFacts)
def play(request: HttpRequest, body: Play) -> Facts:
    """What some models put before and after an event."""
    models = list(map(model_named, body.models))
    return queued(request_play(current_project(), body.event, models, body.settings))


@api.post("/generations", response=JobFacts)
def generate(request: HttpRequest, body: Generating) -> Facts:
    """Generate a tail for each row of a dataset's test split."""
    dataset, model = named(Dataset, body.dataset), model_named(body.model)
    return queued(steps.request_generation(dataset, model, body.settings, name=body.name))


@api.post("/generations/import", response=Thing)
def import_system(request: HttpRequest, body: GenerationsImport) -> Facts:
    """Store what any other system wrote."""
    dataset = None if body.dataset is None else named(Dataset, body.dataset)
    imported = import_generations(
        current_project(), body.table(), name=body.name, dataset=dataset, language=body.language
    )
    return facts_of(imported.system, imported.warnings)


@api.get("/generations/{int:pk}/rows", **A_FILE)
def export_system(request: HttpRequest, pk: int, format: TableFormat = "jsonl") -> HttpResponseBase:
    """Streamed. The tail is what the system wrote."""
    system = one_in_project(GenerationSet, pk)
    return table_reply(system.name, format, EXPORT_COLUMNS, generations_table(system))


@api.post("/generations/{int:pk}/evaluate", response=JobFacts)
def evaluate(request: HttpRequest, pk: int, body: EvaluateOptions) -> Facts:
    """Score them with BERTScore."""
    system = one_in_project(GenerationSet, pk)
    encoder, layer = steps.choose_encoder(system.project, system.language, body)
    return queued(steps.request_evaluation(system, encoder, layer))


@api.post("/generations/{int:pk}/estimates", response=JobFacts)
def estimate(request: HttpRequest, pk: int, body: Estimating) -> Facts:
    """Have a model guess their intervals."""
    system = one_in_project(GenerationSet, pk)
    return queued(estimates.request_estimate(system, model_named(body.judge)))


@api.get("/generations/{int:pk}/estimates/{int:estimate}", **A_FILE)
def export_estimate(
    request: HttpRequest, pk: int, estimate: int, format: TableFormat = "jsonl"
) -> HttpResponseBase:
    """Each row's distribution over intervals."""
    system = one_in_project(GenerationSet, pk)
    rows = estimates.estimate_table(get_object_or_404(system.estimates, pk=estimate))
    return table_reply(f"{system} model estimate", format, estimates.ESTIMATE_COLUMNS, rows)
