"""One sync's contact with a marketplace: calls made side by side, and what went wrong."""

from collections.abc import Callable, Iterable, Iterator, Sequence
from concurrent.futures import ThreadPoolExecutor
from datetime import timedelta

from annotation.channels import connect
from annotation.channels.marketplace import ChannelError, Gone, NotSent, Unavailable
from annotation.models import Campaign
from tacomet.progress import Progress

CALLS_AT_ONCE = 8
REQUEST_LIFE = timedelta(minutes=10)  # with all of its retries
_CHUNK = 64  # outcomes stored in one transaction


class Contact:
    def __init__(self, campaign: Campaign, progress: Progress) -> None:
        self.campaign, self.study = campaign, campaign.study
        self.market = connect(campaign)
        self.problems: dict[str, None] = {}
        self.shortfall = ""
        self.errors = 0  # calls that left something unknown or undone
        self._progress = progress
        self._failures = 0  # in a row

    def chunks[T](
        self, phase: str, things: Sequence[T], size: int = _CHUNK
    ) -> Iterator[Sequence[T]]:
        """It gives up once calls get no reply. The next sync goes on with what is left."""
        self._failures = 0
        for at in range(0, len(things), size):
            if self._failures >= CALLS_AT_ONCE:
                return
            self._progress.advance(phase, at, len(things))
            yield things[at : at + size]

    def each[T, R](
        self, call: Callable[[T], R], things: Iterable[T]
    ) -> list[tuple[T, R | ChannelError]]:
        """`call` runs in other threads, so it must not use the database."""

        def attempt(thing: T) -> R | ChannelError:
            if self._failures >= CALLS_AT_ONCE:
                return NotSent("")
            try:
                result = call(thing)
            except ChannelError as error:
                self._failures += isinstance(error, Unavailable)
                self.errors += not isinstance(error, Gone)
                self.note("" if isinstance(error, Gone) else str(error))
                return error
            self._failures = 0
            return result

        with ThreadPoolExecutor(CALLS_AT_ONCE) as pool:
            started = [(thing, pool.submit(attempt, thing)) for thing in things]
            return [(thing, future.result()) for thing, future in started]

    def note(self, problem: str) -> None:
        if problem:
            self.problems[problem] = None
