"""Short runs of `benchmarks/calibration.py`. Each range allows for the run's own chance."""

import pytest
from calibration import coverage, false_findings


@pytest.mark.parametrize(("question", "runs"), [("interval", 120), ("validity", 300)])
def test_intervals_cover_the_truth_for_any_crowd(question, runs):
    sizes = {"heads": 40, "annotators": 12, "runs": runs, "truth_heads": 4000}
    covered = coverage(question, same_crowd=False, **sizes)
    assert covered.pop("pearson", 1) > 0.8
    assert all(0.88 <= share <= 0.995 for share in covered.values()), covered


def test_equal_systems_differ_one_time_in_twenty():
    found = false_findings("validity", systems=3, heads=30, annotators=12, runs=250)
    assert 0.02 <= found["valid"] <= 0.08
    assert found["any, after Holm"] <= 0.08


def test_a_kinder_crowd_does_not_pass_for_a_better_system():
    found = false_findings("validity", systems=2, heads=50, annotators=20, runs=120, kinder=0.8)
    assert found["any, after Holm"] <= 0.1
    assert found["any, had the crowds been mixed"] > 0.7
