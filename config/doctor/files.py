"""The file store and this host's disks."""

import os
import secrets
import tempfile
from contextlib import suppress
from pathlib import Path, PurePosixPath

from django.apps import apps
from django.conf import settings

from config.backup.tables import storage_keys
from config.doctor.findings import Findings, cause, failure, ok, warning
from config.monitoring import probes
from tacomet.errors import TacometError, counted
from worker import storage

_NO_ROOM, _LITTLE_ROOM = 200 * 10**6, 5 * 10**9
_FEWEST_NEW_FILES = 1000
_MOST_NAMED = 3


def check_store() -> Findings:
    store, content = storage.store(), secrets.token_hex(16)
    key, where = f"{probes.PROBES_KEY}/{content}", store.address_of("").rstrip("/")
    new_folders = [p for p in store.path_of(key).parents if not p.exists()]
    try:
        storage.write(key, content.encode())
        try:
            is_whole = storage.read(key) == content.encode()
            is_listed = any(store.files(key))
        finally:
            store.remove(key)
        if not is_whole or not is_listed or any(store.files(key)):
            raise TacometError(f"{where} did not give it back whole, list it, or delete it")
    except (TacometError, OSError) as error:
        fix = (
            "Check TACOMET_STORAGE_ENDPOINT, that the bucket exists, and that the key in "
            "TACOMET_STORAGE_KEY_ID may write, read, list and delete there."
            if settings.STORAGE_URL
            else "Make room on its disk, and let this user write to it."
        )
        yield failure(f"A test file could not be stored: {cause(error)}", fix)
    else:
        yield ok(f"A test file was written to {where}, read and deleted.")
    finally:
        for folder in new_folders:
            with suppress(OSError):
                folder.rmdir()


def check_stored() -> Findings:
    probes.connect_to_database()
    wanted = storage_keys(apps.get_models())
    present = {
        str(key)
        for name, _ in storage.store().files()
        for key in (PurePosixPath(name), *PurePosixPath(name).parents)
    }
    # The rows are read again, since a thing may have been deleted meanwhile.
    if missing := sorted((wanted - present) & storage_keys(apps.get_models())):
        named = ", ".join(missing[:_MOST_NAMED]) + ", …" * (len(missing) > _MOST_NAMED)
        yield failure(
            f"The storage lacks {len(missing):,} of {len(wanted):,} models and uploads: {named}",
            "Give every host the same TACOMET_STORAGE_URL, or bring the files back from a backup.",
        )
    else:
        yield ok(
            f"The storage has every model and upload that the database names ({len(wanted):,})."
        )


def check_room() -> Findings:
    home = settings.TACOMET_HOME
    elsewhere = [p for p in home.iterdir() if p.is_dir() and (p.is_mount() or p.is_symlink())]
    folders = [Path(tempfile.gettempdir()), *elsewhere, home]  # uploads pass through the first
    for folder in {folder.stat().st_dev: folder for folder in folders}.values():
        disk = os.statvfs(folder)
        free = disk.f_bavail * disk.f_frsize
        text = f"The disk of {folder} has {free / 10**9:,.1f} GB free."
        fix = "Make it larger, or delete models that you no longer need."
        if disk.f_files and disk.f_favail < _FEWEST_NEW_FILES:
            text = f"The disk of {folder} has inodes for only {counted(disk.f_favail, 'file')}."
            yield failure(text, "Delete many small files there.")
        elif free < _NO_ROOM:
            yield failure(text, fix)
        else:
            yield warning(text, fix) if free < _LITTLE_ROOM else ok(text)
