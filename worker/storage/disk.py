"""Files in a folder of this host."""

import os
import shutil
from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path
from typing import IO

from tacomet.files import replacing


@dataclass(frozen=True)
class Disk:
    root: Path

    def path_of(self, key: str) -> Path:
        return self.root / key

    def address_of(self, key: str) -> str:
        return str(self.path_of(key))

    def files(self, key: str = "") -> Iterator[tuple[str, int]]:
        for path in files_in(self.path_of(key)):
            try:
                yield path.relative_to(self.root).as_posix(), path.stat().st_size
            except FileNotFoundError:  # a job has ended meanwhile
                continue

    def open(self, key: str) -> IO[bytes]:
        return self.path_of(key).open("rb")

    def write(self, key: str, source: IO[bytes]) -> None:
        with replacing(self.path_of(key)) as file:
            shutil.copyfileobj(source, file)

    def keep(self, path: Path, key: str) -> None:
        target = self.path_of(key)
        if target.exists():  # a folder's key names its content
            return
        for each in files_in(path):
            with each.open("rb") as file:
                os.fsync(file.fileno())
        target.parent.mkdir(parents=True, exist_ok=True)
        try:
            path.rename(target)
        except OSError:
            if not target.exists():  # or else another worker of this host was quicker
                raise

    def fetch(self, key: str) -> Path:
        if not (path := self.path_of(key)).exists():
            raise FileNotFoundError(f"{path} is missing")
        return path

    def remove(self, key: str) -> None:
        if (path := self.path_of(key)).is_dir():
            shutil.rmtree(path, ignore_errors=True)
        else:
            path.unlink(missing_ok=True)

    def drop_copies(self, key: str = "") -> None:
        """There are none."""


def files_in(path: Path) -> list[Path]:
    """The file itself, or all that a folder holds but the drafts of `replacing`."""
    if path.is_file():
        return [path]
    found = (folder / name for folder, _, names in path.walk() for name in names)
    return sorted(each for each in found if not each.match(".*.part"))
