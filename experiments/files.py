"""Where the files that an experiment names come from: a folder, or its attachments."""

import os
from collections.abc import Mapping
from dataclasses import dataclass, field
from pathlib import Path
from typing import NamedTuple, Protocol

from experiments.definition import Experiment
from tacomet.errors import InputError
from tacomet.tables import TableFile
from worker import uploads
from worker.models import Upload


class Named(NamedTuple):
    section: str
    name: str

    @property
    def key(self) -> str:
        return f"{self.section}: {self.name}"


def files_named(experiment: Experiment) -> list[Named]:
    data, rank, trip = experiment.data, experiment.rank, experiment.trip
    by_section = {
        "data": (data.train, data.test, data.atomic) if data else (),
        "systems": [system.file for system in experiment.systems],
        "rank": (rank.utterances, rank.actions) if rank else (),
        "trip": (trip.train, trip.test, trip.wikihow) if trip else (),
    }
    named = (Named(section, n) for section, names in by_section.items() for n in names if n)
    return list(dict.fromkeys(named))


class Files(Protocol):
    @property
    def model_folders_in(self) -> Path | None:
        """Where a model may be named as a folder. Nowhere, for a page or the API."""

    def read(self, section: str, name: str) -> TableFile: ...


@dataclass
class InFolder:
    """Paths start from `folder`, where the file is. `data_folder` replaces its data folders."""

    experiment: Experiment
    folder: Path
    data_folder: Path | None = None
    seen: dict[str, TableFile] = field(default_factory=dict)  # by key

    def __post_init__(self) -> None:
        if self.data_folder and not (self.experiment.data or self.experiment.trip):
            raise InputError("--data has no use here, since the experiment has no [data] section.")

    @property
    def model_folders_in(self) -> Path:
        return self.folder

    def read(self, section: str, name: str) -> TableFile:
        place = self.folder
        if own := {"data": self.experiment.data, "trip": self.experiment.trip}.get(section):
            place = self.data_folder or self.folder / _from_home(vars(own)["folder"])
            if not place.is_dir():
                raise InputError(
                    f"There is no data folder {place}. Set {section}.folder, or give --data FOLDER."
                )
        file = self.seen[Named(section, name).key] = TableFile.at(place / _from_home(name))
        return file


@dataclass(frozen=True)
class Attached:
    by_key: Mapping[str, Upload]
    model_folders_in: None = None

    def read(self, section: str, name: str) -> TableFile:
        if (upload := self.by_key.get(Named(section, name).key)) is None:
            raise InputError(f"[{section}] names the file {name}, which has not been added yet.")
        return uploads.opened(upload)


def _from_home(name: str) -> str:
    return os.path.expanduser(name)  # noqa: PTH111 (Path's own raises for a name like ~notes.csv)
