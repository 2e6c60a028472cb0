import csv
import io
import re

import pytest

from annotation import evidence
from annotation.campaigns import files, launching
from annotation.models import Study
from annotation.selectors import answers_table, status_of
from tacomet.batches.converting import convert_file
from tacomet.batches.submissions import ColumnChoice
from tacomet.errors import InputError
from tacomet.terms import Terms
from tests.support.any_task import KINDS, filled_in, outputs, person_for, table_study, work_through
from tests.support.samples import table

SINGLE = tuple(kind for kind in KINDS if kind != "preference")


def by_files(study, gold=None, **terms):
    launching.launch(launching.propose(study, "file", Terms(**terms), gold=gold))
    done = files.export_tasks(study, file := io.BytesIO())
    return done, file.getvalue()


@pytest.mark.django_db(transaction=True)
def test_every_kind_is_asked_checked_and_paid_on_a_marketplace(venue):
    study = venue.launch(table_study(venue.project, *KINDS))
    task, person = venue.begin(), person_for(study)
    if venue.mode == "self-contained":
        pages = [venue.market.hits[task.visit.hit_id].question.partition("<![CDATA[")[2]]
        task.fields = filled_in(pages[0], person) | {"assignmentId": task.id}
    else:
        pages = work_through(task.browser, person)
    task.hand_in(seconds=300)
    venue.sync()
    assert not any("secret" in page for page in pages)
    assert (task.row.state, len(list(answers_table(study)))) == ("approved", 3 * 7)
    assert evidence.work_of(study)[task.row.annotator_id].checks == [True]


@pytest.mark.django_db
@pytest.mark.parametrize("kinds", [KINDS, SINGLE, ["text"]])
def test_every_kind_goes_through_an_mturk_batch(project, kinds, tmp_path):
    rows = [("${x}\n\n  <i>", *row[1:]) if row[0].endswith("0") else row for row in outputs()]
    study = table_study(project, *kinds, rows=rows)
    [task] = csv.DictReader(io.StringIO(by_files(study)[1].decode()))
    page = re.sub(r"\$\{(\w+)\}", lambda found: task[found[1]], files.page_template(study))
    row = {"AssignmentId": "A", "WorkerId": "W"} | {f"Input.{k}": v for k, v in task.items()}
    row |= {f"Answer.{k}": v for k, v in filled_in(page, person_for(study)).items()}
    results = table([row.values()], row)
    assert not files.import_results(study, results).warnings
    assert status_of(study).complete
    converted = convert_file(results, tmp_path / "a.csv", ColumnChoice(), None)
    assert converted.answers == (study.item_count + 1) * len(kinds)


@pytest.mark.django_db
def test_every_kind_goes_through_yahoo_whose_checks_take_one_right_choice(project):
    header = ("question", "a", "b", "better", "score", "use")
    gold = table([("q", "x", "y", "tie", "", "attention"), ("q", "x", "z", "", "1", "")], header)
    study = table_study(project, *KINDS)
    done, data = by_files(study, gold, layout="yahoo")
    header, *rows, check = (line.split("\t") for line in data.decode().splitlines())
    assert (check[1], check.count("About the same"), len(done.warnings)) == ("1", 1, 2)
    typed = {"数値 (number)": "3", "記述 (text)": "Because"}
    asked = [at for at, name in enumerate(header) if name[0] == "F" and "ラベル" not in name]
    replies = [
        [row[0], "u", *(typed.get(row[at]) or row[at].split("@")[1] for at in asked)]
        for row in rows
    ]
    files.import_results(
        study, table(replies, ["設問ID", "ユーザーID", *(header[at] for at in asked)])
    )
    assert [answer.value for answer in study.answers.all()] == 3 * [
        {"true": "no", "tone": "Angry", "q1": 2, "score": 3, "wait": 180}
        | {"better": "second", "why": "Because"}
    ]


@pytest.mark.django_db
def test_what_yahoo_cannot_hold_is_refused_before_the_launch(project):
    study = table_study(project, "likert", rows=[("a" * 10_000, "m", "b")])
    with pytest.raises(InputError, match=r"cannot hold this study.*Yahoo takes 10,000"):
        by_files(study, layout="yahoo")
    assert Study.objects.get().state == "draft"
