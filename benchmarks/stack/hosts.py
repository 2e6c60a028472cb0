"""The product's own processes. Each has a home of its own, as if it were on another host."""

import json
import subprocess
from collections.abc import Sequence
from pathlib import Path
from typing import Any

import httpx
from installation import COMMAND

from stack.part import HOST, Part


class Host(Part):
    """`data` is its TACOMET_HOME, and `arguments` may be changed between two starts."""

    def __init__(self, name: str, scratch: Path, shared: dict[str, str], *arguments: str) -> None:
        super().__init__(name, scratch)
        self.arguments, self._shared = list(arguments), shared

    @property
    def url(self) -> str:
        return f"http://{HOST}:{self.port}"

    def command(self) -> Sequence[object]:
        return [COMMAND, *self.arguments]

    def environment(self) -> dict[str, str]:
        return self._shared | {"TACOMET_HOME": str(self.data)}


class Web(Host):
    def command(self) -> Sequence[object]:
        return [*super().command(), "--port", self.port]

    def is_ready(self) -> bool:
        """Its port is open while it still migrates."""
        try:
            httpx.get(f"{self.url}/sign-in/", trust_env=False, verify=False, timeout=2)
        except httpx.TransportError:
            return False
        return True


class Worker(Host):
    def is_ready(self) -> bool:
        return self.is_running  # jobs wait for it


class Desk(Host):
    """Where a researcher types commands. It is never started."""

    def run(self, *arguments: object, timeout: float = 600) -> subprocess.CompletedProcess[str]:
        return subprocess.run(
            [COMMAND, *map(str, arguments)],
            cwd=self.data.parent,
            env=self.environment() | self.env,
            stdin=subprocess.DEVNULL,
            capture_output=True,
            text=True,
            timeout=timeout,
        )

    def call(self, *arguments: object) -> Any:
        """What the command prints with --json."""
        done = self.run(*arguments, "--json")
        if done.returncode:
            raise RuntimeError(f"{arguments} ended with {done.returncode}: {done.stderr}")
        return json.loads(done.stdout)
