"""Files that go past each limit: by a little, or with `far` by as much as is cheap to make."""

import os
import zipfile
from collections.abc import Callable, Iterable
from itertools import chain, repeat
from pathlib import Path
from typing import NamedTuple

from tacomet.tables import limits

Make = Callable[[Path, bool], Path]  # from an empty folder, and whether to go far

_ANSWERS = "item,annotator,answer\n"
_ANSWER = '{"item": "1", "annotator": "a", "answer": "yes", "other": '
_MAIN = "http://schemas.openxmlformats.org/spreadsheetml/2006/main"
_RELATED = "http://schemas.openxmlformats.org/officeDocument/2006/relationships"
_PACKAGE = "http://schemas.openxmlformats.org/package/2006/relationships"
_OPEN = "urn:oasis:names:tc:opendocument:xmlns"


class Case(NamedTuple):
    name: str
    command: str  # with {} for the file
    make: Make
    cause: str  # a pattern that the message must match
    is_slow: bool = False  # it takes many seconds, or hundreds of megabytes of disk


def many(text: str, times: int) -> Iterable[str]:
    each = max(1, limits.MB // len(text))
    return chain(repeat(text * each, times // each), [text * (times % each)])


def text_file(name: str, content: Callable[[bool], Iterable[str]]) -> Make:
    def make(folder: Path, far: bool) -> Path:
        with (folder / name).open("w") as file:
            file.writelines(content(far))
        return folder / name

    return make


def repeated(name: str, start: str, piece: str, just: int, far: int, end: str = "") -> Make:
    return text_file(
        name, lambda is_far: chain([start], many(piece, far if is_far else just), [end])
    )


def sparse(name: str, limit: int) -> Make:
    def make(folder: Path, far: bool) -> Path:
        with (folder / name).open("wb") as file:
            file.truncate(100 * limit if far else limit + 1)
        return folder / name

    return make


def zipped(path: Path, members: Iterable[tuple[str, Iterable[str]]]) -> Path:
    with zipfile.ZipFile(path, "w", zipfile.ZIP_DEFLATED, compresslevel=1) as archive:
        for name, pieces in members:
            with archive.open(name, "w", force_zip64=True) as member:
                member.writelines(map(str.encode, pieces))
    return path


def workbook(folder: Path, rows: Iterable[str], shared: str = "", before: str = "") -> Path:
    """Its shared texts are the names of the three columns, and then `shared`."""
    texts = "".join(f"<si><t>{t}</t></si>" for t in ("item", "annotator", "answer", shared))
    header = "".join(f'<c t="s"><v>{at}</v></c>' for at in range(3))
    sheet = '<sheets><sheet name="Sheet1" sheetId="1" r:id="a"/></sheets>'

    def pointing(kind: str, target: str) -> list[str]:
        pointer = f'<Relationship Id="a" Type="{_RELATED}/{kind}" Target="{target}"/>'
        return [f'<Relationships xmlns="{_PACKAGE}">{pointer}</Relationships>']

    members = {
        "_rels/.rels": pointing("officeDocument", "xl/workbook.xml"),
        "xl/workbook.xml": [f'<workbook xmlns="{_MAIN}" xmlns:r="{_RELATED}">{sheet}</workbook>'],
        "xl/_rels/workbook.xml.rels": pointing("worksheet", "worksheets/sheet1.xml"),
        "xl/sharedStrings.xml": [f'<sst xmlns="{_MAIN}">{texts}</sst>'],
        "xl/worksheets/sheet1.xml": chain(
            [f'<worksheet xmlns="{_MAIN}">{before}<sheetData><row>{header}</row>'],
            rows,
            ["</sheetData></worksheet>"],
        ),
    }
    return zipped(folder / "book.xlsx", members.items())


def _far_cell(folder: Path, far: bool) -> Path:
    place = "XFD1048576" if far else "AV1048576"  # 48 columns pass the limit on cells
    return workbook(folder, [f'<row r="1048576"><c r="{place}"><v>1</v></c></row>'])


def _shared_text(folder: Path, far: bool) -> Path:
    rows = 1_000_000 if far else limits.FILE_BYTES // limits.CELL_CHARACTERS + 1
    row = '<row><c t="s"><v>3</v></c></row>'
    return workbook(folder, many(row, rows), "x" * limits.CELL_CHARACTERS)


def _unpacking(folder: Path, far: bool) -> Path:
    return workbook(folder, many(" ", limits.UNPACKED_WORKBOOK_BYTES * (2 if far else 1)))


def _nested_xml(folder: Path, far: bool) -> Path:
    depth = 5_000_000 if far else 1000
    return workbook(folder, [], before="<a>" * depth + "</a>" * depth)


def _repeated_cells(folder: Path, far: bool) -> Path:
    rows, columns = (1_048_576, 16_384) if far else (5_001, 10_000)
    spaces = " ".join(f'xmlns:{each}="{_OPEN}:{each}:1.0"' for each in ("office", "table", "text"))
    content = (
        f"<office:document-content {spaces}><office:body><office:spreadsheet>"
        f'<table:table table:name="a"><table:table-row table:number-rows-repeated="{rows}">'
        f'<table:table-cell table:number-columns-repeated="{columns}" office:value-type="float" '
        'office:value="1"/></table:table-row></table:table></office:spreadsheet></office:body>'
        "</office:document-content>"
    )
    members = {
        "mimetype": ["application/vnd.oasis.opendocument.spreadsheet"],
        "META-INF/manifest.xml": ["<manifest/>"],
        "content.xml": [content],
    }
    return zipped(folder / "book.ods", members.items())


def _columns(far: bool) -> Iterable[str]:
    count = 5_000_000 if far else limits.COLUMNS - 2
    return chain([_ANSWERS.strip()], many(",ab", count), ["\n1,a,yes\n"])


def _cells(far: bool) -> Iterable[str]:
    """Rows that end early, under a wide header."""
    header = "WorkerId,HITId," + ",".join(f"Answer.q{at}" for at in range(limits.COLUMNS - 2))
    rows = limits.ROWS if far else limits.CELLS // limits.COLUMNS + 1
    return chain([header, "\n"], many("w,h\n", rows))


def _nested(start: str, end: str) -> Callable[[bool], Iterable[str]]:
    return lambda far: [start, *(m * (400_000 if far else limits.NESTING) for m in "[]"), end]


def _unfolding(far: bool) -> Iterable[str]:
    tails = 4_000_000 if far else limits.UNFOLDED_CHARACTERS // limits.CELL_CHARACTERS
    start = f'{{"head": "{"x" * limits.CELL_CHARACTERS}", "inferences": {{"xNeed": {{"1 s": ["a"'
    return chain([start], many(',"a"', tails), ["]}}}"])


def _actions(far: bool) -> Iterable[str]:
    return (f"does {n}\n" for n in range(limits.ACTIONS * (100 if far else 1) + 1))


def _bundle(members: Callable[[bool], Iterable[tuple[str, Iterable[str]]]]) -> Make:
    return lambda folder, far: zipped(folder / "bundle.zip", members(far))


def _empty_members(far: bool) -> Iterable[tuple[str, list[str]]]:
    return ((str(n), []) for n in range(limits.BUNDLE_FILES * (20 if far else 1) + 1))


def _long_manifest(far: bool) -> Iterable[tuple[str, Iterable[str]]]:
    size = limits.UNPACKED_BUNDLE_BYTES * 2 if far else limits.BUNDLE_DOCUMENT_BYTES + 1
    return [("manifest.json", many(" ", size))]


def _pipe(folder: Path, far: bool) -> Path:
    if far:
        return Path("/dev/zero")
    os.mkfifo(folder / "pipe")
    return folder / "pipe"


def _standard_input(_: Path, far: bool) -> Path:
    """The runner feeds it without end."""
    return Path("/dev/zero" if far else "/dev/stdin")


_LABELS, _IMPORT = "answers aggregate {}", "data import {} --name bad"
_TASK = "study create bad --table {} --task {}"
_SIZE, _ROWS, _DEEP = "limit of 500 MB", "more rows than the limit", "nested too deeply"
_MEMORY = "limit of 2,048 MB of memory"
_OBJECT = limits.OBJECT_CHARACTERS

CASES = [
    Case("file size", _LABELS, sparse("a.csv", limits.FILE_BYTES), _SIZE),
    Case("endless pipe, device", _LABELS, _standard_input, _SIZE),
    Case(
        "rows",
        _LABELS,
        repeated("a.csv", _ANSWERS, "1,a,y\n", limits.ROWS + 1, 10 * limits.ROWS),
        _ROWS,
        is_slow=True,
    ),
    Case(
        "empty rows",
        _LABELS,
        repeated("a.csv", _ANSWERS, "\n", 2 * limits.ROWS + 200, 400 * limits.MB),
        _ROWS,
        is_slow=True,
    ),
    Case("columns", _LABELS, text_file("a.csv", _columns), "more columns than the limit"),
    Case(
        "cells",
        "answers convert {} --out out.csv",
        text_file("a.csv", _cells),
        "more cells than the limit",
        is_slow=True,
    ),
    Case(
        "cell length",
        _LABELS,
        repeated("a.csv", f"{_ANSWERS}1,a,", "x", limits.CELL_CHARACTERS + 1, 15 * limits.MB),
        "longer than 30,000 characters",
    ),
    Case(
        "line length",
        _LABELS,
        repeated("a.csv", _ANSWERS, "x", limits.LINE_CHARACTERS + 2**16, 400 * limits.MB),
        "a line is longer than the limit",
    ),
    Case(
        "rows above the header",
        _LABELS,
        repeated("a.csv", "", "note\n", limits.ROWS_ABOVE_HEADER + 1, 10**6, f"{_ANSWERS}1,a,y\n"),
        "among the first 51 rows",
    ),
    Case("JSON nesting", _LABELS, text_file("a.jsonl", _nested(_ANSWER, "}")), _DEEP),
    Case(
        "JSON object",
        _LABELS,
        repeated("a.jsonl", f"{_ANSWER}[", "[],", _OBJECT // 3, 8 * _OBJECT, "0]}"),
        "longer than the limit of 16 MB",
        is_slow=True,
    ),
    Case("nested rows", _IMPORT, text_file("a.jsonl", _unfolding), "characters", is_slow=True),
    Case("TOML size", _TASK, repeated("a.toml", "", "#", limits.TOML_BYTES + 1, 10**8), "1 MB"),
    Case("TOML nesting", _TASK, text_file("a.toml", _nested("show = ", "")), _DEEP),
    Case("workbook, far cell", _LABELS, _far_cell, f"cells in all|{_MEMORY}"),
    Case("workbook, shared text", _LABELS, _shared_text, f"{_SIZE}|{_MEMORY}", is_slow=True),
    Case("workbook, unpacked", _LABELS, _unpacking, "unpacks to more", is_slow=True),
    Case("workbook, XML nesting", _LABELS, _nested_xml, "no rows"),
    Case("OpenDocument, repeated cells", _LABELS, _repeated_cells, f"cells in all|{_MEMORY}"),
    Case("actions", "rank {} --actions {} --model none", text_file("a.txt", _actions), _ROWS),
    Case("bundle size", "rebuild {}", sparse("a.zip", limits.BUNDLE_BYTES), "over 100 MB"),
    Case("bundle, files", "rebuild {}", _bundle(_empty_members), "over 10,000 files"),
    Case("bundle, unpacked", "rebuild {}", _bundle(_long_manifest), "unpacks? to over"),
    Case("bundle, pipe or device", "rebuild {}", _pipe, "not a pipe or a device"),
]
