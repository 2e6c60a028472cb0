"""Reuse and adaptive collection in rehearsals, exports, withdrawals and the dashboard."""

from collections import Counter

import pytest
from django.urls import reverse

from annotation import exclusions, lifecycle
from annotation.models import Study
from annotation.rehearsal import request_rehearsal
from annotation.reuse import carried_answers
from annotation.selectors import answer_columns, answers_table, status_of
from tests.annotation.test_adaptive import NO
from tests.annotation.test_reuse import _small_overlap, finished, first, reusing  # noqa: F401
from tests.support.samples import made_up_rows, open_study, system
from worker.running import result_of, run_to_end

pytestmark = pytest.mark.django_db


@pytest.fixture
def second(request):
    lifecycle.launch(study := reusing(request.getfixturevalue("first")).study)
    return study


@pytest.mark.django_db(transaction=True)  # or the job's heartbeat waits for the test's lock
@pytest.mark.parametrize(("form", "fewest"), [("exact", 3), ("strong", 2)])
def test_a_rehearsal_goes_on_until_every_item_is_settled(project, form, fewest):
    study = open_study([system(project, "a", made_up_rows(15))], "validity", adaptive=form)
    result = result_of(run_to_end(request_rehearsal(study)))
    status = status_of(Study.objects.get(pk=result["id"]))
    assert status.complete
    assert 45 * fewest < status.answers < 45 * 4


def test_an_export_has_one_crowd_s_answers_to_each_item(second):
    rows, state = list(answers_table(finished(second, NO))), answer_columns(second).index("state")
    assert [row[0] for row in rows] == sorted([*range(1, 61)] * 2)
    assert Counter(row[state] for row in rows) == {"counted": 72, "carried": 48}
    assert len(list(answers_table(second, everything=True))) == 72 + 60


@pytest.mark.parametrize("role", ["carried", "asked"])
def test_an_item_withdrawn_there_is_withdrawn_here_until_it_is_kept(second, role):
    item = second.items.filter(role=role, carried_from=second.reuses).first()
    there = second.reuses.items.get(content_hash=item.content_hash).number
    exclusions.withdraw_item(second.reuses, there)
    assert second.items.get(role="withdrawn") == item
    assert len(carried_answers(second)) == 58
    exclusions.keep_item(second.reuses, there)
    assert (second.items.get(pk=item.pk).role, len(carried_answers(second))) == (role, 60)


def test_the_dashboard_says_what_is_carried_and_does_not_wait_for_it(second, researcher):
    assert "48 answers to 24 items carried over" in researcher.get(second.get_absolute_url()).text
    assert "0 of 72" in researcher.get(reverse("studies")).text
