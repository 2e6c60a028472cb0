import shutil
from pathlib import Path

import pytest
from django.test import Client

from annotation import lifecycle
from annotation.models import Study
from experiments.reading import read_experiment
from experiments.saved import run_file
from generation.models import Dataset, GenerationSet, TrainedModel
from tacomet.errors import InputError
from tacomet.tables import TableFile
from tests.support.samples import TEST_FILE, TRAIN_FILE, made_up_rows, table
from tests.support.visitor import Visitor
from worker.running import result_of, run_to_end

SYSTEM = '[[systems]]\nname = "s"\n'
DATA = '[data]\ntrain = "a"\ntest = "b"\n'


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        ("name = ", r"not valid TOML.*end of document"),
        ("", "systems: give at least one"),
        (DATA + SYSTEM, r"systems\[1\]: give one of base"),
        (
            DATA + SYSTEM + 'base = "m"\ntrain = { epoch = 2 }',
            "no setting 'epoch'; did you mean epochs",
        ),
        (DATA + SYSTEM + 'base = "m"\ntrain = { epochs = 0 }', r"systems\[1\].train.epochs: .* 1"),
        (DATA + SYSTEM + 'model = "m"\ntrain = { epochs = 1 }', "train needs a base"),
        (SYSTEM + 'base = "m"', r"needs a \[data\] section"),
        ((SYSTEM + 'file = "f"\n') * 2, "two are named 's'"),
        (SYSTEM + 'file = "f"\n[studies]\ntasks = ["valid"]', "'interval' or 'validity'"),
        (
            SYSTEM + 'file = "f"\n[studies]\ntasks = ["interval"]\nadaptive = "exact"',
            "validity",
        ),
        (DATA + 'fetch = "x"\n' + SYSTEM + 'base = "m"', "give one of test"),
        (DATA + SYSTEM + 'base = "m"\ntrain_on = "atomic"', "trains on ATOMIC, so give its file"),
        (DATA + SYSTEM + 'base = "t"\n[[systems]]\nname = "t"\nbase = "m"', "come before it"),
        (DATA + SYSTEM + 'base = "m"\n[judge]\nmodel = "s"', "independent of the systems"),
        pytest.param("#" * 2**20 + "\n", "at most 1 MB", id="large"),
        pytest.param("a = " + "[" * 101 + "]" * 101, "nested too deeply", id="lists"),
        pytest.param("a = " + "{a = " * 100_000, "nested too deeply", id="tables"),
        pytest.param("a." * 100_000 + "a = 1", "nested too deeply", id="dots"),
        pytest.param("studies.tasks = [" + "1," * 20_000 + "]", "20,000 values", id="many"),
        pytest.param("studies.sample = " + "9" * 5000, "too many digits", id="digits"),
        pytest.param("studies.sample = 0x" + "f" * 5000, "'sample' is too large", id="hex"),
        pytest.param("a" * 100_000 + " = 1", "no setting 'a{59}…'$", id="key"),
        (SYSTEM + 'file = "a\\u0000"', "'file' holds a null character"),
        (SYSTEM + 'file = "C:\\Users"', "single quotes"),
    ],
)
def test_a_mistake_is_named(tmp_path, text, cause):
    (path := tmp_path / "mine.toml").write_text(text)
    with pytest.raises(InputError, match=f"mine.toml: .*{cause}"):
        read_experiment(TableFile.at(path))


def test_the_examples_are_valid():
    files = (Path(__file__).parents[2] / "examples").glob("*.toml")
    examples = {path.stem: read_experiment(TableFile.at(path))[1] for path in files}
    assert examples["timeatomic-en"].studies.tasks == ["interval", "validity"]
    assert [example.name for example in examples.values()] == list(examples)


@pytest.mark.django_db(transaction=True)
def test_running_again_does_only_what_changed(project, tiny_gpt2, tiny_encoder, tmp_path):
    shutil.copy(TEST_FILE, tmp_path / "elsewhere.jsonl")

    def run(tokens, train=TRAIN_FILE):
        (path := tmp_path / "e.toml").write_text(f"""
            data = {{ train = "{train}", test = "{TEST_FILE}" }}
            evaluate = {{ encoder = "{tiny_encoder}", layer = 2 }}
            studies = {{ tasks = ["validity"], sample = 2, rehearse = true }}
            [[systems]]
            name = "tuned"
            base = "{tiny_gpt2}"
            generate = {{ max_new_tokens = {tokens} }}
            [[systems]]
            name = "imported"
            file = "elsewhere.jsonl"
        """)
        result = result_of(run_to_end(run_file(project, path).job))
        return [f"{s['step']} {s['name']}" for s in result["steps"] if not s["skipped"]], result

    done, first = run(4)
    assert done == [
        *("train e-tuned", "generate tuned", "evaluate tuned", "evaluate imported"),
        *("study e-validity", "rehearse e-validity"),
    ]
    lifecycle.pause(study := Study.objects.get(name="e-validity"))
    done, second = run(4)
    study.refresh_from_db()
    assert (done, second["id"], study.state) == ([], first["id"], "paused")

    done, third = run(5)
    assert done == [
        "generate tuned-2",
        "evaluate tuned-2",
        "study e-validity-2",
        "rehearse e-validity-2",
    ]
    assert "keeps its answers" in third["warnings"][0]
    assert (Dataset.objects.count(), TrainedModel.objects.count()) == (1, 1)

    assert "evaluate imported-2" not in run(5, train=TEST_FILE)[0]
    assert (Dataset.objects.count(), GenerationSet.objects.filter(origin="imported").count()) == (
        2,
        1,
    )


@pytest.mark.django_db(transaction=True)
def test_an_experiment_adds_a_system_to_an_earlier_one_s_studies(project, tiny_encoder, tmp_path):
    def run(name, settings):
        (tmp_path / f"{name}.csv").write_bytes(table(made_up_rows(1, name)).data)
        (path := tmp_path / f"{name}.toml").write_text(f"""
            evaluate = {{ encoder = "{tiny_encoder}", layer = 2 }}
            studies = {{ {settings} }}
            systems = {{ name = "{name}", file = "{name}.csv" }}
        """)
        result_of(run_to_end(run_file(project, path).job))
        return [Study.objects.get(name=f"{name}-{task}") for task in ("interval", "validity")]

    earlier = run("old", "answers = 1")
    with pytest.raises(InputError, match="no item of old-interval has all its answers"):
        run("new", 'reuse = "old"')
    for study in earlier:
        Visitor(Client(), study.invite_path).finish()
    later = run("new", 'reuse = "old", adaptive = "exact"')
    assert [study.reuses for study in later] == earlier
    assert [study.plan["options"]["adaptive"] for study in later] == [None, "exact"]
    assert [system.name for system in later[0].systems.order_by("id")] == ["old", "new"]
