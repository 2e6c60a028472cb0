"""A report as files."""

import base64
import io
from collections.abc import Mapping
from pathlib import Path

from tacomet.errors import InputError
from tacomet.files import replacing
from tacomet.paper.bundle import write_bundle
from tacomet.report import html
from tacomet.report.document import INTERVALS, PLOT, RANKING, document_of, pictures_of
from tacomet.report.facts import flat_table
from tacomet.report.latex import appendix, latex
from tacomet.report.markdown import markdown
from tacomet.report.results import Results
from tacomet.tables import TABLE_SUFFIXES, write_table

SUFFIXES = (".md", ".tex", ".html", ".zip", *TABLE_SUFFIXES)
_PICTURES_BESIDE = {".md": "svg", ".tex": "pdf"}


def draw(results: Results, picture: str, file_format: str) -> bytes:
    """One of `pictures_of`, as `svg` or `pdf`."""
    from tacomet import ranking_chart  # deferred: matplotlib is slow to import
    from tacomet.report import interval_plot, plot

    if picture == RANKING.name:
        evidence = results.evidence
        return ranking_chart.plot(evidence.rankings, evidence.ranking_note, file_format)
    return {PLOT.name: plot, INTERVALS.name: interval_plot}[picture].plot(results, file_format)  # type: ignore[no-any-return]


def render(results: Results, suffix: str, picture_files: Mapping[str, str] = {}) -> bytes:
    file = io.BytesIO()
    if suffix in TABLE_SUFFIXES:
        write_table(file, suffix, *flat_table(results))
        return file.getvalue()
    if suffix == ".zip":
        write_bundle(results.evidence, results.as_json(), file)
        return file.getvalue()
    document = document_of(results, brief=suffix == ".tex")
    if suffix != ".html":
        return (markdown if suffix == ".md" else latex)(document, picture_files).encode()
    embedded = {
        name: "data:image/svg+xml;base64," + base64.b64encode(draw(results, name, "svg")).decode()
        for name in pictures_of(results)
    }
    return html.page(document, embedded).encode()


def render_appendix(results: Results) -> bytes:
    return appendix(document_of(results)).encode()


def save_report(results: Results, path: Path) -> list[Path]:
    """Write the format that the name ends in. Pictures and an appendix may go beside it."""
    suffix = path.suffix.lower()
    if suffix not in SUFFIXES:
        raise InputError(f"{path}: the name must end in one of {', '.join(SUFFIXES)}")
    stem = "-".join(
        "".join(c if c.isalnum() or c == "_" else " " for c in path.stem).lower().split()
    )
    contents, names = {}, {}
    for picture in pictures_of(results) if suffix in _PICTURES_BESIDE else ():
        names[picture] = f"{stem}-{picture}.{_PICTURES_BESIDE[suffix]}"
        contents[path.with_name(names[picture])] = draw(results, picture, _PICTURES_BESIDE[suffix])
    if suffix == ".tex":
        contents[path.with_name(f"{stem}-appendix.tex")] = render_appendix(results)
    contents[path] = render(results, suffix, names)
    for target, content in contents.items():
        with replacing(target) as file:
            file.write(content)
    return list(reversed(contents))
