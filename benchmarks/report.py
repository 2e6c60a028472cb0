"""A whole report on six systems of TimeATOMIC's 1,088 test rows, and its intervals beside scipy's.

The systems' tails are the references of other rows, and the answers are a rehearsal's.
"""

import csv
import statistics
import time
from functools import partial
from pathlib import Path
from typing import Any

import numpy as np
from commands import alone
from harness import arguments, compare, isolated, read_split, rounds_of, show
from installation import COMMAND, Installation, installation
from scipy import stats
from simulated_studies import Outputs, People, study

from tacomet.analysis.question import Analysis
from tacomet.report.evidence import Evidence
from tacomet.report.files import render
from tacomet.report.results import Results
from tacomet.stats.bootstrap import DRAWS

SYSTEMS = [f"system-{number}" for number in range(1, 7)]


def fill(lab: Installation, data: Path, *, scored: bool) -> None:
    rows = read_split(data, "test")
    for shift, name in enumerate(["references", *SYSTEMS]):
        with (lab.folder / f"{name}.csv").open("w", newline="") as file:
            writer = csv.writer(file)
            writer.writerow(["head", "relation", "time", "tail"])
            writer.writerows(
                [
                    row.head,
                    row.relation,
                    row.time,
                    f"{rows[at - shift].tail} {shift}.{at}",
                ]
                for at, row in enumerate(rows)
            )
    lab.call("data", "import", "references.csv", "--name", "data", "--split", "test")
    for name in SYSTEMS:
        lab.call("generations", "import", f"{name}.csv", "--name", name, "--data", "data")
        if scored:
            lab.call("evaluate", name, "--encoder", "FacebookAI/roberta-base", "--layer", 1)
    for task in ("interval", "validity"):
        lab.call("study", "create", task, "--task", task, "--generations", *SYSTEMS)
        lab.call("study", "rehearse", task)


def whole_report(lab: Installation, rounds: int) -> dict[str, Any]:
    command = [COMMAND, "report", *SYSTEMS, "--rehearsal"]
    forms = {"terminal": [], "json": ["--json"]}
    forms |= {kind: ["--out", f"report.{kind}"] for kind in ("html", "tex", "zip")}
    figures: dict[str, Any] = {}
    for name, extra in forms.items():
        figures[name] = alone(*(lab.timed(*command, *extra) for _ in range(rounds)))
    figures["rebuild"] = alone(lab.timed(COMMAND, "rebuild", "report.zip", "--out", "again.html"))
    with lab.serving() as server, server.signed_in() as browser:
        page = "/reports/1/rehearsal/"
        loads = [
            browser.get(page).raise_for_status().elapsed.total_seconds() for _ in range(rounds)
        ]
        figures["page"] = {"seconds": round(statistics.median(loads), 2)}
    return figures


def _interval_study(heads: int) -> Any:
    rng = np.random.default_rng(0)
    return study(rng, "interval", Outputs.drawn(rng, heads, {"s": 0.8}), People.drawn(rng, 50, 1))


def ours(heads: int) -> tuple[float, Any]:
    judged, started = _interval_study(heads), time.perf_counter()
    figures = [each.figure("s") for each in Analysis(judged, judged.scales[0]).standings]
    return time.perf_counter() - started, [figure.interval for figure in figures]


def scipys(heads: int) -> tuple[float, Any]:
    """Vectorised, which it can be only because every head here has as many rows."""
    judged, started = _interval_study(heads), time.perf_counter()
    given = np.array([row.given_seconds for row in judged.rows]).reshape(heads, -1)
    labels = np.array([a.value for a in judged.answers]).reshape(heads, given.shape[1], -1).mean(2)

    def correlations(drawn: Any, axis: int) -> Any:
        x, y = (side[drawn].reshape(*drawn.shape[:-1], -1) for side in (given, labels))
        sides = (
            (x, y),
            (stats.rankdata(x, axis=-1), stats.rankdata(y, axis=-1)),
            (np.log(x), np.log(y)),
        )
        return np.stack([stats.pearsonr(*pair, axis=-1).statistic for pair in sides])

    found = stats.bootstrap(
        (np.arange(heads),), correlations, n_resamples=DRAWS, batch=200, method="percentile", rng=0
    ).confidence_interval
    return time.perf_counter() - started, np.transpose(found)


def from_evidence(heads: int) -> tuple[float, Any]:
    rng = np.random.default_rng(0)
    outputs, people = (
        Outputs.drawn(rng, heads, dict.fromkeys(SYSTEMS, 0.8)),
        People.drawn(rng, 200, 6),
    )
    studies = [study(rng, question, outputs, people) for question in ("interval", "validity")]
    started = time.perf_counter()
    render(Results(Evidence("", [], studies)), ".html")
    return time.perf_counter() - started, None


def main() -> None:
    parser = arguments(__doc__)
    parser.add_argument("--only-intervals", action="store_true", help="at TimeATOMIC's size")
    given = parser.parse_args()
    rounds, results = rounds_of(given), {}
    for heads in (200,) if given.quick or given.only_intervals else (200, 2000):
        sides = partial(ours, heads), partial(scipys, heads)
        figures, *found = compare(*sides, units=DRAWS, rounds=rounds)
        figures["spearman_intervals"] = [np.round(each[1], 3).tolist() for each in found]
        results[f"intervals, {heads:,} heads"] = figures
    if given.only_intervals:
        show(results, as_json=given.json)
        return
    for heads in (181,) if given.quick else (181, 1810):
        run = isolated(partial(from_evidence, heads))
        title = f"HTML from evidence, six systems of {6 * heads:,} items"
        results[title] = {"seconds": round(run.seconds, 2), "peak_mb": run.peak_mb}
    with installation() as lab:
        fill(lab, given.data, scored=not given.quick)
        results["Six systems of 1,088 items"] = whole_report(lab, rounds)
    show(results, as_json=given.json)


if __name__ == "__main__":
    main()
