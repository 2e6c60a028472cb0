import json
import re
from collections import Counter

import pytest
from click.testing import CliRunner
from django.core.files.uploadedfile import SimpleUploadedFile

from annotation import evidence, lifecycle
from annotation.models import Study
from annotation.selectors import answer_columns, answers_table
from annotation.table_studies import table_rows
from config.cli import studies
from tacomet.errors import InputError
from tacomet.terms import Terms
from tests.support.any_task import (
    EXAMPLES,
    HEADER,
    KINDS,
    filled_in,
    outputs,
    person_for,
    table_study,
    visit,
    work_through,
    written,
)
from tests.support.samples import table

pytestmark = pytest.mark.django_db


def launched(study, gold=None, **terms):
    lifecycle.launch(study, Terms(**terms), gold)
    return study


def exported(study):
    return [dict(zip(answer_columns(study), row, strict=True)) for row in answers_table(study)]


@pytest.mark.parametrize("language", ["en", "ja"])
@pytest.mark.parametrize("kind", KINDS)
def test_each_kind_is_answered_on_a_link_and_its_checks_catch_the_careless(project, kind, language):
    task = written(kind, language=language)
    study = launched(table_study(project, task=task, rows=outputs(4), answers=2), check_every=1)
    pages = work_through(visit(study), person_for(study))
    assert not any("secret" in page for page in pages)
    rows = exported(study)
    assert len(rows) == study.item_count == (4 if kind == "preference" else 8)
    work_through(visit(study), person_for(study, 2, careless=1))
    careful, careless = (evidence.work_of(study)[who.pk] for who in study.annotators.all())
    assert len(careful.checks) >= 2
    assert not careful.failed
    assert careless.failed or kind == "preference"  # there, only as often as a coin


def test_several_questions_share_an_item_and_a_bad_form_keeps_the_rest(project, researcher):
    study = launched(table_study(project, *KINDS))
    visitor = visit(study).begin()
    form = filled_in(visitor.page, person_for(study)) | {
        "why_written": "</textarea>",
        "q1_answer": "2",
    }
    visitor.post(form | {"score_amount": "9", "true_answer": ""})
    assert (visitor.status, visitor.page.count('role="alert"')) == (422, 2)
    assert "&lt;/textarea&gt;" in visitor.page
    assert visitor.page.count(" checked") == 4
    visitor.post(form)
    assert study.answers.count() == 1
    given = {row["question"]: row["answer"] for row in exported(study)}
    assert (len(given), given["q1"], given["why"]) == (7, 2, "</textarea>")

    visitor.post(visitor.fields | {"step": "report", "report": "broken"})
    base, who = study.get_absolute_url(), study.annotators.get()
    assert "secret-x, secret-y" in researcher.get(base).text
    for path, text in (("review/", "Reported items"), (f"annotators/{who}/", "q1: 2")):
        page = researcher.get(base + path).text
        assert (text in page, "Source" in page, "secret" in page) == (True, True, False)


def test_sides_fall_by_annotator_stay_on_reload_and_answers_name_the_text(project):
    study = launched(table_study(project, "preference", rows=outputs(1), answers=24))
    places = Counter()
    for _ in range(24):
        visitor = visit(study).begin()
        assert visitor.shown == visitor.reload().shown
        place = visitor.shown[1:].index("Output 0 of number 1")
        places["AB"[place]] += 1
        visitor.go_on(answer=re.findall(r'name="answer" value="(\w+)"', visitor.page)[place])
    rows = exported(study)
    assert {row[f"{row['answer']}_system"] for row in rows} == {"secret-y"}
    assert Counter(row["entered"] for row in rows) == places
    assert len(places) == 2


def test_a_qualification_pair_gives_feedback_in_the_letters_that_were_shown(project):
    rows = [("q", "good", "bad", "A", "qualification")]
    gold = table(rows, ("question", "a", "b", "better", "use"))
    study = launched(table_study(project, "preference"), gold)
    for _ in range(6):
        visitor = visit(study).begin()
        letter = "AB"[visitor.shown[1:].index("good")]
        assert f"<strong>{letter}</strong>" in visitor.go_on(answer="tie").page
        assert "ends here" in visitor.go_on().page


def test_equal_rows_share_an_item_and_a_sample_takes_whole_groups(project):
    rows = [*outputs(5), *((source, "copy", text) for source, _, text in outputs(5, ["x"]))]
    study = table_study(project, "likert", rows=rows, sample=2)
    judged = table_rows(study)
    assert (study.item_count, len(judged), len({row.group for row in judged})) == (4, 6, 2)
    assert len(set(study.items.values_list("group"))) == 2


@pytest.mark.parametrize(("kind", "old", "every"), [("yes-no", 6, 9), ("preference", 3, 9)])
def test_a_system_joins_a_finished_table_study(project, kind, old, every):
    first = launched(table_study(project, kind, name="first"))
    work_through(visit(first), person_for(first))
    rows = outputs(4, ("secret-x", "secret-y", "new"))
    rows = rows if kind == "preference" else [row for row in rows if row[1] == "new"]
    second = table_study(project, kind, rows=rows, reuse="first")
    assert (second.items.filter(carried_from=first).count(), second.item_count) == (old, every)
    assert len(table_rows(second)) == every
    changed = [(source, system, f"{text}!") for source, system, text in outputs()]
    with pytest.raises(InputError, match="has other outputs"):
        table_study(project, kind, rows=changed, reuse="first", name="third")


def test_the_dashboard_makes_one_from_an_upload(researcher):
    def send(**fields):
        file = SimpleUploadedFile("t.csv", table(outputs(), HEADER).data)
        usual = {"name": "s", "file": file, "kind": "choice", "question": "Tone?"}
        return researcher.post("/studies/table/", usual | {"options": "a, b | c"} | fields)

    assert "there is no reply column" in send(show="question, reply").text
    assert not Study.objects.exists()
    assert "Tone? (a, b / c)" in researcher.get(send(show="question, answer").url).text


@pytest.mark.django_db(transaction=True)
@pytest.mark.parametrize(
    ("rows", "task", "items", "answers"),
    [("summaries", "summary-ratings", 12, 4 * 24), ("replies", "reply-preference", 18, 36)],
)
def test_the_examples_run_from_the_command_line(tmp_path, rows, task, items, answers):
    def run(*words):
        result = CliRunner().invoke(studies.study, [*map(str, words), "--json"])
        assert result.exit_code == 0, result.output
        return json.loads(result.stdout)

    files = ("--table", EXAMPLES / f"{rows}-model-written.csv", "--task", EXAMPLES / f"{task}.toml")
    assert run("create", "s", *files, "--answers", 2)["items"] == items
    assert run("rehearse", "s")["complete_items"] == items
    assert run("export", "s-rehearsal", "--out", tmp_path / "a.csv")["rows"] == answers
