"""The file store on a real S3 server."""

import io
import random
from uuid import uuid4

import pytest

from tacomet.errors import OutOfReach
from worker.storage.bucket import Bucket

pytestmark = [pytest.mark.any_database, pytest.mark.xdist_group("stack")]
MODEL = {"config.json": b"{}", "empty": b"", "deep/重み 1+1%.bin": b"weights"}


@pytest.fixture
def host(site, tmp_path):
    """Each call gives another host's view of one folder in the bucket."""
    folder = uuid4().hex

    def opened(url=f"s3://{site.s3.bucket}/{folder}", **changes):
        options = {"endpoint_url": site.s3.url, "region_name": "us-east-1"}
        options |= {"aws_access_key_id": site.s3.key_id, "aws_secret_access_key": site.s3.secret}
        return Bucket(url, tmp_path / uuid4().hex, options | changes)

    return opened


@pytest.fixture
def draft(tmp_path):
    def made(files=MODEL):
        folder = tmp_path / uuid4().hex
        for name, data in files.items():
            (folder / name).parent.mkdir(parents=True, exist_ok=True)
            (folder / name).write_bytes(data)
        return folder

    return made


def content_of(folder):
    return {str(p.relative_to(folder)): p.read_bytes() for p in folder.rglob("*") if p.is_file()}


def read(store, key):
    with store.open(key) as file:
        return file.read()


def test_a_folder_kept_on_one_host_is_fetched_whole_on_another(host, draft):
    here, there = host(), host()
    here.keep(draft(), "models/a")
    assert content_of(here.path_of("models/a")) == content_of(there.fetch("models/a")) == MODEL
    assert dict(there.files()) == {f"models/a/{name}": len(data) for name, data in MODEL.items()}


def test_a_file_that_goes_in_several_parts_comes_back_the_same(site, host, draft):
    data, here, there = random.Random(0).randbytes(20 * 2**20 + 1), host(), host()
    here.write("uploads/a", io.BytesIO(data))
    here.keep(draft({"file": data}) / "file", "jobs/1/checkpoint.pt")
    assert read(there, "uploads/a") == there.fetch("jobs/1/checkpoint.pt").read_bytes() == data
    key = here.address_of("uploads/a").split("/", 3)[3]
    assert site.s3.client.head_object(Bucket=site.s3.bucket, Key=key)["ETag"].endswith('-3"')


def test_a_key_does_not_stand_for_a_longer_one(host):
    store = host()
    for key in "jobs/1/a", "jobs/10/a", "jobs/1.old":
        store.write(key, io.BytesIO(b"x"))
    assert content_of(host().fetch("jobs/1")) == {"a": b"x"}
    store.remove("jobs/1")
    assert sorted(dict(store.files())) == ["jobs/1.old", "jobs/10/a"]


def test_a_missing_key(host):
    store = host()
    for action in store.fetch, lambda key: read(store, key):
        with pytest.raises(FileNotFoundError, match="models/none is missing"):
            action("models/none")
    store.remove("models/none")


def test_a_host_drops_its_copies_of_what_another_has_removed(host, draft):
    here, there = host(), host()
    for key in "models/gone", "models/kept":
        here.keep(draft(), key)
        there.fetch(key)
    here.remove("models/gone")
    there.drop_copies()
    for store in here, there:
        assert [path.name for path in store.path_of("models").iterdir()] == ["kept"]
    there.drop_copies("models/kept")
    assert not there.path_of("models/kept").exists()
    assert content_of(there.fetch("models/kept")) == MODEL


@pytest.mark.parametrize(
    "fault",
    [
        {"endpoint_url": "http://127.0.0.1:9"},
        {"aws_secret_access_key": "wrong"},
        {"url": "s3://no-such-bucket"},
    ],
    ids=["down", "wrong key", "no bucket"],
)
def test_a_store_that_cannot_be_read_is_not_taken_for_an_empty_one(host, draft, fault, monkeypatch):
    monkeypatch.setenv("AWS_MAX_ATTEMPTS", "1")
    store = host(**fault)
    copy = draft().rename(_with_parents(store.path_of("models/copy")))
    for action in store.drop_copies, lambda: store.fetch("models/a"), lambda: read(store, "a"):
        with pytest.raises(OutOfReach, match="cannot be reached"):
            action()
    assert content_of(copy) == MODEL


def test_what_could_not_be_kept_is_still_there_for_another_try(host, draft, monkeypatch):
    monkeypatch.setenv("AWS_MAX_ATTEMPTS", "1")
    store, folder = host(endpoint_url="http://127.0.0.1:9"), draft()
    for action in lambda: store.keep(folder, "models/a"), lambda: store.write("a", io.BytesIO()):
        with pytest.raises(OutOfReach):
            action()
    assert (content_of(folder), store.path_of("models/a").exists()) == (MODEL, False)


def _with_parents(path):
    path.parent.mkdir(parents=True)
    return path
