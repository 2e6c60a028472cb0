"""Making a backup while people work. It writes nothing to the database, and holds no lock."""

import os
import zipfile
from collections.abc import Collection, Iterator
from contextlib import ExitStack, closing
from importlib.metadata import version
from pathlib import Path

from django.conf import settings
from django.db import connection
from django.db.migrations.loader import MigrationLoader
from django.utils import timezone

from annotation.practice.store import Store
from config import home
from config.backup import tables
from config.backup.archive import MANIFEST, PRACTICE, Manifest, Table, Writer, opened, top_key
from config.schema import first_unknown
from config.startup import migrate
from tacomet.errors import InputError, TacometError
from tacomet.files import replacing
from worker.models import Job
from worker.storage import scratch_key, store

_ATTEMPTS = 5


class _Deleted(Exception):
    """A file that the snapshot's rows need was deleted before it was copied."""


def back_up(path: Path) -> tuple[Manifest, list[str]]:
    """Also returns the keys of files that were lost already. An older schema is left as it is."""
    _check_place(path)
    if not MigrationLoader(connection).applied_migrations:
        migrate()
    for _ in range(_ATTEMPTS):
        try:
            with replacing(path) as file, zipfile.ZipFile(file, "w") as archive:
                os.fchmod(file.fileno(), 0o600)
                writer = Writer(archive, version("tacomet-lab"), timezone.now())
                return writer.manifest, _fill(writer)
        except _Deleted:
            continue
    raise TacometError(f"Stored files were deleted during each of {_ATTEMPTS} tries. Try again.")


def _check_place(path: Path) -> None:
    if path.resolve().is_relative_to(store().path_of("")):
        raise InputError(f"{path} is among the stored files. Put the backup somewhere else.")
    if path.exists() and (not path.is_file() or path.stat().st_size):
        try:
            with opened(path):
                pass
        except InputError:
            raise InputError(
                f"{path} exists and has no readable {MANIFEST}, so it is not replaced."
            ) from None


def _fill(writer: Writer) -> list[str]:
    with tables.snapshot():
        loader = MigrationLoader(connection)
        if unknown := first_unknown(loader, loader.applied_migrations):
            raise TacometError(f"The database has {unknown}, so back it up with the newer release.")
        writer.manifest.migrations = sorted(loader.applied_migrations)
        kinds = tables.kinds_at(loader, loader.applied_migrations)
        for name, kind in kinds.items():
            table = Table(columns=list(tables.columns_of(kind)), last_id=tables.last_id(kind))
            writer.add_table(name, table, tables.rows_of(kind))
        needed = tables.storage_keys(kinds.values())
        jobs = Job.objects.filter(state__in=Job.UNFINISHED)
        scratch = {scratch_key(pk) for pk in jobs.values_list("pk", flat=True)}
    # After the rows. A marketplace that is ahead of them is what every restore has to allow for.
    if (state := home.practice_state(settings.TACOMET_HOME)).exists():
        with closing(Store(state)) as practice:
            writer.add_table(PRACTICE, Table(columns=["kind", "id", "fields"]), practice.rows())
    writer.add_secret_key(settings.SECRET_KEY)
    for key in _files_to_copy(needed, scratch):
        _copy(writer, key)
    copied = writer.manifest.files
    # One file is there whole or not at all. A folder may have been caught half removed.
    if needed - tables.storage_keys(kinds.values()) - copied.keys():
        raise _Deleted
    writer.finish()
    return sorted(needed - set(map(top_key, copied)))


def _files_to_copy(needed: Collection[str], scratch: Collection[str]) -> Iterator[str]:
    """Small ones first, since uploads expire. What is newer than the rows stays out.

    A later job's checkpoint would be taken up by the next job to get its id, and a folder that is
    half written would pass for the model that its key names.
    """
    for key, _ in sorted(store().files(), key=lambda found: found[1]):
        is_checkpoint = key.rpartition("/")[0] in scratch
        is_named_by_content = key == top_key(key) and not key.startswith("uploads/")
        if top_key(key) in needed or is_checkpoint or is_named_by_content:
            yield key


def _copy(writer: Writer, key: str) -> None:
    with ExitStack() as stack:
        try:
            source = stack.enter_context(store().open(key))
        except FileNotFoundError:
            return  # the rows are asked afterwards whether it matters
        except OSError as error:
            address = store().address_of(key)
            raise TacometError(f"{address} cannot be read ({error.strerror}).") from None
        writer.add_file(key, source)
