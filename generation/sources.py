"""Where a model comes from: the store, the Hugging Face hub, or a folder."""

import os
import re
import socket
from pathlib import Path
from typing import Literal, TypedDict

from django.conf import settings

from accounts.models import Project
from generation.models import TrainedModel
from tacomet.errors import InputError, quoted
from tacomet.hashing import hash_folder
from worker import storage

_HUB_NAME = re.compile(r"(?!.*\.\.)\w[\w.-]{0,95}(/\w[\w.-]{0,95})?", re.ASCII)


class ModelSource(TypedDict):
    kind: Literal["stored", "hub", "folder"]
    label: str
    identity: str  # a content hash, or the hub name
    location: str  # a stored model's id, the hub name, or an absolute path


def stored_source(model: TrainedModel) -> ModelSource:
    return ModelSource(
        kind="stored", label=model.name, identity=model.content_hash, location=str(model.pk)
    )


def resolve_model(project: Project, name: str, *, folders_in: Path | None = None) -> ModelSource:
    """A stored model's name wins, then a folder, then the hub.

    Only the command line passes `folders_in`: a web user may not name a path.
    """
    if model := TrainedModel.objects.filter(project=project, name=name).first():
        return stored_source(model)
    path = os.path.expanduser(name)  # noqa: PTH111 (Path's own raises for a name like ~model)
    if folders_in and name and (folder := (folders_in / path).resolve()).is_dir():
        if not (folder / "config.json").is_file():
            raise InputError(f"{folder} is not a model folder: it has no config.json")
        return ModelSource(
            kind="folder", label=folder.name, identity=hash_folder(folder), location=str(folder)
        )
    if not _HUB_NAME.fullmatch(name):
        kinds = "a stored model, a folder" if folders_in else "a stored model"
        raise InputError(f"{quoted(name)} is not {kinds} or a Hugging Face hub name")
    return ModelSource(kind="hub", label=name, identity=name, location=name)


def stored_model(source: ModelSource) -> TrainedModel | None:
    return TrainedModel.objects.get(pk=source["location"]) if source["kind"] == "stored" else None


def location_of(source: ModelSource) -> str:
    """What to hand to `from_pretrained`."""
    if model := stored_model(source):
        return str(storage.store().fetch(model.storage_key))
    if source["kind"] == "folder":
        _check_folder(Path(source["location"]), source["identity"])
    return source["location"]


def _check_folder(folder: Path, content_hash: str) -> None:
    """With a bucket this may be another host, where the same path can hold another model."""
    if not folder.is_dir() or (settings.STORAGE_URL and hash_folder(folder) != content_hash):
        raise InputError(
            f"{socket.gethostname()} does not have the model that was in {folder}. Copy the folder "
            "to the same path on each worker's host, or run the command without --queue."
        )


def source_lineage(source: ModelSource) -> dict[str, str | None]:
    content_hash = None if source["kind"] == "hub" else source["identity"]
    return {"name": source["label"], "from": source["kind"], "hash": content_hash}
