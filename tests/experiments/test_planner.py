import json
from datetime import timedelta

import pytest
from click.testing import CliRunner
from django.core.files.uploadedfile import SimpleUploadedFile
from django.db.models import F
from django.test import Client

from annotation.judgements import judgements_of
from config.cli import main
from tests.support.samples import made_up_rows, open_study, system, table
from tests.support.visitor import Visitor

pytestmark = pytest.mark.django_db(transaction=True)


def run(*arguments):
    return CliRunner().invoke(main, ["plan", *map(str, arguments)])


def planned(*arguments):
    done = run(*arguments, "--json")
    assert done.exit_code == 0, done.output
    return json.loads(done.stdout)


@pytest.fixture
def pilot(project):
    """Two systems that share a third of their rows, judged at 20 seconds an item."""
    first = made_up_rows(12)
    second = [own if at % 3 else first[at] for at, own in enumerate(made_up_rows(12, "b"))]
    systems = [system(project, "A", first), system(project, "<b>", second)]
    study = open_study(systems, "validity", name="<i>pilot", answers=3)
    for person in range(3):
        visitor = Visitor(Client(), study.invite_path)
        while visitor.fields:
            merit = sum("".join(visitor.shown[-1:]).encode())
            visitor.go_on(answer="valid" if merit % 4 + person > 1 else "invalid")
    study.answers.update(shown_at=F("answered_at") - timedelta(seconds=20))
    return study


def test_the_published_difference_from_assumptions():
    facts = planned("--baseline", ".767", "--difference", ".032")
    designs = {design["answers_per_item"]: design for design in facts["designs"]}
    assert list(designs) == [1, 3, 5, 7]
    assert designs[5]["levels"] == pytest.approx([0.767, 0.799], abs=1e-4)
    assert designs[5]["answers"] == 5 * designs[5]["items"]
    assert facts["best"] == designs[3]
    assert float(designs[3]["cost"]) < float(designs[5]["cost"]) < float(designs[7]["cost"])
    assert facts["assumptions"]["agreement"]["source"] == "assumed"
    text = run("--baseline", ".767", "--difference", ".032").stdout
    assert f"as it was stated takes {designs[5]['heads']:,} heads" in text


def test_a_stored_pilot_gives_its_layout_and_its_pace(pilot, researcher):
    facts = planned("--pilot", pilot.name, "--budget", "300")
    assert facts["stated_for"] == 3
    assert facts["assumptions"]["shared"] == {"value": pytest.approx(1 / 3), "source": "pilot"}
    assert (facts["pilot"]["heads"], facts["pilot"]["answers"]) == (12, 180)
    assert all(290 < float(design["cost"]) <= 300 for design in facts["designs"])
    assert facts["best"]["items"] == 5 * facts["best"]["heads"]
    assert "the pilot's 20.0 seconds" in facts["notes"][-1]

    page = researcher.post("/plan/", {"pilot": pilot.pk, "budget": "300"}).text
    assert facts["notes"][0] in page
    assert "<i>" not in page


def test_a_file_plans_as_the_study_that_it_was_written_from(pilot, researcher, tmp_path):
    study = judgements_of(pilot)
    lines = [
        (row.item, answer.annotator, answer.value, row.system, row.group)
        for row in study.rows
        for answer in study.answers
        if answer.item == row.item
    ]
    systems = {item: ";".join(r.system for r in study.rows if r.item == item) for item, *_ in lines}
    lines = dict.fromkeys((*line[:3], systems[line[0]], line[4]) for line in lines)
    file = tmp_path / "pilot.csv"
    file.write_bytes(table(lines, ("item", "annotator", "answer", "system", "source")).data)
    stored = planned("--pilot", pilot.name, "--difference", 0.1)["designs"][1]
    facts = planned("--file", file, "--group", "source", "--difference", 0.1)
    assert facts["designs"][1]["heads"] == pytest.approx(stored["heads"], rel=0.03)
    assert facts["pilot"]["paired"]

    upload = SimpleUploadedFile(file.name, file.read_bytes())
    page = researcher.post("/plan/", {"file": upload, "group": "source", "difference": 0.1}).text
    assert facts["notes"][0] in page


def test_a_real_crowd_is_a_pilot(public_data):
    facts = planned("--file", public_data / "crowd" / "rte.csv", "--difference", 0.05)
    # The krippendorff package gives .2415.
    assert facts["assumptions"]["agreement"]["value"] == pytest.approx(0.2415, abs=0.001)
    assert facts["assumptions"]["system_correlation"]["source"] == "assumed"


def test_bad_settings_are_named(researcher):
    done = run("--difference", "3.2")
    assert done.exit_code == 2
    assert "difference: it can be at most 0.232" in done.stderr
    assert "no study named" in run("--pilot", "x", "--heads", 50).stderr
    assert "system: this needs a file" in run("--heads", 50, "--system", 3).stderr
    assert "same fees" in run("--heads", 50, "--channel", "mturk", "--fee", 0.1).stderr
    assert "below Prolific" in run("--heads", 50, "--hourly", 2).stderr
    page = researcher.post("/plan/", {"difference": "0.03", "answers": "4"}).text
    assert "Answers: a tie gets one more answer" in page
