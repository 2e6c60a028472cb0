"""The real command: between databases and stores, and killed on the way."""

import json
import os
import signal
import subprocess
import sys

import pytest
from stack.part import MissingProgram
from stack.servers import Seaweed

from tests.config.earlier.test_earlier_schemas import SAMPLES
from tests.support.backups import CHANGED_BY_A_RESTORE, members_of, rows_in
from tests.support.lab import Lab

pytestmark = pytest.mark.end_to_end

KILLED_BEFORE_THE_COMMIT = """
import os, signal, sys
from config import home
from config.cli import main
keep = home.keep_secret_key
def die(*arguments):
    keep(*arguments)
    if arguments[1].startswith("a sample"):
        os.kill(os.getpid(), signal.SIGKILL)
home.keep_secret_key = die
main(["restore", sys.argv[1]])
"""


@pytest.fixture
def bucket(tmp_path):
    try:
        server = Seaweed(tmp_path)
    except MissingProgram as missing:
        pytest.skip(str(missing))
    try:
        server.start()
        yield {
            "TACOMET_STORAGE_URL": f"s3://{server.bucket}/lab",
            "TACOMET_STORAGE_ENDPOINT": server.url,
            "TACOMET_STORAGE_KEY_ID": server.key_id,
            "TACOMET_STORAGE_SECRET": server.secret,
        }
    finally:
        server.kill()


def contents(path):
    """PostgreSQL spaces and orders JSON in its own way."""

    def parsed(value):
        try:
            return json.loads(value)
        except TypeError, ValueError:
            return value

    paused_again = {"restored_at", "next_sync_at"}
    rows = {
        table: [{k: parsed(v) for k, v in row.items() if k not in paused_again} for row in found]
        for table, found in rows_in(path).items()
        if table not in CHANGED_BY_A_RESTORE
    }
    members = members_of(path)
    return rows, {name: data for name, data in members.items() if name[:4] in ("file", "secr")}


@pytest.mark.any_database
def test_from_sqlite_and_disk_to_postgresql_and_a_bucket_and_back(tmp_path, monkeypatch, request):
    if not (postgres := os.environ.get("TACOMET_TEST_POSTGRES")):
        pytest.skip("TACOMET_TEST_POSTGRES is not set")
    source, seen = SAMPLES[-1], []
    for name in "first", "lab", "back":
        (folder := tmp_path / name).mkdir()
        monkeypatch.delenv("DATABASE_URL", raising=False)
        if name == "lab":
            monkeypatch.setenv("DATABASE_URL", postgres)
        with Lab(folder) as lab:
            lab.env |= request.getfixturevalue("bucket") if name == "lab" else {}
            restored = lab.json("restore", source)
            written = lab.json("backup", source := folder / "backup.zip")
            assert written["files"] == restored["files"] > 0
            assert (lab.home / "files").exists() == (name != "lab")
            seen.append((contents(source), lab.json("report", "tuned", "rival", "--rehearsal")))
    assert seen[0] == seen[1] == seen[2]


def test_a_killed_restore_leaves_nothing_and_can_be_run_again(lab):
    command = [sys.executable, "-c", KILLED_BEFORE_THE_COMMIT, SAMPLES[-1]]
    assert subprocess.run(command, env=lab.env, cwd=lab.folder).returncode == -signal.SIGKILL
    assert list(lab.home.glob("files/models/*/*"))
    assert lab.json("list")["studies"] == []
    assert not list(lab.home.glob("files/models/*"))
    assert len(lab.json("restore", SAMPLES[-1])["paused_studies"]) == 2
    assert lab.call("restore", SAMPLES[-1]).returncode == 2
