"""The database: that it answers, fits this release, and keeps what it has acknowledged."""

from pathlib import Path
from typing import Any

import psutil
from django.db import DatabaseError, connection
from django.db.migrations.loader import MigrationLoader
from django.utils import timezone

from config.doctor.findings import Findings, cause, failure, ok, warning
from config.monitoring import probes
from config.schema import first_unknown
from tacomet.errors import counted

_NETWORK_DISKS = ("nfs", "cifs", "smb", "lustre", "ceph", "gpfs", "fuse.sshfs", "fuse.glusterfs")
_LARGEST_READ_WHOLE = 256 * 2**20
_NOTICEABLE_SKEW, _HARMFUL_SKEW = 5, 60  # seconds
_NEARLY_ALL = 0.8
_POSTGRES_FAULTS = {
    ("fsync", "off"): "a power cut can wreck the database",
    ("full_page_writes", "off"): "a power cut can damage pages",
    ("synchronous_commit", "off"): "a crash loses answers and payments that were acknowledged",
}


def exists() -> bool:
    """Opening SQLite would make the file."""
    return connection.vendor != "sqlite" or _file().exists()


def is_up_to_date() -> bool:
    if not exists():
        return False
    probes.connect_to_database()
    return _migrations() == (None, 0)


def check() -> Findings:
    if not exists():
        yield warning(f"There is none yet at {_file()}.", "Run `tacomet serve`, or `tacomet web`.")
        return
    is_file = connection.vendor == "sqlite"
    try:
        probes.connect_to_database()
    except DatabaseError as error:
        fix = (
            f"Let this user write to {_file()} or, if it is damaged, restore a backup."
            if is_file
            else "Start PostgreSQL, or correct the host, name and password in DATABASE_URL."
        )
        yield failure(f"It cannot be opened: {cause(error)}", fix)
        return
    yield from _schema()
    yield from _sqlite() if is_file else _postgres()


def _file() -> Path:
    return Path(connection.settings_dict["NAME"])


def _row(query: str) -> Any:
    with connection.cursor() as cursor:
        cursor.execute(query)
        return cursor.fetchone()


def _migrations() -> tuple[str | None, int]:
    """One that this release does not know, and how many of its own are pending."""
    loader = MigrationLoader(connection)
    pending = set(loader.graph.nodes) - set(loader.applied_migrations)
    return first_unknown(loader, loader.applied_migrations), len(pending)


def _schema() -> Findings:
    unknown, pending = _migrations()
    if unknown:
        yield failure(
            f"A newer release has changed its tables ({unknown}).",
            "Install that release on this host too.",
        )
    elif pending:
        yield warning(
            f"It lacks {counted(pending, 'migration')} of this release.",
            "Start the web server, which applies them. After an upgrade, restart the workers too.",
        )
    else:
        yield ok(f"{connection.display_name} answers, and its tables fit this release.")


def _sqlite() -> Findings:
    file = _file()
    mounts = [m for m in psutil.disk_partitions(all=True) if file.is_relative_to(m.mountpoint)]
    mount = max(reversed(mounts), key=lambda each: len(each.mountpoint), default=None)
    if mount and mount.fstype.startswith(_NETWORK_DISKS):
        yield failure(
            f"{file} is on a network disk ({mount.fstype}), where SQLite's locks do not hold.",
            "Move TACOMET_HOME to a local disk, or use PostgreSQL.",
        )
    elif mount and mount.fstype == "tmpfs":
        yield warning(
            f"{file} is kept in memory, and goes when the machine restarts.",
            "Move TACOMET_HOME to a disk.",
        )
    if file.stat().st_size <= _LARGEST_READ_WHOLE:
        try:
            (verdict,) = _row("PRAGMA quick_check(1)")
        except DatabaseError as error:
            verdict = str(error)
        if verdict != "ok":
            yield failure(
                f"{file} is damaged: {verdict.splitlines()[-1]}.",
                "Stop the server, keep the file, and `tacomet restore` a backup into a new home.",
            )


def _postgres() -> Findings:
    for (name, value), harm in _POSTGRES_FAULTS.items():
        if _row(f"SHOW {name}") == (value,):
            yield failure(
                f"{name} is {value}, so {harm}.",
                f"Set {name} = on in postgresql.conf, and for the role and database if set there.",
            )
    if (encoding := _row("SHOW server_encoding")[0]) != "UTF8":
        yield failure(
            f"Its encoding is {encoding}, which is not safe for every language.",
            "Back up, make a database with `createdb -E UTF8 -T template0`, and restore into it.",
        )
    if _row("SHOW transaction_read_only") == ("on",):
        yield failure(
            "It is read-only, so no answer can be stored.",
            "Name the primary in DATABASE_URL, and turn default_transaction_read_only off.",
        )
    used, most = _row(
        "SELECT count(*), current_setting('max_connections')::int FROM pg_stat_activity"
        " WHERE datid IS NOT NULL"
    )
    if used > _NEARLY_ALL * most:
        yield warning(f"{used} of its {most} connections are in use.", "Raise max_connections.")
    yield from _clock()


def _clock() -> Findings:
    before, (theirs,), after = timezone.now(), _row("SELECT clock_timestamp()"), timezone.now()
    skew = max(before - theirs, theirs - after).total_seconds()  # however slow the reply was
    if skew < _NOTICEABLE_SKEW:
        yield ok("This host's clock agrees with the database server's.")
        return
    side = "ahead of" if before > theirs else "behind"
    yield (failure if skew >= _HARMFUL_SKEW else warning)(
        f"This host's clock is {skew:,.0f} seconds {side} the database server's.",
        "Keep both on time, as with `timedatectl set-ntp true`: leases and links expire by them.",
    )
