"""One program of a stack, which can be stopped, killed and started again."""

import random
import shutil
import signal
import socket
import subprocess
import time
from collections.abc import Sequence
from contextlib import suppress
from pathlib import Path
from typing import Any

import psutil

HOST = "127.0.0.1"
_SECONDS_TO_START, _SECONDS_TO_STOP = 180, 40
_handed_out: set[int] = set()


class MissingProgram(Exception):
    pass


def program(name: str, *also_in: Path) -> str:
    found = shutil.which(name) or shutil.which(name, path=":".join(map(str, also_in)))
    if not found:
        raise MissingProgram(f"{name} is not installed")
    return found


def free_port() -> int:
    """Below the ports of outgoing connections, one of which could take it while a part is down."""
    while True:
        port = random.SystemRandom().randrange(10_000, 32_000)
        if port not in _handed_out:
            with suppress(OSError), socket.create_server((HOST, port)):
                _handed_out.add(port)
                return port


class Part:
    """`env` and `data` may be changed until it starts, and `env` between two starts."""

    stop_signal = signal.SIGTERM

    def __init__(self, name: str, scratch: Path) -> None:
        self.name, self.data, self.log = name, scratch / name, scratch / f"{name}.log"
        self.env: dict[str, str] = {}  # beside what it needs anyway
        self.port = free_port()
        self._process: subprocess.Popen[bytes] | None = None

    def command(self) -> Sequence[object]:
        raise NotImplementedError

    def environment(self) -> dict[str, str]:
        return {"PATH": "/usr/bin:/bin", "LANG": "C.UTF-8"}

    def account(self) -> dict[str, Any]:
        """Popen's arguments for whom it runs as."""
        return {}

    def prepare(self) -> None:
        """Before every start."""

    def is_ready(self) -> bool:
        with suppress(OSError), socket.create_connection((HOST, self.port), timeout=1):
            return True
        return False

    @property
    def is_running(self) -> bool:
        return self._process is not None and self._process.poll() is None

    def processes(self) -> list[psutil.Process]:
        """Its own first."""
        if self._process is None or not self.is_running:
            return []
        first = psutil.Process(self._process.pid)
        return [first, *first.children(recursive=True)]

    def start(self, *, wait: bool = True) -> None:
        if not self.is_running:
            self.data.mkdir(parents=True, exist_ok=True)
            self.prepare()
            with self.log.open("ab") as log:
                self._process = subprocess.Popen(
                    list(map(str, self.command())),
                    cwd=self.data,
                    env=self.environment() | self.env,
                    stdin=subprocess.DEVNULL,
                    stdout=log,
                    stderr=log,
                    start_new_session=True,
                    **self.account(),
                )
        deadline = time.monotonic() + _SECONDS_TO_START
        while wait and not self.is_ready():
            if not self.is_running or time.monotonic() > deadline:
                said = self.log.read_text(errors="replace")[-3000:]
                raise RuntimeError(f"{self.name} did not start:\n{said}")
            time.sleep(0.05)

    def stop(self) -> None:
        """As a service manager would: asked first, and killed if it takes too long."""
        if self._process is not None and self.is_running:
            self._process.send_signal(self.stop_signal)
            with suppress(subprocess.TimeoutExpired):
                self._process.wait(_SECONDS_TO_STOP)
        self.kill()

    def kill(self) -> None:
        """SIGKILL for it and all that it has started, as in a power cut."""
        if self._process is None or not self.is_running:
            return
        self._process.send_signal(signal.SIGSTOP)  # or it could start another meanwhile
        family = self.processes()
        for process in reversed(family):
            with suppress(psutil.NoSuchProcess):
                process.kill()
        self._process.wait()
        while any(map(_holds_its_files, family)):
            time.sleep(0.01)


def _holds_its_files(process: psutil.Process) -> bool:
    try:
        return process.is_running() and (
            process.status() != psutil.STATUS_ZOMBIE or process.num_threads() > 1
        )
    except psutil.NoSuchProcess:
        return False
