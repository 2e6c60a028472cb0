import json

import pytest
from hypothesis import given
from hypothesis import strategies as st

from annotation.tasks import UnusableReply, as_entered, read_reply
from annotation.wording import task_words
from tacomet.errors import InputError
from tacomet.gold import passes, read_gold
from tacomet.stats.flags import Work, agreement_flags, conduct_flags
from tacomet.tables import TableFile
from tacomet.task_files import QuickTask, read_task
from tacomet.task_tables import read_judged
from tacomet.tasks import Task
from tests.support.any_task import HEADER, KINDS, outputs, written
from tests.support.samples import table

WIDE = {"show": ["question"], "output": ["x", "y", "z"], "system": []}
TEXT = st.text("ab\n <", min_size=1, max_size=4).map(str.strip).filter(bool)


def task(*kinds, **settings):
    return Task.model_validate(task_words(written(*kinds, **settings), None))


def asking(**question):
    return {"questions": [{"kind": "choice", "text": "?"} | question]}


@pytest.mark.parametrize(
    ("settings", "cause"),
    [
        (asking(kind="stars"), r"questions\[1\].kind"),
        (asking(), "takes 2 to 50 options, not 0"),
        (asking(options=["a", "A"]), "two options are alike"),
        (asking(kind="likert", options=[0, 1, 2]), "counts from 1"),
        (asking(kind="likert", low=1), "only a number has low"),
        (asking(kind="number", low=3, high=3), "below high"),
        (asking(kind="text", optional=True), "not optional"),
        (asking(kind="text", name="Why not"), "cannot be a name"),
        (asking(kind="text", txet="?"), "did you mean text"),
        (asking(kind="text", text={"a": "?"}), "vary_by"),
        ({"questions": [{"kind": "text", "text": "?"}] * 2}, "two are named 'text'"),
        ({"show": ["Model", "answer"]}, "'model' would sway"),
        ({"show": []}, "name the columns"),
        (asking(kind="preference") | {"system": []}, "needs two columns"),
        (asking(kind="preference") | {"show": ["answer"]}, "to pair rows"),
        (WIDE | {"metrics": "bleu"}, "one row for each output"),
    ],
)
def test_a_faulty_task_is_refused_with_its_cause(settings, cause):
    with pytest.raises(InputError, match=cause):
        written("text", **settings)


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16"])
def test_a_task_file_is_read_however_it_was_saved_and_options_go_before_it(encoding):
    text = 'show = ["a"]\r\n[[questions]]\r\nkind = "likert"\r\ntext = "自然ですか？"\r\n'
    read = read_task(TableFile("t.toml", text.encode(encoding)), QuickTask(show="b, c"))
    assert (read.annotators_language, read.context_columns, read.output_key) == ("ja", ["b"], "c")
    assert read.questions[0].scale.levels == ("1", "2", "3", "4", "5")
    with pytest.raises(InputError, match=r"t\.toml: this is not valid TOML.*line 1"):
        read_task(TableFile("t.toml", b"show = [" + b"]]"), QuickTask())


def test_rows_keep_their_hidden_facts_and_a_bad_cell_is_named():
    header = (*HEADER, "Time", "BLEU", "topic")
    rows = [("q", "m", "007", "2 min", "0,5", "t"), ("q", "n", "", "", "NA", "")]
    asked = written("likert", interval="time", metrics="bleu", facets="topic")
    first, blank = read_judged(table(rows, header), asked, warnings := [])
    assert first.content == {"question": "q", "answer": "007"}
    assert first.row[2:] == ("q", "", 120, {"topic": "t"}, {"bleu": 0.5})
    assert (blank.content, blank.row.metrics, len(warnings)) == (None, {}, 1)
    with pytest.raises(InputError, match=r"rows.csv: row 2: the metric 'bleu' is 'high'"):
        read_judged(table([("q", "m", "a", "", "high", "")], header), asked, [])


@given(st.lists(st.tuples(TEXT, TEXT, TEXT), min_size=1, max_size=4), st.randoms())
def test_wide_and_long_tables_give_the_same_pairs_each_side_with_its_system(texts, random):
    wide = [(f"q{n}", *row) for n, row in enumerate(texts)]
    wrote = {(q, name): text for q, *row in wide for name, text in zip("xyz", row, strict=True)}
    long = [(*key, text) for key, text in wrote.items()]
    random.shuffle(long)
    found = [
        read_judged(table(wide, ("question", *"xyz")), written("preference", **WIDE), []),
        read_judged(table(long, HEADER), written("preference"), []),
    ]
    assert sorted(map(repr, found[0])) == sorted(map(repr, found[1]))
    assert len(found[0]) == 3 * len(texts)
    for content, row in found[0]:
        assert content["first"] == wrote[row.group, row.system]
        assert content["second"] == wrote[row.group, row.rival]


def test_a_system_spelt_two_ways_is_pointed_out():
    read_judged(table(outputs(1, ["gpt", "GPT."]), HEADER), written("likert"), warnings := [])
    assert warnings == ["'gpt', 'GPT.' count as different systems"]


def test_no_system_is_always_first_and_a_blank_side_is_named():
    rows = [*outputs(200), ("lone", "secret-x", "a"), ("q", "secret-x", "a"), ("q", "secret-y", "")]
    *pairs, blank = read_judged(table(rows, HEADER), written("preference"), warnings := [])
    assert 75 < sum(row.system == "secret-x" for _, row in pairs) < 125
    assert (blank.content, blank.row.system, len(warnings)) == (None, "secret-y", 2)


@pytest.mark.parametrize(
    ("kind", "form", "outcome"),
    [
        ("likert", {"answer": "3"}, 3),
        ("likert", {"answer": "4"}, "choice"),
        ("choice", {"answer": "CALM"}, "Calm"),
        ("number", {"amount": "－２．５"}, -2.5),
        ("number", {"amount": "0"}, 0),
        ("number", {"amount": "5.1"}, "bounds"),
        ("number", {"amount": "inf"}, "number"),
        ("text", {"written": " a\r\nb\0 "}, "a\nb"),
        ("text", {"written": " \n"}, "empty"),
        ("text", {"written": "a" * 1501}, "long"),
        ("preference", {"answer": "second", "swapped": "yes"}, "second"),
        ("preference", {"answer": "A"}, "choice"),
    ],
)
def test_a_form_gives_a_value_or_a_problem(kind, form, outcome):
    try:
        found = read_reply(task(kind), form).value
    except UnusableReply as error:
        [found] = error.problems.values()
    assert found == outcome


@given(st.text(max_size=8) | st.sampled_from(["1", "yes", "first", "1e99", "days"]))
def test_any_form_is_storable_or_explained(text):
    for kind in KINDS:
        form = dict.fromkeys(("answer", "amount", "unit", "written", "swapped"), text)
        try:
            reply = read_reply(asked := _TASKS[kind], form)
        except UnusableReply:
            continue
        assert "\\u0000" not in json.dumps(reply.value, allow_nan=False)
        assert [*as_entered(asked, reply.entered)[0]] == [asked.questions[0].name]


_TASKS = {kind: task(kind) for kind in KINDS}


def test_gold_checks_only_the_questions_that_it_fills_in():
    header = ("question", "answer", "true", "q1_low", "q1_high", "score", "gold_why", "why")
    rows = [("q", "a", "No", "2", "good", "", "", ""), ("q", "b", "", "", "", "0", "", "")]
    asked = task("yes-no", "likert", "number")
    first, second = read_gold(table(rows, header), asked)
    answers = [{"true": "no", "q1": point, "score": 1} for point in (1, 2, 3)]
    assert [passes(first.expected, each) for each in answers] == [False, True, True]
    assert [passes(second.expected, each) for each in ({"score": 0}, {})] == [True, False]
    with pytest.raises(InputError, match="row 2: it has no right answer"):
        read_gold(table([("q", "a", "", "", "", "", "", "")], header), asked)


def test_a_shown_column_named_answer_is_not_taken_for_the_right_answer():
    with pytest.raises(InputError, match="there is no"):
        read_gold(table([("q", "yes")], ("question", "answer")), task("yes-no"))
    [check] = read_gold(table([("q", "yes", "no")], ("question", "answer", "gold")), task("yes-no"))
    assert passes(check.expected, "no")


@given(TEXT, st.sampled_from(["A", "first"]))
def test_a_gold_pair_keeps_its_winner_whichever_side_it_becomes(loser, answer):
    file = table([("q", "winner", loser, answer)], ("question", "a", "b", "better"))
    [check] = read_gold(file, _TASKS["preference"])
    assert check.content[check.expected["answer"]] == "winner"


@pytest.mark.parametrize(
    ("kind", "others", "near", "far"),
    [
        ("likert", [1, 1, 2], 2, 3),
        ("number", [-1, 0, 4], 2, 3),
        ("choice", ["Calm", "Calm"], "Calm", "Angry"),
        ("preference", ["tie", "first", "first"], "first", "second"),
    ],
)
def test_agreement_is_judged_by_the_kind(kind, others, near, far):
    [question] = _TASKS[kind].questions
    flagged = [bool(agreement_flags(question, [(own, others)] * 10)) for own in (near, far)]
    assert flagged == [False, True]


def test_more_questions_and_longer_texts_take_longer():
    one, three = task("likert").questions, task("likert", "choice", "yes-no").questions
    cases = [(one, 0), (three, 0), (one, 2000)]
    flags = [conduct_flags(asked, Work(seconds=[2.5], characters=n)) for asked, n in cases]
    assert list(map(bool, flags)) == [False, True, True]
