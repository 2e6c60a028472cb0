"""Backing up and restoring a million answers, beside dumpdata, loaddata and pg_dump.

Each is a whole process, and its own CPU time and peak memory are taken. With --postgres, the
server's are not. The peers hold the database alone, and no files.
"""

import os
import subprocess
import sys
import time
from functools import partial
from pathlib import Path
from typing import Any
from urllib.parse import urlsplit
from uuid import uuid4

import psycopg
from harness import arguments, isolated, peak_mb, show
from installation import COMMAND, installation
from pages import answer_everything
from stack.part import program

_ANSWERS_AN_ITEM = 5
_DJANGO = [sys.executable, "-m", "django"]
_MADE_BY_MIGRATING = ["--exclude=contenttypes", "--exclude=auth.permission"]


def measured(env: dict[str, str], *command: object) -> dict[str, Any]:
    env, started = env | {"DJANGO_SETTINGS_MODULE": "config.settings"}, time.perf_counter()
    with subprocess.Popen(list(map(str, command)), env=env, stdout=subprocess.DEVNULL) as process:
        _, status, usage = os.wait4(process.pid, 0)
    if code := os.waitstatus_to_exitcode(status):
        raise RuntimeError(f"{command} ended with {code}")
    return {
        "seconds": round(time.perf_counter() - started, 1),
        "cpu_seconds": round(usage.ru_utime + usage.ru_stime, 1),
        "peak_mb": peak_mb(usage),
    }


def size_of(path: Path) -> dict[str, float]:
    return {"file_mb": round(path.stat().st_size / 2**20, 1)}


def on_postgres(server: str, env: dict[str, str], backup: Path) -> dict[str, dict[str, Any]]:
    names, dump = [f"backup_{uuid4().hex}" for _ in range(2)], backup.with_name("pg.dump")
    ours, theirs = (urlsplit(server)._replace(path=f"/{name}").geturl() for name in names)
    folders = sorted(Path("/usr/lib/postgresql").glob("*/bin"), reverse=True)
    env = env | {"DATABASE_URL": ours}
    with psycopg.connect(server, autocommit=True) as connection:
        try:
            for name in names:
                connection.execute(f"CREATE DATABASE {name}")
            pg_dump, pg_restore = (program(name, *folders) for name in ("pg_dump", "pg_restore"))
            return {
                "restore into PostgreSQL": measured(env, COMMAND, "restore", backup),
                "backup of PostgreSQL": measured(env, COMMAND, "backup", backup) | size_of(backup),
                "pg_dump": measured(env, pg_dump, "-Fc", "-f", dump, ours) | size_of(dump),
                "pg_restore": measured(env, pg_restore, "-d", theirs, dump),
            }
        finally:
            for name in names:
                connection.execute(f"DROP DATABASE IF EXISTS {name} WITH (FORCE)")


def main() -> None:
    parser = arguments(__doc__)
    parser.add_argument("--postgres", help="a server's URL, where databases may be made")
    given = parser.parse_args()
    answers = 10_000 if given.quick else 1_000_000
    os.environ.pop("DATABASE_URL", None)
    with installation() as lab:
        rows = lab.write_rows(answers // _ANSWERS_AN_ITEM)
        lab.call("generations", "import", rows, "--name", "g")
        lab.call("study", "create", "g", "--generations", "g", "--task", "validity")
        isolated(partial(answer_everything, lab.env, "g"))
        backup, dump = lab.folder / "backup.zip", lab.folder / "dump.jsonl"
        ours, theirs, moved = (lab.env | {"TACOMET_HOME": str(lab.folder / name)} for name in "abc")
        dumping = *_DJANGO, "dumpdata", "--all", "--format=jsonl", "-o", dump, *_MADE_BY_MIGRATING
        results: dict[str, dict[str, Any]] = {
            "input": {"answers": answers},
            "backup of SQLite": measured(lab.env, COMMAND, "backup", backup) | size_of(backup),
            "dumpdata": measured(lab.env, *dumping) | size_of(dump),
            "restore into SQLite": measured(ours, COMMAND, "restore", backup),
            "migrate, before loaddata": measured(theirs, *_DJANGO, "migrate"),
            "loaddata": measured(theirs, *_DJANGO, "loaddata", dump),
        }
        if given.postgres:
            results |= on_postgres(given.postgres, moved, backup)
    show(results, as_json=given.json)


if __name__ == "__main__":
    main()
