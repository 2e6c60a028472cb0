"""What holds with no option set."""

import pytest
from django.test import Client

from annotation import exclusions
from annotation.campaigns import bonuses
from annotation.erasure import erase
from annotation.models import Item, Person
from tests.annotation.campaigns.test_adaptive_rounds import run_to_end, voting
from tests.annotation.test_adaptive import NO, YES
from tests.support.any_task import table_study
from tests.support.venue import hosted, mturk, prolific, self_contained
from tests.support.visitor import Visitor

pytestmark = pytest.mark.django_db


@self_contained
def test_rounds_of_fixed_tasks_stay_within_their_quote(venue):
    """Items that lack different numbers of answers cannot share a task."""
    draft = venue.draft(items=4, answers=11, task="validity", adaptive="exact")
    tails = [item.content["tail"] for item in draft.items.all()]
    each = ("yyyyyy", "yyyyynnnnny", "yyyynnnnyny", "yyynnnyynny")
    votes = dict(zip(tails, each, strict=True))
    quoted = venue.propose(draft, items_per_task=4).quote
    venue.launch(draft, cap=quoted.as_json()["cost"], items_per_task=4, keep_careless=True)
    run_to_end(venue, voting(lambda tail, before: YES if votes[tail][before] == "y" else NO))
    assert venue.study.assignments.count() == 21 <= quoted.tasks


@prolific
def test_studies_that_ask_other_questions_of_one_table_keep_each_others_people_out(venue):
    kinds = {"first": "yes-no", "other": "likert", "again": "yes-no"}
    first, other, again = (
        venue.launch(table_study(venue.project, kind, name=name), publish=False).campaign
        for name, kind in kinds.items()
    )
    assert (set(first.apart_from.all()), set(other.apart_from.all())) == ({other}, {first, again})


@hosted
def test_someone_erased_still_gets_a_bonus(venue):
    study = venue.launch()
    task = venue.begin().do()
    venue.sync()
    who = exclusions.annotator_named(study, erase(study, task.person))
    bonuses.give(study, who, 50, "For the extra time")
    venue.sync()
    assert (task.bonuses_there, Person.objects.count()) == ([50], 0)


@mturk
def test_made_up_tasks_cannot_have_an_item_held(venue):
    study = venue.launch(venue.draft(items=3, answers=3))
    task = venue.begin()
    for name in ("FIRST", "SECOND"):
        path = task.path.replace(task.id, name).replace(task.person, name)
        stranger = Visitor(Client(), path).begin()
        while stranger.fields:
            stranger.go_on(step="report", report="broken")
    venue.sync()
    assert study.notes.count() == 8
    assert not study.items.filter(role=Item.Role.HELD).exists()
