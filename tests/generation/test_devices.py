import pytest

from generation import steps
from generation.datasets import import_dataset
from generation.sources import location_of, resolve_model
from tacomet.errors import InputError
from tacomet.options import TrainOptions
from tacomet.tables import TableFile
from tests.support.gpus import pretend_gpus
from tests.support.lab import eventually
from tests.support.samples import TRAIN_FILE
from worker.running import run_to_end


@pytest.mark.django_db(transaction=True)
@pytest.mark.any_database
def test_work_that_needs_a_gpu_never_runs_on_a_cpu(project, tiny_gpt2, tmp_path, monkeypatch):
    monkeypatch.setattr("torch.cuda.is_available", lambda: False)
    data = import_dataset(project, TableFile.at(TRAIN_FILE), name="d").dataset
    base, options = (
        resolve_model(project, tiny_gpt2, folders_in=tmp_path),
        TrainOptions(needs_gpu=True),
    )
    job = run_to_end(steps.request_training(data, base, options, name="m"))
    assert (job.state, "finds no GPU" in job.error) == ("failed", True)
    assert job.arguments["fingerprint"] == steps.training_fingerprint(data, base, TrainOptions())


@pytest.mark.django_db
def test_another_hosts_folder_must_hold_the_same_model(project, tmp_path, settings):
    (config := tmp_path / "config.json").write_text("{}")
    source = resolve_model(project, ".", folders_in=tmp_path)
    settings.STORAGE_URL = "s3://bucket"
    assert location_of(source) == str(tmp_path)
    config.write_text('{"other": 1}')
    with pytest.raises(InputError, match="does not have the model"):
        location_of(source)


@pytest.mark.end_to_end
def test_a_job_waits_for_the_gpu_workers_that_serve_starts(lab, tiny_gpt2):
    lab.json("data", "import", TRAIN_FILE, "--name", "d")
    lab.start("worker", "--queue", "models")
    training = "train", "--data", "d", "--base", tiny_gpt2, "--epochs", 1, "--queue"
    waiting = lab.json(*training, "--name", "a", "--needs-gpu", "--devices", 2)["job"]
    taken = lab.json(*training, "--name", "b")["job"]

    def state_of(job):
        return lab.json("job", "show", job)["state"]

    eventually(lambda: state_of(taken) == "done")
    assert state_of(waiting) == "queued"
    lab.env["PATH"] = pretend_gpus(lab.folder, 2)
    lab.env.pop("CUDA_VISIBLE_DEVICES", None)
    lab.serve()
    eventually(lambda: state_of(waiting) == "failed")  # taken, though torch finds no such GPUs
    assert "finds no GPU" in lab.json("job", "show", waiting)["error"]
