import threading

import pytest
from django.db import connection
from django.db.migrations.recorder import MigrationRecorder

from config.backup.writing import back_up
from config.schema import schema_lock
from config.startup import migrate
from tacomet.errors import TacometError


@pytest.mark.django_db(transaction=True)
def test_a_database_that_a_newer_release_has_migrated_is_refused(tmp_path):
    recorder = MigrationRecorder(connection)
    recorder.record_applied("annotation", "9999_next")
    try:
        for command in migrate, lambda: back_up(tmp_path / "backup.zip"):
            with pytest.raises(TacometError, match=r"annotation\.9999_next"):
                command()
    finally:
        recorder.record_unapplied("annotation", "9999_next")


@pytest.mark.django_db(transaction=True)
def test_one_process_migrates_at_a_time(settings, tmp_path):
    def start():
        migrate()
        connection.close()

    with schema_lock():
        if connection.vendor == "postgresql":
            settings.TACOMET_HOME = tmp_path  # as on another host
        (other := threading.Thread(target=start)).start()
        other.join(1)
        assert other.is_alive()
    other.join()
