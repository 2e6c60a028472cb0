"""Pages that are worked out from every answer."""

import pytest
from django.test import Client

from annotation import exclusions, lifecycle
from annotation.declarations import declare
from annotation.rehearsal import request_rehearsal
from experiments.report import kept
from experiments.report.saving import report_for
from tacomet.paper.record import Declarations
from tests.support.samples import made_up_rows, open_study, system
from tests.support.visitor import Visitor
from worker import snapshots
from worker.models import Job
from worker.running import result_of, run_to_end

pytestmark = pytest.mark.django_db(transaction=True)


@pytest.fixture
def study(project):
    return open_study([system(project, "g", made_up_rows(2))])


def answer(study):
    Visitor(Client(), study.invite_path).finish()


def test_a_kept_report_follows_every_change_and_is_not_redone_without_one(study, monkeypatch):
    report = report_for([], [study])
    topic = next(iter(Declarations.model_fields))
    changes = [
        lambda: answer(study),
        lambda: answer(study),
        lambda: exclusions.exclude(study, study.annotators.first(), "careless"),
        lambda: exclusions.include(study, study.annotators.first()),
        lambda: exclusions.withdraw_item(study, 1),
        lambda: exclusions.withdraw_annotator(study, study.annotators.last()),
        lambda: declare(study, Declarations(**{topic: "The board approved it."})),
        lambda: lifecycle.close(study),
    ]
    shown = [snapshots.latest(kept.ReportPage(report.pk, False)).content]
    for change in changes:
        change()
        shown.append(snapshots.latest(kept.ReportPage(report.pk, False)).content)
        assert shown[-1] == kept.ReportPage(report.pk, False).work_out()
    assert len({each["document"] for each in shown}) >= len(changes) - 1

    monkeypatch.setattr(kept, "evidence_of", None)
    assert snapshots.latest(kept.ReportPage(report.pk, False)).content == shown[-1]


def test_a_rehearsal_is_shown_once_there_is_one(researcher, study):
    page = report_for([], [study]).rehearsal_url
    assert researcher.get(page).status_code == 302
    run_to_end(request_rehearsal(study))
    assert "imulated" in researcher.get(page).text


@pytest.mark.parametrize("page", ["report", "review"])
def test_a_large_page_comes_at_once_and_says_how_old_it_is(researcher, study, monkeypatch, page):
    monkeypatch.setattr(snapshots, "ROWS_UNNOTICED", 0)
    monkeypatch.setattr(snapshots, "ROWS_WORTH_WAITING_FOR", 0)
    report = report_for([], [study]).get_absolute_url()
    path, sign = (
        (report, 'id="results"') if page == "report" else (f"/studies/{study.pk}/review/", "speed")
    )
    answer(study)
    for _ in range(2):
        text = researcher.get(path).text
        assert ("not ready yet" in text, sign in text, "Nobody is" in text) == (True, False, False)
    result_of(run_to_end(Job.objects.get()))
    text = researcher.get(path).text
    assert ("A worker" in text, sign in text) == (False, True)

    answer(study)
    text = researcher.get(path).text
    assert ("things have changed since" in text, sign in text) == (True, True)
    result_of(run_to_end(Job.objects.get()))
    assert "A worker" not in researcher.get(path).text


def test_a_worker_draws_a_large_report_and_its_pictures_match_its_figures(
    researcher, study, monkeypatch
):
    monkeypatch.setattr(snapshots, "ROWS_UNNOTICED", 0)
    monkeypatch.setattr(snapshots, "ROWS_WORTH_WAITING_FOR", 0)
    page = report_for([], [study]).get_absolute_url()
    answer(study)
    assert researcher.get(f"{page}plot.svg").status_code == 404
    result_of(run_to_end(Job.objects.get()))
    exclusions.withdraw_item(study, 1)
    monkeypatch.setattr(kept, "evidence_of", None)  # so no request can work anything out
    assert 'src="plot.svg?' in researcher.get(page).text
    assert b"n = 6" in researcher.get(f"{page}plot.svg").getvalue()
