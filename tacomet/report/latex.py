"""A report in LaTeX, to `\\input` into a paper. Users' text is escaped."""

import re
import textwrap
from collections.abc import Iterable, Mapping
from itertools import batched

from tacomet.errors import visible
from tacomet.report.blocks import Block, Cell, Document, Passage, Table

_NEEDS = "Needs the booktabs and graphicx packages and, for Japanese text, luatexja."
_ESCAPES = str.maketrans(
    {character: "\\" + character for character in "&%$#_{}"}
    | {
        "\\": r"\textbackslash{}",
        "~": r"$\sim$",
        "^": r"\textasciicircum{}",
        "<": r"\textless{}",
        ">": r"\textgreater{}",
        "|": r"\textbar{}",
        '"': "''",
        "[": "{[}",  # after a line break, a bare [ or * would be read as its option
        "*": "{*}",
        "`": r"\`{}",  # !` and ?` are ligatures
        "±": r"$\pm$",
        "−": "$-$",
        "†": r"\dag{}",
        "‡": r"\ddag{}",
        "×": r"$\times$",
    }
)
# pdfLaTeX stops at a character that it has no glyph for. These it has, or the last seven make.
_FOREIGN = re.compile(r"[^ -~À-ÏÑ-Ýß-ïñ-ýÿ£€§°©‘’“”–—…±−†‡×]+")
_DEFINITIONS = r"""\providecommand{\labfit}[1]{%
  \sbox0{#1}\ifdim\wd0>\linewidth\resizebox{\linewidth}{!}{\usebox0}\else\usebox0\fi}
% Text that pdfLaTeX cannot set shows as a question mark, unless you define this first.
\ifdefined\pdftexversion\providecommand{\labforeign}[1]{?}\else\providecommand{\labforeign}[1]{#1}\fi"""
_FLOATS_BETWEEN_BREAKS = 16  # LaTeX can hold only so many
_LINES_ON_A_PAGE = 42
# TeX stops at a box of over 16,384 points, and it sets a cell or a caption in one.
_LONGEST_CELL, _LONGEST_CAPTION = 300, 1300
_LONG_WORD = re.compile(r"(\S{100})\S+")


def _escaped(text: str, longest: int | None = None) -> str:
    plain = _LONG_WORD.sub(r"\1…", "".join(filter(str.isprintable, " ".join(text.split()))))
    if longest and len(plain) > longest:
        plain = f"{plain[:longest]}…"
    return _FOREIGN.sub(lambda run: rf"\labforeign{{{run[0]}}}", plain.translate(_ESCAPES))


def latex(document: Document, pictures: Mapping[str, str]) -> str:
    """The summary's floats, for a paper's body. `pictures` are file names, by picture."""
    floats = (block for block in document.summary if not isinstance(block, Passage))
    parts = [part for block in floats for part in _parts(block, document.stamps, pictures)]
    return _file(document, parts)


def appendix(document: Document) -> str:
    """Every passage, and then the other tables."""
    passages = [block for block in document.blocks if isinstance(block, Passage)]
    tables = [block for block in document.details if isinstance(block, Table)]
    parts = [part for block in passages for part in _parts(block, document.stamps, {})]
    floats = (part for block in tables for part in _parts(block, document.stamps, {}))
    for some in batched(floats, _FLOATS_BETWEEN_BREAKS, strict=False):
        parts += [*some, r"\clearpage"]
    return _file(document, parts)


def _file(document: Document, parts: list[str]) -> str:
    heading = f"% {visible(' '.join(document.title.split()))}\n% {_NEEDS}"
    return "\n\n".join([heading, _DEFINITIONS, *parts]) + "\n"


def _parts(block: Block, stamps: list[str], pictures: Mapping[str, str]) -> list[str]:
    if isinstance(block, Table):
        is_tall = block.prose is not None or any(c.below for row in block.rows for c in row)
        pages = batched(block.rows, _LINES_ON_A_PAGE // (1 + is_tall), strict=False)
        return [_table(block, rows, stamps, goes_on=bool(at)) for at, rows in enumerate(pages)]
    if isinstance(block, Passage):
        lines = [rf"\paragraph{{{_escaped(block.title)}.}}", *stamps[:1]]
        lines += (_escaped(paragraph) + "\n" for paragraph in block.paragraphs)
        if block.points:
            items = (rf"\item {_escaped(point)}" for point in block.points)
            lines += [r"\begin{itemize}", *items, r"\end{itemize}"]
        return ["\n".join(lines).strip()]
    if block.name not in pictures:
        return []
    size = r"width=\linewidth,height=.6\textheight,keepaspectratio"
    picture = rf"\includegraphics[{size}]{{{pictures[block.name]}}}"
    return [_float("figure*", [picture], [f"{block.caption}.", *stamps])]


def _table(table: Table, rows: Iterable[list[Cell]], stamps: list[str], *, goes_on: bool) -> str:
    def line(texts: Iterable[str], size: str = "") -> str:
        return " & ".join(size * bool(t) + _escaped(t, _LONGEST_CELL) for t in texts) + r" \\"

    columns = ["l" if at < table.labels else "r" for at in range(len(table.header))]
    if table.prose is not None:
        columns[table.prose] = r"p{.55\linewidth}"
    lines = [rf"\small\labfit{{\begin{{tabular}}{{{''.join(columns)}}}", r"\toprule"]
    lines += [line(table.header), r"\midrule"]
    for row in rows:
        if any(cell.below for cell in row):
            lines.append(line(cell.text for cell in row) + "[-.5ex]")
            lines.append(line((cell.below for cell in row), r"\scriptsize "))
        else:
            lines.append(line(cell.text for cell in row))
    caption = [f"{table.title}{', continued' * goes_on}.", *stamps, *table.footnotes]
    return _float("table*", [*lines, r"\bottomrule", r"\end{tabular}}"], caption)


def _float(kind: str, lines: list[str], caption: list[str]) -> str:
    opening, closing = rf"\begin{{{kind}}}[tp]", rf"\end{{{kind}}}"
    first, *rest = textwrap.wrap(" ".join(caption), _LONGEST_CAPTION, break_on_hyphens=False)
    text = [rf"\caption{{{_escaped(first)}}}", *map(_escaped, rest)]
    return "\n".join([opening, r"\centering", *lines, *text, closing])
