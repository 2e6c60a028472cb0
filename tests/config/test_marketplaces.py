"""Paid studies through the real command, server, workers and browser."""

import random
import time
from decimal import Decimal
from functools import partial

import psutil
import pytest
from playwright.sync_api import expect

from annotation.practice.server import PracticeServer
from tests.config.inspecting import violations_in
from tests.support.lab import eventually
from tests.support.samples import made_up_rows, table
from tests.support.venue import careful

pytestmark = pytest.mark.end_to_end


def test_practice_runs_to_a_report_through_dropouts_throttling_and_killed_workers(lab):
    faults = lab.start("practice", "--throttle", 0.1, "--drop", 0.03, "--careless", 0.2)
    eventually(lambda: "are at" in faults.output())
    server = lab.serve()
    lab.json("generations", "import", lab.write(table(made_up_rows(10))), "--name", "g")
    copies = []
    for task, channel in ("interval", "prolific"), ("validity", "mturk"):
        lab.json("study", "create", task, "--generations", "g", "--task", task)
        how = "--channel", channel, "--practice", "--items-per-task", 10, "--queue"
        copies.append(lab.json("study", "launch", task, *how)["name"])
    chance = random.Random(0)
    for _ in range(3):
        time.sleep(chance.uniform(2, 4))
        for child in psutil.Process(server.pid).children():
            if "default" in child.cmdline():
                child.kill()

    def is_settled(copy):
        status = lab.json("study", "status", copy)
        if status["to_review"]:  # flagged work can still come in after the items are complete
            lab.json("study", "approve", copy, "--all", "--queue")
        return status["promised"] == "0.00"

    for copy in copies:
        eventually(lambda: lab.json("study", "status", copy)["complete_items"] == 30, 240)  # noqa: B023
        lab.json("study", "approve", copy, "--all", "--queue")
        lab.json("study", "close", copy, "--queue")
    for copy in copies:
        eventually(partial(is_settled, copy))
        status, compared = lab.json("study", "status", copy), lab.json("study", "reconcile", copy)
        assert (status["answers"], compared["differences"]) == (150, [])
        assert 0 < Decimal(compared["totals"][-1]["theirs"]) == Decimal(status["paid"])
    report = lab.json("report", "g", "--rehearsal")
    assert (report["simulated"], report["provisional"]) == (True, False)
    assert lab.json("report", "g")["systems"][0]["valid"] is None
    assert "Traceback" not in server.output()


def test_f16_chromium_does_a_live_hit_in_a_cross_site_frame_with_cookies_blocked(
    lab, cookieless_page
):
    page = cookieless_page
    with PracticeServer() as market:
        keys = dict.fromkeys(("AWS_ACCESS_KEY_ID", "AWS_SECRET_ACCESS_KEY"), "test")
        lab.env |= keys | {"TACOMET_MTURK_ENDPOINT": market.url}
        lab.serve()
        lab.json("generations", "import", lab.write(table(made_up_rows(1))), "--name", "g")
        site = market.url.replace("127.0.0.1", "localhost")
        for kind in "hosted", "self-contained":
            lab.json("study", "create", kind, "--generations", "g", "--task", "interval")
            launch = "study", "launch", kind, "--channel", "mturk", "--page", kind, "--cap", 5
            unconfirmed = lab.call(*launch)
            assert (unconfirmed.returncode, "Full cost" in unconfirmed.stderr) == (2, True)
            lab.json(*launch, "--confirm")
            hit = market.mturk.open_hits()[-1]
            frame = page.frame_locator("iframe")
            page.goto(f"{site}/mturk/frame?hitId={hit}")
            expect(frame.get_by_text("This is a preview")).to_be_visible()
            assert violations_in(page.frames[1]) == []

            page.goto(f"{site}/mturk/frame?hitId={hit}&workerId=WORKER")
            assert page.frames[1].evaluate("document.cookie = 'a=1', document.cookie") == ""
            if kind == "hosted":
                frame.get_by_role("button", name="I agree").click()
                frame.get_by_role("button", name="Start").click()
                for answered in range(4):
                    expect(frame.get_by_text(f"{answered} answered")).to_be_visible()
                    answer(frame.locator(".item"))
                    frame.get_by_role("button", name="Save and go on").click()
            else:
                frame.get_by_label("I agree").check()
                for item in frame.locator(".item").all():
                    answer(item)
            (send := frame.get_by_role("button", name="Send in the task")).wait_for()
            assert violations_in(page.frames[1]) == []
            send.click()
            eventually(lambda: market.mturk.assignments_of[hit][0].status != "Accepted")  # noqa: B023
            assert lab.json("study", "sync", kind)["answers"] == 3


def answer(item):
    given = careful(*item.locator("dd").all_inner_texts())
    item.get_by_label("Number").fill(given["amount"])
    item.get_by_label(given["unit"]).check()
