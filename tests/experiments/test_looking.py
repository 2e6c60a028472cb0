"""Previews, labels, side-by-side generations and the links from a report."""

import html
import re
from statistics import fmean

import pytest
from django.core.files.uploadedfile import SimpleUploadedFile
from django.test import Client

from annotation.building import create_study
from annotation.campaigns.tariff import usual_quote
from annotation.labels import judged_items
from annotation.models import Study
from annotation.rehearsal import request_rehearsal
from experiments.report.gathering import evidence_of
from experiments.report.saving import report_for
from generation.models import Dataset
from tacomet.options import StudyOptions
from tacomet.report.results import Results
from tests.support.furnishing import REPLIES
from tests.support.samples import made_up_rows, open_study, system, table
from tests.support.visitor import Visitor
from worker.running import run_to_end

pytestmark = pytest.mark.django_db(transaction=True)


def kept(page):
    return {"file_kept": re.search(r'name="file_kept" value="(\d+)"', page.text)[1]}


def test_an_upload_is_previewed_mapped_and_sent_only_once(researcher):
    file = table(made_up_rows(2), header=("Was", "relation", "<b>", "Then"))
    form = {"file": SimpleUploadedFile(file.name, file.data), "preview": 1}
    page = researcher.post("/datasets/import/", form)
    assert "there is no tail or head column" in page.text
    assert "required" not in page.text.partition("errorlist")[2]
    form = kept(page) | {"head_column": "=Was", "tail_column": "=Then", "time_column": "=<b>"}
    page = researcher.post("/datasets/import/", form | {"preview": 1})
    assert ("read as 6 train rows" in page.text, "<b></" in page.text) == (True, False)
    assert not Dataset.objects.exists()
    assert list(researcher.post("/datasets/import/", form).context["form"].errors) == ["name"]
    researcher.post("/datasets/import/", form | {"name": "d"})
    stored = (
        Dataset.objects.get().split("train").rows.values_list("head", "relation", "time", "tail")
    )
    assert list(stored) == made_up_rows(2)


def test_the_builder_shows_what_the_study_will_be_and_stores_nothing(researcher, project):
    systems = [system(project, name, made_up_rows(4, name[0])).pk for name in ("a", "a2", "b")]
    with REPLIES.open("rb") as file:
        pairs = kept(researcher.post("/studies/table/", {"file": file, "preview": 1}))
    pairs |= {"kind": "preference", "question": "Better?", "show": "prompt"}
    for path, form, asked in [
        ("/studies/new/", {"generations": systems, "task": "validity", "sample": 3}, "make sense"),
        ("/studies/table/", pairs | {"output": ["terse", "vague"], "answers": 3}, "Better?"),
    ]:
        stored = Study._base_manager.count()
        page = researcher.post(path, form | {"preview": 1})
        assert asked in page.text.partition("What an annotator sees")[2]
        assert Study._base_manager.count() == stored
        researcher.post(path, form | {"name": path})
        study = Study.objects.first()
        assert page.context["form"].live_preview["quote"] == usual_quote(
            study, "prolific", study.item_count
        )


@pytest.mark.parametrize("adaptive", [None, "strong"])
def test_the_labels_shown_add_up_to_the_reports_figure(researcher, project, adaptive):
    systems = [system(project, name, made_up_rows(12, name)) for name in "ab"]
    options = StudyOptions(answers=4 + bool(adaptive), adaptive=adaptive)
    study = create_study(systems, "validity", options, name="s").study
    run_to_end(request_rehearsal(study))
    report = report_for(systems)
    page = researcher.get(report.rehearsal_url).text
    links = re.findall(
        r'<td class="number"><a href="([^"]+)"',
        page.partition('id="results"')[2].partition("</table>")[0],
    )
    for result, link in zip(
        Results(evidence_of(report, rehearsal=True)).systems, links, strict=True
    ):
        shown = researcher.get(html.unescape(link))
        labels = [item.questions[0].label for _, item in shown.context["rows"]]
        assert fmean(label == "valid" for label in labels) == pytest.approx(
            result.figures["valid"].value
        )
        assert labels.count("tied") == result.coverage["validity"].tied
        assert "Simulated label" in shown.text
    assert "Krippendorff" in researcher.get(f"/studies/{study.rehearsals.get().pk}/agreement/").text


def test_a_carried_item_shows_the_earlier_answers(project):
    first = open_study([system(project, "a", made_up_rows(30))], name="first", answers=1)
    Visitor(Client(), first.invite_path).finish()
    second = open_study([system(project, "b", made_up_rows(30, "b"))], name="second", reuse="first")
    items = judged_items(second, range(1, second.item_count + 1)).values()
    assert sorted({(str(i.carried_from), i.questions[0].label) for i in items}) == [
        ("None", ""),
        ("first", "3 min"),
    ]


def test_side_by_side_matches_prompts_and_never_mixes_simulated_answers_in(researcher, project):
    rows = made_up_rows(2, "b")
    a, b = system(project, "a", made_up_rows(2)), system(project, "b", rows[:0:-1])
    study = open_study([a, b], "validity", answers=2)
    visitor = Visitor(Client(), study.invite_path)
    visitor.finish()
    run_to_end(request_rehearsal(study))

    def lines(**query):
        page = researcher.get("/generations/compare/", {"system": [a.pk, b.pk], **query})
        return [cells for _, cells in page.context["lines"]]

    def annotators(**query):
        items = (
            item
            for cells in lines(**query)
            for cell in cells
            for one in cell
            for _, item in one.judged
        )
        return {who[:9] for item in items for who, _ in item.questions[0].answers}

    assert [
        [[one.generation.tail[-4:] for one in cell] for cell in cells] for cells in lines()[:2]
    ] == [
        [["a0-0"], []],
        [["a0-1"], ["b0-1"]],
    ]
    assert (len(lines(q="sees B1-2")), len(lines(interval="hours"))) == (3, 2)
    assert annotators() == {study.annotators.get().pseudonym[:9]}
    assert annotators(simulated=1) == {"simulated"}
    assert "Time left" in researcher.get(study.get_absolute_url()).text
