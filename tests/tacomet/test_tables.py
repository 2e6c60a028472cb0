import io

import openpyxl
import pytest
from hypothesis import given
from hypothesis import strategies as st

from tacomet.errors import InputError
from tacomet.tables import (
    TABLE_SUFFIXES,
    Column,
    TableFile,
    clean_text,
    limits,
    read_table,
    save_table,
    write_table,
)

COLUMNS = (Column("head"), Column("tail"))
ROWS = [("X が走る", "007"), ("X says hi", "0")]
CLEAN = "head,tail\nX が走る,007\nX says hi,0\n"


def read(data):
    data = data.encode() if isinstance(data, str) else data
    return read_table(TableFile("file", data), COLUMNS, lambda *cells: cells)


def written(suffix, rows):
    file = io.BytesIO()
    write_table(file, suffix, ("head", "tail"), rows)
    return file.getvalue()


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16", "utf-16-be", "cp932"])
def test_f18_f19_encodings_and_digits_as_written(encoding):
    assert read(CLEAN.encode(encoding)) == ROWS


@pytest.mark.parametrize(
    "text",
    [
        CLEAN.replace(",", ";"),
        CLEAN.replace(",", "\t"),
        CLEAN.replace("\n", "\r\n"),
        CLEAN.replace("\n", "\r"),
        CLEAN.replace("\n", "\n\n,\n"),
        CLEAN.replace("head,tail", " HEAD , Tail "),
        "My results\nexported today\n\n" + CLEAN,
        "sep=;\n" + CLEAN.replace(",", ";"),
        "tail,note,head\n007,,X が走る\n0,odd,X says hi",
        '{"head": "X が走る", "tail": "007"}\n\n{"Tail": 0, "head": "X says hi"}',
        '[\n {"head": "X が走る", "tail": "007"},\n {"head": "X says hi", "tail": 0}\n]',
    ],
)
def test_a_file_as_people_save_it_reads_like_a_clean_one(text):
    assert read(text) == ROWS


@pytest.mark.parametrize(
    ("data", "cause"),
    [
        ("", "empty|no rows"),
        ("head,tail\n", "no rows"),
        ("head,answer\na,b\n", "no tail column"),
        ("head,tail,tail\na,b,c\n", "two 'tail' columns"),
        ("head,tail\na,b\nc,d,e\n", "row 3: 'e' is past the last column"),
        ('head,tail\na,b\nc,"d\ne,f\n', "row 3: a quotation mark"),
        ('{"head": "a", "tail": "b"}\n{"head": "a", "tail"\n', "row 2: this is not valid JSON"),
        ('{"head": "a", "tail": ["b"]}', "row 1: .* one piece of text"),
        ('{"head": "a", "head": "b", "tail": "c"}', "appears twice"),
        ('[{"head": "a", "tail": "b"},', "cut short"),
        ('{"head": ' + "[" * 100_000, "nested too deeply"),
        ('{"head": "\\u0000", "tail": "b"}', "null character"),
        ("head,tail\na," + "x" * 30_001, "longer than 30,000"),
        (b"PK\x03\x04 not a workbook", "not a workbook"),
    ],
    ids=lambda value: str(value)[:30],
)
def test_bad_input_names_file_row_and_cause(data, cause):
    with pytest.raises(InputError, match=f"^file: .*({cause})"):
        read(data)


def test_limits_are_enforced(monkeypatch, tmp_path):
    monkeypatch.setattr(limits, "ROWS", 1)
    with pytest.raises(InputError, match="more rows than the limit"):
        read(CLEAN)
    monkeypatch.setattr(limits, "UNPACKED_WORKBOOK_BYTES", 100)
    with pytest.raises(InputError, match="unpacks to more"):
        read(written(".xlsx", ROWS))
    with (tmp_path / "huge.csv").open("wb") as file:
        file.truncate(limits.FILE_BYTES + 1)
    with pytest.raises(InputError, match="larger than the limit"):
        TableFile.at(tmp_path / "huge.csv")


_PIECES = [*"=+-@'\",;|\t\n{[ aé走0😀", "_x000D_", "<r>", "</r>", "1e5", "TRUE"]
_CELLS = st.lists(st.sampled_from(_PIECES), min_size=1, max_size=6).map("".join).map(clean_text)


@pytest.mark.parametrize("suffix", TABLE_SUFFIXES)
@given(rows=st.lists(st.tuples(_CELLS.filter(bool), _CELLS), min_size=1, max_size=5))
def test_what_is_written_reads_back_equal(suffix, rows):
    assert read(written(suffix, rows)) == rows


def test_a_formula_stays_text():
    rows = [("=1+1", "@SUM(A1)")]
    sheet = openpyxl.load_workbook(io.BytesIO(written(".xlsx", rows))).active
    assert [(cell.value, cell.data_type) for cell in sheet[2]] == [("=1+1", "s"), ("@SUM(A1)", "s")]
    assert written(".csv", rows).splitlines()[1] == b"'=1+1,'@SUM(A1)"


def test_the_table_is_found_on_any_sheet():
    book = openpyxl.Workbook()
    book.active.append(["Notes"])
    sheet = book.create_sheet()
    for row in (["A title"], [], ["Head", "Tail"], ["X が走る", "007"], ["X says hi", 0]):
        sheet.append(row)
    book.save(file := io.BytesIO())
    assert read(file.getvalue()) == ROWS


def test_a_cell_merged_downwards_holds_for_each_row():
    book = openpyxl.Workbook()
    cells = {"C3": "head", "D3": "tail", "C4": "h", "D4": "1", "D5": "2", "D6": "3"}
    for place, text in cells.items():
        book.active[place] = text
    book.active.merge_cells("C4:C5")
    book.save(file := io.BytesIO())
    assert read(file.getvalue()) == [("h", "1"), ("h", "2"), ("", "3")]


def test_a_failed_write_leaves_the_old_file(tmp_path):
    def rows():
        yield "a", "b"
        raise RuntimeError

    (path := tmp_path / "out.csv").write_text("old")
    with pytest.raises(RuntimeError):
        save_table(path, ("head", "tail"), rows())
    assert [(p.name, p.read_text()) for p in tmp_path.iterdir()] == [("out.csv", "old")]


ODDITIES = {
    "": [],
    " , ": [],
    "head,tail": [],
    "'=a, b ": [("=a", "b")],
    '"a\r\nb",c': [("a\nb", "c")],
    "ahead,b": [("ahead", "b")],
    ",b": [("", "b")],
    "a,b,": [("a", "b")],
}


@given(st.dictionaries(st.integers(0, 599), st.sampled_from(list(ODDITIES)), max_size=4))
def test_an_odd_row_anywhere_in_a_long_file_changes_no_other(oddities):
    lines = [oddities.get(at, f"h{at},t") for at in range(600)]
    expected = [row for line in lines for row in ODDITIES.get(line, [tuple(line.split(","))])]
    assert read("\n".join(["head,tail", *lines])) == expected


def test_problems_far_into_a_file_are_all_named_by_row():
    lines = ["head,tail", *["h,t"] * 900]
    lines[300], lines[600], lines[800], lines[805] = "h", "h," + "t" * 30_001, "h,t,u", '"h"h,t'
    with pytest.raises(InputError) as refusal:
        read("\n".join(lines))
    named = [line.split(": ")[1] for line in str(refusal.value).splitlines()]
    assert named == ["row 301", "row 601", "row 801", "row 806"]
