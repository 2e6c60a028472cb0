import io
import os
import re
import threading

import openpyxl
import pytest
from bad_input_files import CASES, workbook
from click.testing import CliRunner

from config.cli import main
from tacomet.errors import InputError
from tacomet.quadruple_files import read_dataset
from tacomet.tables import Column, TableFile, limits, read_header, read_table
from tacomet.tables.coded import read_coded

pytestmark = pytest.mark.any_database

ITEM = [Column("item")]
# The others take more time or memory, or a store; `benchmarks/bad_inputs.py` tries them all.
LIGHT = (
    *(
        "file size",
        "columns",
        "cell length",
        "line length",
        "rows above the header",
        "JSON nesting",
    ),
    *("workbook, XML nesting", "bundle size", "bundle, files", "bundle, unpacked"),
    "bundle, pipe or device",
)
BY_NAME = {case.name: case for case in CASES}


def read(data):
    return read_table(
        TableFile("file", data.encode() if isinstance(data, str) else data), ITEM, str
    )


@pytest.mark.parametrize(
    ("name", "far"),
    [(name, False) for name in LIGHT]
    + [(name, True) for name in ("workbook, far cell", "JSON nesting", "bundle, pipe or device")],
)
def test_the_command_refuses_a_file_past_a_limit(tmp_path, name, far):
    _, command, make, cause, _ = BY_NAME[name]
    path = make(tmp_path, far)
    said = CliRunner().invoke(main, [word.format(path) for word in command.split()])
    assert said.exit_code == 2
    assert re.search(f"{path.name}: .*({cause})", said.stderr)


def test_a_pipe_is_read_up_to_the_limit(monkeypatch, tmp_path):
    os.mkfifo(pipe := tmp_path / "pipe")
    monkeypatch.setattr(limits, "FILE_BYTES", 10)
    threading.Thread(target=pipe.write_bytes, args=[b"0123456789"]).start()
    assert TableFile.at(pipe).data == b"0123456789"
    with pytest.raises(InputError, match="larger than the limit"):
        TableFile.at(tmp_path / "/dev/zero")


@pytest.mark.parametrize(
    ("limit", "size", "within", "past", "cause"),
    [
        ("ROWS", 2, "item\n1\n2\n", "item\n1\n2\n3\n", "more rows"),
        ("ROWS", 2, "item\n\n1\n\n2\n", "item\n1" + "\n" * 200, "more rows"),
        ("ROWS", 2, '{"item": 1}' * 2, '{"item": 1}' * 3, "more rows"),
        ("CELLS", 2, "item\n1\n2\n", "item\n1\n2\n3\n", "more cells"),
        ("COLUMNS", 2, "item,b,,,\n1,2,,,\n", "item,b,c\n1,2,3\n", "more columns"),
        ("COLUMNS", 2, '{"item": 1, "b": 2}', '{"item": 1, "b": 2, "c": 3}', "more columns"),
        ("OBJECT_CHARACTERS", 20, '{"item": "12345678"}\n' * 9, '{"item": "123456789"}', "object"),
        ("OBJECT_CHARACTERS", 20, '{"item": 1}\n' * 9, f'{{"item": "{"1" * 99}"}}', "object"),
        ("OBJECT_CHARACTERS", 20, '{"item": 1}\n' * 9, f'{{"item": [{"1," * 99}1]}}', "object"),
    ],
    ids=lambda value: str(value)[:20],
)
def test_a_limit_holds_exactly(monkeypatch, limit, size, within, past, cause):
    monkeypatch.setattr(limits, limit, size)
    assert read_coded(TableFile("file", within.encode()), ITEM).columns[0].by_row() == read(within)
    with pytest.raises(InputError, match=f"^file: .*{cause}"):
        read(past)
    with pytest.raises(InputError, match=f"^file: .*{cause}"):
        read_coded(TableFile("file", past.encode()), ITEM)


def test_a_fault_far_into_a_json_file_is_placed_in_the_whole_file(monkeypatch):
    monkeypatch.setattr(limits, "OBJECT_CHARACTERS", 20)
    with pytest.raises(InputError, match=r"row 31: .* at line 31, column 9"):
        read('{"item": 1}\n' * 30 + '{"item" 1}\n' + '{"item": 1}\n' * 30)


def test_json_may_be_nested_as_deep_as_the_limit():
    inner = limits.NESTING - 1
    assert read(f'{{"item": 1, "other": {"[" * inner}{"]" * inner}}}') == ["1"]


def test_a_head_counts_once_for_each_of_its_tails(monkeypatch):
    monkeypatch.setattr(limits, "UNFOLDED_CHARACTERS", 500)
    line = f'{{"head": "{"x" * 200}", "inferences": {{"xNeed": {{"1 s": ["a", "b", "c"]}}}}}}'
    with pytest.raises(InputError, match="more than the limit of 500 characters"):
        read_dataset(TableFile("file", line.encode()), lambda row, _: row)


@pytest.mark.parametrize(
    ("limit", "size", "cause"),
    [
        ("FILE_BYTES", limits.MB, "more text than the limit of 1 MB"),
        ("WORKBOOK_MEMORY_BYTES", 100 * limits.MB, "limit of 100 MB of memory"),
        ("CELLS", 1000, "reaches row 5,001 and column 3"),
    ],
)
def test_one_long_text_used_many_times_is_refused(monkeypatch, tmp_path, limit, size, cause):
    path = workbook(tmp_path, ['<row><c t="s"><v>3</v></c></row>'] * 5000, "x" * 30_000)
    monkeypatch.setattr(limits, limit, size)
    with pytest.raises(InputError, match=cause):
        read_header(TableFile.at(path), ITEM)


def test_an_excel_error_is_no_blank():
    book = openpyxl.Workbook()
    for row in (["item", "note"], ["a", "#REF!"], ["#NAME?", "b"], ["#N/A", "c"]):
        book.active.append(row)
    book.save(file := io.BytesIO())
    with pytest.raises(InputError, match=r"^file: row 3: a cell shows the error #NAME\?[^\n]*$"):
        read(file.getvalue())
