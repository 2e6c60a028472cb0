"""How long work tells its caller where it is."""

from dataclasses import dataclass
from typing import Protocol


class Progress(Protocol):
    def advance(self, phase: str, done: int, total: int, *, loss: float | None = None) -> None:
        """Report a position. This is also where the caller stops the work, by raising."""

    def log(self, message: str) -> None: ...


class Unwatched:
    """Progress that nobody follows."""

    def advance(self, phase: str, done: int, total: int, *, loss: float | None = None) -> None:
        pass

    def log(self, message: str) -> None:
        pass


@dataclass(frozen=True)
class PartOf:
    """Shows the progress of a part as that of all the work."""

    whole: Progress
    before: int
    size: int
    of: int

    def advance(self, phase: str, done: int, total: int, *, loss: float | None = None) -> None:
        self.whole.advance(phase, self.before + self.size * done // max(total, 1), self.of)

    def log(self, message: str) -> None:
        self.whole.log(message)


class Interrupted(BaseException):
    """Raised from `advance` when work must stop now but will be resumed: save what you can."""
