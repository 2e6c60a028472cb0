"""A researcher runs a paid study from the dashboard alone."""

import csv
import re

import pytest
from django.core.files.uploadedfile import SimpleUploadedFile

from annotation.models import Bonus, Campaign
from annotation.selectors import status_of
from tests.annotation.campaigns.test_files import results
from tests.support.venue import WHY, prolific

pytestmark = pytest.mark.django_db

FIELD = re.compile(r'name="(gold_kept|launch|priced)" value="([^"]*)"')
GOLD = b"head,relation,tail,low,high\nX digs,xEffect,X finds gold,1 second,1 year\n"


def post(client, path, **form):
    response = client.post(path, form, follow=True)
    assert response.status_code == 200
    return response.text


@prolific
def test_from_the_quote_to_the_reconciliation(venue, researcher):
    venue.study = study = venue.draft(items=9)
    base = study.get_absolute_url()
    form = {"channel": "prolific", "environment": "live", "pilot": 3, "items_per_task": 3}
    page = post(researcher, f"{base}recruit/", **form, gold=SimpleUploadedFile("gold.csv", GOLD))
    assert "Full cost" in page
    form |= dict(FIELD.findall(page))
    assert "a live study needs one" in post(researcher, f"{base}recruit/", **form)
    form["cap"] = "50"
    assert "must be confirmed" in post(researcher, f"{base}recruit/", **form)
    dearer = post(researcher, f"{base}recruit/", **form, confirm="on", hourly="30")
    assert ("Full cost" in dearer, Campaign.objects.exists()) == (True, False)
    expired = post(researcher, f"{base}recruit/", **form | {"gold_kept": "999"}, confirm="on")
    assert ("no longer kept" in expired, Campaign.objects.exists()) == (True, False)
    assert "prolific, live" in post(researcher, f"{base}recruit/", **form, confirm="on")
    assert study.items.filter(role="gold").count() == 1

    study.refresh_from_db()
    venue.sync()
    good, hasty = venue.begin().do(seconds=400), venue.begin().do(seconds=2)
    venue.sync()
    assert "Waiting for your review: 1 task" in researcher.get(base).text
    theirs = f"{base}annotators/{hasty.row.annotator}/"
    assert "will be rejected" in post(researcher, f"{theirs}reject/", message=WHY)
    assert "Count their answers again" in post(researcher, f"{theirs}exclude/", reason="haste")
    venue.sync()
    page = researcher.get(f"{base}rest/").text
    assert "about 7.0 minutes" in page
    post(researcher, f"{base}rest/", **dict(FIELD.findall(page)), confirm="on")
    venue.sync()
    venue.fill(seconds=400)
    venue.sync()
    assert status_of(study).complete

    page = researcher.get(f"{base}money/?hourly=18").text
    post(researcher, f"{base}money/top-up/", hourly="18", **dict(FIELD.findall(page)))
    for _ in range(2):
        post(
            researcher, f"{base}annotators/{good.row.annotator}/bonus/", amount="1,50", reason="Hi"
        )
    assert Bonus.objects.filter(reason="Hi").get().amount == 150
    assert "cannot be less" in post(researcher, f"{base}money/cap/", cap="1")
    for _ in range(4):  # a task's bonuses go one at a time
        venue.sync()
    assert f">{venue.market.charged() / 100:.2f}<" in researcher.get(f"{base}money/").text
    assert b"bonus" in researcher.get(f"{base}money/download.csv").getvalue()


@prolific
def test_files_go_down_and_up_and_a_stranger_sees_nothing(venue, researcher):
    study = venue.draft()
    base = study.get_absolute_url()
    assert "Download tasks" in post(
        researcher, f"{base}recruit/", channel="file", environment="live"
    )
    text = researcher.post(f"{base}tasks/").getvalue().decode()
    file = results(list(csv.DictReader(text.splitlines())), ["W1", "W2"])
    page = post(researcher, f"{base}results/", file=SimpleUploadedFile(file.name, file.data))
    assert "Read 2 assignments, 2 new." in page
    assert status_of(study).complete
    researcher.logout()
    for path in "recruit/", "money/", "review/", "tasks/", "money/download.csv":
        assert researcher.get(base + path).status_code == 302
