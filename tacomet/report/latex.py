"""A report in LaTeX, to `\\input` into a paper. Users' text is escaped."""

import re
from collections.abc import Iterable, Mapping

from tacomet.report.blocks import Block, Document, Passage, Table

_NEEDS = "Needs the booktabs and graphicx packages and, for Japanese text, luatexja."
_ESCAPES = str.maketrans(
    {character: "\\" + character for character in "&%$#_{}"}
    | {
        "\\": r"\textbackslash{}",
        "~": r"\textasciitilde{}",
        "^": r"\textasciicircum{}",
        "<": r"\textless{}",
        ">": r"\textgreater{}",
        "|": r"\textbar{}",
        '"': "''",
        "[": "{[}",  # after a line break, a bare [ or * would be read as its option
        "*": "{*}",
        "±": r"$\pm$",
        "−": "$-$",
        "×": r"$\times$",
    }
)
# pdfLaTeX stops at a character that it has no glyph for. These it has, or the last five make.
_FOREIGN = re.compile(r"[^ -~À-ÏÑ-Ýß-ïñ-ýÿ£€§°©‘’“”–—…±−×]+")
_DEFINITIONS = r"""\providecommand{\labfit}[1]{%
  \sbox0{#1}\ifdim\wd0>\linewidth\resizebox{\linewidth}{!}{\usebox0}\else\usebox0\fi}
% Text that pdfLaTeX cannot set shows as a question mark, unless you define this first.
\ifdefined\pdftexversion\providecommand{\labforeign}[1]{?}\else\providecommand{\labforeign}[1]{#1}\fi"""
_FLOATS_BETWEEN_BREAKS = 8  # LaTeX can hold only so many
_ROWS_ON_A_PAGE = 24


def _escaped(text: str) -> str:
    plain = "".join(filter(str.isprintable, " ".join(text.split())))
    return _FOREIGN.sub(lambda run: rf"\labforeign{{{run[0]}}}", plain.translate(_ESCAPES))


def latex(document: Document, pictures: Mapping[str, str]) -> str:
    """`pictures` are file names, by picture."""
    parts = [f"% {' '.join(document.title.split())}\n% {_NEEDS}", _DEFINITIONS]
    floats = 0
    for block in document.blocks:
        for part in _parts(block, document.stamps, pictures):
            parts.append(part)
            floats += not isinstance(block, Passage)
            if floats == _FLOATS_BETWEEN_BREAKS:
                parts.append(r"\clearpage")
                floats = 0
    return "\n\n".join(parts) + "\n"


def _parts(block: Block, stamps: list[str], pictures: Mapping[str, str]) -> list[str]:
    if isinstance(block, Table):
        starts = range(0, len(block.rows), _ROWS_ON_A_PAGE)
        return [_table(block, start, stamps) for start in starts]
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


def _table(table: Table, start: int, stamps: list[str]) -> str:
    def line(texts: Iterable[str], size: str = "") -> str:
        return " & ".join(size * bool(text) + _escaped(text) for text in texts) + r" \\"

    columns = ["l" if at < table.labels else "r" for at in range(len(table.header))]
    if table.prose is not None:
        columns[table.prose] = r"p{.55\linewidth}"
    lines = [rf"\small\labfit{{\begin{{tabular}}{{{''.join(columns)}}}", r"\toprule"]
    lines += [line(table.header), r"\midrule"]
    for row in table.rows[start : start + _ROWS_ON_A_PAGE]:
        if any(cell.below for cell in row):
            lines.append(line(cell.text for cell in row) + "[-.5ex]")
            lines.append(line((cell.below for cell in row), r"\scriptsize "))
        else:
            lines.append(line(cell.text for cell in row))
    caption = [f"{table.title}{', continued' * bool(start)}.", *stamps, *table.footnotes]
    return _float("table*", [*lines, r"\bottomrule", r"\end{tabular}}"], caption)


def _float(kind: str, lines: list[str], caption: list[str]) -> str:
    opening, closing = rf"\begin{{{kind}}}[tp]", rf"\end{{{kind}}}"
    text = rf"\caption{{{_escaped(' '.join(caption))}}}"
    return "\n".join([opening, r"\centering", *lines, text, closing])
