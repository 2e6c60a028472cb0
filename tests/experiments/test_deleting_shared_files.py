import pytest

from accounts.models import Project
from reasoning.trip import steps
from reasoning.trip.data import store_data
from reasoning.trip.models import TripModel
from tacomet.trip import trip_options
from tests.experiments.test_deleting import remove
from tests.reasoning.trip.samples import WIKIHOW, jsonl, records
from worker import storage
from worker.models import Job

pytestmark = pytest.mark.django_db(transaction=True)


@pytest.fixture
def kept():
    return steps.keep_wikihow(trip_options("wikihow", {}), WIKIHOW)


def model_in(project, kept):
    return TripModel.objects.create(
        project=project,
        name="m",
        published=True,
        data=store_data(project, jsonl(records(2), "train.jsonl"))[0],
        lineage={"wikihow": kept},
        **{"seed": 0, "settings": {}, "pair_count": 2, "story_keys": [], "seconds": 1},
    )


def is_stored(kept):
    return any(storage.store().files(steps.key_of_kept(kept)))


def test_a_wikihow_file_goes_with_the_last_model_of_any_project(project, kept):
    first, last = (model_in(each, kept) for each in (project, Project.objects.create(name="other")))
    remove(first)
    assert is_stored(kept)
    remove(last)
    assert not is_stored(kept)


@pytest.mark.parametrize("by_experiment", [False, True])
def test_it_stays_for_a_job_that_has_yet_to_read_it(project, kept, by_experiment):
    arguments = {"trip": {"wikihow": kept}} if by_experiment else {"wikihow": kept}
    Job.objects.create(project=project, kind="trip-train", state="stopped", arguments=arguments)
    remove(model_in(project, kept))
    assert not TripModel._base_manager.exists()
    assert is_stored(kept)
