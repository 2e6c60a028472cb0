from dataclasses import replace

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from benchmarks.planner_worlds import World, is_detected
from tacomet.analysis import comparisons
from tacomet.analysis.question import Analysis
from tacomet.errors import InputError
from tacomet.judgements import FIRST, SECOND, Scale
from tacomet.planning.forecast import forecast
from tacomet.planning.pilot import read_pilot
from tacomet.stats.confidence import error_of
from tests.tacomet.planning.test_plans import plan

FIGURES = ["valid", "spearman", "log-pearson", "mean", "preference"]


def simulated(figure, heads, answers=5, seed=0, **more):
    return World(figure, 0.3, **more).study(np.random.default_rng(seed), heads, answers)


@pytest.mark.parametrize(
    ("world", "answers"),
    [
        (World("valid", 0.75), 3),
        (World("log-pearson", 0.7), 3),
        (World("mean", 0.5), 1),
        (World("preference", 0.55), 3),
    ],
    ids=lambda each: getattr(each, "figure", each),
)
def test_the_reports_test_has_the_promised_power(world, answers):
    """Stated for five answers and run with fewer. Half or twice the heads would give .5 or .98."""
    random = np.random.default_rng(1)
    low, high = world.levels(random, 10_000, 5)
    stated = world.assumptions(random, 400) | {"difference": high - low, "answers": str(answers)}
    if world.figure in ("valid", "log-pearson"):
        stated["baseline"] = low
    design = plan(figure=world.figure, **stated).best
    assert design.power < 0.82
    studies = (world.study(random, design.heads, answers) for _ in range(120))
    achieved = np.mean([is_detected(study, world.figure) for study in studies])
    assert achieved == pytest.approx(design.power, abs=0.1)


@pytest.mark.parametrize("figure", ["valid", "log-pearson", "mean", "preference"])
def test_a_large_pilot_recovers_its_world(figure):
    world, random = World(figure, 0.3, taste=0.3), np.random.default_rng(2)
    population = read_pilot(world.study(random, 800, 5), figure=figure).population
    for name, true in world.assumptions(random, 800).items():
        close = {"rel": 0.35} if name == "taste" else {"rel": 0.05, "abs": 0.07}
        assert getattr(population, name) == pytest.approx(true, **close), name
    assert population.variance_scale == pytest.approx(1, abs=0.2)


@pytest.mark.parametrize("figure", ["valid", "spearman", "log-pearson", "mean"])
def test_a_pilot_forecasts_the_error_that_its_own_report_has(figure):
    study = simulated(figure, 150)
    standings = Analysis(study, study.scales[0]).standings
    wanted = next(
        s for s in standings if s.statistic.key == figure.replace("-", "_") or len(standings) == 1
    )
    test = next(comparisons.tests_of(wanted))
    reported = error_of(wanted.now["A"].estimate.minus(wanted.now["B"].estimate)).size
    population = read_pilot(study, figure=figure).population
    variances = forecast(population, abs(test.difference), 5).variances(150, 110)
    assert variances.over_heads**0.5 == pytest.approx(reported, rel=0.05)


def test_a_small_pilot_asks_for_more_than_its_own_variance_would():
    pilot = read_pilot(simulated("mean", 12))
    trusted = replace(pilot, population=replace(pilot.population, freedom=1e6))
    doubting, trusting = (plan(p, difference=0.1).designs[5].heads for p in (pilot, trusted))
    assert pilot.population.freedom <= 11
    assert doubting > 1.08 * trusting


def test_what_is_given_wins_over_the_pilot():
    found = plan(read_pilot(simulated("valid", 40)), difference=0.05, systems=4, baseline=0.6)
    assert (found.sources()["systems"], found.sources()["agreement"]) == ("given", "pilot")
    assert found.tests == 6
    assert found.designs[5].levels[0] == pytest.approx(0.6, abs=1e-3)


def test_a_pilots_other_questions_are_tested_too_and_keep_its_items_open():
    study = simulated("valid", 20)
    scales = [*study.scales, Scale("style", "likert", tuple("123")), Scale("why", "text")]
    found = plan(read_pilot(replace(study, scales=scales), figure="valid"), difference=0.05)
    assert (found.tests, found.designs[5].adaptive_cost) == (2, None)
    with pytest.raises(InputError, match=r"choose one of 'validity' .* 'style'"):
        read_pilot(replace(study, scales=scales))


def test_a_pilot_of_some_items_still_knows_the_whole_studys_layout():
    study = simulated("valid", 100)
    asked = {item.key for item in study.items[::7]}
    pilot = read_pilot(replace(study, answers=[a for a in study.answers if a.item in asked]))
    assert not pilot.is_paired
    assert {"agreement", "shared", "rows"} <= pilot.measured
    assert "system_correlation" not in pilot.measured
    assert pilot.population.items_per_head == pytest.approx(len(study.items) / 100)
    assert pilot.population.variance_scale == pytest.approx(1, abs=0.1)


def test_a_pilot_whose_systems_share_no_head_still_pays_for_both():
    study = simulated("mean", 30, shared=0)
    pilot = read_pilot(replace(study, rows=[row._replace(group=row.item) for row in study.rows]))
    assert not pilot.is_paired
    assert plan(pilot, heads=100).best.items == 200


def test_adaptive_collection_does_not_pass_for_disagreement():
    study, said = simulated("valid", 300), {}
    kept = []
    for answer in study.answers:
        votes = said.setdefault(answer.item, [])
        if max(map(votes.count, ("valid", "invalid"))) < 3:
            votes.append(answer.value)
            kept.append(answer)
    items = [item._replace(quota=len(said[item.key])) for item in study.items]
    whole, stopped = (
        read_pilot(each).population
        for each in (study, replace(study, answers=kept, items=items, adaptive=True))
    )
    assert (stopped.stated_for, stopped.baseline) == (5, whole.baseline)
    assert stopped.agreement == pytest.approx(whole.agreement, abs=0.03)


def test_the_side_that_a_system_is_on_changes_nothing():
    study = simulated("preference", 40)
    rows = [r._replace(system="B", rival="A") if at % 2 else r for at, r in enumerate(study.rows)]
    turned, other = {row.item for row in rows[1::2]}, {FIRST: SECOND, SECOND: FIRST}
    answers = [
        a._replace(value=other.get(a.value, a.value)) if a.item in turned else a
        for a in study.answers
    ]
    one, two = (
        read_pilot(s).population for s in (study, replace(study, rows=rows, answers=answers))
    )
    for name in ("agreement", "taste", "head_correlation", "variance_scale", "freedom"):
        assert getattr(one, name) == pytest.approx(getattr(two, name)), name


def test_a_pilot_that_shows_nothing_is_refused():
    study = simulated("valid", 30)
    agreed = [answer._replace(value="valid") for answer in study.answers]
    for pilot, asked, message in [
        (simulated("valid", 9), {}, "9 heads, and a plan needs 10"),
        (replace(study, answers=[]), {}, "0 heads"),
        (replace(study, answers=agreed), {}, "Every answer in simulated is the same"),
        (study, {"figure": "mean"}, "mean is no figure of 'validity'"),
        (study, {"question": "style"}, "asks only 'validity'"),
        (study, {"between": ["A", "C"]}, "there is no 'C', only 'A', 'B'"),
        (replace(study, scales=[Scale("why", "text")]), {}, "No plan can be made for 'why'"),
    ]:
        with pytest.raises(InputError, match=message):
            read_pilot(pilot, **asked)


@settings(max_examples=40)
@given(st.sampled_from(FIGURES), st.integers(10, 14), st.integers(1, 4), st.integers(0, 10**6))
def test_any_small_pilot_gives_a_plan_or_a_reason(figure, heads, answers, seed):
    random = np.random.default_rng(seed)
    world = World(
        figure, random.choice([0, 4]), random.choice([0, 0.97]), panel=random.choice([0, 4])
    )
    study = world.study(random, heads, answers)
    lost, blank = random.choice([0, 0.03, 0.5], 2)
    study = replace(
        study,
        answers=[answer for answer in study.answers if random.random() > lost],
        rows=[row if random.random() > blank else row._replace(item=None) for row in study.rows],
    )
    try:
        found = plan(read_pilot(study, figure=figure), heads=500, answers="3")
    except InputError:
        return
    assert found.best is None or found.best.power == pytest.approx(0.8, abs=1e-3)
