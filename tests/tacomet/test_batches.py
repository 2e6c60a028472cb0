import csv
import html
import io
import json
from contextlib import suppress
from datetime import UTC, datetime

import pytest
from hypothesis import given
from hypothesis import strategies as st

from tacomet.batches import mturk, yahoo
from tacomet.batches.crowd_form import Form
from tacomet.batches.dates import read_time
from tacomet.batches.yahoo import NUMBER_BOX, Part, Question, Reply, ResultColumns
from tacomet.errors import InputError
from tacomet.tables import TableFile, write_table

TEXT = st.text(st.characters(exclude_categories=("Cs", "Cc")) | st.sampled_from('=+-@#"<${}&;\n\t'))
TEMPLATE = ["設問ID(半角英数字20文字以内)", "チェック設問有無(0:無 1:有)"]


def results(*rows, suffix=".csv"):
    full = [{"AssignmentId": f"A{n}", "WorkerId": "W"} | row for n, row in enumerate(rows)]
    file = io.BytesIO()
    write_table(file, suffix, list(full[0]), [list(row.values()) for row in full])
    return TableFile("batch.csv", file.getvalue())


def tsv(*rows):
    return TableFile("yahoo.tsv", "\r\n".join(map("\t".join, rows)).encode("cp932"))


def uploaded(questions, template=None):
    file = io.BytesIO()
    yahoo.write_tasks(file, questions, template)
    text = file.getvalue()
    try:
        text = text.decode()
    except UnicodeDecodeError:
        text = text.decode("cp932")
    return [line.split("\t") for line in text.split("\r\n")[:-1]]


@pytest.mark.parametrize("suffix", [".csv", ".tsv", ".xlsx", ".jsonl"])
def test_an_assignment_is_read_from_any_kind_of_table(suffix):
    row = {
        "HITId": "H",
        "SubmitTime": "Tue Aug 20 15:44:26 PDT 2019",
        "WorkTimeInSeconds": "1,200",
        "INPUT.Task": "&#45;a &amp; b&copy=1",
        "Answer.q1_1": "a",
        "Answer.q11": "{}",
        "Answer.unit_3.days": "TRUE",
        "Answer.unit_3.hours": "FALSE",
        "Answer.report_3.on": "false",
        "Reject": "careless",
    }
    [read] = mturk.read_results(results(row, suffix=suffix))
    assert (read.assignment_id, read.worker_id, read.hit_id) == ("A0", "W", "H")
    assert (read.rejected, read.seconds, read.accepted_at) == (True, 1200, None)
    assert read.submitted_at == datetime(2019, 8, 20, 22, 44, 26, tzinfo=UTC)
    assert read.inputs == {"task": "-a & b&copy=1"}
    assert read.answers == {"q1_1": "a", "q11": "", "unit_3": "days", "report_3": ""}


def test_task_answers_and_columns_give_the_same_fields():
    nested = {"n": 3, "size": {"0.5": True, "1.5": False}, "tag": {"b": True, "a": True}}
    flat = {"n": "3", "size.0.5": "true", "size.1.5": "false", "tag.b": "true", "tag.a": "true"}
    expected = {"n": "3", "size": "0.5", "tag": "a|b"}
    assert Form(["taskAnswers"])([json.dumps([nested])]) == expected
    assert Form(list(flat))(list(flat.values())) == expected


@pytest.mark.parametrize(
    ("file", "cause"),
    [
        (results({"Answer.taskAnswers": '[{"a":'}), "row 2: Answer.taskAnswers is not valid JSON"),
        (results({"Answer.a": "1", "WorkerId": ""}), "row 2: the worker's id is empty"),
        (results({"Answer.a": "1"}, {"Answer.a": "b", "WorkerId": "WorkerId"}), "row 3: a second"),
        (results({"Input.a": "1"}), "no column's name starts with Answer"),
        (TableFile("batch.csv", b"task,head_1\na,b\n"), "there is no AssignmentId or WorkerId"),
    ],
)
def test_a_bad_results_file_is_named_with_its_cause(file, cause):
    with pytest.raises(InputError, match=f"batch.csv: {cause}"):
        mturk.read_results(file)


@pytest.mark.parametrize(
    "text",
    [
        "Mon Nov 27 18:54:00 PST 2023",
        "Tue Nov 28 11:54:00 JST 2023",
        "2023-11-27 18:54:00",
        "2023-11-28T02:54:00Z",
        "11/27/23 6:54 PM",
        "27.11.2023 18:54",
        "2023/11/27 18:54 PST",
    ],
)
def test_times_as_they_are_saved(text):
    assert read_time(text) == datetime(2023, 11, 28, 2, 54, tzinfo=UTC)


@pytest.mark.parametrize("text", ["", "####", "01/02/2024 10:00", "Mon Nov 27 18:54:00 XYZ 2023"])
def test_an_unclear_time_is_none(text):
    assert read_time(text) is None


@given(st.lists(st.sampled_from([*"0129/-.: ,TZ+", "Nov ", "Mon ", "PST ", "2023", "18:54"])))
def test_any_time_is_aware_or_none(parts):
    time = read_time("".join(parts))
    assert time is None or time.tzinfo


@given(
    st.recursive(
        st.none() | st.booleans() | st.floats() | TEXT,
        lambda inner: st.lists(inner, max_size=3) | st.dictionaries(TEXT, inner, max_size=3),
        max_leaves=8,
    )
)
def test_any_json_gives_text_fields_or_a_message(value):
    with suppress(InputError):
        assert all(type(v) is str for v in Form(["taskAnswers"])([json.dumps([value])]).values())


@given(TEXT)
def test_an_mturk_cell_shows_its_text_and_does_nothing(text):
    file = io.BytesIO()
    mturk.write_tasks(file, [{"task": "t", "head_1": text}])
    cell = list(csv.reader(io.StringIO(file.getvalue().decode())))[1][1]
    assert not set(cell) & set("<>\"'${\n")
    assert not cell.lstrip().startswith(tuple("=+-@"))
    assert all(ord(character) < 0x10000 for character in cell)
    if not any(ord(character) & 0xFFFE == 0xFFFE for character in text):  # HTML has no such
        assert html.unescape(cell) == mturk.unescaped(cell) == text


@given(st.lists(TEXT, max_size=3), TEXT)
def test_a_yahoo_row_obeys_the_rules(lines, choice):
    header, row = uploaded([asking("q1", lines, [f"{choice}a", "b"], True, f"{choice}a")])
    assert len(row) == len(header)
    assert not set("".join(row)) & set('"<\n\r')
    assert not any(cell.startswith(tuple("=+-@＝＋－＠")) for cell in row)
    assert row[4].split("@") == [row[2], "b"]


def asking(id_, lines, choices, wants_number, expected=""):
    *above, text = lines or [""]
    return Question(id_, above, [Part(text, choices, NUMBER_BOX * wants_number, expected)])


def test_a_yahoo_template_decides_where_things_go():
    fields = ["F01:ラベル", "F02:ラベル", "F03:テキストボックス", "F04:ラジオボタン", "F05:ラベル"]
    header = [*TEMPLATE, "チェック設問の解答(F03用)", "チェック設問の解答(F04用)", *fields]
    question = asking("q1", ["一", "二\n三", "四"], ["秒", "分"], True, "分")
    assert uploaded([question], tsv(header)) == [
        header,
        ["q1", "1", "", "分", "一", "二##三##四", "数値 (number)", "秒@分", ""],
    ]


@pytest.mark.parametrize(
    ("questions", "cause"),
    [
        ([asking("q", ["a"], ["b"], True)], "yahoo.tsv: the task's design has no text field"),
        ([asking("q", ["a"], ["b"], False, "b")], "has no チェック設問の解答 column"),
        ([asking("q-1", ["a"], ["b"], False)], "1 to 20 ASCII letters"),
        ([asking("q", ["a"], ["b"], False)] * 2, "the same id"),
        ([asking("q", ["a"], ["b"], False)] * 10_501, "1 to 10,500 questions"),
        ([asking("q", ["a" * 10_000], ["b"], False)], "Yahoo takes 10,000"),
    ],
)
def test_what_yahoo_would_refuse_is_not_written(questions, cause):
    with pytest.raises(InputError, match=cause):
        uploaded(questions, tsv([*TEMPLATE, "F01:ラベル", "F02:ラジオボタン"]))


def test_yahoo_result_columns_are_guessed_or_named():
    guessable = ["設問ID", "ユーザーID", "F02:ラジオボタン", "F03:テキストボックス", "ステータス"]
    file = tsv(["回答の一覧"], guessable, ["q1", "u", "分", "３", "却下"])
    assert yahoo.read_results(file, ResultColumns(), 1, 1) == [
        Reply(3, "q1", "u", ("分",), ("３",), True)
    ]

    file = tsv(["設問ID", "人", "F02:ラジオボタン", "選んだもの"], ["q1", "u", "秒@分", "分"])
    with pytest.raises(InputError, match=r"annotator column is not clear .*'人'.*--annotator-col"):
        yahoo.read_results(file, ResultColumns())
    with pytest.raises(InputError, match=r"row 2: .* holds what was uploaded"):
        yahoo.read_results(file, ResultColumns(annotator="人"))
    named = ResultColumns(annotator="人", answer="選んだもの")
    assert yahoo.read_results(file, named) == [Reply(2, "q1", "u", ("分",), (), False)]


@pytest.mark.parametrize(
    ("name", "rows"), [("classic", 23), ("multi_item", 300), ("task_answers", 300)]
)
def test_published_batches_are_read_whole(public_data, name, rows):
    read = mturk.read_results(TableFile.at(public_data / "mturk_batches" / f"{name}.csv"))
    assert len(read) == rows
    assert all(a.accepted_at < a.submitted_at and a.seconds and not a.rejected for a in read)
