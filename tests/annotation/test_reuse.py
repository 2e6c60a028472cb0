import pytest
from django.db.models import RestrictedError
from django.urls import reverse

from annotation import exclusions, lifecycle
from annotation.adaptive import is_adaptive
from annotation.building import copy_of, create_study
from annotation.campaigns import launching
from annotation.models import Study
from annotation.reuse import carried_answers, originals, reuse_facts
from annotation.selectors import status_of
from config.cli.study_status import status
from tacomet.errors import InputError
from tacomet.options import StudyOptions
from tacomet.terms import Terms
from tests.annotation.test_adaptive import NO, YES, work
from tests.support.samples import made_up_rows, open_study, system

pytestmark = pytest.mark.django_db


@pytest.fixture(autouse=True)
def _small_overlap(monkeypatch):
    monkeypatch.setattr("tacomet.overlap.FEWEST_FOR_A_SYSTEM", 4)


def finished(study, value=YES, people="ab"):
    for name in people:
        work(study, f"{study.name}-{name}", lambda _: value)
    return study


@pytest.fixture
def first(project):
    """30 items: ten of the twelve heads."""
    old = system(project, "old", made_up_rows(12))
    return finished(open_study([old], "validity", "first", answers=2, sample=10))


def reusing(earlier, name="second", rows=None, task="validity", **options):
    new = system(earlier.project, f"system-{name}", rows or made_up_rows(12, writer=name))
    return create_study([new], task, StudyOptions(reuse=earlier.name, **options), name=name)


def carried_quotas(study):
    return {number: item.quota for number, item in originals(study)}


def test_only_new_items_and_an_overlap_are_bought(first):
    second = reusing(first).study
    assert {s.name for s in second.systems.all()} == {"old", "system-second"}
    assert (second.item_count, second.plan["options"]["answers"]) == (60, 2)
    said = status(second)
    assert (said.facts["items"], said.facts["answers_wanted"]) == (36, 72)
    assert "48 answers to 24 items carried over, which saves 40%" in said.text

    lifecycle.launch(second)
    assert status_of(finished(second, NO)).complete
    assert not second.answers.filter(item__role="carried").exists()
    assert second.answers.filter(item__in_overlap=True).count() == 12
    carried = carried_answers(second)
    assert {(a.value, a.excluded, a.source) for a in carried} == {(YES, False, "first")}
    old = {item.number for item in second.items.all() if "sees a" in item.content["tail"]}
    assert carried_quotas(second) == dict.fromkeys(old, 2)
    assert sorted(a.item_number for a in carried) == sorted([*old, *old])
    assert (carried_answers(first), reuse_facts(first), is_adaptive(second)) == ([], {}, False)


def test_an_output_that_was_judged_before_is_not_new(first):
    created = reusing(first, rows=made_up_rows(12)[::2] + made_up_rows(12, "b")[1::2])
    assert reuse_facts(created.study)["new_items"] == 15


def test_a_later_exclusion_or_withdrawal_there_takes_effect_here(first):
    lifecycle.launch(second := reusing(first).study)
    a, b = first.annotators.all()
    exclusions.exclude(first, a, "a test")
    exclusions.withdraw_annotator(first, b)
    assert {(c.pseudonym, c.excluded) for c in carried_answers(second)} == {("first-a", True)}
    assert "lost an answer since: 24" in status(second).text
    with pytest.raises(RestrictedError):
        first.delete()


def test_what_is_incomplete_at_creation_or_at_launch_is_bought_afresh(first):
    first.items.filter(number__lte=3).update(counted=1)
    created = reusing(first)
    assert "3 items that first left incomplete" in created.warnings[0]
    second = created.study
    assert len(carried_quotas(second)) == 27
    exclusions.exclude(first, first.annotators.first(), "a test")
    lifecycle.launch(second)
    assert (status_of(second).items, carried_answers(second)) == (60, [])


def test_in_a_chain_each_item_carries_the_first_crowd_that_judged_it(first):
    exclusions.withdraw_item(first, 1)
    lifecycle.launch(second := reusing(first).study)
    finished(second, NO)
    third = reusing(second, "third").study
    tails = {item.number: item.content["tail"] for item in third.items.all()}
    assert {(tails[a.item_number][7], a.source, a.value) for a in carried_answers(third)} == {
        ("a", "first", YES),
        ("s", "second", NO),
    }
    assert third.items.get(role="withdrawn").content == first.items.get(number=1).content
    assert reuse_facts(third)["new_items"] == 30


@pytest.mark.parametrize(
    ("how", "cause"),
    [
        ({"task": "interval"}, "first has the validity task, and this one interval"),
        ({"answers": 5}, "that of first is 2"),
        ({"sample": 3}, "that of first is 10"),
        ({"rows": [("X is new", "xNeed", "1 hour", "X was old")]}, "no head in common"),
    ],
)
def test_a_difference_is_refused_by_name(first, how, cause):
    with pytest.raises(InputError, match=cause):
        reusing(first, **how)
    assert Study._base_manager.count() == 1


def test_other_instructions_are_refused_but_another_consent_is_not(first):
    reusing(first, consent="Write to someone else.")
    first.plan["words"]["instructions"][1] = "Be strict."
    first.save()
    with pytest.raises(InputError, match=r"instructions\[2\] \('Be strict.' there"):
        reusing(first, "third")


def test_another_channel_is_refused(first):
    with pytest.raises(InputError, match="channel was link, not file"):
        launching.propose(reusing(first).study, "file", Terms())


def test_the_overlap_cannot_be_switched_off():
    with pytest.raises(InputError, match="overlap"):
        StudyOptions.checked({"reuse": "first", "overlap": 0})


def test_the_dashboard_s_form_takes_both_settings(first, researcher):
    new = system(first.project, "new", made_up_rows(12, "b"))
    form = {"name": "s", "task": "validity", "generations": new.pk, "overlap": 0.2}
    researcher.post(reverse("study-create"), form | {"reuse": "first", "adaptive": "exact"})
    second = Study.objects.get(name="s")
    assert (second.reuses, is_adaptive(second)) == (first, True)


def simulated(study, suffix):
    copy = copy_of(study, suffix)
    copy.state, copy.published = Study.State.OPEN, True
    copy.save()
    return copy


def test_simulated_answers_and_people_s_never_meet(first):
    second = reusing(first).study
    rehearsal, practice = simulated(second, "rehearsal"), simulated(second, "practice")
    assert (status_of(rehearsal).items, carried_answers(rehearsal)) == (60, [])
    assert (status_of(practice).items, carried_answers(practice)) == (36, [])

    stand_in = finished(simulated(first, "rehearsal"), NO)
    carried = carried_answers(simulated(second, "sandbox"))
    assert (len(carried), {answer.source for answer in carried}) == (60, {stand_in.name})
    with pytest.raises(InputError, match="are simulated"):
        reusing(stand_in, "third")


def test_the_form_takes_the_number_of_answers_from_the_reused_study(first, researcher):
    new = system(first.project, "new", made_up_rows(12, writer="n"))
    form = {"name": "next", "task": "validity", "generations": new.pk, "reuse": "first"}
    researcher.post("/studies/new/", form | {"answers": 5})
    assert Study.objects.get(name="next").plan["options"]["answers"] == 2
