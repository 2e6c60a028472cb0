"""CPU seconds to write, read and rebuild the release bundle of six systems of 1,088 items.

The answers are simulated, five to an item.
"""

import random
import statistics
import tempfile
import time
from collections.abc import Callable
from pathlib import Path

from harness import arguments, show

from tacomet.judgements import JudgedItem, Judgement, Judgements, Row, Scale
from tacomet.paper.bundle import read_bundle, write_bundle
from tacomet.paper.matching import match
from tacomet.report.evidence import Evidence
from tacomet.report.results import Results

SYSTEMS, ANNOTATORS, ANSWERS_EACH, ROWS_A_HEAD = 6, 100, 5, 6


def simulated(rows_each: int) -> Evidence:
    chance, items, rows = random.Random(0), [], []
    answers: list[Judgement] = []
    for number in range(SYSTEMS * rows_each):
        system, place = divmod(number, rows_each)
        key, head, seconds = (
            str(number),
            f"X does thing {place // ROWS_A_HEAD}",
            10.0 ** (place % 6),
        )
        items.append(JudgedItem(key, {"Event": head, "Then": f"X sees {number}"}, ANSWERS_EACH))
        rows.append(Row(f"system {system}", key, head, given_seconds=seconds))
        answers += (
            Judgement(key, f"person {who}", "interval", seconds * chance.lognormvariate(0, 3))
            for who in chance.sample(range(ANNOTATORS), ANSWERS_EACH)
        )
    study = Judgements("study", [Scale("interval", "interval")], items, answers, rows)
    return Evidence("Benchmark", [], [study], simulated=True)


def cpu_seconds(action: Callable[[], object], rounds: int) -> float:
    spans = []
    for _ in range(rounds):
        started = time.process_time()
        action()
        spans.append(time.process_time() - started)
    return round(statistics.median(spans), 2)


def main() -> None:
    given = arguments(__doc__).parse_args()
    evidence, rounds = (simulated(60), 1) if given.quick else (simulated(1088), 3)
    figures = Results(evidence).as_json()
    with tempfile.TemporaryDirectory() as folder:
        path = Path(folder, "release.zip")

        def write() -> None:
            with path.open("wb") as file:
                write_bundle(evidence, figures, file)

        def rebuild() -> None:
            read, released = read_bundle(path)
            if differences := match(released, Results(read).as_json()).differences:
                raise RuntimeError(differences[0])

        measured = {
            "answers": len(evidence.studies[0].answers),
            "write_seconds": cpu_seconds(write, rounds),
            "read_seconds": cpu_seconds(lambda: read_bundle(path), rounds),
            "rebuild_seconds": cpu_seconds(rebuild, rounds),
            "kilobytes": path.stat().st_size // 1024,
        }
    show({"bundle": measured}, as_json=given.json)


if __name__ == "__main__":
    main()
