"""What goes into a backup comes out of it."""

import math
import threading
from collections import Counter
from concurrent.futures import ThreadPoolExecutor
from datetime import UTC, datetime

import pytest
from django.conf import settings
from django.db import connection
from django.test import Client

from annotation.models import Answer
from annotation.practice.server import PracticeServer
from config import home
from config.backup import archive, writing
from config.backup.writing import back_up
from generation.datasets import import_dataset
from generation.models import Split, TrainedModel
from tacomet.errors import InputError
from tacomet.tables import TableFile
from tests.support.backups import CHANGED_BY_A_RESTORE, every_row, go_back_to, rows_in
from tests.support.samples import TRAIN_FILE, made_up_rows, open_study, system
from tests.support.visitor import Visitor
from worker import storage, uploads
from worker.models import Job, LossPoint, Notice

AWKWARD = 'tab\t line\n return\r \\N \\ "quote" %s \u2028 日本 😀'


def job(project, key, **fields):
    return Job.objects.create(project=project, kind="sync", key=key, arguments={}, **fields)


def stored_files():
    return {key: storage.read(key) for key, _ in storage.store().files()}


def model(project, key):
    for name in "config.json", "model.safetensors":
        storage.write(f"{key}/{name}", name.encode())
    return TrainedModel.objects.create(
        project=project,
        name=key,
        storage_key=key,
        published=True,
        split=Split.objects.get(),
        job=job(project, key, state="done"),
    )


def test_every_value_file_and_id_comes_back(study, project, tmp_path):
    result = {"text": AWKWARD, "numbers": [0.1 + 0.2, 2**70, 1e-300], "none": None}
    failed = job(project, "a", state="failed", title=AWKWARD, result=result, done=2**63 - 1)
    failed.started_at = datetime(2026, 1, 2, 3, 4, 5, tzinfo=UTC)
    failed.finished_at = datetime(2026, 1, 2, 3, 4, 5, 100, tzinfo=UTC)
    failed.save()
    for step, loss in enumerate([0.1 + 0.2, 5e-324, math.inf]):
        failed.losses.create(step=step, loss=loss)
    deleted = job(project, "b").pk
    Job.objects.filter(pk=deleted).delete()
    storage.write(f"jobs/{failed.pk}/checkpoint.pt", b"so far")
    uploads.keep(project, TableFile("rows.csv", b"a,b"))
    rows, files = every_row(), stored_files()

    back_up(path := tmp_path / "backup.zip")
    assert path.stat().st_mode & 0o777 == 0o600
    home.keep_secret_key(settings.TACOMET_HOME, "another installation's")
    go_back_to(path)

    restored = every_row()
    for table in CHANGED_BY_A_RESTORE:
        del rows[table], restored[table]
    assert (restored, stored_files()) == (rows, files)
    assert Job.objects.filter(started_at=failed.started_at).exists()
    assert job(project, "c").pk == deleted + 1
    assert home.secret_key(settings.TACOMET_HOME) == settings.SECRET_KEY
    with PracticeServer(state_file=home.practice_state(settings.TACOMET_HOME)) as server:
        assert server.prolific.balance == 123
    assert len(study.visitor.finish()) == 5


def test_nan_comes_back(study, project, tmp_path):
    point = job(project, "a").losses.create(step=0, loss=0)
    with connection.cursor() as cursor:
        cursor.execute("UPDATE worker_losspoint SET loss = 'NaN'")
    back_up(path := tmp_path / "backup.zip")
    go_back_to(path)
    assert math.isnan(float(LossPoint.objects.get(pk=point.pk).loss))


def test_paid_jobs_wait_for_an_owner_and_notices_are_not_sent_again(study, project, tmp_path):
    paid, free = (job(project, str(n), state="running", spends=not n) for n in range(2))
    Notice.objects.create(project=project, due_at=datetime.now(UTC))
    back_up(path := tmp_path / "backup.zip")
    assert go_back_to(path).jobs == [paid.pk]
    assert dict(Job.objects.values_list("pk", "state")) == {paid.pk: "stopped", free.pk: "queued"}
    assert Notice.objects.get().due_at is None


def test_it_is_one_moment_and_annotators_go_on_meanwhile(study, project, tmp_path, monkeypatch):
    busy = open_study([system(project, "many", made_up_rows(40))], name="busy")
    answered, stopping, acknowledged = threading.Semaphore(0), threading.Event(), []

    def annotate():
        visitor = Visitor(Client(), busy.invite_path).begin()
        while not stopping.is_set():
            assert visitor.go_on().status == 200
            acknowledged.append(1)
            answered.release()
        connection.close()

    def add_table(writer, name, *rest, real=archive.Writer.add_table):
        if name in ("annotation_annotator", "annotation_answer", "annotation_item"):
            while answered.acquire(blocking=False):
                pass
            for _ in range(4):  # more than can have been committed already
                assert answered.acquire(timeout=30), "the backup holds annotators up"
        real(writer, name, *rest)

    monkeypatch.setattr(archive.Writer, "add_table", add_table)
    with ThreadPoolExecutor(3) as pool:
        working = [pool.submit(annotate) for _ in range(3)]
        try:
            assert answered.acquire(timeout=30)
            before = len(acknowledged)
            back_up(path := tmp_path / "backup.zip")
        finally:
            stopping.set()
    assert not any(each.exception() for each in working)

    rows = rows_in(path)
    answers = [row for row in rows["annotation_answer"] if row["study_id"] == busy.pk]
    assert before <= len(answers) < Answer.objects.filter(study=busy).count()
    for table, column, count in (
        ("item", "item_id", "counted"),
        ("annotator", "annotator_id", "answered"),
    ):
        own = [row for row in rows[f"annotation_{table}"] if row["study_id"] == busy.pk]
        assert Counter(a[column] for a in answers) == Counter({r["id"]: r[count] for r in own})


def test_a_model_that_is_deleted_meanwhile_is_not_half_kept(study, project, tmp_path, monkeypatch):
    import_dataset(project, TableFile.at(TRAIN_FILE), name="d")
    kept, doomed = model(project, "models/kept"), model(project, "models/doomed")

    def copy(writer, key, real=writing._copy):
        real(writer, key)
        if key == "models/doomed/config.json":
            TrainedModel.objects.filter(pk=doomed.pk).update(published=False)
            storage.store().remove("models/doomed")

    monkeypatch.setattr(writing, "_copy", copy)
    path = tmp_path / "backup.zip"
    assert back_up(path)[1] == []
    go_back_to(path)
    assert list(TrainedModel.objects.all()) == [kept]
    assert {key.split("/")[1] for key in stored_files()} == {"kept", "steps"}


def test_files_of_no_row_stay_out_and_lost_ones_are_named(study, project, tmp_path):
    lost = uploads.keep(project, TableFile("rows.csv", b"a,b")).storage_key
    storage.store().remove(lost)
    for key in "jobs/99/checkpoint.pt", "models/half/config.json", "uploads/later":
        storage.write(key, b"newer than the rows")
    manifest, missing = back_up(tmp_path / "backup.zip")
    assert (list(manifest.files), missing) == (["wikihow/steps"], [lost])


@pytest.mark.any_database
def test_a_backup_replaces_only_a_backup_and_only_when_whole(file, monkeypatch):
    (other := file.with_name("thesis.tex")).write_text("years of work")
    with pytest.raises(InputError, match="not replaced"):
        back_up(other)
    earlier = file.read_bytes()

    def fill_the_disk(_):
        raise OSError(28, "No space left on device")

    monkeypatch.setattr(archive.Writer, "finish", fill_the_disk)
    with pytest.raises(InputError, match="No space left"):
        back_up(file)
    assert (file.read_bytes(), sorted(file.parent.iterdir())) == (earlier, [file, other])
