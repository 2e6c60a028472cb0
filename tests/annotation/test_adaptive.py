import random
from collections import Counter, defaultdict
from unittest.mock import Mock

import pytest
from django.db import transaction
from hypothesis import HealthCheck, given, settings
from hypothesis import strategies as st

from annotation import crowd_fits, exclusions, lifecycle
from annotation.adaptive import adaptive_facts, is_adaptive
from annotation.judgements import judgements_of
from annotation.pool import Shown, locked_pool
from annotation.selectors import status_of
from annotation.tasks import Reply
from tacomet.errors import InputError
from tacomet.stats.adaptive import fit_crowd
from tacomet.stats.labels import majority_label
from tests.annotation.test_pool import ask, lapse
from tests.support.any_task import QUESTIONS, outputs, person_for, table_study, visit, work_through
from tests.support.samples import made_up_rows, open_study, system

pytestmark = pytest.mark.django_db
YES, NO = "valid", "invalid"


@pytest.fixture
def study_of(project):
    def make(items, adaptive="exact", task="validity", **options):
        rows = made_up_rows(items // 3 + 1)[:items]
        return open_study([system(project, "a", rows)], task, adaptive=adaptive, **options)

    return make


def say(study, name, shown, value):
    with locked_pool(study) as pool:
        pool.record(pool.participant(name), shown.number, Reply(value, str(value)))


def work(study, name, answer_to):
    shuffler = random.Random(name)
    while isinstance(shown := ask(study, name, shuffler), Shown):
        say(study, name, shown, answer_to(shown.number))


def settled_labels(study):
    items = judgements_of(study).items
    return {int(item.key): item.settled_as for item in items if item.settled_as}


def counted_answers(study):
    answers = defaultdict(list)
    rows = study.answers.filter(state="counted").order_by("id")
    for number, value in rows.values_list("item__number", "value"):
        answers[number].append(value)
    return answers


def test_exact_gives_the_majority_of_five_for_every_run_of_answers(study_of):
    study = study_of(32)
    runs = {n: [YES if n >> bit & 1 else NO for bit in range(5)] for n in range(1, 33)}
    left = {number: iter(run) for number, run in runs.items()}
    for name in "abcdef":
        work(study, name, lambda number: next(left[number]))
    answers = counted_answers(study)
    assert {n: majority_label(given) for n, given in answers.items()} == {
        n: majority_label(run) for n, run in runs.items()
    }
    assert Counter(map(len, answers.values())) == {3: 8, 4: 12, 5: 12}
    assert status_of(study).complete
    assert (adaptive_facts(study)["answers_saved"], settled_labels(study)) == (28, {})


def test_nobody_is_shown_an_item_whose_answer_might_not_matter(study_of):
    study = study_of(1)
    held = [ask(study, name) for name in "abc"]
    assert ask(study, "d") == "waiting"
    for name, shown, value in zip("abc", held, (YES, NO, YES), strict=True):
        say(study, name, shown, value)
    assert [type(ask(study, name)) for name in "de"] == [Shown, str]


@pytest.mark.parametrize("leave", [exclusions.withdraw_annotator, exclusions.exclude])
def test_an_exclusion_or_a_withdrawal_reopens_a_settled_item(study_of, leave):
    study = study_of(1)
    for name in "abc":
        work(study, name, lambda _: YES)
    assert ask(study, "d") == "done"
    leave(study, study.annotators.get(pseudonym="a"), *["a test"] * (leave is exclusions.exclude))
    assert not status_of(study).complete
    work(study, "d", lambda _: NO)
    assert study.items.get().quota == 4


def test_an_even_quota_can_end_in_a_tie_which_stays_one(study_of):
    study = study_of(1, answers=4)
    for name, value in zip("abcde", (YES, NO, YES, NO, YES), strict=True):
        work(study, name, lambda _, value=value: value)
    assert status_of(study).complete
    assert majority_label(counted_answers(study)[1]) is None


def test_a_number_cannot_stop_early(study_of):
    with pytest.raises(InputError, match=r"adaptive: .interval. is answered with a number"):
        study_of(1, task="interval")


@pytest.mark.parametrize(
    ("kinds", "cause"), [(("yes-no", "likert"), "q1.* a number"), (("text",), "needs a yes/no")]
)
def test_a_table_s_questions_must_have_labels(project, kinds, cause):
    with pytest.raises(InputError, match=cause):
        table_study(project, *kinds, adaptive="exact")


def test_with_several_questions_an_item_stops_when_all_have(project):
    kinds = "yes-no", "choice", "text"
    study = table_study(project, *kinds, rows=outputs(1)[:1], answers=5, adaptive="exact")
    lifecycle.launch(study)
    quotas = []
    for name, tone in zip("abcd", ("Calm", "Angry", "Calm", "Calm"), strict=True):
        work(study, name, lambda _, tone=tone: {"true": "yes", "tone": tone, "why": tone})
        quotas.append(study.items.get().quota)
    assert (quotas, status_of(study).complete) == ([3, 4, 4, 4], True)


@pytest.mark.parametrize("kinds", [("preference",), ("yes-no", "choice", "text")])
def test_the_stronger_form_labels_each_question_of_a_table(project, kinds):
    study = table_study(project, *kinds, rows=outputs(2), answers=5, adaptive="strong")
    lifecycle.launch(study)
    for number in range(5):
        work_through(visit(study), person_for(study, number))
        crowd_fits.refit_if_stale(study)
    assert status_of(study).complete
    asked = {QUESTIONS[kind]["name"] for kind in kinds if kind != "text"}
    assert {name for labels in settled_labels(study).values() for name in labels} == asked


def test_the_stronger_form_learns_whom_to_trust_with_no_fit_in_a_request(study_of):
    study, chance = study_of(60, "strong", per_annotator=20), random.Random(0)
    truth = {number: chance.choice([YES, NO]) for number in range(1, 61)}
    for person in range(12):
        slips = 0.5 if person == 2 else 0.03
        before = list(crowd_fits.CrowdFit.objects.values_list("stamp"))
        wrong = {n: chance.random() < slips for n in truth}
        work(study, f"p{person}", lambda n, w=wrong: YES if (truth[n] == YES) != w[n] else NO)
        assert list(crowd_fits.CrowdFit.objects.values_list("stamp")) == before
        for job in crowd_fits.due_fits():
            crowd_fits.fit_job(None, **job.arguments)
        assert not list(crowd_fits.due_fits())
    assert status_of(study).complete
    assert is_adaptive(study)
    labels = settled_labels(study)
    assert sum(labels[number]["validity"] == truth[number] for number in labels) >= 57
    assert adaptive_facts(study)["answers_per_item"] < 3

    someone = study.annotators.get(pseudonym="p0")
    exclusions.exclude(study, someone, "a test")
    reopened = set(study.items.with_room().values_list("number", flat=True))
    assert reopened
    assert not reopened & settled_labels(study).keys()


_MOVE = st.sampled_from(["ask", YES, YES, NO, NO, "resend", "lapse", "exclude", "include", "fit"])


@pytest.mark.parametrize("form", ["exact", "strong"])
@settings(max_examples=15, suppress_health_check=[HealthCheck.function_scoped_fixture])
@given(moves=st.lists(st.tuples(st.sampled_from("abcdefg"), _MOVE), min_size=25, max_size=50))
def test_no_order_of_events_buys_too_many_or_too_few(study_of, form, moves):
    with transaction.atomic():
        study, seen = study_of(2, form), {}
        for name, move in moves:
            if move == "ask" or name not in seen:
                if isinstance(shown := ask(study, name, random.Random(0)), Shown):
                    seen[name] = shown
            elif move == "lapse":
                lapse(study.leases.filter(annotator__pseudonym=name))
            elif move == "exclude":
                exclusions.exclude(study, study.annotators.get(pseudonym=name), "a test")
            elif move == "include":
                exclusions.include(study, study.annotators.get(pseudonym=name))
            elif move == "fit":
                crowd_fits.refit_if_stale(study)
            else:
                say(study, name, seen[name], NO if move == NO else YES)
                before = list(study.items.values()), study.answers.count()
                say(study, name, seen[name], NO)
                assert (list(study.items.values()), study.answers.count()) == before
            check_quotas(study, form)
        lapse(study.leases)
        for name in "vwxyz":
            work(study, name, lambda _: NO)
        check_quotas(study, form)
        assert status_of(study).complete
        transaction.set_rollback(True)


def check_quotas(study, form):
    answers = counted_answers(study)
    held = Counter(study.leases.exclude(expires_at=None).values_list("item", flat=True))
    for item in study.items.all():
        given = answers[item.number]
        assert item.counted == len(given)
        assert item.taken == len(given) + held[item.pk] <= item.quota <= 5
        if form == "exact":  # the first side to three wins
            assert item.quota == 3 + min(given.count(YES), given.count(NO))
        else:
            assert item.quota >= 2
            assert not item.settled_as or item.counted == item.quota


def test_a_live_fit_knows_which_items_are_still_open(project, monkeypatch):
    study = open_study([system(project, "a", made_up_rows(4))], "validity", adaptive="strong")
    work(study, "first", lambda _: YES)
    fit = Mock(wraps=fit_crowd)
    monkeypatch.setattr("tacomet.stats.adaptive.fit_crowd", fit)
    crowd_fits.refit_if_stale(study)
    assert len(fit.call_args.kwargs["open_items"]) == 12
