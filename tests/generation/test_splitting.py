"""A large set is generated and scored in parts, which must merge to what one pass gives."""

import random

import pytest

from generation import jobs, steps, systems
from generation.datasets import import_dataset
from generation.models import GenerationSet
from generation.sources import resolve_model
from tacomet.errors import InputError
from tacomet.options import GenerateOptions
from tests.support.lab import eventually
from tests.support.samples import made_up_rows, table
from worker.running import result_of, run_to_end


def shuffled_rows(heads):
    rows = made_up_rows(heads)
    random.Random(0).shuffle(rows)
    return rows


def generate(project, model, rows, name, **options):
    data = import_dataset(project, table(rows), name=name, split="test").dataset
    source = resolve_model(project, model, folders_in=jobs.settings.TACOMET_HOME)
    chosen = GenerateOptions(max_new_tokens=4, decoding="nucleus", **options)
    result_of(run_to_end(steps.request_generation(data, source, chosen, name=name)))
    return GenerationSet.objects.get(name=name)


@pytest.mark.django_db(transaction=True)
@pytest.mark.any_database
@pytest.mark.parametrize("options", [{"samples": 1}, {"samples": 3}])
def test_parts_give_what_one_pass_gives(project, tiny_gpt2, tiny_encoder, monkeypatch, options):
    def generate_and_score(name):
        system = generate(project, tiny_gpt2, shuffled_rows(12), name, **options)
        encoder = resolve_model(project, tiny_encoder, folders_in=jobs.settings.TACOMET_HOME)
        result_of(run_to_end(steps.request_evaluation(system, encoder, 2)))
        return list(systems.outputs_of(system).values()), system.evaluations.get().row_scores

    outputs, scores = generate_and_score("whole")
    monkeypatch.setattr(jobs, "TAILS_IN_A_PART", 16)
    monkeypatch.setattr(jobs, "PAIRS_IN_A_PART", 25)
    in_parts, scores_in_parts = generate_and_score("parts")
    assert in_parts == outputs
    assert len({output.row.tail for output in outputs}) > 1
    for figure in ("to_reference", "head_to_reference"):
        assert scores_in_parts[figure] == pytest.approx(scores[figure], abs=1e-6)
    assert scores_in_parts["pairs"] == [pytest.approx(p, abs=1e-6) for p in scores["pairs"]]


@pytest.mark.django_db(transaction=True)
@pytest.mark.any_database
def test_a_long_row_is_named_by_its_place_in_the_whole(project, tiny_gpt2, monkeypatch):
    monkeypatch.setattr(jobs, "TAILS_IN_A_PART", 4)
    rows = [*made_up_rows(3), ("X " + "waits and " * 200, "xEffect", "1 hour", "X sleeps")]
    with pytest.raises(InputError, match="row 10 "):
        generate(project, tiny_gpt2, rows, "g")


@pytest.mark.end_to_end
def test_two_workers_share_a_large_set_and_give_what_one_command_gives(lab, tiny_gpt2):
    rows = shuffled_rows(2 * jobs.TAILS_IN_A_PART // 3)
    lab.json("data", "import", lab.write(table(rows)), "--name", "d", "--split", "test")
    generating = ("generate", "--model", tiny_gpt2, "--data", "d", "--max-new-tokens", 3)
    generating += ("--decoding", "nucleus")
    for _ in range(2):
        lab.start("worker", "--queue", "models")
    lab.json(*generating, "--name", "alone")
    job = lab.json(*generating, "--name", "shared", "--queue")["job"]
    eventually(lambda: lab.json("job", "show", job)["state"] == "done", seconds=200)

    [helper] = [each for each in lab.json("job", "list")["jobs"] if each["kind"] == "help"]
    assert helper["title"] == "Help with: Generate shared"
    for name in ("alone", "shared"):
        lab.json("generations", "export", name, "--out", f"{name}.csv")
    assert (lab.folder / "shared.csv").read_text() == (lab.folder / "alone.csv").read_text()
