"""Uploads and datasets."""

from dataclasses import replace
from typing import Literal

from django.http import HttpRequest, HttpResponseBase
from ninja import File as Sent
from ninja import UploadedFile
from pydantic import Field

from accounts.access import current_project
from accounts.pages import one_in_project
from config.api.app import api
from config.api.calls import A_FILE, file_with, named, queued, table_reply
from config.api.idempotency import Key, once
from config.api.shapes import Body, Facts, File, JobFacts, Name, Ref, Reply, TableFormat, Thing
from config.api.things import facts_of
from generation.building import report, steps
from generation.building.engines import Engine, resolve_engine
from generation.datasets import dataset_table, import_dataset
from generation.fetching import request_fetch
from generation.models import Dataset
from tacomet.building.options import BuildOptions, TranslateOptions
from tacomet.languages import Language
from tacomet.quadruple_files import EXPORT_COLUMNS
from tacomet.releases import RELEASES
from tacomet.tables import TableFile
from worker import uploads


class UploadFacts(Reply):
    id: int
    name: str
    size: int
    sha256: str


class Import(Body):
    file: File
    name: Name
    language: Language | None = Field(None, description="By default, told from the text.")
    columns: dict[str, str] = Field(
        {}, description="From head, relation, time, unit, tail or split to the file's own column."
    )

    def table(self) -> TableFile:
        return replace(file_with(self.file), mapping=self.columns)


class DatasetImport(Import):
    split: Literal["train", "test"] | None = Field(
        None, description="By default, as the file says."
    )


class Fetch(Body):
    release: str = Field(json_schema_extra={"enum": list(RELEASES)})
    name: Name | None = None


class Asking(Body):
    dataset: Ref
    name: Name
    model: str | None = Field(None, description="As the endpoint names it.")
    endpoint: str | None = Field(None, description="A name from the server's settings.")

    def inputs(self) -> tuple[Dataset, Engine]:
        dataset = named(Dataset, self.dataset)
        return dataset, resolve_engine(dataset.project, self.model, self.endpoint)


class Build(Asking):
    settings: BuildOptions = BuildOptions()


class Translation(Asking):
    settings: TranslateOptions = TranslateOptions()


@api.post("/uploads", response=UploadFacts)
def upload(request: HttpRequest, file: Sent[UploadedFile]) -> Facts:
    """Keep a file of up to 500 MB for two days, so that other calls can name it."""
    kept = uploads.keep(current_project(), uploads.table_in(file))
    return {name: getattr(kept, name) for name in UploadFacts.model_fields}


@api.post("/datasets", response=Thing)
def import_data(request: HttpRequest, body: DatasetImport) -> Facts:
    """Import TimeATOMIC, ATOMIC or a table. An existing dataset's name adds its other split."""
    imported = import_dataset(
        current_project(), body.table(), name=body.name, split=body.split, language=body.language
    )
    return facts_of(imported.dataset, imported.warnings)


@api.post("/datasets/fetch", response=JobFacts)
def fetch_data(request: HttpRequest, body: Fetch) -> Facts:
    """Download the released TimeATOMIC."""
    return queued(request_fetch(current_project(), body.release, name=body.name or body.release))


@api.post("/datasets/build/estimate", response=Reply)
def estimate_build(request: HttpRequest, body: Build) -> Facts:
    """What a build would cost. Nothing is sent."""
    return steps.estimate_build(*body.inputs(), body.settings)


@api.post("/datasets/build", response=JobFacts)
def build_data(request: HttpRequest, body: Build, key: Key) -> Facts:
    """Make a TimeATOMIC from ATOMIC with a language model."""

    def start() -> Facts:
        return queued(steps.request_build(*body.inputs(), body.settings, name=body.name))

    return once(request, key, start)


@api.post("/datasets/translate/estimate", response=Reply)
def estimate_translation(request: HttpRequest, body: Translation) -> Facts:
    """What a translation would cost. Nothing is sent."""
    return steps.estimate_translation(*body.inputs(), body.settings)


@api.post("/datasets/translate", response=JobFacts)
def translate_data(request: HttpRequest, body: Translation, key: Key) -> Facts:
    """Translate a dataset, keeping X and Y, the intervals and the split."""

    def start() -> Facts:
        return queued(steps.request_translation(*body.inputs(), body.settings, name=body.name))

    return once(request, key, start)


@api.get("/datasets/{int:pk}/rows", **A_FILE)
def export_data(request: HttpRequest, pk: int, format: TableFormat = "jsonl") -> HttpResponseBase:
    """Both splits, streamed."""
    dataset = one_in_project(Dataset, pk)
    return table_reply(dataset.name, format, EXPORT_COLUMNS, dataset_table(dataset))


@api.get("/datasets/{int:pk}/filtered", **A_FILE)
def filtered_rows(request: HttpRequest, pk: int, format: TableFormat = "jsonl") -> HttpResponseBase:
    """What a build or a translation left out, and why. The dataset's lineage has the counts."""
    dataset = one_in_project(Dataset, pk)
    rows = report.filtered_table(dataset)
    return table_reply(f"{dataset} filtered", format, report.FILTERED_COLUMNS, rows)
