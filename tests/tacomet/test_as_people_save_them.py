import pytest

from tacomet.answer_files.against_truth import correlate_files
from tacomet.answer_files.judging import judgements_in
from tacomet.answer_files.labels import aggregate_file
from tacomet.errors import InputError
from tacomet.quadruple_files import read_dataset
from tacomet.tables import TableFile
from tacomet.task_files import QuickTask, read_task
from tacomet.task_tables import read_judged

pytestmark = pytest.mark.any_database

LINE = '{"head": "X\xa0runs", "relation": "xNeed", "tail": "X stands"}'
TASK = 'show = ["q", "a"]\nsystem = "s"\n[questions]\nkind = "preference"\ntext = "Which?"\n'


def file(text):
    return TableFile("file", text.encode())


@pytest.mark.parametrize(
    "text",
    [
        f"```jsonl\n{LINE}\n```\n",
        f"// exported today\n# by a script\n{LINE}\n// the end",
        "```csv\r\nhead,relation,tail\r\nX\xa0runs,xNeed,X stands\r\n```\r\n",
        "# a title\nhead,relation,tail\nX\xa0runs,ｘＮｅｅｄ,X stands",
    ],
)
def test_fences_and_comments_are_passed_over_and_texts_stay_as_written(text):
    rows = read_dataset(file(text), lambda row, _: tuple(row))
    assert rows == [("X\xa0runs", "xNeed", "", None, "X stands")]


def test_a_fence_does_not_shift_the_rows_that_a_message_names():
    with pytest.raises(InputError, match="row 3: the head is empty"):
        read_dataset(file("```\nhead,relation,tail\n,xNeed,a\n```"), lambda row, _: row)


@pytest.mark.parametrize("alike", ["café\xa01", "cafe\u0301 1", "café １", "\u200bcafé 1"])
def test_ids_that_look_the_same_are_one_in_every_file(alike):
    answers = file(f"item,annotator,answer\ncafé 1,a,10\n{alike},b,30\n2,a,5.5\n3,a,90\n")
    assert aggregate_file(answers, "mean").result.labels == {"café 1": 20, "2": 5.5, "3": 90}
    outcome = correlate_files(answers, file(f"item,truth\n{alike},20\n2,5.5\n3,90\n"))
    assert (outcome.result.pearson.n, outcome.warnings) == (3, [])
    study = judgements_in(answers, file(f"item,system\n{alike},s\n2,s\n3,s\n")).result
    assert [row.item for row in study.rows] == ["café 1", "2", "3"]


def test_files_with_no_item_in_common_show_some_of_each():
    with pytest.raises(InputError, match=r"one has '1' and the other '1\.0'"):
        correlate_files(file("item,annotator,answer\n1,a,5\n"), file("item,truth\n1.0,5\n"))


def test_outputs_are_paired_under_a_source_that_looks_the_same():
    task = read_task(file(f"```toml\n{TASK}```"), QuickTask())
    (pair,) = read_judged(file("q,a,s\nWhy\xa0so?,Yes.,one\nWhy so?,No.,two\n"), task, [])
    assert pair.content["q"] == "Why\xa0so?"


@pytest.mark.parametrize(
    ("slip", "cause"),
    [
        ('title =\xa0"a"', "no-break"),
        ("title = “a”", "curly"),
        ("title = " + "1" * 5000, "too many digits"),
        ("title = " + "[" * 101 + "]" * 101, "nested too deeply"),
    ],
    ids=lambda value: value[:12],
)
def test_a_slip_in_a_task_file_is_named(slip, cause):
    with pytest.raises(InputError, match=cause):
        read_task(file(f"{slip}\n{TASK}"), QuickTask())
