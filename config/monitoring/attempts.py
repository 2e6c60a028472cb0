"""Asking something that may never answer, such as a server behind a dead network."""

import threading
import time
from collections.abc import Callable
from concurrent.futures import Future

from django.db import connections


class Attempt[T]:
    """A call in a thread of its own, which holds up neither its caller nor the process's exit."""

    def __init__(self, call: Callable[[], T], seconds: float) -> None:
        self.began, self._seconds = time.monotonic(), seconds
        self._future: Future[T] = Future()
        threading.Thread(target=self._run, args=[call], daemon=True).start()

    def _run(self, call: Callable[[], T]) -> None:
        try:
            try:
                result = call()
            finally:
                connections.close_all()  # the thread's own
        except Exception as error:
            self._future.set_exception(error)
        else:
            self._future.set_result(result)

    @property
    def has_ended(self) -> bool:
        return self._future.done()

    def result(self) -> T:
        """Raises what the call raised or, once its seconds are up, `TimeoutError`."""
        return self._future.result(max(0, self.began + self._seconds - time.monotonic()))


class Rationed[T]:
    """However many ask, one attempt runs at a time, and its outcome serves for a while."""

    def __init__(self, call: Callable[[], T], *, seconds: float, every: float) -> None:
        self._call, self._seconds, self._every = call, seconds, every
        self._latest: Attempt[T] | None = None
        self._lock = threading.Lock()

    def attempt(self) -> Attempt[T]:
        with self._lock:
            latest = self._latest
            if not latest or (latest.has_ended and time.monotonic() - latest.began >= self._every):
                latest = self._latest = Attempt(self._call, self._seconds)
            return latest
