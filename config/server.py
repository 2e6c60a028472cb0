"""The web server, alone or kept alive with a worker for each queue and practice mode."""

import os
import signal
import socket
import subprocess
import sys
import threading
import time
from collections.abc import Callable
from pathlib import Path
from typing import NoReturn

from django.conf import settings

from config import home
from config.startup import migrate
from tacomet.errors import InputError, TacometError
from worker import gpus, snapshots
from worker.models import Job
from worker.stopping import on_stop_signal

_SECONDS_TO_STOP = 30  # time for a running job to save its checkpoint
_SECONDS_FOR_PRACTICE = 20
_SHORTEST_HEALTHY_LIFE = 5
_FAILED_STARTS_ALLOWED = 3


def open_site(host: str, port: int) -> socket.socket:
    """All that comes before the first page is served."""
    if host not in ("127.0.0.1", "localhost", "::1") and not os.environ.get("TACOMET_PUBLIC_URL"):
        raise InputError(
            f"To listen on {host}, set TACOMET_PUBLIC_URL to the address that annotators will use."
        )
    listener = listen(host, port)
    migrate()
    snapshots.forget_all()
    home.remember_address(settings.TACOMET_HOME, address_of(listener))
    return listener


def listen(host: str, port: int) -> socket.socket:
    """Bound here and handed down, so that a busy port is one clear error before anything starts."""
    try:
        family = socket.AF_INET6 if ":" in host else socket.AF_INET
        listener = socket.create_server((host, port), family=family, backlog=2048)
    except OSError as error:
        raise InputError(
            f"Cannot listen on {host}:{port} ({os.strerror(error.errno or 0)}). "
            "Choose another port with --port, or `make run PORT=…`."
        ) from None
    # gunicorn sets this too late for a browser that comes first, whose pages would each lag 40 ms.
    listener.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)
    return listener


def address_of(listener: socket.socket) -> str:
    """How this machine's own browser reaches the server."""
    port = listener.getsockname()[1]
    return f"http://{'[::1]' if listener.family == socket.AF_INET6 else '127.0.0.1'}:{port}"


def empty_folder() -> Path:
    """Where servers run. Python, Celery and transformers all look in the current folder first."""
    folder: Path = settings.TACOMET_HOME / "empty"
    folder.mkdir(exist_ok=True)
    return folder


def become_web_server(listener: socket.socket, workers: int | None) -> NoReturn:
    """In this very process, so that a service manager's signals reach gunicorn itself."""
    command = [sys.executable, "-m", *_gunicorn(listener)]
    if workers:
        command.append(f"--workers={workers}")
    listener.set_inheritable(True)
    os.chdir(empty_folder())
    os.execve(sys.executable, command, _environment())


def _gunicorn(listener: socket.socket) -> list[str]:
    return ["gunicorn", "--config=python:config.web_server", f"--bind=fd://{listener.fileno()}"]


def _environment() -> dict[str, str]:
    return os.environ | {"TACOMET_HOME": str(settings.TACOMET_HOME)}  # it may have been relative


class _Child:
    def __init__(self, name: str, arguments: list[str], keep_open: tuple[int, ...] = ()) -> None:
        self.name, self._arguments, self._keep_open = name, arguments, keep_open
        self._failed_starts = 0
        self._start()

    def _start(self) -> None:
        self._started = time.monotonic()
        self.process = subprocess.Popen(
            [sys.executable, "-m", *self._arguments],
            cwd=empty_folder(),
            env=_environment(),
            stdin=subprocess.DEVNULL,
            pass_fds=self._keep_open,
            # Ctrl-C reaches the whole process group, and it is for `supervise` to act on it.
            preexec_fn=lambda: signal.pthread_sigmask(signal.SIG_BLOCK, [signal.SIGINT]),
        )

    def restart(self) -> None:
        brief = time.monotonic() - self._started < _SHORTEST_HEALTHY_LIFE
        self._failed_starts = (
            self._failed_starts + 1 if brief and self.process.returncode > 0 else 0
        )
        if self._failed_starts >= _FAILED_STARTS_ALLOWED:
            raise TacometError(f"The {self.name} cannot start. Its messages are above.")
        self._start()


def supervise(listener: socket.socket, greeting: str, say: Callable[[str], None]) -> None:
    stopping = threading.Event()
    on_stop_signal(stopping.set)
    children = [_Child("web server", _gunicorn(listener), (listener.fileno(),))]
    try:
        for queue in Job.Queue.values:
            children.append(_Child(f"{queue} worker", ["config.cli", "worker", "--queue", queue]))
        for number in range(1, len(gpus.visible())):  # the models worker above has the first
            further = ["config.cli", "worker", "--queue", "models", "--gpu", str(number)]
            children.append(_Child(f"worker of GPU {number}", further))
        children.append(_Child("practice server", ["config.cli", "practice", "--standby"]))
        # Or a practice launch that follows the greeting at once would find no marketplace.
        deadline = time.monotonic() + _SECONDS_FOR_PRACTICE
        while not settings.PRACTICE_ADDRESS_FILE.exists() and time.monotonic() < deadline:
            if stopping.wait(0.05) or children[-1].process.poll() is not None:
                break
        say(greeting)
        while not stopping.wait(0.5):
            for child in children:
                if child.process.poll() is not None and not stopping.is_set():
                    say(f"The {child.name} ended unexpectedly. Starting it again.")
                    child.restart()
    finally:
        _stop([child.process for child in children])


def _stop(processes: list[subprocess.Popen[bytes]]) -> None:
    for process in processes:
        process.terminate()
    deadline = time.monotonic() + _SECONDS_TO_STOP
    for process in processes:
        try:
            process.wait(max(0, deadline - time.monotonic()))
        except subprocess.TimeoutExpired:
            process.kill()
            process.wait()
