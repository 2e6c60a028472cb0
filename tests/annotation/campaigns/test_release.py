"""From a paid practice study to its figures on another installation."""

import json
import re
import zipfile

import pytest

from annotation import exclusions, lifecycle
from annotation.building import create_study
from annotation.campaigns import amending, launching
from annotation.models import Person
from experiments.report.gathering import evidence_of
from experiments.report.saving import report_for
from tacomet.options import StudyOptions
from tacomet.paper.checklist import checklist
from tacomet.paper.methods import departures, methods_paragraph
from tacomet.report.files import save_report
from tacomet.report.results import Results
from tests.support.samples import made_up_rows, system
from tests.support.venue import careless, mturk

pytestmark = [pytest.mark.django_db, pytest.mark.end_to_end]


@mturk
def test_a_practice_study_is_rebuilt_from_its_bundle_in_an_empty_home(venue, settings, lab):
    settings.PRACTICE_ADDRESS_FILE = lab.folder / "practice-address"
    settings.PRACTICE_ADDRESS_FILE.write_text(venue.server.url)
    systems = [system(venue.project, name, made_up_rows(4, name)) for name in ("old", "new")]
    draft = create_study(systems, "interval", StudyOptions(answers=2), name="study").study
    terms = {"items_per_task": 12, "check_every": 4, "page": "self-contained"}
    venue.mode = "self-contained"
    study = venue.study = launching.launch(venue.propose(draft, "practice", **terms))
    venue.sync()
    venue.begin().do(careless)
    doubted, leaver = venue.begin().do(), venue.begin().do()
    venue.sync()
    exclusions.exclude(study, doubted.row.annotator, "Alice from next door")
    exclusions.withdraw_annotator(study, leaver.row.annotator)
    amending.change_cap(study, 500)
    venue.sync()
    venue.fill()
    venue.sync()
    lifecycle.close(study)

    report = report_for(systems, [draft], [], beside_published=False)
    results = Results(evidence := evidence_of(report, rehearsal=True))
    [judged] = evidence.studies
    blocks = [
        methods_paragraph(judged, []),
        *departures(judged),
        *dict(checklist(judged, [])).values(),
    ]
    assert [block[:22] for block in blocks] == ["[SIMULATED: a practice"] * 9
    save_report(results, lab.folder / "release.zip")

    with zipfile.ZipFile(lab.folder / "release.zip") as bundle:
        everything = "".join(bundle.read(name).decode() for name in bundle.namelist())
        answers = list(map(json.loads, bundle.read("studies/1/answers.jsonl").splitlines()))
    names = [name for each in Person.objects.all() for name in (each.platform_id, each.pseudonym)]
    assert not re.search("|".join([*names, "Alice", study.invite_token]), everything)
    assert (len(answers), sum(answer["excluded"] for answer in answers)) == (72, 24)

    rebuilt = lab.json("rebuild", "release.zip", "--out", "there/report.md")
    assert (rebuilt["matches"], rebuilt["simulated"], lab.home.exists()) == (True, True, False)
    assert rebuilt["systems"][0]["spearman"] is not None
    save_report(results, lab.folder / "here/report.md")
    here, there = ((lab.folder / place / "report.md").read_text() for place in ("here", "there"))
    assert here == there
    assert "The cap went from" in there
