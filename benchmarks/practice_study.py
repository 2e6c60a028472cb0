"""A whole study of TimeATOMIC's test rows in practice mode, from launch to report.

A fifth of the tasks are abandoned, requests are throttled, replies are lost, and the worker is
killed again and again. It fails unless every item has five answers and the ledger equals the
marketplace's record.
"""

import csv
import time
from collections import defaultdict
from collections.abc import Callable
from contextlib import suppress
from typing import Any

import psutil
from harness import arguments, show
from installation import Installation, installation

WAYS = {
    "prolific": ("interval", "--channel", "prolific"),
    "mturk, hosted": ("validity", "--channel", "mturk"),
    "mturk, self-contained": ("interval", "--channel", "mturk", "--page", "self-contained"),
}
_KILLS, _PATIENCE_SECONDS = 5, 1800


def wait_for(check: Callable[[], bool]) -> None:
    deadline = time.monotonic() + _PATIENCE_SECONDS
    while not check():
        if time.monotonic() > deadline:
            raise SystemExit("The study has stalled.")
        time.sleep(3)


def kill_worker() -> None:
    for child in psutil.Process().children(recursive=True):
        with suppress(psutil.Error):
            if child.cmdline()[-2:] == ["--queue", "default"]:
                child.kill()


def run(lab: Installation, name: str, task: str, *how: str, sample: list[str]) -> dict[str, Any]:
    lab.call("study", "create", name, "--generations", "test", "--task", task, *sample)
    started = time.perf_counter()
    launched = lab.call("study", "launch", name, *how, "--practice", "--queue")
    copy = launched["name"]

    def status() -> Any:
        return lab.call("study", "status", copy)

    def is_settled() -> bool:
        lab.call("study", "approve", copy, "--all", "--queue")
        facts = status()
        return bool(facts["complete_items"] == facts["items"] and not facts["tasks"]["submitted"])

    for _ in range(_KILLS):
        time.sleep(6)
        kill_worker()
    wait_for(is_settled)
    lab.call("study", "close", copy, "--queue")
    wait_for(lambda: status()["promised"] == "0.00")
    seconds, facts = time.perf_counter() - started, status()
    compared = lab.call("study", "reconcile", copy)
    lab.call("study", "export", copy, "--out", "answers.csv")
    people = defaultdict(list)
    with (lab.folder / "answers.csv").open() as file:
        for row in csv.DictReader(file):
            people[row["item"]].append(row["annotator"])
    counts = [(len(names), len(set(names))) for names in people.values()]
    report = lab.call("report", "test", "--rehearsal", "--study", name)
    if counts != [(5, 5)] * facts["items"] or compared["differences"] or report["provisional"]:
        raise SystemExit(f"{name} ended wrongly: {facts} {compared}")
    return {
        "items": facts["items"],
        "answers": facts["answers"],
        "tasks_quoted": launched["quote"]["tasks"],
        "tasks_paid": facts["tasks"]["approved"],
        "answers_excluded": facts["excluded_answers"],
        "answers_surplus": facts["surplus_answers"],
        "quoted": launched["quote"]["cost"],
        "ledger": facts["paid"],
        "marketplace": compared["totals"][-1]["theirs"],
        "seconds": round(seconds),
    }


def main() -> None:
    given = arguments(__doc__).parse_args()
    sample, results = ["--sample", "10"] * given.quick, {}
    with installation() as lab, lab.practising("--throttle", "0.1", "--drop", "0.02"):
        lab.call("generations", "import", given.data.resolve() / "test.jsonl", "--name", "test")
        with lab.serving():
            for number, (title, way) in enumerate(WAYS.items()):
                results[title] = run(lab, f"study{number}", *way, sample=sample)
    show(results, as_json=given.json)


if __name__ == "__main__":
    main()
