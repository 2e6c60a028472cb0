"""A report in HTML, for the dashboard or as one file that needs nothing else."""

import html
from collections.abc import Callable, Iterator, Mapping
from pathlib import Path

from tacomet.errors import visible
from tacomet.report.blocks import Block, Document, Passage, Table, TableKey

# From a table's key, a row's name and a column's heading: the cell's address, or "".
type Links = Callable[[TableKey, str, str], str]

_STYLES = [
    Path(__file__).parents[2] / "templates/static" / name for name in ("base.css", "lab.css")
]


def escape(text: str) -> str:
    return html.escape(visible(text))


def page(document: Document, pictures: Mapping[str, str]) -> str:
    style = "".join(path.read_text("utf-8") for path in _STYLES)
    return (
        '<!doctype html>\n<html lang="en">\n<head>\n<meta charset="utf-8">\n'
        '<meta name="viewport" content="width=device-width, initial-scale=1">\n'
        f"<title>{escape(document.title)}</title>\n<style>{style}</style>\n</head>\n"
        f"<body><main>\n<h1>{escape(document.title)}</h1>\n{fragment(document, pictures)}\n"
        "</main></body>\n</html>\n"
    )


def fragment(document: Document, pictures: Mapping[str, str], links: Links | None = None) -> str:
    """`pictures` are addresses, by picture."""
    kinds = ["simulated"] * document.simulated + ["warning"]
    parts = [f'<p class="notice {k}">{s}</p>' for k, s in zip(kinds, document.stamps, strict=False)]
    for at, block in enumerate(document.blocks):
        parts += _parts(block, pictures, document, links, is_first=not at)
    return "\n".join(parts)


def _parts(
    block: Block,
    pictures: Mapping[str, str],
    document: Document,
    links: Links | None,
    *,
    is_first: bool,
) -> Iterator[str]:
    if isinstance(block, Table):
        yield f"<h2>{escape(block.title)}</h2>"
        yield f'<div class="scroll" tabindex="0" role="group" aria-label="{escape(block.title)}">'
        yield _table(block, ' id="results"' * is_first, links) + "</div>"
        yield from (f'<p class="quiet note">{escape(note)}</p>' for note in block.footnotes)
    elif isinstance(block, Passage):
        yield f'<h2>{escape(block.title)}</h2>\n<div class="passage">'
        yield from (f"<p>{escape(paragraph)}</p>" for paragraph in block.paragraphs)
        points = "\n".join(f"<li>{escape(point)}</li>" for point in block.points)
        yield f"<ul>{points}</ul></div>" if points else "</div>"
    elif block.name in pictures:
        caption = escape(block.caption) + " (simulated)" * document.simulated
        source = escape(pictures[block.name])
        yield f'<figure class="plot"><img src="{source}" alt="{caption}"></figure>'


def _table(table: Table, attributes: str, links: Links | None) -> str:
    def linked(text: str, row: str, column: int) -> str:
        address = links and text and links(table.key, row, table.header[column])
        return f'<a href="{escape(address)}">{escape(text)}</a>' if address else escape(text)

    def side(column: int) -> str:
        return ' class="number"' if column >= table.labels else ""

    header = (f'<th scope="col"{side(at)}>{escape(n)}</th>' for at, n in enumerate(table.header))
    lines = [f"<table{attributes}>", f"<thead><tr>{''.join(header)}</tr></thead>", "<tbody>"]
    for first, *rest in table.rows:
        cells = (
            f"<td{side(at)}>{linked(text, first.text, at)}"
            f"{below and f' <small>{escape(below)}</small>'}</td>"
            for at, (text, below) in enumerate(rest, start=1)
        )
        name = (
            f'<th scope="row">{linked(first.text, first.text, 0)}</th>'
            if first.text
            else "<td></td>"
        )
        lines.append(f"<tr>{name}{''.join(cells)}</tr>")
    return "\n".join([*lines, "</tbody></table>"])
