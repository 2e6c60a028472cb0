"""What a command prints: text for people, or one JSON object."""

import json
from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass
from functools import wraps
from pathlib import Path
from typing import Any

import click

from config.cli import said_safely
from tacomet.errors import TacometError, visible

Decorator = Callable[[Callable[..., Any]], Callable[..., Any]]

FILE = click.Path(path_type=Path, readable=False)  # the readers name what is wrong with it
json_option = click.option("--json", "as_json", is_flag=True, help="Print one JSON object.")
table_option = click.option(
    "--out", type=FILE, required=True, help="A .jsonl, .csv, .tsv or .xlsx file."
)


@dataclass(frozen=True)
class Said:
    facts: dict[str, Any]
    text: str
    warnings: Sequence[str] = ()


def prints(command: Callable[..., Said]) -> Callable[..., None]:
    @json_option
    @wraps(command)
    def run(*, as_json: bool, **arguments: Any) -> None:
        try:
            said = command(**arguments)
        except TacometError as error:
            if as_json:
                click.echo(json.dumps({"error": said_safely(error)}))
            raise
        for warning in said.warnings:
            click.echo(f"Warning: {visible(warning)}", err=True)
        facts = said.facts | {"warnings": list(said.warnings)}
        click.echo(json.dumps(facts, allow_nan=False) if as_json else visible(said.text))

    return run


def text_table(
    header: Sequence[str], rows: Iterable[Sequence[object]], *, labels: int | None = None
) -> str:
    """Aligned columns that are never wrapped or cut. Those after the first `labels` go right."""
    from rich.cells import cell_len  # deferred: most commands print no table

    lines = [[str(cell) for cell in row] for row in (header, *rows)]
    widths = [max(map(cell_len, column)) for column in zip(*lines, strict=True)]
    lines.insert(1, ["-" * width for width in widths])

    def padded(cell: str, column: int) -> str:
        gap = " " * (widths[column] - cell_len(cell))
        return gap + cell if labels is not None and column >= labels else cell + gap

    return "\n".join(
        "  ".join(map(padded, line, range(len(line)), strict=True)).rstrip() for line in lines
    )


def one_line(cell: object) -> str:
    """Control characters from a file or an annotator must not reach the terminal."""
    return str(cell) if str(cell).isprintable() else repr(cell)
