"""What a report is made of, in every format: tables, passages and pictures of plain text."""

from dataclasses import dataclass, field
from typing import Literal, NamedTuple

from tacomet.intervals import SECONDS_IN
from tacomet.stats.figure import Bounds, Figure, decimal

_APPROXIMATE = "An interval marked ~ is approximate: few groups or a few extreme values decide it."
_UNITS = {"month": "mo", "day": "d", "hour": "h", "minute": "min", "second": "s"}
# What a table's rows are, whatever its title: systems with their main figures, systems with what
# they wrote, rankings, or the paper's systems.
type TableKey = Literal["results", "generations", "rankings", "published", ""]


class Cell(NamedTuple):
    text: str
    below: str = ""  # in smaller type


def duration(seconds: float) -> str:
    unit = next((unit for unit in _UNITS if seconds >= SECONDS_IN[unit]), "second")
    amount = seconds / SECONDS_IN[unit]
    return f"{amount:,.0f} {_UNITS[unit]}" if amount >= 100 else f"{amount:.3g} {_UNITS[unit]}"


def written(value: float, unit: str = "", beside: float = 1.0) -> str:
    if unit == "percent":
        return f"{value:.1%}"
    if unit == "times":
        return (
            f"{value:,.0f}×" if value >= 100 else f"{value:.2g}×" if value < 10 else f"{value:.0f}×"
        )
    return duration(value) if unit == "seconds" else decimal(value, beside=beside)


@dataclass
class Table:
    title: str
    header: list[str]
    rows: list[list[Cell]] = field(default_factory=list)
    notes: list[str] = field(default_factory=list)
    labels: int = 1  # the columns that name a row, and are set to the left
    prose: int | None = None  # the one column whose text is long and wraps
    key: TableKey = ""
    _reasons: list[str] = field(default_factory=list)

    def add(self, *cells: Cell | str | int) -> None:
        texts = (f"{cell:,}" if isinstance(cell, int) else cell for cell in cells)
        self.rows.append([text if isinstance(text, Cell) else Cell(text) for text in texts])

    def cell(self, figure: Figure, unit: str = "", *, with_annotators: bool = False) -> Cell:
        """The figure over its interval. One that is undefined points to a note with its reason."""
        if figure.value is None:
            if figure.reason not in self._reasons:
                self._reasons.append(figure.reason)
            return Cell(f"n/a ({self._reasons.index(figure.reason) + 1})")
        text = written(figure.value, unit, max(map(abs, figure.interval or [1]))) + (
            "" if figure.sd is None else f" ± {decimal(figure.sd)}"
        )
        ends = figure.with_annotators if with_annotators else figure.interval
        return Cell(text, self.interval(ends, unit, approximate=figure.approximate))

    def interval(self, ends: Bounds | None, unit: str = "", *, approximate: bool = False) -> str:
        if ends is None:
            return ""
        low, high = (written(end, unit, max(map(abs, ends))) for end in ends)
        return "~" * approximate + f"[{low}, {high}]"

    @property
    def footnotes(self) -> list[str]:
        reasons = (f"({n}) {text[0].upper()}{text[1:]}." for n, text in enumerate(self._reasons, 1))
        is_marked = any("~[" in cell.text + cell.below for row in self.rows for cell in row)
        return [*filter(None, [" ".join(reasons)]), *self.notes, *[_APPROXIMATE] * is_marked]


@dataclass(frozen=True)
class Passage:
    title: str
    paragraphs: list[str] = field(default_factory=list)
    points: list[str] = field(default_factory=list)


@dataclass(frozen=True)
class Picture:
    name: str
    caption: str


Block = Table | Passage | Picture


@dataclass(frozen=True)
class Document:
    title: str
    stamps: list[str]
    summary: list[Block]
    details: list[Block]
    simulated: bool

    @property
    def blocks(self) -> list[Block]:
        return self.summary + self.details
