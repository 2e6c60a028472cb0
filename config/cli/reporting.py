"""A report on the terminal, as JSON and as a file. It needs no database."""

import textwrap
from collections.abc import Iterator, Sequence
from pathlib import Path

import click

from config.cli.output import FILE, Said, one_line, text_table
from tacomet.report.blocks import Block, Document, Passage, Table
from tacomet.report.document import document_of
from tacomet.report.files import save_report
from tacomet.report.results import Results

out_option = click.option(
    "--out",
    type=FILE,
    help="Also write a .html, .md, .tex, .csv, .jsonl or .xlsx file, or a .zip release bundle.",
)
_WIDTH = 100


def said_of(results: Results, out: Path | None, warnings: Sequence[str] = ()) -> Said:
    written = [str(path) for path in save_report(results, out)] if out else []
    if click.get_current_context().params.get("as_json"):
        return Said(results.as_json() | {"files": written}, "", warnings)
    ending = [f"Wrote {path}" for path in written] or [
        "--out report.html writes the full report, with every test and breakdown, and the methods."
    ]
    return Said({}, "\n\n".join([report_text(results), "\n".join(ending)]), warnings)


def report_text(results: Results) -> str:
    return document_text(document_of(results, brief=True))


def document_text(document: Document) -> str:
    parts = ["\n".join([one_line(document.title), *document.stamps])]
    parts += ("\n".join(lines) for block in document.blocks if (lines := list(_lines(block))))
    return "\n\n".join(parts)


def _lines(block: Block) -> Iterator[str]:
    if isinstance(block, Table):
        rows = [line for row in block.rows for line in zip(*row, strict=True) if any(line)]
        cells = [list(map(one_line, row)) for row in (block.header, *rows)]
        yield from (one_line(block.title), text_table(cells[0], cells[1:], labels=block.labels))
        yield from (textwrap.fill(one_line(note), _WIDTH) for note in block.footnotes)
    elif isinstance(block, Passage):
        yield block.title
        yield from (textwrap.fill(one_line(paragraph), _WIDTH) for paragraph in block.paragraphs)
        for point in block.points:
            yield textwrap.fill(
                one_line(point), _WIDTH, initial_indent="- ", subsequent_indent="  "
            )
