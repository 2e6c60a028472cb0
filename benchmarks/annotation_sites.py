"""The same interval study on TaCOMET Lab, Potato and Turkle, and how an annotator works on each."""

import csv
import json
import os
import socket
import sqlite3
import subprocess
from collections.abc import AsyncGenerator, Callable, Iterator
from contextlib import closing, contextmanager
from pathlib import Path
from typing import NamedTuple
from urllib.parse import urlsplit
from uuid import uuid4

from browsing import ANNOTATORS, Annotating, Browser, found_in
from harness import peers
from installation import Installation

MOST_ANSWERS = 60  # for each annotator
_JSON = "Content-Type: application/json\r\nX-Potato-Navigation: 1\r\n"


class Site(NamedTuple):
    port: int
    annotating: Annotating
    stored: Callable[[], int]  # the answers that it has on disk
    process: int


@contextmanager
def tacomet(lab: Installation, rows: Path) -> Iterator[Site]:
    name = uuid4().hex  # a database named by DATABASE_URL outlives the run
    lab.call("generations", "import", rows, "--name", name)
    lab.call("study", "create", name, "--generations", name, "--task", "interval")

    async def annotating(browser: Browser, _: int) -> AsyncGenerator[None]:
        address = found_in('id="task" method="post" action="(.+?)"', await browser.send(link.path))
        await browser.send(address, "step=consent")
        page = await browser.send(address, "step=start")
        while True:
            item = found_in(r'name="item" value="(\d+)"', page)
            yield
            page = await browser.send(address, f"step=answer&item={item}&amount=3&unit=hours")

    with lab.serving() as server:
        link = urlsplit(lab.call("study", "launch", name)["url"])
        yield Site(
            link.port, annotating, lambda: lab.call("study", "status", name)["answers"], server.pid
        )


@contextmanager
def potato(lab: Installation, rows: Path) -> Iterator[Site]:
    """One thread. With the eight of its own deployments, they race and a page fails."""
    with rows.open() as file, (lab.folder / "items.jsonl").open("w") as items:
        for number, row in enumerate(csv.DictReader(file)):
            text = f"{row['head']} {row['relation']} {row['tail']}"
            print(json.dumps({"id": str(number), "text": text}), file=items)
    units = ["seconds", "minutes", "hours", "days", "weeks", "months"]
    settings = {
        "annotation_task_name": "intervals",
        "task_dir": ".",
        "output_annotation_dir": "answers",
        "data_files": ["items.jsonl"],
        "item_properties": {"id_key": "id", "text_key": "text"},
        "user_config": {"allow_all_users": True},
        "num_annotators_per_item": 5,
        "max_annotations_per_user": MOST_ANSWERS + 1,
        "annotation_schemes": [
            {"annotation_type": "number", "name": "amount", "description": "How long?"},
            {"annotation_type": "radio", "name": "unit", "description": "Unit", "labels": units},
        ],
    }
    (lab.folder / "potato.yaml").write_text(json.dumps(settings))

    async def annotating(browser: Browser, number: int) -> AsyncGenerator[None]:
        await browser.send("/register", f"email=person{number}&pass=a-throwaway-password")
        while True:
            page = await browser.send("/annotate")
            item = {"instance_id": found_in('id="instance_id"[^>]* value="(.+?)"', page)}
            yield
            answer = {"annotations": {"amount:number": "3", "unit:hours": "hours"}}
            await browser.send("/updateinstance", json.dumps(item | answer), _JSON)
            await browser.send("/annotate", json.dumps(item | {"action": "next_instance"}), _JSON)

    def stored() -> int:
        states = (json.loads(p.read_text()) for p in lab.folder.glob("answers/*/user_state.json"))
        return sum(len(state["instance_id_to_label_to_value"]) for state in states)

    application = "potato.flask_server:create_app('potato.yaml')"
    with _gunicorn(lab.folder, application) as (port, process):
        yield Site(port, annotating, stored, process)


@contextmanager
def turkle(lab: Installation, rows: Path) -> Iterator[Site]:
    """One thread. With more, SQLite's locks turn its annotators away."""
    script = Path(__file__).with_name("turkle_site.py")
    command = list(map(str, (peers() / "bin" / "python", script, rows, ANNOTATORS)))
    sessions = subprocess.check_output(command, cwd=lab.folder, text=True).split()

    async def annotating(browser: Browser, number: int) -> AsyncGenerator[None]:
        browser.cookies["sessionid"] = sessions[number]
        page = await browser.send("/batch/1/accept_next_task/")
        while True:
            frame = found_in('<iframe src="([^?]+)', page)
            token = found_in('csrfmiddlewaretoken" value="(.+?)"', await browser.send(frame))
            yield
            answer = f"csrfmiddlewaretoken={token}&amount=3&unit=hours"
            page = await browser.send(frame.replace("iframe/", ""), answer)

    def stored() -> int:
        with closing(sqlite3.connect(lab.folder / "turkle.db")) as database:
            query = "SELECT count(*) FROM turkle_taskassignment WHERE completed"
            return int(database.execute(query).fetchone()[0])

    application = "django.core.wsgi:get_wsgi_application()"
    with _gunicorn(lab.folder, application) as (port, process):
        yield Site(port, annotating, stored, process)


@contextmanager
def _gunicorn(folder: Path, application: str) -> Iterator[tuple[int, int]]:
    with socket.create_server(("127.0.0.1", 0)) as listener:
        options = {
            "bind": f"fd://{listener.fileno()}",
            "worker-class": "gthread",  # for connections that stay open
            "keep-alive": 300,
            "timeout": 300,
            "pythonpath": Path(__file__).parent,
        }
        command = [str(peers() / "bin" / "gunicorn"), "--no-control-socket", application]
        with (
            (folder / "peer.log").open("w") as log,
            subprocess.Popen(
                [*command, *(f"--{name}={value}" for name, value in options.items())],
                cwd=folder,
                env=os.environ | {"DJANGO_SETTINGS_MODULE": "turkle_site"},
                pass_fds=[listener.fileno()],
                stdout=log,
                stderr=log,
            ) as server,
        ):
            port = listener.getsockname()[1]
            listener.close()  # so that a server which cannot start refuses, and nobody waits
            try:
                yield port, server.pid
            finally:
                server.terminate()
