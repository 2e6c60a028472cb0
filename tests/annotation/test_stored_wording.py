"""Studies that were stored when interval and validity were the only tasks."""

import json
from importlib import import_module
from pathlib import Path

import pytest
from django.apps import apps
from django.utils.html import escape

from annotation.building import create_study
from annotation.campaigns import files, launching
from annotation.models import Study
from annotation.selectors import answer_columns, answers_table
from tacomet.options import StudyOptions
from tacomet.terms import Terms
from tests.annotation.campaigns.test_files import exported
from tests.support.any_task import visit
from tests.support.samples import made_up_rows, open_study, system, table

WORDS = json.loads((Path(__file__).parent / "words_of_the_first_release.json").read_text())
COLUMNS = "item annotator answer entered head relation tail question state shown_at answered_at"
restate_presets = import_module("annotation.migrations.0005_any_task").restate_presets


def migrated(study, words):
    Study.objects.update(plan=study.plan | {"words": words})
    restate_presets(apps, None)
    return Study.objects.get()


@pytest.mark.django_db
@pytest.mark.parametrize(
    ("task", "answer"), [("interval", (180, "3 minutes")), ("validity", ("valid", "valid"))]
)
def test_they_keep_their_own_words_their_answers_and_their_export(project, task, answer):
    study = open_study([system(project, "a", made_up_rows(1))], task)
    assert migrated(study, WORDS[task]).plan == study.plan  # so a new study can reuse an old one

    own = {"before": "Own before?", "after": "Own after?"}
    study = migrated(study, WORDS[task] | {"consent": "Own consent", "questions": own})
    visitor = visit(study)
    assert "Own consent" in visitor.page
    guide = visitor.go_on().page
    for text in (*WORDS[task]["instructions"], *(e["why"] for e in WORDS[task]["examples"])):
        assert escape(text) in guide
    assert "Own after?" in visitor.go_on().page
    [row] = visitor.go_on() and answers_table(study)
    assert answer_columns(study) == (*COLUMNS.split(), "completion_code", "simulated")
    assert (row[2:4], row[5], row[7]) == (answer, "xEffect", task)


@pytest.mark.django_db
@pytest.mark.parametrize(
    ("task", "fields", "value"),
    [
        ("interval", {"amount_1": "3", "unit_1": "Minutes"}, 180),
        ("validity", {"answer_1": "INVALID"}, "invalid"),
    ],
)
def test_the_pages_that_they_published_are_still_filled_and_read(project, task, fields, value):
    judged = system(project, "a", made_up_rows(1))
    study = migrated(create_study([judged], task, StudyOptions(), name="s").study, WORDS[task])
    terms = Terms(items_per_task=1, check_every=0)
    launching.launch(launching.propose(study, "file", terms))
    sent = exported(study)[1][0]
    assert set(sent) == {"task", "head_1", "lead_1", "tail_1", "question_1", "off_1"}
    row = {"AssignmentId": "A", "WorkerId": "W", "Input.task": sent["task"]}
    row |= {f"Answer.{name}": text for name, text in fields.items()}
    files.import_results(study, table([row.values()], row))
    assert study.answers.get(state="counted").value == value
