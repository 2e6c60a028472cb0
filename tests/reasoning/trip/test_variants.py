"""What `trip train` and `trip predict` promise of every variant."""

import json
from pathlib import Path

import pytest
from click.testing import CliRunner

from config.cli import main
from reasoning.trip.models import TripRun
from tacomet.trip.options import VARIANTS
from tests.reasoning.trip.samples import WIKIHOW, jsonl, quick_settings, records

pytestmark = pytest.mark.django_db(transaction=True)


def disguised(row, number):
    """With no answer, other ids, its stories swapped, and its entities in another order."""

    def blanked(story):
        states = [
            {name: [[entity, 0] for entity, _ in rows] for name, rows in reversed(entry.items())}
            for entry in story["states"]
        ]
        return {"story_id": number, "sentences": story["sentences"], "states": states}

    return {"example_id": f"x{number}", "stories": [blanked(s) for s in reversed(row["stories"])]}


@pytest.fixture
def trip(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)

    def call(*arguments):
        done = CliRunner().invoke(main, ["trip", *map(str, arguments), "--json"])
        assert done.exit_code == 0, (done.output, done.exception)
        return json.loads(done.stdout)

    return call


@pytest.mark.parametrize(
    ("variant", "flags"), [*((name, []) for name in VARIANTS), ("joint", ["--hide-difference"])]
)
def test_only_a_pairs_own_sentences_and_entities_decide_its_answer(
    trip, tmp_path, tiny_encoder, tiny_gpt2, variant, flags
):
    def written(file):
        (tmp_path / file.name).write_bytes(file.data)
        return file.name

    def answers(rows):
        trip("predict", written(jsonl(rows)), "--model", "m", "--out", "out.jsonl")
        lines = map(json.loads, (tmp_path / "out.jsonl").read_text().splitlines())
        return {line.pop("example_id"): line for line in lines}

    settings = [f"--{k.replace('_', '-')}={v}" for k, v in quick_settings(variant).items()]
    settings += ["--base", tiny_gpt2 if variant == "comet" else tiny_encoder, *flags]
    settings += ["--wikihow", written(WIKIHOW)] * (variant == "wikihow")
    trip("train", written(jsonl(records(2))), "--name", "m", "--variant", variant, *settings)

    rows = records(3, first=5)
    for story in rows[0]["stories"]:  # so that the others would be padded beside it
        story["sentences"].append("After a long and rather tiring day, everyone went home to bed.")
    plain = answers(rows)
    scores = trip("score", "out.jsonl", "--gold", "pairs.jsonl")
    assert [scores[key] for key in ("accuracy", "consistency", "verifiability")] == list(
        TripRun.objects.get().scores
    )

    expected = {
        f"x{at}": answer | {"label": 1 - answer["label"]}
        for at, answer in enumerate(plain.values())
    }
    hidden = [disguised(row, at) for at, row in enumerate(rows)]
    assert answers(hidden[::-1]) == expected
    assert answers(hidden[3:4]) == {"x3": expected["x3"]}


def test_a_model_in_the_foreground_gives_way_to_annotators(trip, tiny_encoder, lowered_priority):
    Path("pairs.jsonl").write_bytes(jsonl(records(2)).data)
    trip("gold", "pairs.jsonl", "--out", "gold.jsonl")
    assert not lowered_priority
    trip("train", "pairs.jsonl", "--name", "m", "--base", tiny_encoder, "--epochs", 1)
    assert lowered_priority == [10]
