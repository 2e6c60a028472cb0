import json
import math
from dataclasses import replace

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from scipy import stats
from simulated_studies import SCALES, Outputs, People, study, study_with_reuse

from tacomet.analysis.question import WITH_EXCLUDED, Analysis
from tacomet.analysis.samples import NO_OVERLAP
from tacomet.judgements import JudgedItem, Judgement, Judgements, Row, Scale, Spent
from tacomet.report import files
from tacomet.report.evidence import Evidence
from tacomet.report.results import Results

YES, NO = "valid", "invalid"
BLANK, WITHDRAWN = None, "withdrawn"


def by_hand(question, panels, quota=2, **facts):
    """A row for each panel of answers. `facts` are the rows' other fields, a list for each."""
    scale = SCALES[question] if isinstance(question, str) else question
    rows = [
        Row("s", None if panel is BLANK else str(at), str(at))._replace(
            **{name: values[at] for name, values in facts.items()}
        )
        for at, panel in enumerate(panels)
    ]
    items = [JudgedItem(str(at), {}, quota, panel is WITHDRAWN) for at, panel in enumerate(panels)]
    answers = [
        Judgement(str(at), f"a{who}", scale.name, value)
        for at, panel in enumerate(panels)
        if isinstance(panel, list)
        for who, value in enumerate(panel)
    ]
    return Judgements("study", [scale], items, answers, rows)


def analysed(judged):
    return Analysis(judged, judged.scales[0])


def figure(judged, system="s", at=0):
    return analysed(judged).standings[at].figure(system)


def reported(*studies):
    return Results(Evidence("report", [], studies))


def simulated(question, quality, heads=60, seed=0):
    rng = np.random.default_rng(seed)
    outputs, people = Outputs.drawn(rng, heads, quality), People.drawn(rng, 25, len(quality))
    return study(rng, question, outputs, people)


def test_the_interval_label_is_the_arithmetic_mean():
    analysis = analysed(by_hand("interval", [[1, 3], [10], [], BLANK], given_seconds=[1, 60, 5, 9]))
    assert analysis.points("s") == [(1, 2), (60, 10)]
    seen = analysis.coverage["s"]
    assert (seen.rows, seen.blank, seen.incomplete, seen.missing) == (4, 1, 1, 1)


def test_blanks_withdrawn_rows_and_final_ties_are_not_valid():
    judged = by_hand("validity", [[YES, YES], [YES, NO], [NO, NO], BLANK, WITHDRAWN])
    seen = analysed(judged).coverage["s"]
    assert (figure(judged).value, figure(judged).n) == (pytest.approx(1 / 5), 5)
    assert (seen.tied, seen.withdrawn, seen.provisional) == (1, 1, False)


def test_blanks_do_not_outweigh_the_few_rows_answered_so_far():
    judged = by_hand("validity", [BLANK, [YES], [YES, NO], *[[]] * 7], quota=3)
    assert (figure(judged).value, figure(judged).n) == (pytest.approx(0.9), 2)


@pytest.mark.parametrize(
    ("panels", "reason"), [([[], BLANK], "no answers yet"), ([[YES, NO]], "is tied so far")]
)
def test_no_label_is_not_zero(panels, reason):
    found = figure(by_hand("validity", panels, quota=5))
    assert (found.value, reason in found.reason) == (None, True)


def test_each_kind_of_question_by_hand():
    assert figure(by_hand("rating", [[5, 4], [2, 2], BLANK])).value == pytest.approx(7.5 / 3)
    assert figure(by_hand("number", [[5, 4], [2, 2], BLANK])).value == pytest.approx(6.5 / 2)
    lasting = by_hand(Scale("lasts", "interval"), [[5, 15], [1000]])
    assert figure(lasting).value == pytest.approx(100)
    choice = by_hand(Scale("q", "choice", ("x", "y", "z")), [["x", "x"], ["y", "y"], ["x", "z"]])
    assert [figure(choice, at=at).value for at in range(3)] == pytest.approx([1 / 3, 1 / 3, 0])


def test_a_preference_counts_either_side_and_a_blank_loses():
    panels = [["first", "first"], ["second", "second"], ["first", "second"], BLANK]
    judged = by_hand("preference", panels, system="abab", rival="baba")
    assert [figure(judged, name).value for name in "ab"] == pytest.approx([3.5 / 4, 0.5 / 4])
    assert figure(judged, "a", at=1).value == pytest.approx(math.log(4 / 1) / 2)


def test_other_aggregations_are_what_they_say():
    judged = simulated("interval", {"s": 0.8})
    given = [row.given_seconds for row in judged.rows]
    answers = np.array([answer.value for answer in judged.answers]).reshape(-1, 5)
    others = analysed(judged).other_standings
    for name, labels in (
        ("median", np.median(answers, 1)),
        ("geometric mean", stats.gmean(answers, 1)),
    ):
        expected = stats.pearsonr(np.log(given), np.log(labels)).statistic
        assert others[name][2].figure("s").value == pytest.approx(expected)
    assert others["annotator model"][2].figure("s").value > figure(judged, at=2).value


def test_copies_of_a_row_add_no_certainty():
    judged = simulated("validity", {"s": 0.5})
    tenfold = replace(judged, rows=list(judged.rows) * 10)
    assert figure(tenfold).interval == pytest.approx(figure(judged).interval)
    assert figure(judged).with_annotators.low < figure(judged).interval.low


def test_a_real_difference_is_stated_and_an_open_one_is_priced():
    judged = simulated("validity", {"weak": -0.3, "good": 0.8, "same": 0.8})
    results = reported(replace(judged, spent=Spent(54_000, "USD")))
    facts = results.as_json()
    assert [each["higher"] for each in facts["comparisons"]] == ["good", "same", None]
    assert facts["comparisons"][0]["sentence"].startswith("good is higher than weak on valid, by .")
    assert "cannot be told apart" in facts["comparisons"][2]["sentence"]
    [needed] = facts["next_study"]
    assert needed["answers"] == needed["groups"] * 2 * 6 * 5 > 3600
    assert needed["cost"] == f"{needed['answers'] / 10:.2f} USD"


def test_a_conclusion_that_rests_on_the_exclusions_says_so():
    panels = [[YES]] * 30 + [[NO]] * 30
    judged = by_hand("validity", panels, quota=1, system="a" * 30 + "b" * 30)
    dissent = [
        Judgement(str(at), f"out{who}", "validity", YES, excluded=True)
        for at in range(30, 60)
        for who in range(2)
    ]
    results = reported(replace(judged, answers=[*judged.answers, *dissent]))
    [comparison] = results.comparisons
    assert (comparison.higher, comparison.depends_on) == ("a", [WITH_EXCLUDED])
    assert b"with the excluded answers kept, they cannot be told" in files.render(results, ".md")


def test_a_conclusion_that_rests_on_the_mean_says_so():
    panels = [[1, 1, 1 + at % 2, 1, 100] for at in range(30)] + [[3, 3, 3, 3, 4]] * 30
    judged = by_hand("number", panels, 5, system="a" * 30 + "b" * 30)
    assert reported(judged).comparisons[0].higher is None  # one annotator gave every 100
    strangers = [answer._replace(annotator=str(at)) for at, answer in enumerate(judged.answers)]
    [comparison] = reported(replace(judged, answers=strangers)).comparisons
    assert (comparison.higher, comparison.under["median"]) == ("a", "b")


def reused(kinder):
    rng = np.random.default_rng(0)
    outputs = Outputs.drawn(rng, 300, {"old": 0.3, "weak": -0.5, "new": 0.3})
    crowd = People.drawn(rng, 200, 3)
    return study_with_reuse(rng, "validity", outputs, (crowd, crowd.kinder(kinder)))


def test_old_systems_keep_their_figures_and_the_new_one_loses_the_drift():
    judged = reused(kinder=0.8)
    carried = [a._replace(carried_from="") for a in judged.answers if a.carried_from]
    before = replace(judged, answers=carried, earlier_systems=())
    analysis = analysed(judged)
    assert figure(judged, "old").value == pytest.approx(figure(before, "old").value)
    assert analysis.drift["valid"].interval.low > 0.15
    assert analysis.standings[0].now["new"].estimate.value > figure(judged, "old").value + 0.15
    assert figure(judged, "new").value == pytest.approx(figure(judged, "old").value, abs=0.08)
    assert analysis.carried_answers == 2 * 300 * 6 * 5
    found = [(each.higher, each.test.allows_for_drift) for each in reported(judged).comparisons]
    assert found == [("old", False), (None, True), ("new", True)]


def test_a_new_system_has_no_figure_until_the_drift_is_known():
    judged = reused(kinder=0.8)
    old = {answer.item for answer in judged.answers if answer.carried_from}
    early = replace(
        judged, answers=[a for a in judged.answers if a.carried_from or a.item not in old]
    )
    assert (figure(early, "new").value, figure(early, "new").reason) == (None, NO_OVERLAP)
    assert len(reported(early).comparisons) == 1


def test_drift_is_taken_off_when_the_old_systems_are_not_shown_and_never_lifts_a_blank():
    judged = reused(kinder=-0.8)
    alone = replace(judged, unshown_systems=["old", "weak"])
    assert [each.name for each in reported(alone).systems] == ["new"]
    assert figure(alone, "new").value == figure(judged, "new").value
    rows = [row._replace(item=None) if row.system == "new" else row for row in judged.rows]
    assert figure(replace(judged, rows=rows), "new").value == 0


def test_each_earlier_crowd_is_weighed_by_its_own_overlap():
    then = [("first", 1, at % 5 == 0) for at in range(50)] + [
        ("second", 5, at % 2) for at in range(50)
    ]
    judged = by_hand("rating", [[3] * again for *_, again in then], 1, system="a" * 50 + "b" * 50)
    carried = [
        Judgement(str(at), source, "rating", value, carried_from=source)
        for at, (source, value, _) in enumerate(then)
    ]
    [standings] = analysed(replace(judged, answers=[*carried, *judged.answers])).standings
    assert [each.estimate.value for each in standings.now.values()] == pytest.approx([3, 3])


def test_with_one_answer_an_item_a_lenient_few_make_no_finding():
    rng = np.random.default_rng(0)
    leniency = [0.9, 0.8, -0.5, 0.6, -0.7, 0.4, -0.6, 0.1]
    panels = [[leniency[at // 50] + rng.normal(0, 0.3)] for at in range(400)]
    judged = by_hand("number", panels, 1, system="a" * 200 + "b" * 200)

    def higher(annotator_of):
        answers = [a._replace(annotator=annotator_of(int(a.item))) for a in judged.answers]
        return reported(replace(judged, answers=answers)).comparisons[0].higher

    assert (higher(str), higher(lambda at: str(at // 50))) == ("a", None)


def test_an_item_that_many_groups_share_is_still_one_judgement():
    judged = by_hand("number", [[1, 5, 9], [10, 2, 6]], 3)
    rows = [Row("ab"[item], str(item), str(group)) for item in (0, 1) for group in range(200)]
    assert reported(replace(judged, rows=rows)).comparisons[0].higher is None


def test_blanking_the_hard_prompts_wins_nothing():
    scores = [[at, at + 1] for at in range(40)]
    panels = scores + [BLANK] * 20 + scores[20:]
    groups = [str(at % 40) for at in range(80)]
    judged = by_hand("number", panels, system="a" * 40 + "b" * 40, group=groups)
    [comparison] = reported(judged).as_json()["comparisons"]
    assert (comparison["difference"], comparison["without_blanks"]) == (0, True)


def test_a_question_may_have_the_name_of_a_column():
    results = reported(by_hand(Scale("rows", "number"), [[7, 7], [9, 9]]))
    assert files.render(results, ".csv").splitlines()[1].startswith(b"s,8")


def test_systems_from_separate_crowds_are_not_tested():
    results = reported(*(simulated("validity", {name: q}) for name, q in (("a", 0), ("b", 2))))
    assert not results.comparisons
    assert b"are not tested on validity" in files.render(results, ".md")


def test_breakdowns_disputes_and_metrics():
    panels = [[5, 5, 5], [4, 4, 4], [1, 5, 1], [2, 2, 1]]
    facts = {"facets": [{"topic": t} for t in "xxyy"], "metrics": [{"m": v} for v in (9, 7, 1, 3)]}
    analysis = analysed(by_hand("rating", panels, 3, **facts))
    [by_topic], [tracking] = analysis.breakdowns, analysis.tracking
    assert [part["s"].value for part in by_topic.parts.values()] == pytest.approx([4.5, 2])
    assert [(each.item, each.answers) for each in analysis.disputes] == [
        ("2", [1, 1, 5]),
        ("3", [1, 2, 2]),
    ]
    assert tracking.over_rows.value == pytest.approx(0.8)


def test_adaptive_collection_is_read_by_its_own_labels_and_first_answers():
    judged = by_hand("validity", [[YES, NO], [YES, YES], [NO, NO], [NO, YES, YES, NO, YES]])
    items = [judged.items[0]._replace(settled_as={"validity": YES}), *judged.items[1:]]
    analysis = analysed(replace(judged, items=items, adaptive=True))
    assert (analysis.standings[0].figure("s").value, analysis.coverage["s"].tied) == (0.75, 0)
    assert analysis.agreement["fleiss_kappa"].value == pytest.approx(0)


VALUES = {
    "validity": st.sampled_from([YES, NO]),
    "interval": st.sampled_from([0.001, 1.0, 60.0, 3e9]),
    "rating": st.integers(1, 5),
    "number": st.sampled_from([-1e9, 0.0, 0.1, 7.0]),
    "preference": st.sampled_from(["first", "second", "tie"]),
}


@pytest.mark.filterwarnings("error::RuntimeWarning")
@pytest.mark.parametrize("question", VALUES)
@settings(max_examples=25)
@given(data=st.data())
def test_any_state_of_a_study_can_be_reported(question, data):
    panel = st.lists(VALUES[question], max_size=3) | st.sampled_from([BLANK, WITHDRAWN])
    panels = data.draw(st.lists(panel, min_size=1, max_size=24))

    def column(*values):
        return [data.draw(st.sampled_from(values)) for _ in panels]

    judged = by_hand(
        *(question, panels),
        system=column("a", "b"),
        rival=column(*"abc" if question == "preference" else [""]),
        given_seconds=column(None, 1, 60, 1e6),
        metrics=column({}, {"m": 0.0}, {"m": 1.0}),
        facets=column({}, {"f": "x"}, {"f": "y"}),
    )
    answers = [
        answer._replace(excluded=fate == "excluded", carried_from="old" * (fate == "carried"))
        for answer in judged.answers
        for fate in [data.draw(st.sampled_from(["", "", "carried", "excluded"]))]
    ]
    results = reported(replace(judged, answers=answers, earlier_systems=["a"]))
    facts = json.loads(json.dumps(results.as_json(), allow_nan=False))
    for each in (f for system in facts["systems"] for f in system["figures"].values()):
        assert (each["value"] is None) == bool(each["undefined"])
        if each["interval"]:
            assert each["interval"][0] - 1e-6 <= each["value"] <= each["interval"][1] + 1e-6
    assert b"nan" not in files.render(results, ".md")
