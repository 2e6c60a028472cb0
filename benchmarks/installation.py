"""A throwaway installation, used through the `tacomet` command as a researcher would use it."""

import csv
import json
import os
import subprocess
import sys
import tempfile
import time
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any, NamedTuple

import httpx
import psutil
from harness import Run, peak_mb

COMMAND = str(Path(sys.executable).with_name("tacomet"))
_TIMES = ("2 seconds", "10 minutes", "3 days")


class Server(NamedTuple):
    link: str  # to sign in
    pid: int

    @contextmanager
    def signed_in(self) -> Iterator[httpx.Client]:
        address = self.link.partition("/sign-in")[0]
        with httpx.Client(base_url=address, timeout=300, trust_env=False) as browser:
            browser.get(self.link)
            yield browser


def family_of(pid: int) -> list[psutil.Process]:
    server = psutil.Process(pid)
    return [server, *server.children(recursive=True)]


def cpu_seconds(pid: int) -> float:
    """That a server and its workers have used so far."""
    return sum(sum(process.cpu_times()[:2]) for process in family_of(pid))


class Installation:
    def __init__(self, folder: Path) -> None:
        self.folder = folder
        self.env = os.environ | {"TACOMET_HOME": str(folder / "home")}

    def call(self, *arguments: object) -> Any:
        command = [COMMAND, *map(str, arguments), "--json"]
        return json.loads(subprocess.check_output(command, env=self.env, cwd=self.folder))

    def timed(self, *command: object) -> Run:
        """Any program, from its start to its end."""
        started = time.perf_counter()
        with subprocess.Popen(
            list(map(str, command)),
            env=self.env,
            cwd=self.folder,
            stdout=subprocess.DEVNULL,
            stderr=subprocess.DEVNULL,
        ) as process:
            _, status, usage = os.wait4(process.pid, 0)
        if code := os.waitstatus_to_exitcode(status):
            raise RuntimeError(f"{command} ended with {code}")
        return Run(time.perf_counter() - started, None, peak_mb(usage))

    def write_rows(self, count: int) -> Path:
        """A CSV file of made-up quadruples, six to a head and no two alike."""
        path = self.folder / f"rows-{count}.csv"
        with path.open("w", newline="") as file:
            writer = csv.writer(file)
            writer.writerow(["head", "relation", "time", "tail"])
            for n in range(count):
                relation = "xNeed" if n % 6 < 3 else "xEffect"
                head, tail = f"X walks to the station number {n // 6}", f"X sees train {n}"
                writer.writerow([head, relation, _TIMES[n % 3], tail])
        return path

    @contextmanager
    def practising(self, *options: str) -> Iterator[None]:
        """The practice marketplaces, which must be up before `serving` starts its own."""
        command = [COMMAND, "practice", "--pause", "0", *options]
        with subprocess.Popen(command, env=self.env, stdout=subprocess.PIPE) as market:
            assert market.stdout is not None
            try:
                if not market.stdout.readline():
                    raise RuntimeError("The practice marketplaces did not start.")
                yield
            finally:
                market.terminate()

    @contextmanager
    def serving(self) -> Iterator[Server]:
        command = [COMMAND, "serve", "--port", "0"]
        with subprocess.Popen(command, env=self.env, stdout=subprocess.PIPE, text=True) as server:
            assert server.stdout is not None
            try:
                greeting = next(line for line in server.stdout if "/sign-in/" in line)
                yield Server(greeting.split()[-1], server.pid)
            finally:
                server.terminate()


@contextmanager
def installation() -> Iterator[Installation]:
    with tempfile.TemporaryDirectory() as folder:
        yield Installation(Path(folder))
