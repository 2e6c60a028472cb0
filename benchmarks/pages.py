"""Each page of the dashboard, with a million rows stored in each of three ways.

They are a dataset, a set of generations, and the simulated answers of one study. The pages are
those that links lead to from the home page, with the far end of each list and a search. Beside
the large study is one of the usual size.
"""

import os
import re
import statistics
import time
from collections.abc import Iterator
from functools import partial
from typing import Any

import httpx
from harness import arguments, isolated, rounds_of, show
from installation import Installation, installation

USUAL_ITEMS = 3264
_ANSWERS, _EACH_ANNOTATOR = 5, 500
_SLOW_SECONDS = 3  # a page that takes this long is not asked for again
_BEING_WORKED_OUT = "is working them out"
_LINK = re.compile(r'<a [^>]*?href="(/[^"#?.]*/)"')


def fill(lab: Installation, rows: int) -> None:
    lab.call("data", "import", lab.write_rows(rows), "--name", "large")
    lab.call("generations", "import", lab.write_rows(rows), "--name", "large")
    for name, items in (("answered", rows // _ANSWERS), ("usual", USUAL_ITEMS)):
        lab.call("generations", "import", lab.write_rows(items), "--name", name)
        lab.call("study", "create", name, "--generations", name, "--task", "validity")
        isolated(partial(answer_everything, lab.env, name))
    lab.call("report", "usual", "--rehearsal")


def answer_everything(env: dict[str, str], name: str) -> tuple[float, None]:
    """A rehearsal written straight into the tables. A real one of this size takes minutes."""
    from config.startup import load_django

    os.environ.update(env)
    load_django()
    from django.db import connection
    from django.utils import timezone

    from accounts.stored import publish
    from annotation.building import copy_of
    from annotation.models import Annotator, Answer, Study
    from worker.bulk import insert_rows

    copy = copy_of(Study.objects.get(name=name), "rehearsal")
    items, now = list(copy.items.values_list("id", flat=True)), timezone.now()
    moment = connection.ops.adapt_datetimefield_value(now)
    people = Annotator.objects.bulk_create(
        Annotator(study=copy, pseudonym=f"simulated-{number}", answered=_EACH_ANNOTATOR)
        for number in range(_ANSWERS * (len(items) // _EACH_ANNOTATOR + 1))
    )
    given = (
        (
            item,
            people[at // _EACH_ANNOTATOR * _ANSWERS + turn].pk,
            "valid" if (at + turn) % 7 else "invalid",
        )
        for at, item in enumerate(items)
        for turn in range(_ANSWERS)
    )
    insert_rows(
        Answer,
        (
            "item_id",
            "annotator_id",
            "value",
            "entered",
            "question",
            "state",
            "shown_at",
            "answered_at",
        ),
        (
            (item, who, f'"{said}"', said, copy.task, "counted", moment, moment)
            for item, who, said in given
        ),
        study_id=copy.pk,
    )
    copy.items.update(counted=_ANSWERS, taken=_ANSWERS)
    copy.state = Study.State.CLOSED
    publish(copy)
    return 0, None


def timed_pages(
    browser: httpx.Client, rounds: int, waits: dict[str, float]
) -> Iterator[tuple[str, float]]:
    """Each page's time on a second visit. `waits` gets those that a first visit waits long for."""
    waiting, seen = ["/", "/datasets/1/?q=train+77", "/reports/1/rehearsal/"], set[str]()
    while waiting:
        path = waiting.pop(0)
        if (kind := re.sub(r"annotators/[^/]+", "annotators/", path)) in seen:
            continue
        seen.add(kind)
        asked, page = time.perf_counter(), browser.get(path).raise_for_status()
        while _BEING_WORKED_OUT in page.text:
            time.sleep(1)
            page = browser.get(path).raise_for_status()
        if (ready_after := time.perf_counter() - asked) > _SLOW_SECONDS:
            waits[path] = round(ready_after, 1)
        is_slow = page.elapsed.total_seconds() > _SLOW_SECONDS
        loads = [page] if is_slow else [browser.get(path) for _ in range(rounds)]
        yield path, statistics.median(load.elapsed.total_seconds() for load in loads)
        waiting += _LINK.findall(page.text)
        if 'aria-label="Pages"' in page.text and "?" not in path:
            waiting.append(f"{path}?page={10**9}")


def main() -> None:
    given = arguments(__doc__).parse_args()
    with installation() as lab:
        fill(lab, 20_000 if given.quick else 1_000_000)
        with lab.serving() as server, server.signed_in() as browser:
            seconds = dict(timed_pages(browser, rounds_of(given), waits := dict[str, float]()))
    slowest_first = sorted(seconds, key=seconds.__getitem__, reverse=True)
    figures: dict[str, Any] = {path: round(1000 * seconds[path]) for path in slowest_first}
    show({"milliseconds": figures, "seconds until first ready": waits}, as_json=given.json)


if __name__ == "__main__":
    main()
