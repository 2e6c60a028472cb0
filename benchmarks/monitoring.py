"""What logs and metrics cost: CPU time for each request, and for a scrape at a million answers."""

import os
import statistics
import time
from collections.abc import Callable
from functools import partial
from typing import Any
from unittest.mock import patch

from harness import arguments, isolated, rounds_of, show
from installation import installation
from pages import answer_everything

_REQUESTS = 20_000
_TOKEN = {"TACOMET_METRICS_TOKEN": "only-for-a-benchmark"}
_SET_UPS = {
    "by_default": {},
    "with_metrics": _TOKEN,
    "with_metrics_and_json_lines": _TOKEN | {"TACOMET_LOG_FORMAT": "json"},
}


def _seconds(action: Callable[[], object], times: int, clock: Callable[[], float]) -> float:
    began = clock()
    for _ in range(times):
        action()
    return (clock() - began) / times


def _wrapper(env: dict[str, str], rounds: int) -> tuple[float, None]:
    """Around a page that costs nothing, with the log going to the null device."""
    os.environ.update(env)
    os.dup2(os.open(os.devnull, os.O_WRONLY), 2)
    from django.core.handlers.base import BaseHandler
    from django.http import HttpResponse
    from django.test import RequestFactory
    from django.urls import resolve

    from config.wsgi import application

    request, response = RequestFactory().post("/task/a/b/"), HttpResponse()
    request.resolver_match = resolve(request.path)
    with patch.object(BaseHandler, "get_response", lambda *_: response):
        once = partial(application.get_response, request)
        times = [_seconds(once, _REQUESTS, time.process_time) for _ in range(rounds)]
    return statistics.median(times), None


def _scrape(env: dict[str, str], rounds: int) -> tuple[float, Any]:
    os.environ.update(env)
    from config.startup import load_django

    load_django()
    from config.monitoring.figures import stored_figures

    answers = stored_figures()[0].samples[0].value
    clocks = (time.perf_counter, time.process_time)
    wall, cpu = (
        statistics.median(_seconds(stored_figures, 3, c) for _ in range(rounds)) for c in clocks
    )
    return wall, (answers, cpu)


def main() -> None:
    given = arguments(__doc__).parse_args()
    rounds, items = rounds_of(given), 2000 if given.quick else 200_000
    with installation() as lab:
        request = {
            f"microseconds_{name}": round(
                isolated(partial(_wrapper, lab.env | env, rounds)).seconds * 1e6, 1
            )
            for name, env in _SET_UPS.items()
        }
        lab.call("generations", "import", lab.write_rows(items), "--name", "answered")
        lab.call("study", "create", "answered", "--generations", "answered", "--task", "validity")
        isolated(partial(answer_everything, lab.env, "answered"))
        run = isolated(partial(_scrape, lab.env, rounds))
    answers, cpu = run.output
    scrape = {"answers": answers, "ms": round(run.seconds * 1e3, 1), "cpu_ms": round(cpu * 1e3, 1)}
    show({"Each request": request, "A scrape's queries": scrape}, as_json=given.json)


if __name__ == "__main__":
    main()
