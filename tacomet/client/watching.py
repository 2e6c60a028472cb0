"""Polling under a progress bar."""

import time
from collections.abc import Callable
from typing import NamedTuple

from rich.progress import BarColumn, Progress, TextColumn

from tacomet.client.connection import Facts

_FIRST_PAUSE, _LONGEST_PAUSE = 0.05, 1.0


class Position(NamedTuple):
    done: int
    total: int
    note: str
    is_over: bool


def watch(
    title: str,
    look: Callable[[], Facts],
    place: Callable[[Facts], Position],
    *,
    timeout: float | None,
    progress: bool,
) -> Facts:
    """Returns what was seen last."""
    began, pause = time.monotonic(), _FIRST_PAUSE
    label, note = (
        TextColumn(f"{{task.{part}}}", markup=False) for part in ("description", "fields[note]")
    )
    with Progress(label, BarColumn(), note, disable=not progress) as bar:
        task = bar.add_task(title, total=None, note="")
        while True:
            at = place(facts := look())
            bar.update(task, total=at.total or 1, completed=at.done, note=at.note, refresh=True)
            if at.is_over:
                return facts
            if timeout is not None and time.monotonic() - began > timeout:
                raise TimeoutError(f"{title} is not over: {at.note}.")
            time.sleep(pause := min(1.5 * pause, _LONGEST_PAUSE))
