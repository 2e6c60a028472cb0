import json
import subprocess
import sys

import pytest

from tests.support.samples import TEST_FILE, TRAIN_FILE, made_up_rows, table

pytestmark = pytest.mark.end_to_end


def test_the_loop_command_by_command(lab, tiny_gpt2, tiny_encoder):
    for name in ("config", "worker", "accounts"):
        (lab.folder / f"{name}.py").write_text("raise SystemExit('the wrong module')")
    assert lab.json("data", "import", TRAIN_FILE, "--name", "d")["rows"] == 240
    assert lab.json("data", "import", TEST_FILE, "--name", "d", "--split", "test")["warnings"] == []
    assert lab.json("data", "export", "d", "--out", "d.xlsx")["rows"] == 288

    trained = lab.json("train", "--data", "d", "--base", tiny_gpt2, "--name", "m", "--epochs", 3)
    assert (trained["examples"], trained["seconds"] > 0) == (720, True)
    generated = lab.json(
        "generate", "--model", trained["path"], "--data", "d", "--name", "g", "--max-new-tokens", 4
    )
    assert generated["rows"] == 48
    assert lab.json("generations", "export", "g", "--out", "g.csv")["rows"] == 48
    assert lab.json("generations", "import", "g.csv", "--name", "h", "--data", "d")["rows"] == 48
    scores = lab.json("evaluate", "h", "--encoder", tiny_encoder, "--layer", 2)
    assert 0 < scores["gen_ref"]["mean"] < scores["inner"]["mean"] <= 1

    items = lab.json("study", "create", "--generations", "g", "h", "--task", "interval", "s")[
        "items"
    ]
    assert lab.json("study", "launch", "s", "--channel", "link")["url"].startswith(
        "http://127.0.0.1"
    )
    rehearsal = lab.json("study", "rehearse", "s")
    assert (rehearsal["answers"], rehearsal["complete_items"], rehearsal["simulated"]) == (
        5 * items,
        items,
        True,
    )
    assert lab.json("study", "status", "s")["answers"] == 0
    lab.json("study", "export", rehearsal["name"], "--out", "answers.csv")
    labels = lab.json("answers", "aggregate", "answers.csv", "--method", "mean")
    assert (len(labels["labels"]), labels["simulated"]) == (items, True)

    report = lab.json("report", "g", "h", "--out", "table.md")
    assert [(s["name"], s["pearson"]) for s in report["systems"]] == [("g", None), ("h", None)]
    assert report["systems"][1]["gen_ref"]["mean"] == pytest.approx(
        scores["gen_ref"]["mean"], 1e-12
    )
    assert "No answers yet" in (lab.folder / "table.md").read_text()
    assert "Results (simulated)" in lab.call("report", "g", "--rehearsal").stdout
    assert lab.json("list")["generations"] == ["g", "h"]


def test_bad_input_exits_2_with_file_row_and_cause(lab):
    name = lab.write(table([*made_up_rows(1), ("h", "xNeed", "5", "t")]))
    done = lab.call("data", "import", name, "--name", "d", "--json")
    assert done.returncode == 2
    assert "rows.csv: row 5: '5' has no unit" in done.stderr
    assert json.loads(done.stdout)["error"] in done.stderr
    for arguments in (["report", "nothing"], ["run", "missing.toml"], ["job", "show", "7"]):
        done = lab.call(*arguments)
        assert (done.returncode, done.stderr[:6], done.stderr.count("\n")) == (2, "Error:", 1)


def test_pages_and_commands_import_no_torch(lab):
    script = """
import sys
from config.cli import main
for name in main.list_commands(None):
    assert main.get_command(None, name).name == name
import config.urls, config.wsgi
print(sorted({"torch", "transformers", "matplotlib", "scipy"} & set(sys.modules)))
"""
    output = subprocess.check_output([sys.executable, "-c", script], env=lab.env, cwd=lab.folder)
    assert output.strip() == b"[]"
