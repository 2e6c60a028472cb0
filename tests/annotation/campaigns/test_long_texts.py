"""Long texts, free text and optional questions, against what the sites allow and send back."""

import csv
import io

import pytest

from annotation.campaigns import files
from annotation.channels import mturk_xml
from annotation.models import Study
from annotation.selectors import status_of
from tacomet.batches import yahoo
from tacomet.errors import InputError
from tacomet.questions import LONGEST_TEXT
from tests.annotation.campaigns.test_any_task import by_files
from tests.support.any_task import table_study, written
from tests.support.samples import table
from tests.support.venue import self_contained

pytestmark = pytest.mark.django_db


def rows_of(*texts):
    return [(f"Source {at}", "m", text) for at, text in enumerate(texts)]


def long_gold(use, length):
    return table([("q", "長" * length, "yes", use)], ("question", "answer", "true", "use"))


@self_contained
@pytest.mark.parametrize(
    ("texts", "terms"),
    [
        (["a" * 15_000, "b" * 14_000, "'" * 12_000], {"items_per_task": 1}),
        (["a", "b"], {"gold": long_gold("attention", 20_000)}),
        (["a", "b"], {"gold": long_gold("qualification", 20_000)}),
        (["a" * 12_000] * 6, {"pilot": 1, "items_per_task": 6}),
    ],
    ids=["once escaped", "a check", "practice", "after the pilot"],
)
def test_a_page_that_mturk_would_refuse_later_is_refused_before_the_launch(venue, texts, terms):
    study = table_study(venue.project, "yes-no", rows=rows_of(*texts))
    with pytest.raises(InputError, match="64 KB"):
        venue.propose(study, **terms)


def test_a_batch_files_page_must_fit_mturk_too(project):
    study = table_study(project, "yes-no", rows=rows_of(*["a" * 12_000] * 6))
    with pytest.raises(InputError, match="64 KB"):
        by_files(study)
    assert by_files(study, items_per_task=2)[0].tasks == 3


def test_a_batch_design_has_no_character_that_mturk_refuses(project):
    study = table_study(project, task=written("yes-no", instructions="Is it 👍?"))
    by_files(study)
    assert "Is it &#128077;?" in files.page_template(study)


def test_a_check_that_yahoo_cannot_hold_is_refused_before_the_launch(project):
    study = table_study(project, "yes-no")
    with pytest.raises(InputError, match="Yahoo takes 10,000"):
        by_files(study, long_gold("gold", 10_000), layout="yahoo")
    assert Study.objects.get().state == "draft"


def test_long_rows_are_shared_out_among_yahoo_files(project, monkeypatch):
    monkeypatch.setattr(yahoo, "MOST_BYTES", 40_000)
    study = table_study(project, "yes-no", rows=rows_of(*["長い👍" * 1000] * 5))
    done, _ = by_files(study, layout="yahoo")
    assert (done.tasks, done.warnings) == (3, ["export again for a file of the other 2 items"])
    assert files.export_tasks(study, io.BytesIO()).tasks == 2


@pytest.mark.parametrize(
    ("sent", "read"),
    [
        ("&#55357;&#56832; &#xD83D;&#xDE00;", "😀 😀"),
        ("a&#11;b&#x0;&#55357;", "ab"),
        ("&#128512;&#60;&#38;&amp;#11;", "😀<&&#11;"),
    ],
)
def test_an_odd_character_in_free_text_loses_no_answer(sent, read):
    answer = "<Answer><QuestionIdentifier>{}</QuestionIdentifier><FreeText>{}</FreeText></Answer>"
    xml = f"<All>{answer.format('answer_1', 'yes')}{answer.format('written_1', sent)}</All>"
    assert mturk_xml.answer_fields(xml) == {"answer_1": "yes", "written_1": read}


def test_what_can_no_longer_be_put_right_does_not_lose_an_items_other_answers(project):
    questions = [
        {"name": "true", "kind": "yes-no", "text": "True?"},
        {"name": "wait", "kind": "interval", "text": "How long?", "optional": True},
        {"name": "why", "kind": "text", "text": "Why?"},
    ]
    study = table_study(project, rows=rows_of("a"), task=written(questions=questions))
    [task] = csv.DictReader(io.StringIO(by_files(study, check_every=0)[1].decode()))
    row = {"AssignmentId": "A", "WorkerId": "W", "Input.task": task["task"]}
    given = {"true_answer_1": "yes", "wait_unit_1": "days", "why_written_1": "w" * 2000}
    row |= {f"Answer.{name}": text for name, text in given.items()}
    files.import_results(study, table([row.values()], row))
    assert status_of(study).complete
    assert study.answers.get().value == {"true": "yes", "why": "w" * LONGEST_TEXT}


@pytest.mark.parametrize(
    ("length", "options", "minutes"),
    [(100, {}, 10), (24_000, {"lease_minutes": 10}, 61), (24_000, {"lease_minutes": 15}, 15)],
)
def test_a_long_item_is_held_for_long_enough_to_read_it(project, length, options, minutes):
    study = table_study(project, "yes-no", rows=rows_of("a" * length), **options)
    assert study.plan["options"]["lease_minutes"] == minutes
