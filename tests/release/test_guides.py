"""The guides' commands, typed as they stand, with tiny models under the real names."""

import csv
import os
import re
import shutil
import signal
import subprocess
import sys
import time
from decimal import Decimal
from pathlib import Path

import httpx
import pandas
import pytest

from tests.release.manual import ROOT, Page, Reader
from tests.support.lab import eventually
from tests.support.samples import TEST_FILE, TRAIN_FILE
from tests.support.visitor import Visitor

pytestmark = [pytest.mark.end_to_end, pytest.mark.any_database]


@pytest.fixture
def reader(lab):
    return Reader(lab)


def rows_of(path):
    with path.open() as file:
        return list(csv.DictReader(file))


def browser(lab):
    return httpx.Client(base_url=lab.url, timeout=60, trust_env=False, follow_redirects=True)


def test_the_tutorial_leads_from_a_file_to_a_table(lab, reader, tiny_hub_cache):
    lab.env["HF_HUB_CACHE"] = tiny_hub_cache
    answered = {}

    def answer_both():
        for study in "timing", "sense":
            with browser(lab) as client:
                link = lab.json("study", "status", study)["url"]
                answered[study] = len(Visitor(client, link).finish())

    printed = reader.follow("docs/tutorial.md", before={"Write the table": answer_both})

    assert "144 train rows and 48 test rows" in printed["Import the data"]
    assert len(rows_of(lab.folder / "greedy.csv")) == 48
    assert len(re.findall(r"GEN-REF .*\(n = 48\)", printed["Score"])) == 2
    assert printed["Ask people"].count(f"Invite link: {lab.url}/") == 2
    assert len(rows_of(lab.folder / "answers.csv")) == answered["timing"] >= 48
    rehearsal, table = ((lab.folder / f"{n}.tex").read_text() for n in ("rehearsal", "table"))
    for system in "greedy", "contrastive":
        assert re.search(rf"^{system}( & [^&]*\d{{3}}[^&]*){{6}}$", rehearsal, re.MULTILINE)
        assert re.search(rf"^{system} & ", table, re.MULTILINE)
    assert ("simulated" in rehearsal, "simulated" in table) == (True, False)
    assert "provisional" in table
    assert (lab.folder / "table-appendix.tex").is_file()


def test_the_paid_study_is_practised_and_then_run_live(lab, reader):
    lab.env["TACOMET_SYNC_SECONDS"] = "1"

    def complete(study, items):
        def is_complete():
            time.sleep(2)  # each look starts a process, which takes time from the crowd
            return lab.json("study", "status", study)["complete_items"] >= items

        return lambda: eventually(is_complete, 240)

    def see_the_practice_market():
        eventually(lambda: lab.call("study", "quote", "paid", "--practice").returncode == 0)

    def open_an_account():
        """Live, but on a local server. Its crowd learnt the gold from the practice run."""
        reader.stop_serving()
        market = lab.start("practice")
        address = eventually(lambda: re.search(r"http://127\.0\.0\.1:\d+", market.output()))[0]
        lab.env |= {"PROLIFIC_TOKEN": "test", "TACOMET_PROLIFIC_ENDPOINT": address}

    printed = reader.follow(
        "docs/paid-study.md",
        before={
            "A pilot": see_the_practice_market,
            "The rest": complete("paid-practice", 20),
            "Review and close": complete("paid-practice", 60),
            "Go live": open_an_account,
            "The live rest": complete("paid", 20),
            "Finish": complete("paid", 60),
        },
    )

    assert "Suggested cap" in printed["Make the study"]
    assert "Spend up to 8.00 USD?" in printed["A live pilot"]
    for section, study in ("Review and close", "paid-practice"), ("Finish", "paid"):
        assert "\n0 differences" in printed[section]
        status = lab.json("study", "status", study)
        assert (status["state"], status["answers"]) == ("closed", 180)
        assert status["simulated"] == (study != "paid")
        assert 0 < Decimal(status["paid"]) <= Decimal(status["cap"]) == 20
    ledger = pandas.read_excel(lab.folder / "ledger.xlsx", engine="calamine")
    assert set(ledger["environment"]) == {"live"}
    assert "[MISSING" in (lab.folder / "paid-appendix.tex").read_text().replace("{[}", "[")


def test_your_own_task_is_rehearsed_and_reported(lab, reader):
    printed = "".join(reader.follow("docs/own-task.md").values())

    assert "Invite link" in printed
    assert lab.json("study", "status", "fluency-rehearsal")["answers"] > 0
    questions = {row["question"] for row in rows_of(lab.folder / "ratings.csv")}
    assert {"faithful", "coverage", "fluency"} <= questions
    systems = {row["name"] for row in rows_of(lab.folder / "wins.csv")}
    assert systems == {"thorough", "terse", "vague"}


def test_the_quick_start_serves_and_runs_its_experiment(lab, reader, tiny_hub_cache):
    """Short of installing and testing. The starter's sample stands in for TimeATOMIC."""
    lab.env |= {"HF_HUB_CACHE": tiny_hub_cache, "PORT": "0"}
    for name in "Makefile", ".python-version", "pyproject.toml", "constraints.txt":
        shutil.copy(ROOT / name, lab.folder)
    (environment := lab.folder / ".venv").mkdir()
    (environment / "bin").symlink_to(Path(sys.executable).parent)
    (environment / ".product").touch()
    (data := lab.folder / "TaCOMET" / "en" / "data").mkdir(parents=True)
    shutil.copy(TRAIN_FILE, data / "train.jsonl")
    shutil.copy(TEST_FILE, data / "test.jsonl")
    blocks = "".join(block for _, block in Page(ROOT / "README.md").shell_blocks())
    lines = blocks.replace("\\\n", "").splitlines()
    serve = next(line for line in lines if line.startswith("make run"))

    with (log := lab.folder / "make.txt").open("w") as file:
        options = {"env": lab.env, "cwd": lab.folder, "start_new_session": True}
        make = subprocess.Popen(["bash", "-c", serve], stdout=file, stderr=file, **options)
    try:
        link = eventually(lambda: re.search(r"(http\S+)/sign-in/\S+", log.read_text()))
        lab.url = link[1]
        with browser(lab) as client:
            assert "Run the starter experiment" in client.get(link[0]).text
        printed = reader.type("\n".join(x for x in lines if x.startswith(".venv/bin/tacomet ")))
    finally:
        os.killpg(make.pid, signal.SIGKILL)
        make.wait()

    assert printed.count(f"{lab.url}/task/") == 2
    assert (lab.folder / "timeatomic-en-report" / "report.tex").is_file()
