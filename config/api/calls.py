"""What the routes share: finding what a body names, and replying with a job, a page or a file."""

import json
from collections.abc import Callable, Sequence
from typing import Any

from django.db.models import QuerySet
from django.http import HttpResponseBase
from ninja import Field, Schema
from pydantic import BaseModel

from accounts.access import current_project
from accounts.models import Stored
from accounts.pages import in_project, table_download
from accounts.stored import find
from config.api.shapes import Facts
from generation.models import TrainedModel
from generation.sources import ModelSource, resolve_model, stored_source
from tacomet.errors import InputError
from tacomet.tables import Rows, TableFile
from worker import services, uploads
from worker.models import Job, Upload

MOST_ON_A_PAGE = 1000
_BYTES = {"*/*": {"schema": {"type": "string", "format": "binary"}}}
A_FILE: dict[str, Any] = {
    "openapi_extra": {"responses": {200: {"description": "The file.", "content": _BYTES}}}
}


class Paging(Schema):
    limit: int = Field(100, ge=1, le=MOST_ON_A_PAGE)
    offset: int = Field(0, ge=0, le=10**9)


class Page[T](BaseModel):
    items: list[T]
    count: int = Field(description="On all pages together.")


def paged[M](rows: QuerySet[Any, M], paging: Paging, show: Callable[[M], Any]) -> Facts:
    some = rows[paging.offset : paging.offset + paging.limit]
    return {"items": list(map(show, some)), "count": rows.count()}


def named[S: Stored](kind: type[S], ref: int | str) -> S:
    if isinstance(ref, str):
        return find(kind, current_project(), ref)
    if found := in_project(kind).filter(pk=ref).first():
        return found
    raise InputError(f"There is no {kind._meta.verbose_name} with the id {ref}.")


def model_named(ref: int | str) -> ModelSource:
    if isinstance(ref, str):
        return resolve_model(current_project(), ref)
    return stored_source(named(TrainedModel, ref))


def upload_with(pk: int) -> Upload:
    if found := uploads.usable(current_project()).filter(pk=pk).first():
        return found
    raise InputError(f"There is no upload {pk}. One is kept for {uploads.KEPT_FOR.days} days.")


def file_with(pk: int) -> TableFile:
    return uploads.opened(upload_with(pk))


def file_or_none(pk: int | None) -> TableFile | None:
    return None if pk is None else file_with(pk)


def queued(job: Job, warnings: Sequence[str] = ()) -> Facts:
    return services.describe(services.send(job)) | {"warnings": list(warnings)}


def table_reply(name: str, suffix: str, header: Sequence[str], rows: Rows) -> HttpResponseBase:
    response = table_download(name, suffix, header, rows)
    response["X-Columns"] = json.dumps(list(header))  # JSONL with no rows would not tell
    return response
