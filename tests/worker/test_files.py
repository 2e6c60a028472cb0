"""What is kept and what is cleared away, when the store fails."""

from datetime import timedelta

import pytest
from django.utils import timezone

from tacomet.errors import OutOfReach
from tacomet.tables import TableFile
from worker import storage, sweeping, uploads
from worker.models import Job, Upload
from worker.storage.disk import Disk

pytestmark = pytest.mark.django_db(transaction=True)


@pytest.fixture(autouse=True)
def own_home(settings, tmp_path):
    settings.TACOMET_HOME = tmp_path


def lose_the_store(settings):
    settings.STORAGE_URL = "s3://bucket"
    settings.STORAGE_OPTIONS = {
        "endpoint_url": "http://127.0.0.1:9",
        "region_name": "us-east-1",
        **dict.fromkeys(("aws_access_key_id", "aws_secret_access_key"), "test"),
    }


def test_an_upload_keeps_its_row_until_its_file_is_gone(project, settings):
    upload = uploads.keep(project, TableFile("ids.csv", b"A1B2C3"))
    Upload.objects.update(used_at=timezone.now() - timedelta(days=3))
    lose_the_store(settings)
    with pytest.raises(OutOfReach):
        sweeping.tidy()
    assert Upload.objects.get() == upload
    settings.STORAGE_URL = ""
    sweeping.tidy()
    assert (Upload.objects.count(), list(storage.store().files())) == (0, [])


def test_a_checkpoint_that_could_not_be_sent_is_still_the_latest(settings):
    lose_the_store(settings)
    (path := storage.store().path_of(key := "jobs/1/checkpoint.pt")).parent.mkdir(parents=True)
    path.write_bytes(b"a day of training")
    with pytest.raises(OutOfReach):
        storage.share(key)
    assert storage.latest(key).read_bytes() == b"a day of training"


def test_only_the_scratch_of_ended_jobs_is_cleared(project):
    keys = {}
    for state in Job.State.values:
        job = Job.objects.create(project=project, key=state, state=state, arguments={})
        keys[state] = f"{storage.scratch_key(job.pk)}/checkpoint.pt"
        storage.write(keys[state], b"?")
    sweeping.tidy()
    kept = dict(storage.store().files())
    assert {state for state, key in keys.items() if key not in kept} == {"done", "cancelled"}


def test_two_workers_of_a_host_may_bring_the_same_folder(tmp_path, monkeypatch):
    disk = Disk(tmp_path / "copies")
    for name in ("first", "second"):
        (tmp_path / name).mkdir()
        (tmp_path / name / "weights").write_bytes(b"same")

    def while_it_is_flushed(_):
        monkeypatch.undo()
        disk.keep(tmp_path / "second", "models/m")

    monkeypatch.setattr("os.fsync", while_it_is_flushed)
    disk.keep(tmp_path / "first", "models/m")
    assert list(disk.files()) == [("models/m/weights", 4)]
