"""A comparison as tables to read, and as files."""

import io
from collections import defaultdict
from collections.abc import Sequence

from tacomet.analysis.comparisons import Comparison
from tacomet.errors import counted
from tacomet.intervals import describe_seconds
from tacomet.report import html
from tacomet.report.blocks import Block, Cell, Document, Table
from tacomet.report.conclusions import p_text
from tacomet.report.latex import latex
from tacomet.report.markdown import markdown
from tacomet.stats.confidence import FEWEST_GROUPS
from tacomet.stats.figure import Bounds
from tacomet.tables import TABLE_SUFFIXES, write_table
from tacomet.trip.comparison import Compared, System
from tacomet.trip.published import PUBLISHED, PUBLISHED_NOTE
from tacomet.trip.scoring import TIERS

SUFFIXES = (".md", ".tex", ".html", *TABLE_SUFFIXES)
_TITLES = [tier.capitalize() for tier in TIERS]
_SEEN = "A system marked ‡ was trained on base stories of these pairs, so this is no test of it."


def document_of(compared: Compared, title: str, *, with_tests: bool = True) -> Document:
    details: list[Block] = [published_table()]
    if with_tests and compared.comparisons:
        details.append(_tests_table(compared.comparisons))
    stamps = [_SEEN] * any(system.seen for system in compared.systems)
    return Document(title, stamps, [_results_table(compared)], details, simulated=False)


def published_table() -> Table:
    table = Table("Published figures", ["System", *_TITLES], notes=[PUBLISHED_NOTE])
    for each in PUBLISHED:
        table.add(each.name, *(f"{percent:.1f}" for percent in each.percents))
    return table


def score_cell(compared: Compared, system: System, tier: str) -> Cell:
    figure, spread = compared.figure(system, tier), system.spread(tier)
    text = _percent(figure.value or 0) + ("" if spread is None else f" ± {_percent(spread)}")
    return Cell(text, _interval(figure.interval, approximate=figure.approximate))


def sample_note(story_ids: Sequence[str]) -> str:
    stories = len(set(story_ids))
    note = f"Percentages of {counted(len(story_ids), 'pair')}"
    if stories < FEWEST_GROUPS:
        return f"{note}. Intervals and tests need {FEWEST_GROUPS} base stories or more."
    return f"{note}, with 95% intervals from a bootstrap over their {stories:,} base stories."


def _results_table(compared: Compared) -> Table:
    header = ["System", *_TITLES, "Published", "Trained on", "Seeds", "Training", "Method"]
    table = Table("Results", header, notes=[sample_note(compared.story_ids)])
    for system in compared.systems:
        table.add(
            system.name + " ‡" * bool(system.seen),
            *(score_cell(compared, system, tier) for tier in TIERS),
            system.published.text if system.published else "",
            system.trained_on,
            len(system.passed),
            "" if system.seconds is None else describe_seconds(max(round(system.seconds), 1)),
            system.method,
        )
    if any(len(system.passed) > 1 for system in compared.systems):
        table.notes.append(
            "Seeds are averaged for each pair. ± is the standard deviation between seeds, which "
            "the intervals and tests do not include. Training is the time for one model."
        )
    table.notes.append(f"{PUBLISHED_NOTE} The systems above were trained on what their rows say.")
    return table


def _tests_table(comparisons: Sequence[Comparison]) -> Table:
    table = Table("Paired tests", ["First", "Second", *_TITLES], labels=2)
    rows = defaultdict(list)
    for each in comparisons:
        test = each.test
        chance = p_text(each.p_holm)
        text = f"{_percent(test.difference, '+')}, {chance}" + " †" * bool(each.higher)
        interval = _interval(test.interval, approximate=test.approximate)
        rows[test.first, test.second].append(Cell(text, interval))
    for names, cells in rows.items():
        table.add(*names, *cells)
    table.notes.append(
        "The first system less the second, in points. Each p, but no interval, has Holm's "
        f"correction for all {len(comparisons):,} tests, and † marks those at .05 or less."
    )
    return table


def _percent(share: float, sign: str = "") -> str:
    return f"{100 * share:{sign}z.1f}".replace("-", "−")


def _interval(ends: Bounds | None, *, approximate: bool) -> str:
    return "~" * approximate + f"[{_percent(ends.low)}, {_percent(ends.high)}]" if ends else ""


def render(compared: Compared, title: str, suffix: str) -> bytes:
    """By one of SUFFIXES."""
    if suffix in TABLE_SUFFIXES:
        rows, file = [_flat(compared, system) for system in compared.systems], io.BytesIO()
        write_table(file, suffix, list(rows[0]), (list(row.values()) for row in rows))
        return file.getvalue()
    write = {".md": markdown, ".tex": latex, ".html": html.page}[suffix]
    return write(document_of(compared, title), {}).encode()


def _flat(compared: Compared, system: System) -> dict[str, str | float | None]:
    row: dict[str, str | float | None] = {
        "system": system.name,
        "method": system.method,
        "trained_on": system.trained_on,
        "seeds": len(system.passed),
        "pairs": len(compared.story_ids),
        "seen_in_training": system.seen,
        "seconds": system.seconds,
    }
    for at, tier in enumerate(TIERS):
        figure, published = compared.figure(system, tier), system.published
        low, high = figure.interval or (None, None)
        row |= {tier: figure.value, f"{tier}_low": low, f"{tier}_high": high}
        row[f"{tier}_sd"] = system.spread(tier)
        row[f"{tier}_published_on_official_train"] = published and round(
            published.percents[at] / 100, 3
        )
    return row
