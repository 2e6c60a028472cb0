"""A restore that cannot be done names the cause, and leaves the installation empty."""

import stat
import threading
import zipfile
from compression import zstd

import pytest
from django.conf import settings
from django.db import connection

from accounts.sign_in import issue_link
from annotation.models import Study
from config import home
from config.backup import archive, target
from config.backup.restoring import restore
from config.backup.writing import back_up
from config.startup import migrate
from tacomet.errors import InputError, TacometError
from tests.support.backups import forge, lose_everything, members_of
from worker import storage
from worker.models import Upload

ANSWERS = "rows/annotation_answer.jsonl.zst"


def refused(file, cause):
    lose_everything()
    with pytest.raises(InputError, match=cause):
        restore(file)
    assert (target.tables_in_use(), list(storage.store().files())) == ([], [])
    assert not home.restore_note(settings.TACOMET_HOME).exists()


def with_rows(text, table="annotation_answer", **declared):
    def change(manifest, members):
        members[f"rows/{table}.jsonl.zst"] = zstd.compress(text)
        manifest["tables"][table] |= {"bytes": len(text), "rows": text.count(b"\n")} | declared

    return change


def with_file(name, key=None):
    def change(manifest, members):
        members[name] = b"x"
        manifest["files"] |= {key: 1} if key else {}

    return change


def link():
    member = zipfile.ZipInfo("files/models/link")
    member.external_attr = (stat.S_IFLNK | 0o777) << 16
    return member


def packed():
    member = zipfile.ZipInfo("files/models/bomb")
    member.compress_type = zipfile.ZIP_ZSTANDARD
    return member


FORGERIES = [
    ("newer release", lambda manifest, _: manifest.update(format=2, tables=None)),
    ("newer release", lambda manifest, _: manifest["migrations"].append(["worker", "9999_next"])),
    ("without the migrations", lambda m, _: m["migrations"].remove(["worker", "0001_initial"])),
    ("does not fit", lambda m, _: m["tables"]["worker_job"]["columns"].append('x"; DROP')),
    ("made_at", lambda manifest, _: manifest.pop("made_at")),
    ("disagree", lambda _, members: members.pop(ANSWERS)),
    ("disagree", with_file("../../stowaway")),
    ("outside the store", with_file("files/../secret-key", "../secret-key")),
    ("outside the store", with_file("files//etc/motd", "/etc/motd")),
    ("not a plain file", with_file(link(), "models/link")),
    ("not a plain file", with_file(packed(), "models/bomb")),
    ("not of the size", lambda manifest, _: manifest["files"].update({"wikihow/steps": 1})),
    ("over 50,000 files", lambda m, _: m["files"].update(dict.fromkeys(range(50_001), 0))),
    ("over 16 MB", lambda manifest, _: manifest.update(release="x" * archive.LONGEST_LISTING)),
    ("over 4,096 bytes", lambda _, members: members.update({"secret-key": b"x" * 4097})),
    ("MB free", with_rows(b"", bytes=2**60)),
    ("more than it declares", with_rows(b"0" * 2**24, bytes=1000)),
    ("not a row", with_rows(b"[" + b"[]," * 2**20 + b"[]]\n")),
    ("not a row", with_rows(b"[1]\n")),
    ("rows that it declares", with_rows(b"", rows=1)),
    ("the database refuses", with_rows(b"", "annotation_item")),  # the answers lead nowhere
    ("the database refuses", with_rows(b"[" + b"null," * 11 + b"null]\n")),
    ("cannot be written", with_file("files/wikihow/steps/inside", "wikihow/steps/inside")),
]


def test_forged_backups_are_refused(file):
    sound = file.read_bytes()
    for cause, change in FORGERIES:
        file.write_bytes(sound)
        forge(file, change)
        refused(file, cause)


@pytest.mark.any_database
def test_a_row_cannot_name_a_file_outside_the_store(study, file, project):
    facts = {"size": 1, "used_at": study.created_at, "storage_key": "../secret-key"}
    Upload.objects.create(project=project, **facts)
    back_up(file)
    refused(file, "outside the store")


@pytest.mark.any_database
def test_a_line_past_the_limit_is_refused(file):
    forge(file, with_rows(b'["' + b"x" * archive.LONGEST_LINE + b'"]\n'))
    refused(file, "a line is over 128 MB")


@pytest.mark.any_database
def test_cut_changed_and_foreign_files_are_refused(file):
    sound, members = file.read_bytes(), members_of(file)
    for data in b"", b"head,relation\n", sound[:-1], sound[: len(sound) // 2]:
        file.write_bytes(data)
        refused(file, "not a backup")
    file.write_bytes(sound.replace(b"goal,step", b"goal,stop"))
    refused(file, "wikihow/steps.*CRC")
    for cause, held in {
        "does not match its hash": members | {"files/wikihow/steps": b"goal,stop"},
        "has no backup.json": {"xl/workbook.xml": b""},
        "list of members is over 16 MB": {f"{n:060000}": b"" for n in range(300)},
    }.items():
        with zipfile.ZipFile(file, "w") as rewritten:
            for name, data in held.items():
                rewritten.writestr(name, data)
        refused(file, cause)
    refused(file.with_name("other"), "no such file")


@pytest.mark.any_database
def test_a_backup_with_any_byte_changed_is_refused_or_reads_the_same(file):
    def read():
        with archive.opened(file) as backup:
            backup.check_hashes()
            return backup.manifest, list(backup.rows("annotation_answer"))

    sound, expected, refusals = file.read_bytes(), read(), 0
    for at in [*range(0, len(sound), len(sound) // 150), *range(len(sound) - 80, len(sound))]:
        file.write_bytes(sound[:at] + bytes([sound[at] ^ 0xFF]) + sound[at + 1 :])
        try:
            assert read() == expected
        except InputError:
            refusals += 1
    assert refusals > 100


def test_only_an_empty_and_unused_installation_is_restored_into(file, monkeypatch):
    with pytest.raises(InputError, match="not empty: its database"):
        restore(file)
    lose_everything()
    storage.write("models/theirs/config.json", b"{}")
    with pytest.raises(InputError, match="not empty: it has stored files"):
        restore(file)
    assert storage.read("models/theirs/config.json") == b"{}"

    connected, done = threading.Event(), threading.Event()

    def serve():
        Study.objects.exists()
        connected.set()
        done.wait()
        connection.close()

    (server := threading.Thread(target=serve)).start()
    connected.wait()
    try:
        refused(file, "Stop the server")
    finally:
        done.set()
        server.join()
    with monkeypatch.context() as patch:
        patch.setenv("TACOMET_SECRET_KEY", "another key")
        refused(file, "links would break")
    issue_link()  # all that a first start leaves
    restore(file)
    assert Study.objects.count() == 1


@pytest.mark.any_database
def test_no_command_starts_during_a_restore(study):
    target.note_files([])
    with target.restore_lock(), pytest.raises(TacometError, match="under way"):
        migrate()
    migrate()
    assert storage.read("wikihow/steps")
    assert not home.restore_note(settings.TACOMET_HOME).exists()
