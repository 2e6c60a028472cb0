"""Counts and times of requests, summed over the web server's processes."""

import atexit
import os
import shutil
import tempfile
from collections.abc import Iterable
from contextlib import suppress
from functools import cache
from pathlib import Path

import psutil
from prometheus_client import Counter, Histogram, Metric, multiprocess, values

_SECONDS = (0.005, 0.01, 0.025, 0.05, 0.1, 0.25, 0.5, 1, 2.5, 10)
_PREFIX = "tacomet-metrics-"
# Counts live in mapped files, and writing to one on a full disk would kill the process.
_MEMORY = Path("/dev/shm")


class Traffic:
    """Make it before the server forks. Each start counts from zero, in a folder of its own."""

    def __init__(self) -> None:
        self._folder = os.environ["PROMETHEUS_MULTIPROC_DIR"] = _new_folder()
        values.ValueClass = values.MultiProcessValue()  # type: ignore[no-untyped-call]
        requests = Counter(
            "tacomet_requests", "Requests answered.", ["route", "method", "status"], registry=None
        )
        seconds = Histogram(
            "tacomet_request_seconds",
            "Time until a reply's headers were ready.",
            ["route", "method"],
            buckets=_SECONDS,
            registry=None,
        )
        self._requests, self._seconds = cache(requests.labels), cache(seconds.labels)

    def count(self, route: str, method: str, status: int, seconds: float) -> None:
        with suppress(OSError):  # the work is done, and its reply matters more than its count
            self._requests(route, method, status).inc()
            self._seconds(route, method).observe(seconds)

    def collect(self) -> Iterable[Metric]:
        return multiprocess.MultiProcessCollector(None, self._folder).collect()  # type: ignore[no-untyped-call, no-any-return]


def _new_folder() -> str:
    parent = _MEMORY if os.access(_MEMORY, os.W_OK) else Path(tempfile.gettempdir())
    for old in parent.glob(f"{_PREFIX}*-*"):  # of servers that were killed
        pid = old.name.removeprefix(_PREFIX).partition("-")[0]
        if pid.isdecimal() and not psutil.pid_exists(int(pid)):
            shutil.rmtree(old, ignore_errors=True)
    owner = os.getpid()
    folder = tempfile.mkdtemp(prefix=f"{_PREFIX}{owner}-", dir=parent)

    @atexit.register
    def remove() -> None:
        if os.getpid() == owner:  # forked processes come here too
            shutil.rmtree(folder, ignore_errors=True)

    return folder
