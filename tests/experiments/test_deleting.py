"""Renaming, archiving and deleting."""

from io import BytesIO

import pytest
from django.apps import apps
from django.test import Client

from accounts.models import Role
from annotation import lifecycle
from annotation.building import create_study
from annotation.campaigns import files, launching
from annotation.campaigns.books import campaign_of
from annotation.models import Answer, Study
from annotation.rehearsal import request_rehearsal
from experiments.keeping.deleting import Deletion, delete
from experiments.models import KINDS
from generation.models import Dataset, TrainedModel
from tacomet.errors import InputError
from tacomet.options import StudyOptions
from tacomet.terms import Terms
from tests.annotation.campaigns.conftest import server, venue_for  # noqa: F401
from tests.support.furnishing import furnish
from tests.support.samples import made_up_rows, open_study, system
from tests.support.team import browser_of, lab_of, member, work
from tests.support.visitor import Visitor
from worker import storage
from worker.models import Job
from worker.services import cancel

pytestmark = [
    pytest.mark.django_db(transaction=True),
    pytest.mark.filterwarnings("ignore::UserWarning"),
]


def manage(thing):
    return f"/manage/{thing.page}/{thing.pk}/"


def remove(thing):
    delete(thing, Deletion(thing).digest)
    work()


def test_everything_can_be_deleted_and_leaves_nothing(project, tiny_hub, tmp_path, researcher):
    furnish(lab_of(member(project, Role.RESEARCHER)), tmp_path)
    data, folder = (
        Dataset.objects.get(),
        storage.store().path_of(TrainedModel.objects.get().storage_key),
    )
    deletion = Deletion(data)
    names = {"model", "g", "other", "study", "study-rehearsal", "rank", "report"}
    assert {each.name for each in deletion.dependents} == {f"secret-{name}" for name in names}
    assert deletion.size["file_bytes"] == sum(path.stat().st_size for path in folder.iterdir())
    assert "secret-rank" in researcher.get(manage(data)).text

    for kind in KINDS.values():
        while thing := kind.objects.last():
            remove(thing)
    assert not folder.exists()
    assert not Job.objects.exclude(state="done").exists()
    apps_ = ("generation", "annotation", "reasoning", "experiments")
    left = [m for m in apps.get_models() if m._meta.app_label in apps_ and m._base_manager.exists()]
    assert left == []
    for path in ("/", "/jobs/", "/trip/", "/settings/audit/", "/models/losses/"):
        assert researcher.get(path).status_code == 200


def test_peoples_answers_go_only_by_an_owners_explicit_word(project, researcher):
    written = system(project, "g", made_up_rows(1))
    study = open_study([written])
    visitor = Visitor(Client(), study.invite_path).begin().go_on()
    assert "Close it first" in Deletion(study).objections[0]
    stale = Deletion(study).digest
    visitor.go_on()
    lifecycle.close(study)
    with pytest.raises(InputError, match="People have worked on"):
        remove(written)

    form = {"digest": Deletion(study).digest, "typed": study.name}
    for browser, sent, reason in [
        (researcher, form | {"typed": ""}, "type the name"),
        (researcher, form | {"digest": stale}, "has changed"),
        (browser_of(member(project, Role.RESEARCHER)), form, "Only an owner"),
    ]:
        assert reason in browser.post(manage(study), sent, follow=True).text
        assert Study.objects.get().answers.count() == 2
    researcher.post(manage(study), form)
    work()
    assert not Answer.objects.exists()
    assert visitor.go_on().status == 200  # their open page ends, and does not break


def test_a_real_ledger_is_kept_and_a_simulated_one_is_not(venue_for):  # noqa: F811
    venue = venue_for("mturk")
    draft = venue.draft()
    for environment in ("sandbox", "live"):
        study = venue.launch(draft, environment=environment)
        venue.begin().do()
        venue.sync()
        lifecycle.close(study)
        venue.sync()
        if study.simulated:
            remove(study)
            assert list(Study._base_manager.all()) == [draft]
            venue.market.charged = lambda: 0  # the books are held against it, and those are gone
    entries = campaign_of(study).ledger.count()
    for thing in (study, study.systems.get()):
        with pytest.raises(InputError, match="real money"):
            remove(thing)
    assert campaign_of(study).ledger.count() == entries > 0


def test_what_a_job_needs_stays(project):
    study = open_study([written := system(project, "g", made_up_rows(1))])
    request_rehearsal(study)
    with pytest.raises(InputError, match="Rehearse study"):
        remove(written)


def test_renaming_and_archiving_change_only_what_lists_show(project, researcher):
    one, other = (system(project, name, made_up_rows(1)) for name in ("one", "other"))
    assert list(researcher.post(manage(one), {"name": "other"}).context["form"].errors) == ["name"]
    researcher.post(manage(one), {"name": "renamed"})
    researcher.post(manage(one), {"archived": "yes"})
    paths = ["/generations/", "/studies/new/", "/generations/?archived", one.get_absolute_url()]
    paths.append(f"/studies/new/?generations={one.pk}")
    assert ["renamed" in researcher.get(path).text for path in paths] == [False] * 2 + [True] * 3
    study = open_study([other])
    assert "Close it first" in researcher.post(manage(study), {"archived": "yes"}, follow=True).text


def test_a_checkpoint_and_tasks_that_went_out_are_not_lost_unseen(project):
    study = create_study(
        [written := system(project, "g", made_up_rows(1))], "validity", StudyOptions(), name="s"
    ).study
    seen = Deletion(written).digest
    Job.objects.filter(pk=request_rehearsal(study).pk).update(state="stopped")
    with pytest.raises(InputError, match="has changed"):
        delete(written, seen)

    launching.launch(launching.propose(study, "file", Terms()))
    files.export_tasks(study, BytesIO())
    lifecycle.close(study)
    with pytest.raises(InputError, match="People have worked on"):
        remove(written)
    with pytest.raises(InputError, match="cannot be cancelled"):
        cancel(delete(study, Deletion(study).digest))
    remove(written)  # while the study is still waiting to be purged
    assert not Study._base_manager.exists()
