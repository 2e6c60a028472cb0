"""Experiments on the dashboard."""

import tomllib

import pytest
from django.core.files.uploadedfile import SimpleUploadedFile
from django.db import connection
from django.db.migrations.executor import MigrationExecutor
from django.utils import timezone

from accounts.models import Membership, Role
from experiments import saved
from experiments.keeping.deleting import Deletion, delete
from experiments.loops import loops_of
from experiments.models import SavedExperiment
from generation.models import Dataset, TrainedModel
from tests.support.samples import TEST_FILE, TRAIN_FILE
from tests.support.team import work
from worker import uploads
from worker.models import Upload

pytestmark = pytest.mark.django_db(transaction=True)


def sent(path, name=None):
    return SimpleUploadedFile(name or path.name, path.read_bytes())


def loop(name):
    [found] = loops_of(SavedExperiment.objects.filter(name=name).select_related("job"))
    return {stage.name: stage.state for stage in found.stages}, found.action.label


def test_an_experiment_is_made_run_cloned_edited_and_run_again(researcher, tiny_hub):
    form = {"name": "e", "bases": "tiny/gpt2\r\ntiny/missing", "epochs": 1, "tasks": "validity"}
    files = {"train": sent(TRAIN_FILE, "rows.jsonl"), "test": sent(TEST_FILE, "rows.jsonl")}
    page = researcher.post("/experiments/new/", form | files).url
    stages = ["Data", "Finetune", "Generate", "Score", "Ask people", "Report"]
    assert loop("e") == (dict.fromkeys(stages, "waiting"), "Run")
    researcher.post(f"{page}run/")
    work()
    assert loop("e") == (
        dict(zip(stages, ["done", "failed", *["waiting"] * 4], strict=True)),
        "See why it stopped",
    )
    assert "tiny/missing cannot be loaded" in researcher.get("/").text
    assert dict(Dataset.objects.get().splits.values_list("name", "row_count"))["train"] > 100

    copy = researcher.post(f"{page}clone/").url
    text = researcher.get(f"{copy}download.toml").getvalue().decode()
    assert tomllib.loads(text)["name"] == "e-copy"
    refused = researcher.post(copy, {"text": text.replace("epochs", "epoch")})
    assert "did you mean epochs" in refused.context["form"].errors["text"][0]
    assert "epoch = 1" in refused.text
    researcher.post(copy, {"text": text.replace("missing", "llama")})
    researcher.post(f"{copy}run/")
    work()
    states = [*["done"] * 4, "open", "provisional"]
    assert loop("e-copy") == (
        dict(zip(stages, states, strict=True)),
        "Get answers to the validity study",
    )
    assert TrainedModel.objects.count() == 2  # the first was not trained again
    delete(data := Dataset.objects.get(), Deletion(data).digest)
    assert loop("e-copy")[1] == "Run"


def test_a_page_reads_no_file_of_the_servers(researcher):
    text = f"[[systems]]\nname = 'x'\nfile = '{TEST_FILE}'\n"
    page = researcher.post(
        "/experiments/upload/", {"file": SimpleUploadedFile("e.toml", text.encode())}
    ).url
    assert loop("e")[1] == "Add its files"
    assert "has not been added yet" in researcher.post(f"{page}run/", follow=True).text
    researcher.post(f"{page}attach/", {"key": f"systems: {TEST_FILE}", "file": sent(TEST_FILE)})
    assert researcher.post(f"{page}run/").url.startswith("/jobs/")


def test_a_command_keeps_its_files_and_leaves_an_edited_experiment_alone(project, tmp_path):
    (path := tmp_path / "e.toml").write_text(
        f"# Why\n[[systems]]\nname = 'x'\nfile = '{TEST_FILE}'\n"
    )
    for _ in range(2):
        saved.run_file(project, path)
    experiment = SavedExperiment.objects.get()
    assert "# Why" in saved.clone(experiment).text
    saved.edit(experiment, experiment.text + "# Edited\n")
    saved.run_file(project, path)
    assert SavedExperiment.objects.get(name="e").text.endswith("# Edited\n")

    uploads.keep(project, uploads.TableFile("first", b"x"))
    Upload.objects.update(used_at=timezone.now() - uploads.KEPT_FOR)
    uploads.keep(project, uploads.TableFile("second", b"x"))
    uploads.forget_expired()
    assert {upload.name for upload in Upload.objects.all()} == {TEST_FILE.name, "second"}


def test_a_store_from_before_teams_opens_with_its_owner_and_its_experiments():
    earlier = [("accounts", "0001_initial"), ("experiments", "0002_report_extras")]
    earlier.append(("worker", "0002_interactive_queue"))
    (executor := MigrationExecutor(connection)).migrate(earlier)
    try:
        old = executor.loader.project_state(earlier).apps.get_model
        old("accounts", "User").objects.create(username="owner")
        project = old("accounts", "Project").objects.create(name="default")
        definition = {"name": "e", "systems": [{"name": "x", "file": "x.csv"}]}
        arguments = {"definition": definition}
        old("worker", "Job").objects.create(project=project, kind="experiment", arguments=arguments)
    finally:
        (executor := MigrationExecutor(connection)).migrate(executor.loader.graph.leaf_nodes())
    owner = Membership.objects.get()
    assert (owner.role, owner.user.is_superuser) == (Role.OWNER, True)
    assert tomllib.loads(SavedExperiment.objects.get().text) == definition
    assert loop("e")[1] == "Watch it run"
