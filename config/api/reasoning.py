"""Action ranking and TRIP."""

from collections.abc import Iterable
from io import BytesIO
from typing import Annotated, Literal

from django.http import HttpRequest, HttpResponseBase
from ninja import Query
from pydantic import Field

from accounts.access import current_project
from accounts.pages import file_download, one_in_project
from config.api.app import api
from config.api.calls import (
    A_FILE,
    file_or_none,
    file_with,
    model_named,
    named,
    queued,
    table_reply,
)
from config.api.shapes import (
    Body,
    Facts,
    File,
    JobFacts,
    Model,
    Name,
    Ref,
    Reply,
    Several,
    TableFormat,
    Thing,
)
from config.api.things import facts_of
from reasoning import comparing
from reasoning.action_tasks import store_task
from reasoning.models import ActionTask, Ranking
from reasoning.rankings import PLACING_COLUMNS, placings_table
from reasoning.steps import request_ranking
from reasoning.trip import comparing as trip_comparing
from reasoning.trip import runs, steps
from reasoning.trip.data import store_data
from reasoning.trip.models import TripComparison, TripData, TripModel, TripRun
from tacomet.action_prompts import RankOptions
from tacomet.languages import Language
from tacomet.trip import gold_prediction, tables, trip_options
from tacomet.trip.file_scores import score_file
from tacomet.trip.options import DEFAULT_VARIANT, VARIANTS
from tacomet.trip.prediction_files import Answer, write_predictions
from tacomet.trip.reading import read_with_answers
from tacomet.trip.typed import typed_problem

OptionalName = Annotated[str, Field(max_length=100)]


class NewTask(Body):
    utterances: File
    actions: File
    name: OptionalName = ""
    language: Language | None = None


class NewRanking(Body):
    task: Ref
    model: Model
    name: OptionalName = ""
    settings: RankOptions = RankOptions()


class Pairs(Body):
    file: File
    split: Literal["train", "dev", "test"] | None = Field(
        None, description="Of the official release's file, which holds all three."
    )


class NewPairs(Pairs):
    name: OptionalName = ""


class Scoring(Pairs):
    predictions: File
    allow_missing: bool = False


class TripTraining(Body):
    pairs: Ref
    name: Name
    variant: str = Field(DEFAULT_VARIANT, json_schema_extra={"enum": list(VARIANTS)})
    base: str | None = None
    wikihow: File | None = None
    settings: Facts = Field({}, description="As `tacomet trip train --help` lists them.")


class Prediction(Body):
    model: Ref
    pairs: Ref
    name: OptionalName = ""


class RunImport(Body):
    file: File
    pairs: Ref
    name: OptionalName = ""
    system: OptionalName = ""
    trained_on: OptionalName = ""


class Comparison(Body):
    runs: Annotated[list[Ref], Several]


class Stories(Body):
    first: str
    second: str


def _predictions_file(name: str, suffix: str, answers: Iterable[Answer]) -> HttpResponseBase:
    write_predictions(file := BytesIO(), f".{suffix}", answers)
    return file_download(name, suffix, file.getvalue())


@api.post("/ranking-tasks", response=Thing)
def import_task(request: HttpRequest, body: NewTask) -> Facts:
    """Utterances, each with the action that it calls for."""
    files = file_with(body.utterances), file_with(body.actions)
    return facts_of(store_task(current_project(), *files, name=body.name, language=body.language))


@api.post("/rankings", response=JobFacts)
def rank(request: HttpRequest, body: NewRanking) -> Facts:
    """Score every action after every utterance, at each time and with none."""
    task, model = named(ActionTask, body.task), model_named(body.model)
    return queued(request_ranking(task, model, body.settings, name=body.name))


@api.get("/rankings/{int:pk}/ranks", **A_FILE)
def export_ranks(request: HttpRequest, pk: int, format: TableFormat = "jsonl") -> HttpResponseBase:
    """Each utterance's ranks and top actions."""
    ranking = one_in_project(Ranking, pk)
    return table_reply(ranking.name, format, PLACING_COLUMNS, placings_table([ranking]))


@api.get("/rankings/{int:pk}/file", **A_FILE)
def export_rankings(
    request: HttpRequest,
    pk: int,
    format: TableFormat | Literal["svg", "pdf", "png"] = "jsonl",
    beside: Query[list[int]] = [],  # noqa: B006 (it is never changed)
) -> HttpResponseBase:
    """Its table or its chart, with those of other rankings beside it."""
    rankings = [one_in_project(Ranking, each) for each in dict.fromkeys([pk, *beside])]
    comparing.check_comparable(rankings)
    content = comparing.render(rankings, f".{format}")
    return file_download(f"{rankings[0].task} ranking", format, content)


@api.post("/trip-files", response=Thing)
def import_pairs(request: HttpRequest, body: NewPairs) -> Facts:
    """Pairs of stories, with or without gold answers."""
    return facts_of(
        *store_data(current_project(), file_with(body.file), body.split, name=body.name)
    )


@api.post("/trip-files/gold", **A_FILE)
def write_gold(
    request: HttpRequest, body: Pairs, format: TableFormat = "jsonl"
) -> HttpResponseBase:
    """A file's gold answers, as predictions."""
    pairs = read_with_answers(file_with(body.file), body.split, "test").pairs
    answers = (Answer(each.example_id, gold_prediction(each)) for each in pairs)
    return _predictions_file("gold", format, answers)


@api.post("/trip-files/score", response=Reply)
def score_predictions(request: HttpRequest, body: Scoring) -> Facts:
    """Score a file of predictions against a file of pairs. Nothing is stored."""
    files = file_with(body.predictions), file_with(body.file)
    _, facts, warnings = score_file(*files, body.split, allow_missing=body.allow_missing)
    return facts | {"warnings": warnings}


@api.post("/trip-models", response=JobFacts)
def train_on_trip(request: HttpRequest, body: TripTraining) -> Facts:
    """Train one of the variants."""
    data, options = named(TripData, body.pairs), trip_options(body.variant, body.settings)
    base = steps.choose_base(data.project, options, body.base)
    kept = steps.keep_wikihow(options, file_or_none(body.wikihow))
    return queued(steps.request_training(steps.Training(data, options, base, kept), name=body.name))


@api.post("/trip-models/{int:pk}/check", response=JobFacts)
def check_stories(request: HttpRequest, pk: int, body: Stories) -> Facts:
    """Judge two typed stories."""
    model = one_in_project(TripModel, pk)
    return queued(steps.request_check(model, typed_problem(body.first, body.second)))


@api.post("/trip-runs", response=JobFacts)
def predict(request: HttpRequest, body: Prediction) -> Facts:
    """Answer a file's pairs."""
    model, data = named(TripModel, body.model), named(TripData, body.pairs)
    return queued(steps.request_run(model, data, name=body.name))


@api.post("/trip-runs/import", response=Thing)
def import_run(request: HttpRequest, body: RunImport) -> Facts:
    """Store predictions that were made elsewhere."""
    labels = body.model_dump(exclude={"file", "pairs"})
    return facts_of(*runs.import_run(named(TripData, body.pairs), file_with(body.file), **labels))


@api.get("/trip-runs/{int:pk}/predictions", **A_FILE)
def export_run(request: HttpRequest, pk: int, format: TableFormat = "jsonl") -> HttpResponseBase:
    """A line a pair."""
    run = one_in_project(TripRun, pk)
    return _predictions_file(run.name, format, runs.answers_of(run))


@api.post("/trip-comparisons", response=Thing)
def compare_runs(request: HttpRequest, body: Comparison) -> Facts:
    """Runs whose models differ only in seed and fold make one row."""
    return facts_of(trip_comparing.comparison_of([named(TripRun, ref) for ref in body.runs]))


@api.get("/trip-comparisons/{int:pk}/results", response=Reply)
def read_comparison(request: HttpRequest, pk: int) -> Facts:
    """Each system's scores, with paired tests."""
    return trip_comparing.compare_runs(one_in_project(TripComparison, pk).runs).as_json()


@api.get("/trip-comparisons/{int:pk}/file", **A_FILE)
def export_comparison(
    request: HttpRequest, pk: int, format: TableFormat | Literal["tex", "md", "html"] = "tex"
) -> HttpResponseBase:
    """Beside the published figures."""
    comparison = one_in_project(TripComparison, pk)
    compared = trip_comparing.compare_runs(comparison.runs)
    return file_download(
        comparison.name, format, tables.render(compared, comparison.name, f".{format}")
    )
