import random
from collections import Counter
from contextlib import suppress
from decimal import Decimal

import pytest

from annotation import exclusions, lifecycle, review
from annotation.building import create_study
from annotation.campaigns import amending, decisions, files, launching
from annotation.campaigns.syncing import sync
from annotation.practice.wire import Refused
from annotation.selectors import status_of
from tacomet.errors import InputError
from tacomet.options import StudyOptions
from tacomet.terms import Terms
from tests.annotation.campaigns.test_files import exported
from tests.annotation.test_adaptive import NO, YES, counted_answers, settled_labels
from tests.support.samples import made_up_rows, system, table
from tests.support.venue import careful, prolific, self_contained

pytestmark = pytest.mark.django_db


def voting(vote):
    """`vote` gets an item's tail, and how many have answered it before."""
    times = Counter()

    def answer_to(head, tail):
        if not tail.startswith("X sees"):
            return careful(head, tail)
        times[tail] += 1
        return {"answer": vote(tail, times[tail] - 1)}

    return answer_to


def alternating(tail, before):
    return NO if before % 2 else YES


def run_to_end(venue, answer_to):
    """With a sync after every task, which tempts it to buy for each item as that reopens."""
    venue.server.on_exchange = None
    while venue.on_offer():
        venue.begin().do(answer_to)
        venue.sync()
    assert status_of(venue.study).complete


@pytest.mark.parametrize(
    ("vote", "answers", "bound"), [(lambda *_: YES, 3, "least_cost"), (alternating, 5, "cost")]
)
def test_the_cost_lies_between_the_least_and_the_most_quoted(venue, vote, answers, bound):
    draft = venue.draft(items=4, answers=5, task="validity", adaptive="exact")
    quoted = venue.propose(draft).quote.as_json()
    study = venue.launch(draft, cap=quoted["cost"], keep_careless=True)
    run_to_end(venue, voting(vote))
    decisions.approve(study, review.undecided(study))
    venue.sync()
    assert {len(given) for given in counted_answers(study).values()} == {answers}
    assert status_of(study).surplus_answers == 0
    paid, least, most = (
        venue.campaign.paid,
        *(100 * Decimal(quoted[name]) for name in ("least_cost", "cost")),
    )
    assert paid == least if bound == "least_cost" else least < paid <= most


@self_contained
def test_fixed_tasks_go_in_whole_rounds_to_people_who_have_not_seen_them(venue):
    study = venue.launch(venue.draft(items=6, answers=5, task="validity", adaptive="exact"))
    split = {study.items.get(number=number).content["tail"] for number in (1, 6)}
    answer_to = voting(lambda tail, before: NO if tail in split and not before else YES)
    first, second = venue.on_offer()
    for posting in (first, second):
        assert venue.campaign.postings.count() == 2
        for name in "W1", "W2", "W3":
            venue.begin(name, posting).do(answer_to)
        venue.sync()
    latest = venue.campaign.postings.last()
    assert ({1, 6} <= set(latest.items), latest.places) == (True, 1)
    with pytest.raises(Refused):
        venue.begin("W1")
    run_to_end(venue, answer_to)


@prolific
def test_the_stronger_form_is_bought_in_rounds_too(venue):
    study = venue.launch(venue.draft(items=9, answers=5, task="validity", adaptive="strong"))
    run_to_end(venue, careful)
    assert status_of(study).answers < 9 * 3
    assert {n: label["validity"] for n, label in settled_labels(study).items()} == {
        item.number: careful("", item.content["tail"])["answer"] for item in study.items.to_buy()
    }


@pytest.mark.parametrize("form", ["exact", "strong"])
def test_in_any_order_the_books_balance_and_the_study_ends(venue, form):
    chance, busy = random.Random(form), []
    random.seed(0)
    venue.server.on_exchange = None
    answer_to = voting(lambda *_: chance.choice([YES, YES, NO]))
    draft = venue.draft(items=4, answers=5, task="validity", adaptive=form)
    study = venue.launch(draft, cap=venue.propose(draft).quote.as_json()["cost"])

    def begin():
        busy.append(task := venue.begin(None, chance.choice(venue.on_offer())))
        if venue.mode != "self-contained":
            task.browser.begin()

    def someone():
        return chance.choice(list(study.annotators.all()))

    events = [
        *[begin, lambda: busy.pop(0).do(answer_to), lambda: sync(study)] * 4,
        lambda: busy.pop().give_back(),
        lambda: exclusions.exclude(study, someone(), "a test"),
        lambda: exclusions.include(study, someone()),
        lambda: decisions.approve(study, review.undecided(study)),
        venue.let_time_run_out,
    ]
    for event in chance.choices(events, k=40):
        with suppress(InputError, Refused, IndexError):  # it does not apply just now
            event()
        venue.check_books()
        assert not study.items.filter(quota__gt=5).exists()
    for task in busy:
        with suppress(Refused):
            task.give_back()
    venue.let_time_run_out()
    amending.change_cap(study, Decimal(1000), 1000)
    venue.sync()
    run_to_end(venue, answer_to)
    lifecycle.close(study)
    for _ in range(2):
        decisions.approve(study, review.undecided(study).filter(state="submitted"))
        venue.sync()
    assert (venue.campaign.paid, venue.campaign.promised) == (venue.market.charged(), 0)


def results(tasks, votes):
    rows = [
        {"AssignmentId": task["task"] + worker, "WorkerId": worker, "AssignmentStatus": "Submitted"}
        | {"Input.task": task["task"], "Answer.answer_1": vote}
        for task in tasks
        for worker, vote in votes.items()
    ]
    return table([list(row.values()) for row in rows], list(rows[0]), "results.csv")


@pytest.fixture
def by_file(project):
    judged, options = system(project, "a", made_up_rows(1)), StudyOptions(adaptive="exact")
    study = create_study([judged], "validity", options, name="s").study
    terms = Terms(items_per_task=1, check_every=0, keep_careless=True)
    return launching.launch(launching.propose(study, "file", terms))


def test_each_file_asks_only_for_what_is_sure_to_matter(by_file):
    done, tasks = exported(by_file)
    assert (done.tasks, done.answers_each) == (3, 3)
    files.import_results(by_file, results(tasks[:2], {"A": YES, "B": YES, "C": YES}))
    files.import_results(by_file, results(tasks[2:], {"A": YES, "B": NO, "C": YES}))
    done, tasks = exported(by_file)
    assert (done.tasks, done.answers_each) == (1, 1)
    for new in 1, 0:
        assert files.import_results(by_file, results(tasks, {"D": YES})).answers == new
    assert (status_of(by_file).complete, status_of(by_file).answers) == (True, 10)


def test_answers_that_were_bought_beyond_a_round_are_used_before_any_more(by_file):
    votes = dict(zip("ABCDE", (YES, NO, YES, YES, NO), strict=True))
    files.import_results(by_file, results(exported(by_file)[1], votes))
    assert list(counted_answers(by_file).values()) == [[YES, NO, YES, YES]] * 3
    assert status_of(by_file).complete
