import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from tacomet.answer_files.against_truth import correlate_files, replay_files
from tacomet.answer_files.labels import aggregate_file
from tacomet.errors import InputError
from tacomet.tables import Column, TableFile, read_table
from tacomet.tables.coded import read_coded
from tests.support.samples import table


def answers(*rows, extra=()):
    return table(rows, ("item", "annotator", "answer", *extra))


def test_majority_keeps_ties_and_ignores_case():
    file = answers(
        ("007", "a", "Yes"), ("007", "b", "yes"), ("007", "c", "no"), (7, "a", 1), (7, "b", 0)
    )
    assert aggregate_file(file, "majority").result.labels == {"007": "Yes", "7": None}


def test_a_mean_of_intervals_is_in_seconds_and_a_zero_is_one():
    outcome = aggregate_file(
        answers((1, "a", "1 min"), (1, "b", "0 hours"), (2, "a", "3分")), "mean"
    )
    assert outcome.result.labels == {"1": 30.5, "2": 180}
    assert "1 zero counted as one second" in outcome.warnings[0]


def test_repeats_and_surplus_answers_are_left_out_and_reported():
    rows = (1, "a", 2, "counted"), (1, "a", 50, "counted"), (1, "b", 90, "surplus")
    outcome = aggregate_file(answers(*rows, extra=["state"]), "mean")
    assert outcome.result.labels == {"1": 2}
    assert len(outcome.warnings) == 2


@pytest.mark.parametrize(
    ("file", "cause"),
    [
        (answers((1, "a", "3 hours"), (1, "b", "3")), "row 3: '3' has no unit"),
        (answers((1, "a", "7.200"), (1, "b", "2,5")), "row 3: .* could mark thousands"),
        (answers((1, "a", "long")), "row 2: 'long' is not a length of time"),
        (
            answers((1, "a", 1, True), (1, "b", 1, False), extra=["simulated"]),
            "mixed with people's",
        ),
    ],
)
def test_refusals(file, cause):
    with pytest.raises(InputError, match=cause):
        aggregate_file(file, "mean")


def test_units_in_a_column_a_leading_zero_and_missing_values():
    rows = (1, "a", 0, ""), (1, "b", 2, "minutes"), (1, "c", "NA", "")
    assert aggregate_file(answers(*rows, extra=["Units"]), "mean").result.labels == {"1": 60.5}
    assert aggregate_file(answers((1, "a", 0), (1, "b", 1)), "mean").result.labels == {"1": 0.5}


def test_correlate_joins_on_the_item():
    file = answers((1, "a", 1), (1, "b", 3), (2, "a", 20), (3, "a", 200), (4, "a", 9))
    truth = table([(3, 1, "min"), (2, 6, "sec"), (1, 0.6, "sec")], ("item", "truth", "unit"))
    outcome = correlate_files(file, truth)
    assert (outcome.result.log_pearson.value, outcome.result.pearson.n) == (pytest.approx(1), 3)
    assert outcome.warnings == ["left out 1 item with no truth"]


def test_majority_on_real_entailment_labels(public_data):
    labels = aggregate_file(TableFile.at(public_data / "crowd/rte.csv"), "majority").result.labels
    columns = Column("item"), Column("truth")
    truth = read_table(TableFile.at(public_data / "crowd/rte_truth.csv"), columns, lambda *r: r)
    assert len(labels) == 800
    assert sum(label is None for label in labels.values()) == 65
    assert sum(labels[item] == value for item, value in truth) == 685


def labels_of(file, method, **options):
    return aggregate_file(file, method, **options).result.labels


def test_the_other_methods_for_intervals():
    file = answers((1, "a", "1 sec"), (1, "b", "1 min"), (1, "c", "1 hour"), (2, "a", "0 days"))
    assert labels_of(file, "geometric-mean") == labels_of(file, "median") == {"1": 60, "2": 1}
    assert labels_of(answers((1, "a", 0), (1, "b", 9)), "geometric-mean") == {"1": 3}
    with pytest.raises(InputError, match="row 2: '-1' is negative"):
        labels_of(answers((1, "a", -1)), "geometric-mean")


def test_the_annotator_model_takes_out_a_factor_in_seconds():
    rows = [
        (n, who, f"{times * 2**n} sec")
        for n in range(20)
        for who, times in (("short", 1), ("long", 100))
    ]
    file = answers(*rows, ("alone", "long", "1000 sec"))
    labels, annotators = aggregate_file(file, "annotator-model").result
    assert labels["alone"] == pytest.approx(100, rel=0.05)
    assert annotators["long"]["bias"] == pytest.approx(2.3, abs=0.05)


def test_dawid_skene_outvotes_those_who_always_say_the_same():
    rows = [
        (n, who, "Cat" if n % 2 or who.startswith("lazy") else "dog")
        for n in range(20)
        for who in ("a", "b", "lazy1", "lazy2", "lazy3")
    ]
    assert labels_of(answers(*rows), "majority")["0"] == "Cat"
    assert list(labels_of(answers(*rows), "dawid-skene").values()) == ["dog", "Cat"] * 10


def test_levels_give_words_an_order():
    file = answers((1, "a", "High"), (1, "b", "low"), (1, "c", "high"), (2, "a", "mid"))
    levels = ["low", "mid", "high"]
    assert labels_of(file, "median", levels=levels) == {"1": "High", "2": "mid"}
    assert labels_of(file, "mean", levels=levels) == {"1": pytest.approx(7 / 3), "2": 2}
    with pytest.raises(InputError, match="row 5: 'mid' is not one of 'low', 'high'"):
        labels_of(file, "median", levels=["low", "high"])


def test_question_names_the_item_unless_another_column_does():
    assert labels_of(table([("q", "a", 1)], ("question", "worker", "answer")), "mean") == {"q": 1}
    file = answers((1, "a", 4, "fluent"), (1, "a", "yes", "true"), extra=["question"])
    assert labels_of(file, "mean", question="fluent") == {"1": 4}
    with pytest.raises(InputError, match=r"several questions \('fluent', 'true'\)"):
        labels_of(file, "majority")
    with pytest.raises(InputError, match="no row has the question 'x'"):
        labels_of(file, "majority", question="x")


@pytest.mark.parametrize(("rule", "bought"), [("exact", 3), ("strong", 2)])
def test_the_truth_only_scores_a_replay(rule, bought):
    file = answers(*((n, who, ("Yes", "no")[n % 2]) for n in range(4) for who in "abcde"))
    truth = table([(0, "yes"), (1, "maybe"), (9, "no")], ("item", "truth"))
    outcome = replay_files(file, truth, rule=rule, most=5)
    assert outcome.result.labels == {"0": "Yes", "1": "no", "2": "Yes", "3": "no"}
    assert outcome.result[1:5] == (0.5, bought, 2, 0.5)
    assert len(outcome.warnings) == 2
    with pytest.raises(InputError, match="no truth is one of the answers"):
        replay_files(file, table([(0, 1)], ("item", "truth")), rule=rule, most=5)


cells = st.sampled_from(["a", "b", " a ", "", "'=1", "item", "x", '"a,b"', '"', "é", "\0"])


@settings(max_examples=300, deadline=None)
@given(st.lists(st.lists(cells, min_size=3, max_size=3) | st.lists(cells, max_size=4), max_size=5))
def test_reading_by_column_agrees_with_reading_by_row(rows):
    lines = ["title", "item,other,x", *map(",".join, rows), ""]
    file = TableFile("f.csv", "\n".join(lines).encode())
    columns = Column("item"), Column("absent", required=False), Column("x")

    def by_column():
        numbers, found = read_coded(file, columns)
        return list(zip(numbers.tolist(), *(each.by_row() for each in found), strict=True))

    def result(read):
        try:
            return read()
        except InputError as error:
            return str(error)

    by_row = result(lambda: read_table(file, columns, lambda *row: row, numbered=True))
    assert result(by_column) == by_row
