"""What adaptive collection saves on each channel, with simulated annotators and practice money.

The marketplaces have the practice crowd, of whom a fifth leave their task and some are careless.
The link has a rehearsal's crowd, and files have the same people. It fails if two more answers
could have changed a label of the exact form, or if a marketplace's record differs from the ledger.
"""

import csv
import random
from collections import Counter, defaultdict
from itertools import product
from typing import Any

from harness import arguments, show
from installation import Installation, installation
from practice_study import wait_for

from tacomet.simulated import Control, careful_fields

MARKETPLACES = {
    "prolific": ("--channel", "prolific"),
    "mturk, hosted": ("--channel", "mturk", "--page", "hosted"),
    "mturk, self-contained": ("--channel", "mturk", "--page", "self-contained"),
}
FORMS = {"five": (), "exact": ("--adaptive", "exact"), "strong": ("--adaptive", "strong")}
_VALIDITY = Control("yes-no", ("valid", "invalid"), None, None)


def on_link(lab: Installation, name: str) -> tuple[str, dict[str, Any]]:
    return lab.call("study", "rehearse", name)["name"], {}


def by_files(lab: Installation, name: str) -> tuple[str, dict[str, Any]]:
    lab.call("study", "launch", name, "--channel", "file", "--check-every", 0, "--out", "tasks.csv")
    chance, paid, rounds = random.Random(0), 0, 0
    while (facts := lab.call("study", "status", name))["complete_items"] < facts["items"]:
        each = lab.call("study", "tasks", name, "--out", "tasks.csv")["answers_each"]
        with (lab.folder / "tasks.csv").open() as file:
            tasks = list(csv.DictReader(file))
        rows = [
            _result(task, f"R{rounds}T{number // 5}W{place}", chance)
            for number, task in enumerate(tasks)
            for place in range(each)
        ]
        with (lab.folder / "results.csv").open("w", newline="") as file:
            writer = csv.DictWriter(file, list(rows[0]))
            writer.writeheader()
            writer.writerows(rows)
        lab.call("study", "import", name, "results.csv")
        paid, rounds = paid + len(rows), rounds + 1
    return name, {"tasks_paid": paid, "files": rounds}


def _result(task: dict[str, str], worker: str, chance: random.Random) -> dict[str, str]:
    row = {"AssignmentId": task["task"] + worker, "WorkerId": worker, "Input.task": task["task"]}
    for slot in (name.removeprefix("tail_") for name in task if name.startswith("tail_")):
        hidden = random.Random(task[f"tail_{slot}"]).random()
        row[f"Answer.answer_{slot}"] = careful_fields(_VALIDITY, hidden, chance)["answer"]
    return row | {"AssignmentStatus": "Submitted"}


def on_marketplace(lab: Installation, name: str, *how: str) -> tuple[str, dict[str, Any]]:
    launched = lab.call("study", "launch", name, *how, "--practice", "--queue")
    copy, quoted = launched["name"], launched["quote"]

    def is_settled() -> bool:
        facts = lab.call("study", "status", copy)
        if facts["to_review"]:
            lab.call("study", "approve", copy, "--all", "--queue")
        return bool(facts["complete_items"] == facts["items"] and not facts["tasks"]["submitted"])

    wait_for(is_settled)
    lab.call("study", "close", copy)
    if differences := lab.call("study", "reconcile", copy)["differences"]:
        raise SystemExit(f"{copy} ended wrongly: {differences}")
    facts = lab.call("study", "status", copy)
    return copy, {
        "tasks_paid": facts["tasks"]["approved"],
        "paid": facts["paid"],
        "quoted": " to ".join(filter(None, [quoted.get("least_cost"), quoted["cost"]])),
        "answers_excluded": facts["excluded_answers"],
    }


def answers_per_item(lab: Installation, name: str, form: str) -> float:
    lab.call("study", "export", name, "--out", "answers.csv")
    votes: dict[str, Counter[str]] = defaultdict(Counter)
    with (lab.folder / "answers.csv").open() as file:
        for row in csv.DictReader(file):
            votes[row["item"]][row["answer"]] += 1
    if form != "strong" and any(max(each.values()) < 3 for each in votes.values()):
        raise SystemExit(f"{name} has a label that is not the majority of five")
    return round(sum(each.total() for each in votes.values()) / len(votes), 2)


def run(lab: Installation, name: str, channel: str, form: str) -> dict[str, Any]:
    lab.call("study", "create", name, "--generations", "g", "--task", "validity", *FORMS[form])
    if channel in MARKETPLACES:
        name, figures = on_marketplace(lab, name, *MARKETPLACES[channel])
    else:
        name, figures = (on_link if channel == "link" else by_files)(lab, name)
    return figures | {"answers_per_item": answers_per_item(lab, name, form)}


def main() -> None:
    given = arguments(__doc__).parse_args()
    results: dict[str, dict[str, Any]] = {}
    with installation() as lab, lab.practising():
        lab.call("generations", "import", lab.write_rows(60 if given.quick else 300), "--name", "g")
        with lab.serving():
            for channel, form in product(("link", "files", *MARKETPLACES), FORMS):
                results[f"{channel}: {form}"] = run(lab, f"s{len(results)}", channel, form)
    show(results, as_json=given.json)


if __name__ == "__main__":
    main()
