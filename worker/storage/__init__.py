"""Files that rows refer to by key, in the data folder or in a bucket that several hosts share.

A key names one file, or a folder of them. Only a checkpoint's content ever changes.
"""

import io
from collections.abc import Iterator
from contextlib import AbstractContextManager, suppress
from functools import cache
from pathlib import Path
from typing import IO, Protocol

from django.conf import settings

from worker.storage.disk import Disk


class Store(Protocol):
    """Any call may raise `OutOfReach`. Reading a missing key raises `FileNotFoundError`."""

    def path_of(self, key: str) -> Path:
        """Where this host has it once it is fetched, or writes it before it is kept."""

    def address_of(self, key: str) -> str:
        """For a person who wants to find it."""

    def files(self, key: str = "") -> Iterator[tuple[str, int]]:
        """The key and size of each file in that folder, at any depth."""

    def open(self, key: str) -> AbstractContextManager[IO[bytes]]:
        """To be read once, from start to end."""

    def write(self, key: str, source: IO[bytes]) -> None:
        """Whole or not at all."""

    def keep(self, path: Path, key: str) -> None:
        """Store a file or folder of this host, which is at `path_of(key)` afterwards.

        It can take long, so do it outside any transaction.
        """

    def fetch(self, key: str) -> Path:
        """`path_of(key)`, with the content there."""

    def remove(self, key: str) -> None: ...

    def drop_copies(self, key: str = "") -> None:
        """Of that key or, with none, of all that another host has removed."""


def store() -> Store:
    if not settings.STORAGE_URL:
        return Disk(settings.TACOMET_HOME / "files")
    options = tuple(settings.STORAGE_OPTIONS.items())
    return _bucket(settings.STORAGE_URL, settings.TACOMET_HOME / "copies", options)


@cache
def _bucket(url: str, copies: Path, options: tuple[tuple[str, str | None], ...]) -> Store:
    from worker.storage.bucket import Bucket  # deferred: boto3 is slow to import

    return Bucket(url, copies, dict(options))


def read(key: str) -> bytes:
    with store().open(key) as file:
        return file.read()


def write(key: str, data: bytes) -> None:
    store().write(key, io.BytesIO(data))


def share(key: str) -> None:
    """Keep what this host has written at the key's own path."""
    _unshared(key).touch()
    store().keep(store().path_of(key), key)
    _unshared(key).unlink()


def latest(key: str) -> Path:
    """For a key that is shared again and again, and may not be there yet."""
    if not _unshared(key).exists():
        store().drop_copies(key)  # another host may have got further since
        with suppress(FileNotFoundError):
            store().fetch(key)
    return store().path_of(key)


def _unshared(key: str) -> Path:
    """It marks this host's copy as newer than the store's."""
    path = store().path_of(key)
    return path.with_name(f".{path.name}.part")


def scratch_key(job_id: int) -> str:
    """A job's checkpoint and unpublished files. They last until it is done or cancelled."""
    return f"jobs/{job_id}"
