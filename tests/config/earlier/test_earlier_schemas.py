"""What earlier releases stored opens whole. `make.py` says where the samples come from."""

import csv
import gzip
import json
import re
from datetime import UTC, datetime
from decimal import Decimal
from pathlib import Path

import pytest
from click.testing import CliRunner
from django.conf import settings
from django.db import connection
from django.db.migrations.loader import MigrationLoader

from accounts.sign_in import first_user
from annotation.campaigns.syncing import sync
from annotation.models import Campaign, Study
from annotation.practice.server import PracticeServer
from config import home
from config.backup import tables
from config.cli import main
from tests.support.backups import (
    CHANGED_BY_A_RESTORE,
    every_row,
    go_back_to,
    lose_everything,
    members_of,
    rows_in,
)
from tests.support.team import BACKEND
from tests.support.visitor import Visitor
from worker import storage

SAMPLES = sorted(Path(__file__).parent.glob("*.zip"), key=lambda path: int(path.stem))
# Changed on purpose: by migrations, and by a restore's pausing of paid work.
RESTATED = {
    "accounts_user": {"is_superuser"},
    "annotation_study": {"state"},
    "annotation_campaign": {"next_sync_at"},
    "annotation_posting": {"state"},
    "worker_job": {"sent_at"},
}


def tacomet(*arguments):
    done = CliRunner().invoke(main, [*map(str, arguments), "--json"], catch_exceptions=False)
    assert done.exit_code == 0, done.output
    return json.loads(done.stdout)


def as_read(value, kind):
    if value is None:
        return None
    if kind == "DateTimeField":
        return datetime.fromisoformat(value).replace(tzinfo=UTC)
    return {"JSONField": json.loads, "DecimalField": Decimal}.get(kind, lambda same: same)(value)


def texts_in(value):
    if isinstance(value, dict | list):
        return set().union(*map(texts_in, value.values() if isinstance(value, dict) else value))
    return {value}


def check_rows(sample):
    now, kinds = every_row(), tables.kinds_today()
    for table, rows in rows_in(sample).items():
        if table == "practice" or table in CHANGED_BY_A_RESTORE[1:]:
            continue
        types, key = tables.columns_of(kinds[table]), kinds[table]._meta.pk.column
        found = {row[key]: row for row in now[table]}
        for row in rows:
            was = {name: as_read(value, types[name]) for name, value in row.items()}
            today = found[row[key]]
            if table == "annotation_study" and "leads" in was["plan"]["words"]:
                # The same words, in the shape that every task has had since.
                words = texts_in(was["plan"].pop("words")) - {"before", "after"}
                assert words <= texts_in(today["plan"].pop("words"))
            for name in was.keys() - RESTATED.get(table, set()):
                assert today[name] == was[name], (table, row[key], name)
    files = {key[6:]: data for key, data in members_of(sample).items() if key[:6] == "files/"}
    assert {key: storage.read(key) for key, _ in storage.store().files()} == files != {}


def check_figures(printed, folder):
    systems = tacomet("report", "tuned", "rival", "--rehearsal")["systems"]
    for then, now in zip(printed["report"], systems, strict=True):
        names = "name", "pearson", "spearman", "log_pearson", "valid"
        assert [now[name] for name in names] == pytest.approx([then[name] for name in names])
    for study, then in printed["status"].items():
        now = tacomet("study", "status", study)
        for name in then.keys() & {"items", "answers", "complete_items", "paid", "promised", "cap"}:
            assert now[name] == then[name], (study, name)
        tacomet("study", "export", study, "--out", path := folder / "answers.csv")
        with path.open(encoding="utf-8-sig") as file:
            exported = list(csv.DictReader(file))
        for then_, now_ in zip(printed["answers"][study], exported, strict=True):
            assert then_.items() <= now_.items()


def check_pages(client):
    """One of each kind of page that links lead to."""
    client.force_login(first_user(), BACKEND)
    waiting, seen = ["/"], set()
    while waiting:
        path = waiting.pop()
        if (kind := re.sub(r"annotators/[^/]+|\d+", "", path)) not in seen:
            seen.add(kind)
            page = client.get(path, follow=True)
            assert page.status_code == 200, path
            waiting += re.findall(r'<a [^>]*?href="(/[^"#?.]*/)"', page.text)
    assert {"/datasets//", "/models//", "/studies//", "/jobs/"} <= seen
    for study in Study.objects.all():
        assert client.get(study.get_absolute_url()).status_code == 200


def check_that_pay_goes_on(monkeypatch):
    with PracticeServer(state_file=home.practice_state(settings.TACOMET_HOME)) as server:
        monkeypatch.setattr("annotation.channels._practice_address", lambda: server.url)
        for campaign in Campaign.objects.all():
            assert sync(campaign.study) == []
            assert campaign.study.assignments.filter(complete=True).count() == 2
            assert (
                Campaign.objects.get(pk=campaign.pk).paid
                == getattr(server, campaign.channel).charged()
            )


@pytest.mark.django_db(transaction=True)
@pytest.mark.parametrize("sample", SAMPLES, ids=lambda path: path.stem)
def test_all_that_a_release_stored_is_found(sample, client, settings, tmp_path, monkeypatch):
    printed = json.loads(gzip.decompress(sample.with_suffix(".json.gz").read_bytes()))
    own_key, settings.SECRET_KEY = settings.SECRET_KEY, members_of(sample)["secret-key"].decode()
    try:
        go_back_to(sample)
        loader = MigrationLoader(connection)
        assert set(loader.applied_migrations) == set(loader.graph.nodes)
        check_rows(sample)
        check_figures(printed, tmp_path)
        assert len(Visitor(client, printed["address"]).finish()) == 5
        check_pages(client)
        check_that_pay_goes_on(monkeypatch)
    finally:
        lose_everything()
        home.keep_secret_key(settings.TACOMET_HOME, own_key)  # for later tests' processes
