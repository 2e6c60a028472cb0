"""A report in Markdown. Names and items are users' text, so all text is escaped."""

import re
from collections.abc import Iterable, Iterator, Mapping

from tacomet.errors import visible
from tacomet.report.blocks import Block, Cell, Document, Passage, Table

_SPECIAL = re.compile(r"[\\`*_\[\]<>|&~$#]|^[-+](?![0-9.])")
_INTERVAL = re.compile(r"~?\[[-+−.,%× 0-9a-z]*\]")
_NUMBERED = re.compile(r"^([0-9]+)([.)](?: |$))")


def _escaped(text: str) -> str:
    return _NUMBERED.sub(r"\1\\\2", _SPECIAL.sub(r"\\\g<0>", visible(" ".join(text.split()))))


def markdown(document: Document, pictures: Mapping[str, str]) -> str:
    """`pictures` are file names, by picture."""
    parts = [f"# {_escaped(document.title)}", *(f"**{stamp}**" for stamp in document.stamps)]
    parts += (part for block in document.blocks for part in _parts(block, pictures))
    return "\n\n".join(parts) + "\n"


def _parts(block: Block, pictures: Mapping[str, str]) -> Iterator[str]:
    if isinstance(block, Table):
        yield f"## {_escaped(block.title)}"
        sides = (":--" if at < block.labels else "--:" for at in range(len(block.header)))
        rule = f"|{'|'.join(sides)}|"
        yield "\n".join([_line(map(Cell, block.header)), rule, *map(_line, block.rows)])
        yield from map(_escaped, block.footnotes)
    elif isinstance(block, Passage):
        yield f"## {_escaped(block.title)}"
        yield from map(_escaped, block.paragraphs)
        if block.points:
            yield "\n".join(f"- {_escaped(point)}" for point in block.points)
    elif block.name in pictures:
        yield f"![{block.caption}]({pictures[block.name]})"


def _below(text: str) -> str:
    """An interval's brackets start no link, so they stay as they are."""
    return text.replace("~", r"\~") if _INTERVAL.fullmatch(text) else _escaped(text)


def _line(cells: Iterable[Cell]) -> str:
    texts = (f"{_escaped(text)} {_below(below)}".strip() for text, below in cells)
    return f"| {' | '.join(texts)} |"
