"""The checks of the fault trial notice each thing that they are there for."""

import pytest
from survival import promises
from survival.witness import Acknowledged

from annotation.campaigns import bonuses
from annotation.channels import connect
from annotation.channels.marketplace import BonusOrder
from annotation.models import Answer, Campaign, Posting
from tests.support.venue import hosted, prolific
from worker.models import Job

pytestmark = [pytest.mark.django_db, pytest.mark.any_database]


@pytest.fixture
def task(venue):
    promises._texts_of.cache_clear()
    venue.launch(venue.draft(answers=1, task="validity"), check_every=0)
    done = venue.begin().do(lambda *_: {"answer": "valid"})
    venue.sync()
    return done


@prolific
def test_a_lost_changed_or_doubled_answer_and_a_passed_quota(venue, task):
    token = venue.study.invite_token
    given = [Acknowledged(token, task.person, frozenset(each), "valid") for each in task.seen]

    def breaches():
        return sorted(each.split(":")[0] for each in promises.answers_are_kept(given))

    assert (len(given), breaches(), list(promises.quotas_hold())) == (3, [], [])
    first, second, third = Answer.objects.order_by("id")
    first.delete()
    Answer.objects.filter(pk=second.pk).update(entered="invalid")
    third.pk, third.repeat, third.state = None, 1, Answer.State.UNCONFIRMED
    third.save()
    assert breaches() == ["doubled", "lost", "lost"]
    assert len(list(promises.quotas_hold())) == 1


@hosted
def test_a_second_bonus_a_passed_cap_a_wrong_sum_and_a_stray_posting(venue, task):
    def breaches():
        return " | ".join(promises.money_is_right(venue.server, is_over=True))

    bonuses.give(venue.study, task.row.annotator, 50, "Thank you")
    for _ in range(2):
        venue.sync()
    assert (task.bonuses_there, breaches()) == ([50], "")
    market = connect(venue.campaign)
    again = BonusOrder("other", task.row.posting.remote_id, task.id, task.person, 50, "Thank you")
    market.send_bonus(market.price_bonus(again))
    assert "paid twice" in breaches()
    assert "and the marketplace" in breaches()
    Campaign.objects.update(cap=venue.market.charged() - 1, promised=0, paid=1)
    assert "over its cap" in breaches()
    assert "does not add up" in breaches()
    Posting.objects.filter(pk=task.row.posting_id).update(key="forgotten")
    assert "not by us" in breaches()


def test_a_job_that_does_not_move(project, monkeypatch):
    Job.objects.create(project=project, title="Finetune", arguments={})
    watch = promises.JobWatch()
    assert list(watch.jobs_move()) == []
    monkeypatch.setattr(promises, "STUCK_AFTER", 0)
    assert len(list(watch.jobs_move())) == 1
    Job.objects.update(done=1)
    assert list(watch.jobs_move()) == []
