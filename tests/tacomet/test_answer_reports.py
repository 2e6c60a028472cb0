"""From a file of answers to a report."""

import json

import pytest
from click.testing import CliRunner

from config.cli import main
from tacomet.answer_files.item_rows import ItemColumns
from tacomet.answer_files.judging import judgements_in
from tacomet.errors import InputError
from tacomet.judgements import Row, Scale
from tests.support.samples import table

HEADER = ("item", "annotator", "answer")


def saying(*texts):
    return table([(n, "w", text) for n, text in enumerate(texts)], HEADER)


def read(file, items=None, kind=None, levels=(), **columns):
    kinds = {"": kind} if kind else {}
    named = ItemColumns(**columns)
    return judgements_in(file, items, kinds=kinds, levels={"": levels}, columns=named).result


@pytest.mark.parametrize(
    ("texts", "options", "scale", "values"),
    [
        (("No", "YES", "no"), {}, ("yes-no", ("YES", "No")), ["No", "YES", "No"]),
        ((0, "1.0"), {}, ("yes-no", ("1.0", "0")), ["0", "1.0"]),
        (("dog", "cat"), {}, ("choice", ("cat", "dog")), ["dog", "cat"]),
        (("2 min", "0 days"), {}, ("interval", ()), [120, 1]),
        ((0.5, -3), {}, ("number", ()), [0.5, -3]),
        (("Second", "tie"), {}, ("preference", ()), ["second", "tie"]),
        (
            ("B", "A"),
            {"kind": "preference", "levels": "AB"},
            ("preference", ()),
            ["second", "first"],
        ),
        ((3, 2), {"kind": "likert"}, ("likert", ("1", "2", "3")), [3, 2]),
        ((0, 2), {"kind": "likert"}, ("likert", ("0", "1", "2")), [1, 3]),
        ((10, 2), {"kind": "choice"}, ("choice", ("2", "10")), ["10", "2"]),
        (("b", "A"), {"levels": "abc"}, ("likert", ("a", "b", "c")), [2, 1]),
        ((3, 1), {"levels": "abc"}, ("likert", ("a", "b", "c")), [3, 1]),
    ],
)
def test_kinds(texts, options, scale, values):
    study = read(saying(*texts), **options)
    assert study.scales == [Scale("answer", *scale)]
    assert [answer.value for answer in study.answers] == values


@pytest.mark.parametrize(
    ("file", "options", "cause"),
    [
        (saying(1, 2, 3), {}, "say which with --kind"),
        (saying(1.5, 2, "lots"), {}, "row 4: 'lots'"),
        (saying("a", "b"), {"kind": "yes-no"}, "the yes and then the no with --levels"),
        (saying("a", "b"), {"kind": "text"}, "free text has no figures"),
        (saying(*range(60)), {"kind": "choice"}, "the limit is 50"),
        (saying(0, 1), {"system": "model"}, "there is no model column"),
        (saying(0, 1), {"metrics": ["annotator"]}, "row 2: annotator: 'w' is not a number"),
        (
            table([(1, "a", 1, "x"), (1, "b", 0, "y")], (*HEADER, "group")),
            {},
            "row 3: the item '1' has another group",
        ),
    ],
)
def test_refusals(file, options, cause):
    with pytest.raises(InputError, match=cause):
        read(file, **options)


def test_an_export_keeps_its_questions_systems_and_exclusions():
    rows = [
        (1, "A2XYZ", "no", "true", "excluded", "x; y"),
        (1, "B", "yes", "true", "counted", "x; y"),
        (1, "B", "2 hours", "wait", "counted", "x; y"),
        (1, "C", "no", "true", "surplus", "x; y"),
    ]
    study = read(table(rows, (*HEADER, "question", "state", "system")))
    assert [(scale.name, scale.kind) for scale in study.scales] == [
        ("true", "yes-no"),
        ("wait", "interval"),
    ]
    assert [answer[1:5] for answer in study.answers] == [
        ("a1", "true", "no", True),
        ("a2", "true", "yes", False),
        ("a2", "wait", 7200, False),
    ]
    assert ([row.system for row in study.rows], study.items[0].quota) == (["x", "y"], 1)


def test_a_kind_with_no_question_goes_to_those_in_doubt():
    rows = [(1, "w", "yes", "true"), (1, "w", 4, "fluent"), (1, "w", 2, "count")]
    kinds = {"": "likert", "count": "number"}
    study = judgements_in(table(rows, (*HEADER, "question")), kinds=kinds).result
    assert [scale.kind for scale in study.scales] == ["yes-no", "likert", "number"]


def test_a_converted_batch_has_one_item_for_its_questions():
    rows = [("7/a", "w", 1, "a"), ("7/b", "w", 0.5, "b")]
    study = read(table(rows, (*HEADER, "question")))
    assert ([item.key for item in study.items], len(study.scales)) == (["7"], 2)


def test_a_table_of_items_gives_the_rows():
    items = table(
        [(0, "x", "h", "1 min", "xNeed", 0.5), (0, "y", "h", 5, "xNeed", ""), (9, *"zh1x1")],
        ("item", "model", "head", "time", "relation", "bleu"),
    )
    with pytest.raises(InputError, match="row 3: '5' has no unit"):
        read(saying("1 hour", "1 day"), items)
    items = type(items)(items.name, items.data.replace(b",5,", b",5 sec,"))
    study = read(saying("1 hour", "1 day"), items, system="model", metrics=["bleu"])
    assert study.rows == [
        Row("x", "0", "h", "", 60, {"relation": "xNeed"}, {"bleu": 0.5}),
        Row("y", "0", "h", "", 5, {"relation": "xNeed"}, {}),
    ]
    assert len(study.items) == len(study.answers) == 1


def run(*arguments, code=0):
    done = CliRunner().invoke(main, ["answers", *map(str, arguments), "--json"])
    assert done.exit_code == code, done.output
    return json.loads(done.stdout)


def test_the_commands_on_a_simulated_file(tmp_path):
    file, truth, out = (tmp_path / name for name in ("answers.csv", "truth.csv", "report.md"))
    rows = [
        (f"{system}{n}", who, int(n < good), system, n, True)
        for system, good in (("strong", 27), ("weak", 6))
        for n in range(30)
        for who in "abcde"
    ]
    file.write_bytes(table(rows, (*HEADER, "system", "source", "simulated")).data)
    truth.write_text("item,truth\nweak0,1\nweak29,1\n")
    replayed = run("replay", file, "--truth", truth, "--rule", "exact")
    assert (replayed["accuracy"], replayed["answers_per_item"], replayed["simulated"]) == (
        *(0.5, 3, True),
    )
    report = run("report", file, "--group", "source", "--kind", "answer=yes/no", "--out", out)
    assert [(each["name"], each["answer"]) for each in report["systems"]] == [
        ("strong", pytest.approx(0.9)),
        ("weak", pytest.approx(0.2)),
    ]
    assert "strong is higher than weak" in out.read_text()
    assert "simulated" in out.read_text().casefold()
    assert "would replace the answers" in run("report", file, "--out", file, code=2)["error"]
