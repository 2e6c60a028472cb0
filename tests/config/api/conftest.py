import pytest

from accounts.models import Role
from tests.annotation.campaigns.conftest import server, venue_for  # noqa: F401
from tests.support.team import lab_of, member


@pytest.fixture
def owner(project):
    return member(project, Role.OWNER)


@pytest.fixture
def api(owner):
    return lab_of(owner)


@pytest.fixture
def paid(venue_for):  # noqa: F811
    """A live study in which one person's task waits for review."""
    venue = venue_for("mturk")
    venue.launch(venue.draft(name="secret-paid"), manual_approval=True)
    venue.task = venue.begin().do()
    venue.sync()
    venue.who = venue.study.annotators.get().pseudonym
    return venue
