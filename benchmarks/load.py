"""500 annotators at once for ten minutes, through nginx and TLS, on PostgreSQL.

All come from one address, each on a connection of their own, and think for one to three seconds
before an answer. It fails if a request does, if what is stored is not what was acknowledged, or if
the web server's memory grows.
"""

import argparse
import asyncio
import random
import ssl
import statistics
import sys
import time
from collections import Counter
from dataclasses import dataclass, field
from typing import Any
from urllib.parse import urlsplit

from browsing import Browser, found_in
from harness import show
from installation import Installation
from stack import Stack, stack

ANNOTATORS, QUOTA = 500, 5
_THINKING = (1.0, 3.0)  # seconds
_PATIENCE = 30  # seconds, after which a page counts as an error
_READINGS, _WARM_AFTER = 10, 2
_MOST_GROWTH = 0.05
_SPARE_PLACES = 1.15  # so that nobody runs out of work, and yet many items fill


@dataclass
class Tally:
    acknowledged: Counter[tuple[int, int]] = field(default_factory=Counter)  # by person and item
    waits: list[float] = field(default_factory=list)
    errors: Counter[str] = field(default_factory=Counter)
    memory_mb: list[float] = field(default_factory=list)


class Annotator:
    """Each answers with their own number, by which their answers are found afterwards."""

    def __init__(self, number: int, tls: ssl.SSLContext, link: str, tally: Tally) -> None:
        self._number, self._tls, self._link, self._tally = number, tls, urlsplit(link), tally
        self._random = random.Random(number)
        self._browser: Browser | None = None
        self._address = self._page = ""

    async def join(self) -> None:
        page = await self._send(self._link.path)
        self._address = found_in('id="task" method="post" action="(.+?)"', page)
        await self._send(self._address, "step=consent")
        self._page = await self._send(self._address, "step=start")

    async def work(self, until: float) -> None:
        while self._page:
            await asyncio.sleep(self._random.uniform(*_THINKING))
            if (sent := time.monotonic()) > until:
                return
            item = int(found_in(r'name="item" value="(\d+)"', self._page))
            answer = f"step=answer&item={item}&amount={self._number}&unit=seconds"
            self._page = await self._send(self._address, answer)
            self._tally.waits.append(time.monotonic() - sent)
            self._tally.acknowledged[self._number, item] += 1

    def leave(self) -> None:
        if self._browser:
            self._browser.close()
        self._browser = None

    async def _send(self, path: str, body: str = "") -> str:
        """A failure is counted, and then they reload, as a person would."""
        for _ in range(3):
            try:
                async with asyncio.timeout(_PATIENCE):
                    self._browser = self._browser or await self._connect()
                    return await self._browser.send(path, body)
            except (OSError, EOFError, RuntimeError) as error:
                status = str(error).partition("HTTP/1.1 ")[2][:3]
                self._tally.errors[status or type(error).__name__] += 1
                self.leave()
                await asyncio.sleep(1)
        raise RuntimeError("A page failed three times.")

    async def _connect(self) -> Browser:
        where = (self._link.hostname, self._link.port)
        return Browser(*await asyncio.open_connection(*where, ssl=self._tls))


async def hold(lab: Stack, link: str, seconds: float) -> Tally:
    tally, tls = Tally(), lab.tls()
    people = [Annotator(number, tls, link, tally) for number in range(1, ANNOTATORS + 1)]

    async def watch_memory() -> None:
        for reading in range(1, _READINGS + 1):
            await asyncio.sleep(began + reading * seconds / _READINGS - time.monotonic())
            tally.memory_mb.append(await asyncio.to_thread(memory_mb, lab))

    endings = await asyncio.gather(*(each.join() for each in people), return_exceptions=True)
    began = time.monotonic()
    working = (each.work(began + seconds) for each in people)
    endings += await asyncio.gather(watch_memory(), *working, return_exceptions=True)
    tally.errors.update(f"gave up: {str(ending)[:60]}" for ending in endings if ending)
    for each in people:
        each.leave()
    return tally


def memory_mb(lab: Stack) -> float:
    """PSS, which counts once the pages that forked processes share."""
    return round(sum(each.memory_full_info().pss for each in lab.web.processes()) / 2**20, 1)


def stored_against(lab: Stack, acknowledged: Counter[tuple[int, int]]) -> dict[str, int]:
    with lab.postgres.connect() as database:
        rows = database.execute(
            "SELECT a.value, i.number FROM annotation_answer a"
            " JOIN annotation_item i ON i.id = a.item_id WHERE a.state = 'counted'"
        ).fetchall()
        others = "SELECT count(*) - 1 FROM pg_stat_activity WHERE backend_type = 'client backend'"
        [(connections,)] = database.execute(others).fetchall()
    stored = Counter((round(value), item) for value, item in rows)
    of_items = Counter(item for _, item in rows).values()
    return {
        "stored": len(rows),
        "lost": (acknowledged - stored).total(),
        "doubled": (stored - acknowledged).total(),
        "items_full": sum(count == QUOTA for count in of_items),
        "items_past_quota": sum(count > QUOTA for count in of_items),
        "database_connections": connections,
    }


def measure(seconds: float) -> dict[str, Any]:
    places = ANNOTATORS * (seconds / statistics.mean(_THINKING) + 1) * _SPARE_PLACES
    with stack() as lab:
        rows = Installation(lab.folder).write_rows(items := round(places / QUOTA))
        lab.call("generations", "import", rows, "--name", "g")
        task = ("--task", "interval", "--answers", QUOTA)
        lab.call("study", "create", "s", "--generations", "g", *task)
        link = lab.call("study", "launch", "s")["url"]
        before = {each.pid for each in lab.web.processes()}
        tally = asyncio.run(hold(lab, link, seconds))
        if before != {each.pid for each in lab.web.processes()}:  # which would hide a leak
            tally.errors["a web process was replaced"] += 1
        checked = stored_against(lab, tally.acknowledged)
    if len(tally.waits) < 2:
        sys.exit(f"Nobody could answer: {dict(tally.errors)}")
    cuts, warm = statistics.quantiles(tally.waits, n=100), tally.memory_mb[_WARM_AFTER - 1]
    return {
        "annotators": len({person for person, _ in tally.acknowledged}),
        "seconds": seconds,
        "items": items,
        "acknowledged": len(tally.waits),
        **checked,
        "errors": tally.errors.total(),
        "errors_by_kind": dict(tally.errors),
        "answers_per_second": round(len(tally.waits) / seconds, 1),
        **{f"p{n}_ms": round(1000 * cuts[n - 1]) for n in (50, 95, 99)},
        "seconds_between_readings": seconds / _READINGS,
        "web_memory_mb": tally.memory_mb,
        "memory_growth": round(tally.memory_mb[-1] / warm - 1, 4),  # after the warm-up
    }


def failings(figures: dict[str, Any]) -> list[str]:
    found = [name for name in ("errors", "lost", "doubled", "items_past_quota") if figures[name]]
    return found + ["memory_growth"] * (figures["memory_growth"] > _MOST_GROWTH)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--quick", action="store_true", help="for 30 seconds")
    parser.add_argument("--json", action="store_true", help="print one JSON object")
    given = parser.parse_args()
    figures = measure(30 if given.quick else 600)
    show({"load": figures}, as_json=given.json)
    if failed := failings(figures):
        sys.exit(f"Failed: {', '.join(failed)}")


if __name__ == "__main__":
    main()
