import json
from contextlib import suppress

import pytest
from hypothesis import given
from hypothesis import strategies as st

from tacomet.errors import InputError
from tacomet.tables import TableFile
from tacomet.trip import Example, folds, read_examples, read_pairs, trip_options
from tacomet.trip.attributes import INDEX_OF
from tacomet.trip.entities import find_entities
from tacomet.trip.reading import read_as_far_as_it_goes, read_with_answers
from tacomet.trip.typed import as_typed, typed_problem
from tests.reasoning.trip.samples import jsonl, official, records

POWER = INDEX_OF["power"]
JSON_VALUES = st.recursive(
    st.none() | st.booleans() | st.integers(-2, 9) | st.text(max_size=3),
    lambda inner: st.lists(inner, max_size=3) | st.dictionaries(st.just("power"), inner),
    max_leaves=6,
)


def test_a_transition_is_split_into_its_precondition_and_effect():
    example = read_examples(jsonl(records(1)))[1]
    assert (example.label, example.conflict, example.story_id) == (1, (1, 3), "0")
    assert example.problem.differing == (1,)
    assert example.problem.stories[0].entities[1:3] == (("Ann", "lamp"), ("Ann",))
    assert example.states[0][1].preconditions["lamp", POWER] == 2
    assert (example.effects["lamp", POWER], example.preconditions["lamp", POWER]) == (1, 2)


def test_the_irregular_rows_of_the_real_files(public_data):
    dev, test = (
        {each.example_id: each for each in read_examples(public_data / f"trip/{split}.jsonl")}
        for split in ("dev", "test")
    )
    assert (len(dev), len(test)) == (322, 351)
    assert test["732-C1"].conflict[1] == 4
    assert test["732-C1"].preconditions == {}  # its breakpoint has no entry in states
    for example in (*dev.values(), *test.values()):  # three list a clash after the breakpoint
        assert example.conflict[0] < example.conflict[1]
        assert example.problem.differing[0] in example.conflict


def test_the_official_file_is_read_by_split_and_its_unusable_pairs_are_named():
    train, test = records(2), records(1, first=2)
    train[0]["stories"][1]["confl_sents"] = []
    file = official(train=train, dev=[], test=test)
    assert read_examples(file, "test") == read_examples(jsonl(test))
    found = read_with_answers(file, usual_split="train")
    assert (len(found.pairs), found.split) == (3, "train")
    assert "1 pair left out. train pair 1: confl_sents has no sentence" in found.warnings[0]
    with pytest.raises(InputError, match="name one of train, dev, test"):
        read_pairs(file)
    with pytest.raises(InputError, match="has no splits"):
        read_pairs(jsonl(test), "test")


def test_a_file_of_only_sentences_can_be_predicted_but_not_trained_on():
    bare = [
        {
            "example_id": row["example_id"],
            "stories": [{"sentences": s["sentences"]} for s in row["stories"]],
        }
        for row in records(1)
    ]
    found = read_as_far_as_it_goes(jsonl(bare))
    assert not isinstance(found.pairs[0], Example)
    assert "row 1: label is missing" in found.no_answers
    assert "found in the sentences" in found.warnings[0]
    assert found.pairs[0].problem == read_pairs(jsonl(records(1)))[0].problem
    with pytest.raises(InputError, match="row 2: label is missing"):
        read_examples(jsonl(bare))


@pytest.mark.parametrize(
    ("spoil", "cause"),
    [
        (lambda row: row.update(label=2), "label is '2'; it must be 0 or 1"),
        (lambda row: row.update(label=0), "the other story is marked as the plausible one"),
        (lambda row: row.update(example_id="0-C0"), "'0-C0' is also the id of row 1"),
        (lambda row: row["stories"].pop(), "a list of two objects"),
        (lambda row: row["stories"][0]["sentences"].append("Hm."), "have 5 and 4 sentences"),
        (lambda row: row["stories"][0].update(breakpoint=4), "from 0 to 3"),
        (lambda row: row["stories"][0].update(confl_sents=[3]), "no sentence before"),
        (lambda row: row["stories"][0]["states"][0].update(hue=[]), "no attribute 'hue'"),
        (lambda row: row["stories"][0]["states"][0].update(wet=[["x", 9]]), "wet of 'x' is '9'"),
        (lambda row: row["stories"][0].update(row["stories"][1]), "the two stories are the same"),
    ],
)
def test_a_fault_is_named_with_its_row(spoil, cause):
    rows = records(1)
    spoil(rows[1])
    with pytest.raises(InputError, match=f"pairs.jsonl: row 2: .*{cause}"):
        read_examples(jsonl(rows))


@given(
    key=st.sampled_from(
        [
            "sentences",
            "states",
            "entities",
            "breakpoint",
            "confl_sents",
            "confl_pairs",
            "story_id",
            "stories",
            "label",
        ]
    ),
    side=st.sampled_from([0, 1, None]),
    value=JSON_VALUES,
)
def test_any_value_anywhere_is_read_or_refused(key, side, value):
    [row, _] = records(1)
    (row if side is None else row["stories"][side])[key] = value
    with suppress(InputError):
        assert read_as_far_as_it_goes(jsonl([row])).pairs[0].problem.differing


@pytest.mark.parametrize("encoding", ["utf-8-sig", "utf-16"])
def test_a_pretty_printed_list_from_windows_reads_the_same(encoding):
    saved = json.dumps(records(2), indent=2).replace("\n", "\r\n").encode(encoding)
    assert read_examples(TableFile("a.json", saved)) == read_examples(jsonl(records(2)))


@pytest.mark.parametrize("has_ids", [True, False])
def test_folds_keep_a_base_story_together_and_hold_each_out_once(has_ids):
    rows = records(7)
    for story in (story for row in rows for story in row["stories"] if not has_ids):
        del story["story_id"]
    examples = read_examples(jsonl(rows))
    held = []
    for train, held_out in folds(examples, 3):
        base_stories = [
            {e.example_id.partition("-")[0] for e in part} for part in (train, held_out)
        ]
        assert base_stories[0].isdisjoint(base_stories[1])
        held += [example.example_id for example in held_out]
    assert sorted(held) == sorted(row["example_id"] for row in rows)


def test_entities_are_found_in_nearly_all_real_sentences(public_data):
    pairs = read_pairs(public_data / "trip/dev.jsonl")
    named = {
        s: set(names)
        for p in pairs
        for story in p.problem.stories
        for s, names in zip(*story, strict=True)
    }
    found = {sentence: set(find_entities(sentence)) for sentence in named}
    right = sum(len(named[sentence] & found[sentence]) for sentence in named)
    assert right > 0.95 * max(sum(map(len, each.values())) for each in (named, found))


def test_typed_stories_may_be_numbered_or_run_on_and_may_name_their_entities():
    problem = typed_problem(
        "1. Mr. Li quickly opened the red box.\r\n\r\n2. [He] ate it [up].",
        "Mr. Li lost the TV. [He] ate it [up].",
    )
    one, other = problem.stories
    assert one.sentences == ("Mr. Li quickly opened the red box.", "He ate it up.")
    assert (one.entities, other.entities[0]) == ((("Li", "red box"), ("He", "up")), ("Li", "TV"))
    assert typed_problem(as_typed(one), as_typed(other)) == problem


def test_a_setting_of_another_variant_is_refused():
    assert trip_options("joint", {"hide_difference": True, "pooling": None}).hide_difference
    with pytest.raises(
        InputError, match="hide_difference: tiered does not read this; it is for joint"
    ):
        trip_options("tiered", {"hide_difference": True})
