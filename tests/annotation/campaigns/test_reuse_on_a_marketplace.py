import pytest

from annotation import lifecycle
from annotation.campaigns import amending
from annotation.reuse import reuse_facts
from annotation.selectors import status_of
from tacomet.errors import InputError
from tests.annotation.test_reuse import reusing
from tests.support.samples import made_up_rows

pytestmark = pytest.mark.django_db


def test_the_quote_the_pilot_and_the_tasks_leave_carried_items_out(venue, monkeypatch):
    monkeypatch.setattr("tacomet.overlap.FEWEST_FOR_A_SYSTEM", 3)
    first = venue.launch(venue.draft(items=6, answers=1, task="validity"))
    venue.fill()
    venue.sync()
    second = reusing(first, rows=made_up_rows(2, "b")).study
    quoted = venue.propose(second).quote
    assert (quoted.items, quoted.tasks, quoted.tasks_saved) == (9, 3, 1)
    with pytest.raises(InputError, match=f"channel was {venue.channel}, not link"):
        lifecycle.launch(second)

    venue.launch(second, pilot=3)
    assert second.items.with_room().count() + second.items.filter(taken=1).count() == 3
    venue.begin("PERSON1").do()
    venue.sync()
    amending.launch_rest(amending.propose_rest(second), None, confirmed=True)
    venue.sync()
    assert venue.fill() == 2
    venue.sync()
    assert (status_of(second).complete, status_of(second).answers) == (True, 9)
    assert reuse_facts(second)["returning_annotators"] == 1
