"""Figures from a release bundle, with no database."""

import json
from dataclasses import replace

import pytest
from click.testing import CliRunner

from config.cli import main
from tacomet.paper.anonymity import for_release
from tacomet.ranking_panels import Panel, Series
from tacomet.report.files import render
from tacomet.report.results import Results
from tests.tacomet.paper.samples import bundled, simulated_evidence

PANEL = Panel("Accuracy", ["1 hour", "1 day"], [Series("late", 0.25, [0.5, None])], 0.05, 20)
EVIDENCE = replace(simulated_evidence(heads=12), rankings=[PANEL, PANEL._replace(title="Recall")])


@pytest.fixture(scope="module")
def results():
    return Results(EVIDENCE)


@pytest.fixture
def rebuild(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)

    def rebuild(evidence, figures, *options):
        (tmp_path / "release.zip").write_bytes(bundled(evidence, figures))
        return CliRunner().invoke(
            main, ["rebuild", "release.zip", *options], catch_exceptions=False
        )

    return rebuild


def test_the_rebuilt_report_is_the_released_one(rebuild, results, tmp_path):
    done = rebuild(EVIDENCE, figures := results.as_json(), "--out", "again.md", "--json")
    facts = json.loads(done.stdout)
    assert (done.exit_code, facts["matches"]) == (0, True)
    assert facts["numbers_compared"] > 500
    assert facts["systems"] == figures["systems"]
    pictures = {path.stem.removeprefix("again-"): path.name for path in tmp_path.glob("*.svg")}
    assert (tmp_path / "again.md").read_bytes() == render(results, ".md", pictures)


def test_figures_that_do_not_follow_from_the_answers_fail(rebuild, results):
    [study] = for_release(EVIDENCE).studies
    fewer = replace(study, answers=[a for a in study.answers if a.annotator != "a3"])
    done = rebuild(replace(EVIDENCE, studies=[fewer]), results.as_json())
    assert done.exit_code == 1
    assert "differ from the released ones" in done.stderr
    assert "systems[0].pearson: released" in done.stderr


def test_it_never_writes_over_the_bundle(rebuild):
    done = rebuild(EVIDENCE, None, "--out", "./release.zip")
    assert (done.exit_code, "write over the bundle" in done.stderr) == (2, True)
