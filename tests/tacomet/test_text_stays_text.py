"""Users' text, in every format that is written, is shown and never obeyed."""

import csv
import io
import random
import shutil
import subprocess
import zipfile
from dataclasses import replace
from html.parser import HTMLParser
from itertools import batched
from xml.etree import ElementTree

import openpyxl
import pytest
from click.testing import CliRunner
from hypothesis import example, given, settings
from hypothesis import strategies as st
from markdown_it import MarkdownIt

from annotation.channels.mturk_xml import html_question
from config.cli import main
from tacomet import ranking_chart
from tacomet.batches import mturk, yahoo
from tacomet.errors import InputError, visible
from tacomet.ranking_panels import Panel, Series
from tacomet.report import html
from tacomet.report.blocks import Cell, Document, Passage, Table
from tacomet.report.document import pictures_of
from tacomet.report.files import draw, render, save_report
from tacomet.report.latex import appendix, latex
from tacomet.report.markdown import markdown
from tacomet.report.results import Results
from tacomet.tables import Column, TableFile, clean_text, read_header, read_table, write_table
from tests.tacomet.paper.samples import simulated_evidence

pytestmark = pytest.mark.any_database

PIECES = [
    *"=+-@＝'\",;|\t\n\r \\{}[]()<>&%$#_^~*`!?.:/1aé走😀",
    *("\x1b[2J", "\x07", "\x7f", "\x85", "\u202e", "\u2028", "\ufffe", "_x000D_", "<r>", "</r>"),
    *("=1+1", "{=A1}", "http://127.0.0.1:9/", "<script>", "&amp;", "]]>", "${a}", "---", "1."),
    *(r"\input{missing}", r"\end{document}", "^^5cx", r"$\frac$", "[a](b)", "![a](b)", "../"),
]
TEXTS = st.lists(st.sampled_from(PIECES), min_size=1, max_size=6).map("".join)
CELLS = TEXTS.map(clean_text).filter(bool)
HOSTILE = "../=\x1b[2J$\\frac$<b>&%"


def written(suffix, header, rows):
    write_table(file := io.BytesIO(), suffix, header, rows)
    return file.getvalue()


def document(*texts):
    rows = [[Cell(text), Cell(text, text)] for text in texts]
    table = Table(texts[0], [texts[0]] * 2, rows, list(texts))
    return Document(texts[0], [], [table], [Passage(texts[0], list(texts), list(texts))], False)


class Page(HTMLParser):
    def __init__(self, markup):
        super().__init__()
        self.tags, self.texts = [], []
        self.feed(markup)

    def handle_starttag(self, tag, attributes):
        self.tags.append((tag, [name for name, _ in attributes]))

    def handle_data(self, data):
        self.texts += [" ".join(data.split())] * bool(data.strip())


@pytest.mark.parametrize("suffix", [".csv", ".tsv"])
@given(name=CELLS, cell=CELLS)
@example(name="=a", cell="z\nq\tr\ts")
def test_no_cell_or_heading_is_a_formula_and_all_read_back(suffix, name, cell):
    header, row = ["id", "also", name + "x"], ("1" * 2000, "2", cell)
    data = written(suffix, header, [row])
    rows = csv.reader(io.StringIO(data.decode(), ""), delimiter="," if suffix == ".csv" else "\t")
    assert not any(each.startswith(tuple("=+-@＝")) for row in rows for each in row)
    file = TableFile("file", data)
    assert read_header(file, [Column("id"), Column("also")]) == header
    assert read_table(file, [Column(n, exact=True) for n in header], lambda *c: c) == [row]


@settings(max_examples=4)
@given(st.lists(CELLS, min_size=30, max_size=30))
def test_a_workbook_holds_only_text_and_reads_back(cells):
    cells += filter(None, map(clean_text, PIECES))
    data = written(".xlsx", ["text", "=1+1", "http://127.0.0.1:9/"], [[c, "", ""] for c in cells])
    found = [cell for row in openpyxl.load_workbook(io.BytesIO(data)).active for cell in row]
    assert not any(cell.data_type == "f" or cell.hyperlink for cell in found)
    assert read_table(TableFile("file", data), [Column("text")], str) == cells


def test_a_cell_that_excel_cannot_hold_is_not_cut_short():
    with pytest.raises(InputError, match="row 2: a cell holds 32,767 characters in Excel"):
        written(".xlsx", ["text"], [["x" * 32_768]])


@given(CELLS)
@example("---")
@example("1.")
def test_markdown_and_html_show_it_as_it_is(text):
    parser = MarkdownIt().enable(["table", "strikethrough"])
    shown = " ".join(visible(" ".join(text.split())).split())
    found, plain = (Page(parser.render(markdown(document(t), {}))) for t in (text, "plain"))
    assert found.tags == plain.tags
    assert found.texts == [each.replace("plain", shown) for each in plain.texts]

    found, plain = (Page(html.fragment(document(t), {})) for t in (text, "plain"))
    assert found.tags == plain.tags
    assert found.texts == [" ".join(visible(text).split())] * len(plain.texts)


def test_latex_compiles_whatever_it_is_given(tmp_path):
    if not shutil.which("pdflatex"):
        pytest.skip("pdflatex is not installed")
    chance = random.Random(0)
    texts = ["".join(chance.choices(PIECES, k=5)) for _ in range(150)]
    every = [*PIECES, *texts, *map("".join, batched(map(chr, range(0x250)), 8, strict=True))]
    documents = [document(*every[at : at + 15]) for at in range(0, len(every), 15)]
    documents.append(document("long", "W" * 30_000, "W " * 15_000))
    body = "".join(latex(each, {}) + appendix(each) + r"\clearpage" + "\n" for each in documents)
    (tmp_path / "paper.tex").write_text(
        rf"\documentclass{{article}}\usepackage{{booktabs,graphicx}}\begin{{document}}{body}"
        r"\typeout{Reached the end}\end{document}"
    )
    command = ["pdflatex", "-halt-on-error", "-no-shell-escape", "-draftmode", "paper"]
    done = subprocess.run(command, cwd=tmp_path, capture_output=True, stdin=subprocess.DEVNULL)
    assert (done.returncode, b"Reached the end" in done.stdout) == (0, True), done.stdout[-600:]


def test_a_systems_name_reaches_no_file_name_and_breaks_no_picture(tmp_path):
    evidence = simulated_evidence(systems=(HOSTILE, "late"))
    studies = [replace(study, name=HOSTILE) for study in evidence.studies]
    results = Results(replace(evidence, title=HOSTILE, studies=studies))
    panel = Panel("Accuracy", ["1 day"], [Series(HOSTILE, 0.5, [0.6])], 0.1, 10)
    pictures = [draw(results, name, "svg") for name in pictures_of(results)]
    for picture in [*pictures, ranking_chart.plot([panel] * 2, HOSTILE, "svg")]:
        assert ElementTree.fromstring(picture).tag.endswith("svg")
    assert pictures
    names = zipfile.ZipFile(io.BytesIO(render(results, ".zip"))).namelist()
    assert not any(".." in name or "=" in name for name in names)
    beside = save_report(results, tmp_path / "a) [b.md")[1:]
    assert {path.name for path in beside} == {"a-b-intervals.svg", "a-b-plot.svg"}


@given(TEXTS)
def test_marketplaces_get_it_as_text(text):
    page = ElementTree.fromstring(html_question(f"<p>{text}</p>"))
    assert [each.tag.partition("}")[2] for each in page] == ["HTMLContent", "FrameHeight"]

    mturk.write_tasks(file := io.BytesIO(), [{"text": text, "id": "1"}])
    _, (cell, _) = csv.reader(io.StringIO(file.getvalue().decode(), ""))
    assert not set(cell) & set('<>"$\n')
    assert not cell.lstrip().startswith(tuple("=+-@＝"))

    question = yahoo.Question("q1", [text], [yahoo.Part(text, [f"{text}a", "b"])])
    yahoo.write_tasks(file := io.BytesIO(), [question], None)
    header, row = (line.split(b"\t") for line in file.getvalue().splitlines())
    assert len(row) == len(header)
    assert not any(cell.startswith((b"=", b"+", b"-", b"@", b'"')) for cell in row)


@pytest.mark.parametrize("command", ["aggregate", "report"])
def test_no_control_character_reaches_the_terminal(tmp_path, command):
    header = ["item", "annotator", "answer", "question", "system", "relation"]
    rows = [
        [f"{HOSTILE}{i}", who, f"{HOSTILE}{(i + who) % 3}", HOSTILE, f"{HOSTILE}{i % 2}", HOSTILE]
        for i in range(8)
        for who in range(4)
    ]
    (path := tmp_path / "answers.csv").write_bytes(written(".csv", header, rows))
    said = CliRunner().invoke(main, ["answers", command, str(path)], color=True)
    assert said.exit_code == 0, said.output
    assert r"\x1b[2J" in said.output
    assert said.output == visible(said.output)
