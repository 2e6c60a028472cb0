import csv
import json
from collections import Counter

import pytest
from click.testing import CliRunner
from hypothesis import given
from hypothesis import strategies as st

from config.cli import main
from tacomet.answer_files.labels import aggregate_file
from tacomet.batches.converting import convert_file
from tacomet.batches.submissions import ColumnChoice
from tacomet.errors import InputError
from tacomet.tables import TableFile
from tests.support.samples import table

WORKER = "A1B2C3D4E5F6G7"


def batch(*rows):
    full = [{"AssignmentId": f"A{n}", "WorkerId": f"W{n}"} | row for n, row in enumerate(rows)]
    header = list(dict.fromkeys(name for row in full for name in row))
    return table([[row.get(name, "") for name in header] for row in full], header)


@pytest.fixture(scope="module")
def convert(tmp_path_factory):
    def run(file, key=None, **choice):
        out = tmp_path_factory.mktemp("converted") / "answers.csv"
        done = convert_file(file, out, ColumnChoice(**choice), key)
        with out.open(newline="", encoding="utf-8") as written:
            return done, list(csv.DictReader(written)), TableFile.at(out)

    return run


def picked(rows, *names):
    return [tuple(row[name] for name in names) for row in rows]


@given(st.lists(st.lists(st.sampled_from("abcd"), min_size=3, max_size=3), min_size=1, max_size=4))
def test_an_item_is_the_same_in_any_slot_and_an_id_does_not_merge_items(convert, tasks):
    rows = [
        {
            name: cell
            for n, text in enumerate(task, start=9)
            for name, cell in {f"Input.id{n}": 7, f"Input.t{n}": text, f"Answer.q{n}": text}.items()
        }
        for task in tasks
    ]
    done, _, out = convert(batch(*rows))
    assert done.answers == 3 * len(tasks)
    labels = aggregate_file(out, "majority").result.labels
    assert sorted(labels.values()) == sorted({text for task in tasks for text in task})


def test_an_item_keeps_its_name_in_a_file_saved_again(convert):
    first = batch({"Input.doc_id": "7", "Input.n": "21", "Answer.q": "y"})
    saved = batch({"INPUT.N": "21.0", "Input.Doc Id": "7.0", "Answer.q": "y"})
    assert picked(convert(first)[1], "item") == picked(convert(saved)[1], "item")


def test_questions_stay_apart_and_a_comment_goes_beside_them(convert):
    row = {"Input.label": "x", "Answer.a": "1", "Answer.b.on": "false", "Answer.comment": "hi"}
    done, rows, out = convert(batch(row))
    assert picked(rows, "question", "answer", "Answer.comment") == [
        ("a", "1", "hi"),
        ("b", "false", "hi"),
    ]
    assert len(aggregate_file(out, "majority").result.labels) == done.items == 2
    done, rows, _ = convert(batch(row), answer=["Answer.A"])
    assert picked(rows, "answer") == [("1",)]
    assert "--answer does not name: 'b'" in done.warnings[0]


@pytest.mark.parametrize("nested", [False, True])
def test_a_studys_own_batch_needs_no_options(convert, nested):
    def task(name, heads, answers):
        row = {"Input.task": name}
        for n, head in enumerate(heads, start=1):
            row |= {f"Input.{part}_{n}": head for part in ("head", "lead", "tail", "question")}
            row[f"Input.off_{n}"] = "" if head else "hidden"
        answers |= {"consent": "yes", "comment": ""}
        if nested:
            return row | {"Answer.taskAnswers": json.dumps([answers])}
        return row | {f"Answer.{field}": cell for field, cell in answers.items()}

    first = {"amount_1": 1, "unit_1": "minutes", "amount_2": "", "unit_2": "days"}
    second = {"amount_1": 2, "unit_1": "hours", "amount_2": 3, "unit_2": "minutes", "report_2": "1"}
    third = {"amount_1": 4, "unit_1": "hours", "unit_2": "days"}
    tasks = task("t1", "ab", first), task("t2", "ba", second), task("t3", ["b", ""], third)
    done, rows, out = convert(batch(*tasks))
    assert sorted(aggregate_file(out, "mean").result.labels.values()) == [120, 10_800]
    assert [row["Answer.report"] for row in rows] == ["", "", "1", ""]
    [warning] = done.warnings
    assert "1 answer with only an amount or only a unit" in warning


def test_rejected_and_repeated_assignments_are_counted_out(convert):
    row = {"Input.t": "x", "Answer.q": "y"}
    twice = row | {"AssignmentId": "B", "WorkerId": "V"}
    later_rejected = row | {"AssignmentId": "C", "WorkerId": "U"}
    done, rows, _ = convert(
        batch(
            *(twice, twice, twice | {"WorkerId": "T", "Reject": "NA"}),
            *(later_rejected, later_rejected | {"AssignmentStatus": "Rejected"}),
            row | {"Reject": "x"},
        )
    )
    assert (done.assignments, picked(rows, "annotator")) == (2, [("V",), ("T",)])
    assert "2 rejected assignments" in done.warnings[0]
    assert "1 row in which an assignment appears again" in done.warnings[1]


def test_pseudonyms_follow_the_key_and_leave_no_id_behind(convert):
    echoes = {"Answer.workerId": WORKER, "Answer.comment": f"I am {WORKER}"}
    file = batch({"WorkerId": WORKER, "Input.t": "x", "Answer.q": "y"} | echoes)
    first, again, other = (convert(file, key)[2].data for key in ("one", "one", "two"))
    assert first == again != other
    assert WORKER.encode() not in first


def test_numbering_that_is_not_clear_is_refused_until_it_is_named(convert):
    file = batch({"Input.s0": "a", "Input.s1": "b", "Answer.q1": "x", "Answer.q2": "y"})
    with pytest.raises(InputError, match=r"differ in numbering.*--item"):
        convert(file)
    rows = convert(file, item=["s#"], answer=["q#"])[1]
    assert picked(rows, "item", "answer") == [("a", "x"), ("b", "y")]
    rows = convert(file, item=["s0", "s1"])[1]
    assert picked(rows, "item", "answer") == [("a/b/q1", "x"), ("a/b/q2", "y")]


def test_a_grid_of_items_and_questions(convert):
    cells = {f"Answer.q{q}_{n}": f"{q}{n}" for q in (1, 2) for n in (1, 2)}
    file = batch({"Input.s1": "a", "Input.s2": "b"} | cells)
    with pytest.raises(InputError, match="either number in 'q2_1'"):
        convert(file)
    rows = convert(file, item=["s#"], answer=["q1_#", "q2_#"])[1]
    assert dict(picked(rows, "item", "answer")) == {
        "a/q1": "11",
        "a/q2": "21",
        "b/q1": "12",
        "b/q2": "22",
    }


def test_another_table_converts_by_its_columns(convert):
    file = table(
        [("q1", "u", "分", "3")], ("設問ID", "人", "F02:ラジオボタン", "F03:テキストボックス")
    )
    with pytest.raises(InputError, match=r"the annotator or the answer .*'人'.*--annotator"):
        convert(file)
    choice = {"annotator": "人", "answer": ["F03:テキストボックス"], "unit": "F02:ラジオボタン"}
    assert aggregate_file(convert(file, **choice)[2], "mean").result.labels == {"q1": 180}
    with pytest.raises(InputError, match="no 'nope' column for --item"):
        convert(file, item=["nope"], **choice)


def test_the_command_spares_its_input_and_writes_whole_files(tmp_path, monkeypatch):
    monkeypatch.setenv("TACOMET_HOME", str(tmp_path / "home"))
    source, out = tmp_path / "batch.csv", tmp_path / "out.csv"

    def run(*rows, to=out):
        source.write_bytes(batch(*rows).data)
        arguments = ["answers", "convert", str(source), "--out", str(to), "--json"]
        return CliRunner().invoke(main, arguments)

    good = {"Input.t": "x", "Answer.q": "y"}
    assert run(good, to=source).exit_code == 2
    assert source.read_bytes() == batch(good).data
    assert "row 3: the item is empty" in run(good, good | {"Input.t": ""}).stderr
    assert not out.exists()
    facts = json.loads(run(good, good).stdout)
    assert (facts["assignments"], facts["answers"]) == (2, 2)
    assert "W0" not in out.read_text()


@pytest.mark.parametrize(
    ("name", "counts", "sizes"),
    [
        ("classic", (23, 46, 34), {1: 22, 2: 12}),
        ("multi_item", (300, 3000, 599), {5: 598, 10: 1}),  # one response is in two HITs
        ("task_answers", (300, 300, 60), {5: 60}),
    ],
)
def test_published_batches_need_no_options(public_data, convert, name, counts, sizes):
    done, rows, out = convert(TableFile.at(public_data / "mturk_batches" / f"{name}.csv"), "key")
    assert (done.assignments, done.answers, done.items) == counts
    assert Counter(Counter(row["item"] for row in rows).values()) == sizes
    assert len(aggregate_file(out, "majority").result.labels) == done.items


def test_each_published_answer_stays_with_its_response(public_data, convert):
    path = public_data / "mturk_batches" / "multi_item.csv"
    with path.open(newline="", encoding="utf-8") as file:
        expected = [
            (row["WorkerId"], row[f"Input.response{n}"].strip(), row[f"Answer.QA{n}"])
            for row in csv.DictReader(file)
            for n in range(10)
        ]
    rows = convert(TableFile.at(path))[1]
    assert picked(rows, "annotator", "Input.response", "answer") == expected
