"""Answers a second with 50 annotators at once, beside Potato and Turkle, over HTTP on loopback.

An answer's wait lasts from its sending until the next item is on screen. The annotators share the
machine's cores with the server. To measure PostgreSQL, set DATABASE_URL to a database that can be
thrown away.
"""

import asyncio
import statistics
import time
from collections.abc import Callable, Iterator
from contextlib import AbstractContextManager, contextmanager
from functools import partial
from pathlib import Path
from typing import Any

from annotation_sites import MOST_ANSWERS, Site, potato, tacomet, turkle
from browsing import crowd
from harness import Run, arguments, in_turn, rounds_of, show, side_by_side
from installation import Installation, cpu_seconds, family_of, installation

ITEMS = 3264  # three systems on TimeATOMIC's test split
_SECONDS = 8
_IDLE = 0.1  # of a core

type Opening = Callable[[Installation, Path], AbstractContextManager[Site]]


def measured(opening: Opening, items: int) -> Run:
    """Its seconds are for one answer."""
    with installation() as lab, opening(lab, lab.write_rows(items)) as site:
        found = asyncio.run(crowd(site.port, site.annotating, MOST_ANSWERS, _SECONDS))
        if (stored := site.stored()) != found["answers"]:
            raise RuntimeError(f"{found['answers']} answers were acknowledged, {stored} stored")
        memory = sum(process.memory_info().rss for process in family_of(site.process)) // 2**20
        return Run(found["seconds"] / found["answers"], found["p95_ms"], memory)


@contextmanager
def settled(lab: Installation, rows: Path) -> Iterator[Site]:
    """Once the workers, which start beside the web server, have nothing more to load."""
    with tacomet(lab, rows) as site:
        before, used = -1.0, 0.0
        while used - before > _IDLE:
            time.sleep(1)
            before, used = used, cpu_seconds(site.process)
        yield site


@contextmanager
def finetuning(base: str, lab: Installation, rows: Path) -> Iterator[Site]:
    with settled(lab, rows) as site:
        lab.call("data", "import", rows, "--name", "rows")
        job = lab.call("train", "--data", "rows", "--base", base, "--name", "m", "--queue")["job"]
        while not (facts := lab.call("job", "show", job))["done"]:
            if facts["state"] == "failed":
                raise RuntimeError(facts["error"])
            time.sleep(2)
        yield site
        if lab.call("job", "show", job)["state"] != "running":
            raise RuntimeError("The finetune ended before the annotators did.")
        lab.call("job", "cancel", job)


def alone(runs: list[Run]) -> dict[str, Any]:
    return {
        "product_per_second": round(1 / statistics.median(run.seconds for run in runs), 1),
        "product_peak_mb": max(run.peak_mb for run in runs),
        "p95_ms": statistics.median(run.output for run in runs),
    }


def main() -> None:
    parser = arguments(__doc__)
    parser.add_argument("--base", default="openai-community/gpt2", help="the model to finetune")
    given = parser.parse_args()
    ours, larger, busy, *theirs = in_turn(
        partial(measured, settled, ITEMS),
        partial(measured, settled, 10 * ITEMS),
        partial(measured, partial(finetuning, given.base), ITEMS),
        *(partial(measured, peer, ITEMS) for peer in (potato, turkle)),
        rounds=rounds_of(given),
    )
    results = {
        name: side_by_side(ours, runs, 1) | alone(ours) | {"peer_p95_ms": alone(runs)["p95_ms"]}
        for name, runs in zip(("Potato", "Turkle"), theirs, strict=True)
    }
    results["ten times the items"] = side_by_side(larger, ours, 1) | alone(larger)
    results["during a finetune"] = side_by_side(busy, ours, 1) | alone(busy)
    show(results, as_json=given.json)


if __name__ == "__main__":
    main()
