import json
import re

import pytest

from tacomet.errors import InputError
from tacomet.tables import TableFile
from tacomet.trip import (
    Prediction,
    gold_prediction,
    read_examples,
    score,
    tiers_passed,
    trip_options,
)
from tacomet.trip.attributes import INDEX_OF
from tacomet.trip.comparison import System, compare_systems
from tacomet.trip.marking import marked_states, marked_stories
from tacomet.trip.prediction_files import Answer, read_predictions, save_predictions
from tacomet.trip.published import published_as
from tests.reasoning.trip.samples import jsonl, official, records

POWER, EXIST = ("lamp", INDEX_OF["power"]), ("lamp", INDEX_OF["exist"])
GOLD = read_examples(jsonl(records(2)))


@pytest.mark.parametrize(
    ("prediction", "passed"),
    [
        (Prediction(1, (1, 3), {POWER: 1}), 0),
        (Prediction(0), 1),
        (Prediction(0, (2, 3), {POWER: 1}), 1),
        (Prediction(0, (1, 3)), 2),
        (Prediction(0, (1, 3), {POWER: 0, EXIST: 2}), 2),  # unknown and default say nothing
        (Prediction(0, (1, 3), {POWER: 2}), 2),  # that is its precondition
        (Prediction(0, (1, 3), {POWER: 1}, {("cat", POWER[1]): 1}), 2),
        (Prediction(0, (1, 3), {POWER: 1, EXIST: 2}), 3),
        (Prediction(0, (1, 3), {}, {POWER: 2}), 3),
    ],
)
def test_each_tier_needs_the_one_below(prediction, passed):
    assert tiers_passed(GOLD[0], prediction) == passed


def test_the_gold_answers_reach_the_ceiling(public_data):
    test = read_examples(public_data / "trip/test.jsonl")
    assert score(test, list(map(gold_prediction, test))) == (1, 1, 349 / 351)
    short = [each.example_id for each in test if tiers_passed(each, gold_prediction(each)) < 3]
    assert sorted(short) == ["732-C0", "746-C1"]


@pytest.mark.parametrize("suffix", [".jsonl", ".csv", ".xlsx"])
def test_predictions_read_back_equal_in_any_order(tmp_path, suffix):
    answers = [Answer(each.example_id, gold_prediction(each)) for each in GOLD]
    answers[0] = Answer(GOLD[0].example_id, Prediction(1), seen=True)
    save_predictions(path := tmp_path / f"p{suffix}", answers[::-1])
    read, [warning] = read_predictions(TableFile.at(path), GOLD)
    assert read == answers
    assert "trained on the base stories of 1 of these 4 pairs" in warning


def test_other_tools_files_are_scored_as_far_as_they_go():
    def scored(file):
        answers, warnings = read_predictions(file, GOLD)
        return score(GOLD, [answer.prediction for answer in answers]), " ".join(warnings)

    labels = "ID;label;prediction\n" + "".join(f"{e.example_id};{e.label};0.0\n" for e in GOLD)
    scores, warning = scored(TableFile("p.csv", labels.encode()))
    assert (scores, "only accuracy" in warning) == ((0.5, 0, 0), True)
    pairs = [{"example_id": e.example_id, "label": e.label, "conflict": [[3, 1]]} for e in GOLD]
    assert scored(jsonl(pairs)) == ((1, 1, 0), "pairs.jsonl gives no states, so verifiability is 0")
    scores, warning = scored(jsonl(records(2)))
    assert (scores, "the gold answers' scores" in warning) == ((1, 1, 1), True)


@pytest.mark.parametrize("answer", [{"prediction": 0}, {"label": 0}])
def test_an_answer_written_into_a_pair_earns_none_of_its_gold(answer):
    whole = [record | answer | {"confl_pairs": [[1, 3]]} for record in records(2)]
    for rows in (whole, [{k: v for k, v in row.items() if k != "stories"} for row in whole]):
        answers, _ = read_predictions(jsonl(rows), GOLD)
        assert score(GOLD, [each.prediction for each in answers]) == (0.5, 0, 0)


@pytest.mark.parametrize(
    ("last", "cause"),
    [
        ({"example_id": "9-C9"}, "row 4: the gold file has no pair with the id '9-C9'"),
        ({"example_id": "0-C1"}, "row 4: '0-C1' was already answered in row 2"),
        ({"conflict": [1, 4]}, "row 4: a sentence of conflict is '4'"),
        ({"conflict": [1, 2, 3]}, "row 4: conflict must be two"),
        ({"effects": {"lamp": {"power": 3}}}, "row 4: power of 'lamp' is '3'"),
        ({"effects": [1]}, "row 4: effects must be an object"),
    ],
)
def test_a_fault_in_predictions_is_named(last, cause):
    rows = [{"example_id": each.example_id, "label": 0} for each in GOLD]
    rows[-1] |= last
    with pytest.raises(InputError, match=cause):
        read_predictions(jsonl(rows), GOLD)


def test_missing_pairs_are_named_and_never_dropped():
    file = jsonl([{"example_id": "0-C0", "label": 0}])
    with pytest.raises(InputError, match="no answer for 3 of 4 pairs: '0-C1', '1-C0', '1-C1'"):
        read_predictions(file, GOLD)
    assert read_predictions(file, GOLD, allow_missing=True).answers[1:] == [None] * 3


@pytest.mark.end_to_end
def test_scoring_the_gold_answers_loads_no_model_or_database(lab):
    pairs = lab.write(official(dev=[], test=records(5)))
    assert lab.json("trip", "gold", pairs, "--out", "gold.csv")["pairs"] == 10
    assert "reads that file" in lab.call("trip", "gold", pairs, "--out", pairs).stderr
    lab.env["PYTHONPROFILEIMPORTTIME"] = "1"
    done = lab.call("trip", "score", "gold.csv", "--gold", pairs, "--json")
    assert json.loads(done.stdout)["verifiability"] == 1
    assert set(re.findall(r"\| +(click|django|torch)$", done.stderr, re.MULTILINE)) == {"click"}
    assert not lab.home.exists()


def test_copies_of_a_base_story_do_not_narrow_an_interval():
    def interval(copies, story_of):
        system = System("s", [[3 * (at % 2) for at in range(40) for _ in range(copies)]])
        compared = compare_systems([system], [story_of(at) for at in range(40 * copies)])
        return compared.figure(system, "accuracy").interval

    alone = interval(1, str)
    assert interval(4, lambda at: str(at // 4)) == pytest.approx(alone)
    assert interval(4, str).low > alone.low + 0.05


def test_seeds_are_averaged_and_all_tests_are_corrected_together():
    strong = System("strong", [[3] * 30 + [1] * 10, [3] * 20 + [1] * 20])
    weak = System("weak", [[1] * 39 + [0]])
    facts = compare_systems([strong, weak], list(map(str, range(40)))).as_json()
    assert facts["systems"][0]["consistency"] == 0.625
    assert facts["systems"][0]["sd_between_seeds"]["consistency"] == pytest.approx(0.25 / 2**0.5)
    accuracy, consistency, _ = facts["comparisons"]
    assert (accuracy["higher"], consistency["higher"]) == (None, "strong")
    assert consistency["p_holm"] == pytest.approx(3 * consistency["p"])


def test_a_replication_stands_beside_its_own_published_figures():
    def beside(variant, base, **settings):
        found = published_as(variant, base, trip_options(variant, settings).model_dump())
        return found and found.text

    assert beside("tiered", "FacebookAI/roberta-large") == "75.2 / 18.8 / 5.7"
    assert beside("tiered", "roberta-large", omit_loss="story") == "73.6 / 22.4 / 10.6"
    assert beside("wikihow", "google-bert/bert-base-uncased") == "38.2 / 0.0 / 0.0"
    assert beside("comet", "tacomet", pooling="average") == "58.9 / 1.2 / 0.0"
    assert beside("tiered", "distilbert/distilbert-base-uncased") is None


def test_marks_show_where_a_prediction_and_the_gold_answer_part():
    prediction = Prediction(0, (0, 3), {POWER: 1})
    sound, broken = marked_stories(GOLD[0].problem, prediction, GOLD[0])
    assert not any(sentence.predicted or sentence.gold for sentence in sound.sentences)
    assert [(s.predicted, s.gold) for s in broken.sentences] == [
        ("evidence", ""), ("", "evidence"), ("", ""), ("breakpoint", "breakpoint"),
    ]  # fmt: skip
    assert [
        (s.when, s.predicted, s.gold, s.is_wrong) for s in marked_states(prediction, GOLD[0])
    ] == [
        ("after sentence 1", "unpowered", "unknown", True),
        ("before sentence 4", "", "powered", False),
    ]
