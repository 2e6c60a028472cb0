"""Stored models and runs: jobs, experiments and pages."""

import threading
from functools import partial
from pathlib import Path

import pytest
from django.core.files.uploadedfile import SimpleUploadedFile

from experiments.saved import run_file
from models_ml.trip import systems
from reasoning.trip import comparing, jobs, runs, steps
from reasoning.trip.data import store_data
from reasoning.trip.models import TripComparison, TripData, TripModel, TripRun
from tacomet.errors import InputError
from tacomet.trip import trip_options
from tests.experiments.test_dashboard import crawl
from tests.reasoning.trip.samples import WIKIHOW, jsonl, official, quick_settings, records
from tests.support.samples import TEST_FILE, TRAIN_FILE
from worker import storage
from worker.models import Job
from worker.running import Run, result_of, run_to_end
from worker.services import cancel

pytestmark = pytest.mark.django_db(transaction=True)
QUICK = "train = { epochs = 1, detector_layers = 1 }\n"
FILES = '[trip]\ntrain = "train.jsonl"\ntest = "test.jsonl"\n'
SYSTEM = '[[trip.systems]]\nname = "s"\n'


@pytest.fixture
def model(project, tiny_encoder, tmp_path):
    data, _ = store_data(project, jsonl(records(2), "train.jsonl"))
    options = trip_options("tiered", quick_settings("tiered"))
    base = steps.choose_base(project, options, tiny_encoder, folders_in=tmp_path)
    result_of(run_to_end(steps.request_training(steps.Training(data, options, base), name="m")))
    return TripModel.objects.get()


@pytest.fixture
def experiment(project, tmp_path):
    for file in (jsonl(records(4), "train.jsonl"), jsonl(records(5, first=4), "test.jsonl")):
        (tmp_path / file.name).write_bytes(file.data)

    def run(text):
        (tmp_path / "e.toml").write_text(text)
        job = run_file(project, tmp_path / "e.toml").job
        return result_of(run_to_end(job))

    return run


def test_stories_that_were_trained_on_are_known_under_other_ids(project, model):
    rows = records(5, first=1)
    for at, row in enumerate(rows):
        row["example_id"] = row["stories"][0]["story_id"] = f"new-{at}"
    data, _ = store_data(project, jsonl(rows))
    [warning] = result_of(run_to_end(steps.request_run(model, data)))["warnings"]
    assert "trained on the base stories of 2 of these 10 pairs" in warning
    assert comparing.compare_runs([TripRun.objects.get()]).systems[0].seen == 2


def test_interrupted_training_goes_on_to_the_same_model(project, model, tiny_encoder, monkeypatch):
    stopping, advance = threading.Event(), Run.advance

    def advance_until_stopped(run, phase, done, total, *, loss=None):
        if loss is not None:
            stopping.set()
        advance(run, phase, done, total, loss=loss)

    monkeypatch.setattr(Run, "advance", advance_until_stopped)
    options = trip_options("tiered", quick_settings("tiered"))
    base = steps.choose_base(project, options, tiny_encoder, folders_in=Path())
    training = steps.Training(model.data, options, base)
    assert run_to_end(steps.request_training(training, name="twin"), stopping).state == "stopped"
    job = run_to_end(steps.request_training(training, name="twin"))
    assert job.log.filter(text__startswith="Resumed").exists()
    assert TripModel.objects.get(name="twin").content_hash == model.content_hash


def test_an_interrupted_prediction_goes_on_from_its_last_part(project, model, monkeypatch):
    data, _ = store_data(project, jsonl(records(3, first=2)))
    run_to_end(steps.request_run(model, data, name="whole"))
    stopping, parts, load = threading.Event(), [], systems.load

    def predict_until_stopped(folder, problems, progress):
        parts.append(len(problems))
        if len(parts) == 2:
            stopping.set()
        return load(folder)(problems, progress)

    monkeypatch.setattr(jobs, "PAIRS_BETWEEN_SAVES", 4)
    monkeypatch.setattr(systems, "load", lambda folder: partial(predict_until_stopped, folder))
    assert run_to_end(steps.request_run(model, data, name="parts"), stopping).state == "stopped"
    assert run_to_end(steps.request_run(model, data, name="parts")).state == "done"
    assert parts == [4, 2, 2]
    in_parts, whole = (list(runs.answers_of(run)) for run in TripRun.objects.all())
    assert in_parts == whole


def test_an_experiment_averages_seeds_joins_folds_and_skips_what_is_done(
    experiment, tiny_encoder, tmp_path
):
    text = f"{FILES}folds = 2\nseeds = [0, 1]\n{SYSTEM}{QUICK}"
    text += f'variant = "tiered"\nbase = "{tiny_encoder}"\n'
    result = experiment(text)
    assert (len(result["steps"]), result["warnings"]) == (12, [])
    on_test, on_folds = (TripComparison.objects.get(pk=pk).runs for pk in result["trip"])
    for chosen, pairs in ((on_test, 10), (on_folds, 8)):
        [system] = comparing.compare_runs(chosen).systems
        assert (system.name, list(map(len, system.passed)), system.seen) == ("s", [pairs] * 2, 0)
    with pytest.raises(InputError, match="Choose all of its folds"):
        comparing.compare_runs(on_folds[:3])
    with pytest.raises(InputError, match="different files"):
        comparing.compare_runs([on_test[0], on_folds[0]])

    (tmp_path / "broken").mkdir()
    (tmp_path / "broken/config.json").write_text("{}")
    again = experiment(f'{text}[[trip.systems]]\nname = "gone"\nbase = "broken"\noptional = true')
    assert all(step["skipped"] for step in again["steps"])
    assert (again["trip"], "gone is left out" in again["warnings"][0]) == (result["trip"], True)


def test_the_comet_variant_starts_from_a_system_of_its_experiment(
    experiment, tiny_gpt2, tiny_encoder
):
    result = experiment(
        f'[data]\ntrain = "{TRAIN_FILE}"\ntest = "{TEST_FILE}"\n'
        f'[evaluate]\nencoder = "{tiny_encoder}"\nlayer = 1\n'
        f'[[systems]]\nname = "c"\nbase = "{tiny_gpt2}"\ntrain = {{ epochs = 1 }}\n'
        f"generate = {{ max_new_tokens = 2 }}\n"
        f'{FILES}{SYSTEM}variant = "comet"\nbase = "c"\n{QUICK}'
    )
    assert ("/reports/" in result["page"], len(result["trip"])) == (True, 1)
    assert TripModel.objects.get().lineage["base"]["name"] == "e-c"


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        (FILES.replace("test.", "train.") + SYSTEM, "8 of its pairs, such as 0-C0, share a base"),
        (FILES + "folds = 5\n" + SYSTEM, "only 4 base stories"),
        ('[trip]\ntrain = "a"\n' + SYSTEM, "give test"),
        (FILES + SYSTEM + 'variant = "comet"', "comet needs a model"),
        (FILES + SYSTEM + 'variant = "wikihow"', "give wikihow, a file"),
        (FILES + SYSTEM + 'train = { pooling = "max" }', r"systems\[1\]: pooling: joint does not"),
        (FILES + SYSTEM * 2, "two systems are named"),
        ("[studies]\n" + FILES + SYSTEM, r"studies: this needs \[\[systems"),
    ],
)
def test_a_mistake_is_refused_before_any_job(experiment, text, cause):
    with pytest.raises(InputError, match=cause):
        experiment(text)
    assert not Job.objects.exists()


def test_every_step_starts_from_a_page(researcher, model):
    def send(path, file=None, **fields):
        upload = {"file": SimpleUploadedFile(file.name, file.data)} if file else {}
        response = researcher.post(path, fields | upload)
        assert response.status_code == 302, response.text
        if job := Job.objects.filter(state="queued").first():
            result_of(run_to_end(job))
        return researcher.get(response.url).text

    rows = records(5, first=2)
    rows[0]["example_id"] = "<i>odd"
    send("/trip/files/new/", official(test=rows), split="test")
    test = TripData.objects.get(name="www test")
    fields = {"pairs": model.data_id, "base": "never/loaded", "name": "w", "wikihow_epochs": 2}
    steps_file = SimpleUploadedFile(WIKIHOW.name, WIKIHOW.data)
    researcher.post("/trip/train/wikihow/", fields | {"wikihow": steps_file})
    asked = Job.objects.get(state="queued")
    assert asked.arguments["options"]["wikihow_epochs"] == 2
    assert storage.read(steps.key_of_kept(asked.arguments["wikihow"])) == WIKIHOW.data
    cancel(asked)
    send("/trip/runs/new/", model=model.pk, pairs=test.pk)
    answers = [{"example_id": row["example_id"], "label": row["label"]} for row in rows]
    answers[0] |= {"conflict": [1, 3], "effects": {"fan": {"power": 2}}}
    answers[1]["label"] = 1 - answers[1]["label"]
    assert "Wrong conflict (8)" in send("/trip/runs/import/", jsonl(answers), pairs=test.pk)

    imported = TripRun.objects.first()
    listed = researcher.get(f"{imported.get_absolute_url()}?failed=verifiability")
    [(answer, _, _)] = listed.context["rows"]
    pair = researcher.get(f"{imported.get_absolute_url()}pairs/{answer.pk}/?failed=verifiability")
    assert (pair.context["next"], "&lt;i&gt;odd" in pair.text) == (None, True)
    assert all(mark in pair.text for mark in ("gold evidence", "predicted breakpoint", ">wrong<"))

    compared = send(
        "/trip/comparisons/new/", run=list(TripRun.objects.values_list("pk", flat=True))
    )
    for said in ("official train split", "train (4 pairs)", "not stated", "Holm", "75.2"):
        assert said in compared

    stories = {"first_story": "Ann lost the key. Ann used the key.", "model": model.pk}
    refused = researcher.post("/trip/check/", stories | {"second_story": "A. B. C."})
    assert "must be equally long" in refused.text
    checked = send("/trip/check/", **stories, second_story="Ann got the key. Ann used the key.")
    assert (">implausible<" in checked, "Ann, key" in checked) == (True, True)
    assert Job.objects.first().queue == Job.Queue.INTERACTIVE
    assert any(path.startswith("/trip/train/wikihow/") for path in crawl(researcher))
