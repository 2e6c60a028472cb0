"""Run by `make.py` in an earlier commit's tree, to store one of each thing that it knew.

The rows are model-written or made up, the models have random weights, and a script gives every
answer.
"""

import csv
import io
import json
import os
import random
import socket
import sys
from contextlib import redirect_stdout
from pathlib import Path

from django.conf import settings
from django.test import Client
from django.test.utils import setup_test_environment

from config.cli import main
from config.startup import load_django
from tests.support.samples import TEST_FILE, TRAIN_FILE, made_up_rows, table
from tests.support.visitor import Visitor

EXPERIMENT = """
name = "sample"
[data]
train = "train.jsonl"
test = "test.jsonl"
[[systems]]
name = "tuned"
base = "tiny/gpt2"
train = { epochs = 1 }
generate = { max_new_tokens = 4 }
[[systems]]
name = "rival"
file = "test.jsonl"
[studies]
rehearse = true
"""


def tacomet(*arguments):
    with redirect_stdout(io.StringIO()) as printed:
        main([*arguments, "--json"], standalone_mode=False)
    return json.loads(printed.getvalue())


def has(command):
    return command in main.list_commands(None)


def exported(*command):
    tacomet(*command, "--out", "export.csv")
    with Path("export.csv").open(encoding="utf-8-sig") as file:
        return list(csv.DictReader(file))


def run_experiment():
    Path("train.jsonl").write_bytes(TRAIN_FILE.read_bytes())
    Path("test.jsonl").write_bytes(TEST_FILE.read_bytes())
    Path("sample.toml").write_text(EXPERIMENT)
    tacomet("run", "sample.toml")
    tacomet("generate", "--model", "tiny/gpt2", "--data", "sample", "--name", "waits", "--queue")


def leave_a_link_study_half_done():
    """Returns the address of the page that its last annotator has open."""
    Path("rows.csv").write_bytes(table(made_up_rows(2)).data)
    tacomet("generations", "import", "rows.csv", "--name", "made-up")
    tacomet("study", "create", "scripted", "--generations", "made-up", "--task", "interval")
    link = tacomet("study", "launch", "scripted")["url"]
    Visitor(Client(), link).finish(lambda _, tail: {"amount": tail[-1] + "5", "unit": "hours"})
    return Visitor(Client(), link).begin().go_on().address


def pay_in_practice():
    from accounts.stored import default_project
    from annotation.campaigns import bonuses
    from annotation.practice.server import PracticeServer
    from tests.support.venue import Venue

    with PracticeServer(state_file=settings.TACOMET_HOME / "practice.sqlite3") as server:
        settings.PRACTICE_ADDRESS_FILE.write_text(server.url)
        for items, mode in (6, "prolific"), (3, "self-contained"):
            venue = Venue(default_project(), server, mode)
            study = venue.launch(venue.draft(items, name=mode), environment="practice")
            venue.begin().do()
            venue.sync()
            bonuses.give(study, study.annotators.get(), 37, "Thank you")
            venue.sync()
            venue.sync()
            venue.begin().do()  # handed in, and not yet collected
        settings.PRACTICE_ADDRESS_FILE.unlink()


def reason():
    example = "examples/actions-model-written"
    files = f"{example}.csv", "--actions", f"{example}.txt"
    tacomet("rank", *files, "--model", "tiny/gpt2", "--sample", "2", "--times", "1 second")
    tacomet("estimate", "rival", "--judge", "sample-tuned")
    if has("trip"):
        from tests.reasoning.trip.samples import jsonl, records

        Path("pairs.jsonl").write_bytes(jsonl(records(2)).data)
        tacomet("trip", "gold", "pairs.jsonl", "--out", "gold.jsonl")
        tacomet("trip", "import", "gold.jsonl", "--gold", "pairs.jsonl")


def fill():
    random.seed(0)
    os.nice = lambda _: 0  # on a busy machine, model work would hardly get a turn
    socket.gethostname = lambda: "sample"
    load_django()
    setup_test_environment()
    run_experiment()
    address = leave_a_link_study_half_done()
    if has("practice"):
        pay_in_practice()
    if has("rank"):
        reason()
    if has("token"):
        tacomet("token", "sample")
    from annotation.models import Study

    studies = list(Study.objects.values_list("name", flat=True))
    return {
        "address": address,
        "report": tacomet("report", "tuned", "rival", "--rehearsal")["systems"],
        "status": {name: tacomet("study", "status", name) for name in studies},
        "answers": {name: exported("study", "export", name) for name in studies},
    }


if __name__ == "__main__":
    Path(sys.argv[1]).write_text(json.dumps(fill()))
