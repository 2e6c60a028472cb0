"""The wait between queueing a job and its start, and what the idle server spends on looking.

With REDIS_URL set, it measures that broker in place of the embedded one.
"""

import sqlite3
import statistics
import time
from contextlib import closing

from harness import arguments, show
from installation import cpu_seconds, installation

_IDLE_SECONDS = 5
_WAITS = "SELECT (julianday(started_at) - julianday(created_at)) * 86400000 FROM worker_job"


def main() -> None:
    given = arguments(__doc__).parse_args()
    with installation() as lab:
        lab.call("generations", "import", lab.write_rows(6), "--name", "g")
        lab.call("study", "create", "s", "--generations", "g", "--task", "validity")
        with lab.serving() as server, server.signed_in() as browser:
            browser.get("/studies/1/")
            token = {"csrfmiddlewaretoken": browser.cookies["tacomet_csrf"]}
            for _ in range(4 if given.quick else 16):
                job_page = browser.post("/studies/1/rehearse/", data=token).headers["location"]
                while "hx-trigger" in browser.get(job_page).text:  # it refreshes until it is done
                    time.sleep(0.37)  # out of step with the worker's own looking
            before = cpu_seconds(server.pid)
            time.sleep(_IDLE_SECONDS)
            used = cpu_seconds(server.pid) - before
        with closing(sqlite3.connect(lab.folder / "home" / "tacomet.sqlite3")) as database:
            waits = [wait for (wait,) in database.execute(_WAITS)][1:]  # the first saw it start up
    figures = {
        "median_ms": round(statistics.median(waits)),
        "longest_ms": round(max(waits)),
        "share_of_a_core_when_idle": round(used / _IDLE_SECONDS, 3),
    }
    show({"from the click to the job's start": figures}, as_json=given.json)


if __name__ == "__main__":
    main()
