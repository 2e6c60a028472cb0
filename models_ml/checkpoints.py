"""Saving unfinished work now and then, and picking it up again."""

import logging
import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any

import torch

from tacomet.errors import TacometError
from tacomet.files import replacing
from tacomet.progress import Interrupted

logger = logging.getLogger(__name__)

State = dict[str, Any]

_WORK_PER_SAVE = 20  # however large the model, saving takes about 5% of the time at most


class Checkpoint:
    """One file, replaced whole. With no path, nothing is saved."""

    def __init__(
        self,
        path: Path | None = None,
        every_seconds: float = 60,
        after_saving: Callable[[], None] | None = None,
    ) -> None:
        self._path, self._every, self._after_saving = path, every_seconds, after_saving
        self._saves = True

    def read_only(self) -> Checkpoint:
        """For the other processes of a team, whose first one does the saving."""
        copy = Checkpoint(self._path, self._every)
        copy._saves = False
        return copy

    def load(self) -> State | None:
        if self._path is None or not self._path.exists():
            return None
        state: State = torch.load(self._path, map_location="cpu", weights_only=True)
        return state

    @contextmanager
    def saving(self, state: Callable[[], State]) -> Iterator[Callable[[], None]]:
        """Yield a function to call between steps. An interruption also saves."""
        due = time.monotonic() + self._every

        def save_if_due() -> None:
            nonlocal due
            if (started := time.monotonic()) >= due:
                self._save(state())
                now = time.monotonic()
                due = now + max(self._every, _WORK_PER_SAVE * (now - started))

        try:
            yield save_if_due
        except Interrupted:
            self._save(state())
            raise

    def _save(self, state: State) -> None:
        if self._path is None or not self._saves:
            return
        try:
            with replacing(self._path) as file:
                torch.save(state, file)
            if self._after_saving:
                self._after_saving()
        except (TacometError, OSError, RuntimeError) as error:  # torch's, when the disk is full
            logger.warning("The work goes on, but its checkpoint was not saved: %s", error)
