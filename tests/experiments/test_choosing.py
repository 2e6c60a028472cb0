import pytest

from annotation import lifecycle
from experiments.report.gathering import evidence_of
from experiments.report.saving import report_for
from tacomet.report import files
from tacomet.report.results import Results
from tests.annotation.test_adaptive import NO, YES
from tests.annotation.test_reuse import finished, reusing
from tests.support.samples import made_up_rows, open_study, system

pytestmark = pytest.mark.django_db


def reported(*systems):
    return Results(evidence_of(report_for(systems)))


def valid(*systems):
    return [each.figures["valid"].value for each in reported(*systems).systems]


def test_a_kinder_crowd_is_allowed_for_whichever_systems_are_named(project, monkeypatch):
    monkeypatch.setattr("tacomet.overlap.FEWEST_FOR_A_SYSTEM", 4)
    a = system(project, "a", made_up_rows(12))
    first = finished(open_study([a], "validity", "first", answers=1), NO, "a")

    def added(name):
        lifecycle.launch(study := reusing(first, name).study)
        return finished(study, YES, "a"), study.systems.get(name=f"system-{name}")

    (second, b), (_, c) = added("b"), added("c")
    reusing(second, "draft")
    assert [*valid(b), *valid(a, b), *valid(a, b, c)] == pytest.approx([0] * 6, abs=1e-9)
    pair = reported(a, b)
    assert [study.name for study in pair.evidence.studies] == ["b"]
    assert (pair.provisional, pair.comparisons[0].higher) == (False, None)
    assert b"are not tested on validity" in files.render(reported(a, b, c), ".tex")


def test_systems_that_were_judged_together_are_compared_there(project):
    x, y = (system(project, name, made_up_rows(5, name)) for name in "xy")
    finished(open_study([x], "validity", "alone", answers=3), NO, "abc")
    finished(open_study([x, y], "validity", "together", answers=1), YES, "a")
    assert (valid(x), valid(x, y)) == ([0], [1, 1])
