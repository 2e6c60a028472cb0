import os
import sqlite3
from contextlib import closing
from datetime import timedelta
from types import SimpleNamespace
from uuid import uuid4

import environ
import psutil
import psycopg
import pytest
from django.db import connection
from django.db.migrations.recorder import MigrationRecorder
from django.utils import timezone

from config import doctor
from tests.support.outages import CLOSED, lose_database, move_database, silent_server, use_bucket
from worker import presence, storage
from worker.models import Job, Upload, Worker

SQLITE = {"ENGINE": "django.db.backends.sqlite3", "OPTIONS": {}}
once = pytest.mark.any_database


def test_a_sound_database(examine):
    first, *others = examine("database").splitlines()
    assert first.startswith("ok: ")
    is_hasty = connection.vendor == "postgresql" and _shown("fsync") == "off"  # as for tests
    assert any(line.startswith("failure: fsync is off") for line in others) == is_hasty


def _shown(setting):
    with connection.cursor() as cursor:
        return cursor.execute(f"SHOW {setting}").fetchone()[0]


@once
def test_without_a_database_what_needs_it_is_left_out(examine, monkeypatch):
    lose_database(monkeypatch)
    assert examine("database").startswith("failure: It cannot be opened")
    assert examine("workers").startswith("warning: Not checked")


def test_tables_of_a_newer_or_an_older_release(examine):
    rows = MigrationRecorder.Migration.objects.filter(app="worker")
    name = (last := rows.latest("name")).name
    try:
        rows.filter(pk=last.pk).update(name="9999_later")
        assert "failure: A newer release has changed its tables (worker.9999" in examine("database")
        rows.filter(pk=last.pk).delete()
        assert "warning: It lacks 1 migration " in examine("database")
        assert examine("files").startswith("warning: Not checked")
    finally:
        rows.update_or_create(pk=last.pk, defaults={"app": "worker", "name": name})


@pytest.fixture
def sqlite_file(tmp_path, monkeypatch):
    with closing(sqlite3.connect(path := tmp_path / "lab.sqlite3")) as file, file:
        file.execute("CREATE TABLE words (word)")
        file.executemany("INSERT INTO words VALUES (?)", [["word" * 20]] * 500)
    move_database(monkeypatch, NAME=path, **SQLITE)
    return path


@once
def test_a_damaged_file(examine, sqlite_file):
    assert "failure" not in examine("database")
    sqlite_file.write_bytes(sqlite_file.read_bytes()[:-4096] + b"\xff" * 4096)
    assert f"failure: {sqlite_file} is damaged" in examine("database")


@once
def test_sqlite_on_a_network_disk(examine, sqlite_file, monkeypatch):
    kinds = {"/": "ext4", str(sqlite_file.parent): "nfs4"}
    mounts = [SimpleNamespace(mountpoint=at, fstype=kind) for at, kind in kinds.items()]
    monkeypatch.setattr(psutil, "disk_partitions", lambda all: mounts)
    assert f"failure: {sqlite_file} is on a network disk" in examine("database")


@pytest.fixture
def careless_postgres(monkeypatch):
    if not (url := os.environ.get("TACOMET_TEST_POSTGRES")):
        pytest.skip("TACOMET_TEST_POSTGRES is not set")
    name = f"careless_{uuid4().hex}"
    with psycopg.connect(url, autocommit=True) as server:
        server.execute(f"CREATE DATABASE {name} ENCODING LATIN1 LOCALE 'C' TEMPLATE template0")
        server.execute(f"ALTER DATABASE {name} SET synchronous_commit = off")
        server.execute(f"ALTER DATABASE {name} SET default_transaction_read_only = on")
        move_database(monkeypatch, **environ.Env.db_url_config(url) | {"NAME": name, "OPTIONS": {}})
        yield
        server.execute(f"DROP DATABASE {name} WITH (FORCE)")


@once
def test_postgres_settings_and_the_clock(examine, careless_postgres, monkeypatch):
    said, real = examine("database"), timezone.now
    for fault in ("synchronous_commit is off", "Its encoding is LATIN1", "It is read-only"):
        assert f"failure: {fault}" in said
    assert "ok: This host's clock agrees" in said
    monkeypatch.setattr(timezone, "now", lambda: real() + timedelta(seconds=20))
    assert "warning: This host's clock is " in (said := examine("database"))
    assert "seconds ahead of" in said
    monkeypatch.setattr(timezone, "now", lambda: real() - timedelta(hours=1))
    assert "failure: This host's clock is 3,600 seconds behind" in examine("database")


def test_the_broker(examine, settings, tmp_path):
    assert examine("broker").startswith("ok")
    settings.CELERY_BROKER_URL = f"redis://:hunter2@{CLOSED}/0"
    assert (said := examine("broker")).startswith("failure: Redis cannot be used")
    assert "hunter2" not in said
    settings.CELERY_BROKER_URL, settings.TACOMET_HOME = "sqla+sqlite:///", tmp_path
    (tmp_path / "broker.sqlite3").write_text("not a database" * 20)
    assert examine("broker").startswith("failure: broker.sqlite3")


@once
def test_a_server_that_never_answers_is_given_up(examine, settings, monkeypatch):
    monkeypatch.setattr(doctor, "SECONDS", 0.3)
    with silent_server() as address:
        settings.CELERY_BROKER_URL = f"redis://{address}/0"
        assert "failure: The check could not finish: there was no answer" in examine("broker")


def test_queues_that_nobody_serves(examine, project):
    assert "warning: The default queue has no worker." in examine("workers")
    presence.report(["default"])
    for queue in ("default", "models", "2-gpus"):
        Job.objects.create(project=project, arguments={}, key=queue, queue=queue)
    said = examine("workers")
    assert "ok: The default queue has 1 worker." in said
    assert "failure: The models queue has 1 job and no worker. Run `tacomet worker" in said
    assert "2-gpus queue has 1 job and no worker. Run `tacomet worker --queue models` on" in said
    Job.objects.update(created_at=timezone.now() - timedelta(minutes=30, seconds=1))
    assert "warning: A job has waited 30 minutes in the default queue" in examine("workers")


@once
def test_a_worker_elsewhere_cannot_read_this_disk(examine):
    Worker.objects.create(host="far", pid=1, queues=[], devices=[], seen_at=timezone.now())
    assert "warning: There are workers on far, and files are kept in" in examine("workers")


@once
def test_storage(examine, settings, monkeypatch, tmp_path):
    settings.TACOMET_HOME = tmp_path
    assert examine("storage").startswith("ok")
    assert not any(tmp_path.iterdir())
    (tmp_path / "files").touch()
    assert f"failure: A test file could not be stored: {tmp_path}/files" in examine("storage")
    use_bucket(settings, monkeypatch, CLOSED)
    assert "failure: A test file could not be stored: The files in s3://lab" in examine("storage")


def test_a_file_that_a_row_names_is_gone(examine, project):
    for key in ("uploads/one", "uploads/folder"):
        Upload.objects.create(project=project, size=1, storage_key=key, used_at=timezone.now())
    for key in ("uploads/one", "uploads/folder/part", "uploads/one-more"):
        storage.write(key, b".")
    assert examine("files").startswith("ok")
    storage.store().remove("uploads/one")
    assert "failure: The storage lacks 1 of 2 models and uploads: uploads/one " in examine("files")


@once
@pytest.mark.parametrize(
    ("megabytes", "inodes", "level"),
    [(9000, 5000, "ok"), (900, 5000, "warning"), (90, 5000, "failure"), (9000, 5, "failure")],
)
def test_room_on_the_disk(examine, monkeypatch, megabytes, inodes, level):
    disk = SimpleNamespace(f_bavail=megabytes, f_frsize=10**6, f_files=10**6, f_favail=inodes)
    monkeypatch.setattr(os, "statvfs", lambda _: disk)
    assert examine("disk").startswith(f"{level}: The disk of")
