"""Experiments on the dashboard."""

import shutil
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
from tacomet.errors import InputError
from tests.support.samples import TEST_FILE, TRAIN_FILE
from tests.support.team import work
from worker import uploads
from worker.models import Job, Upload
from worker.running import result_of, run_to_end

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


SYSTEM = "[data]\ntest = 'rows.jsonl'\n[[systems]]\nname = 'x'\n"
UNTUNED = SYSTEM + "model = 'tiny/gpt2'\n"


@pytest.mark.parametrize(
    ("text", "refusal"),
    [
        (SYSTEM + "model = 'FOLDER'", "is not a stored model or"),
        (SYSTEM + "model = '../../model'", "is not a stored model or"),
        (UNTUNED + "[evaluate]\nencoder = 'FOLDER'\nlayer = 1", "is not a stored model or"),
        (UNTUNED + "[judge]\nmodel = 'FOLDER'", "is not a stored model or"),
        (UNTUNED + "[data.translate]\nmodel = 'FOLDER'", "is not a stored model or"),
        (UNTUNED + "[data.translate]\nmodel = 'm'\nendpoint = 'ADDRESS'", "not an address"),
        (UNTUNED.replace("test = 'rows.jsonl'", "fetch = 'ADDRESS'"), "timeatomic-en"),
        (UNTUNED.replace("test =", "folder = 'FOLDER'\ntrain = 'own.jsonl'\ntest ="), "not been"),
        (UNTUNED + "[rank]\nutterances = 'FOLDER/own.jsonl'\nactions = 'a'", "not been added"),
        ("[trip]\ntrain = 'FOLDER/own.jsonl'\nfolds = 2\nsystems = [{name = 'x'}]", "not been"),
        (
            "[trip]\ntrain = 'a'\nfolds = 2\nsystems = [{name = 'x', base = 'FOLDER'}]",
            "is not a stored model or",
        ),
    ],
)
@pytest.mark.any_database
def test_an_edited_experiment_names_no_path_and_no_address(project, tmp_path, text, refusal):
    (tmp_path / "config.json").write_text("{}")
    (tmp_path / "own.jsonl").write_bytes(TRAIN_FILE.read_bytes())
    text = text.replace("FOLDER", str(tmp_path)).replace("ADDRESS", "http://127.0.0.1:9/v1")
    experiment = saved.create(project, f"name = 'e'\n{text}")
    if "rows.jsonl" in text:
        upload = uploads.keep(project, uploads.TableFile.at(TEST_FILE))
        saved.attach(experiment, "data: rows.jsonl", upload)
    with pytest.raises(InputError, match=refusal):
        saved.run(experiment, saved.digest_of(experiment))
    assert not Job.objects.exists()


@pytest.mark.any_database
def test_a_worker_with_a_home_of_its_own_runs_an_experiment(project, tiny_hub, tmp_path, settings):
    (folder := tmp_path / "mine").mkdir()
    for file in (TRAIN_FILE, TEST_FILE):
        (folder / file.name).write_bytes(file.read_bytes())
    (folder / "e.toml").write_text(f"""
        data = {{ train = "{TRAIN_FILE.name}", test = "{TEST_FILE.name}" }}
        systems = [
            {{ name = "a", base = "tiny/gpt2", generate.max_new_tokens = 2, train.epochs = 1 }},
            {{ name = "b", file = "{TEST_FILE.name}" }},
        ]
        studies = {{ tasks = ["validity"], sample = 2, rehearse = true }}
    """)
    job = saved.run_file(project, folder / "e.toml").job
    shutil.rmtree(folder)
    settings.TACOMET_HOME = tmp_path
    assert result_of(run_to_end(job))["rehearsed"]
