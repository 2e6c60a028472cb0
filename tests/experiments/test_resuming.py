"""Jobs that are killed, or lose their database, at queries spread over their whole length."""

import os
from decimal import Decimal
from itertools import count

import pytest

from accounts.models import Project
from annotation.models import Answer, Item, Study
from experiments.models import Report
from experiments.saved import run_file
from generation.building.models import Charge
from generation.datasets import import_dataset
from generation.models import Dataset, DatasetRow, Evaluation, Generation
from tests.generation.building.conftest import _short_waits, server  # noqa: F401
from tests.generation.building.servers import completion
from tests.generation.building.work import atomic_table, request
from tests.support.cutting import drop, kill, run_cut
from tests.support.samples import made_up_rows, table

pytestmark = [pytest.mark.django_db(transaction=True), pytest.mark.parametrize("cut", [kill, drop])]
CUTS = int(os.environ.get("TACOMET_TEST_CUTS", "4"))  # a large number tries every query
_numbers = count()


def outcomes(ask, look, cut):
    """With no cut, and then with each."""

    def run(*how):
        project = Project.objects.create(name=f"project {next(_numbers)}")
        job, queries = run_cut(ask(project), *how)
        return look(project, job), queries

    whole, queries = run()
    places = range(queries, 0, -max(1, queries // CUTS))
    return whole, {at: run(cut, at)[0] for at in places}


def test_an_experiment_makes_each_thing_once(cut, tiny_encoder, tmp_path):
    (tmp_path / "rows.csv").write_bytes(table(made_up_rows(1)).data)
    (tmp_path / "g.csv").write_bytes(table(made_up_rows(1, "g")).data)
    (path := tmp_path / "e.toml").write_text(f"""
        data.test = "rows.csv"
        systems = {{ name = "g", file = "g.csv" }}
        evaluate = {{ encoder = "{tiny_encoder}", layer = 2 }}
        studies = {{ tasks = ["validity"], answers = 1, references = true, rehearse = true }}
    """)

    def look(project, job):
        system = {"system__project": project, "system__published": True}
        study = {"study__project": project, "study__published": True}
        return job.state, [
            *(kind.objects.filter(**system).count() for kind in (Generation, Evaluation)),
            *(kind.objects.filter(**study).count() for kind in (Item, Answer)),
            *(kind.objects.filter(project=project).count() for kind in (Study, Report)),
        ]

    whole, found = outcomes(lambda project: run_file(project, path).job, look, cut)
    assert whole == ("done", [6, 2, 12, 6, 2, 1])
    assert found == dict.fromkeys(found, whole)


def ask_to_build(project, **settings):
    return request(import_dataset(project, atomic_table(3), name="atomic").dataset, **settings)


def test_a_build_has_each_row_once_and_a_charge_for_each_call(cut, server):  # noqa: F811
    def look(project, job):
        billed, server.billed = len(server.billed), []
        assert 6 <= billed <= Charge.objects.filter(correspondent__project=project).count()
        built = Dataset.objects.filter(project=project).exclude(name="atomic")
        return job.state, DatasetRow.objects.filter(split__dataset__in=built).count()

    whole, found = outcomes(lambda project: ask_to_build(project, events=1), look, cut)
    assert found == dict.fromkeys(found, whole)
    assert whole == ("done", 6)


def test_a_build_stays_under_its_cap(cut, server):  # noqa: F811
    server.script = lambda seen: completion("X waits", usage=(600, 96))  # nearly all that it may

    def look(project, job):
        billed, server.billed = len(server.billed) * Decimal("0.00792"), []
        return "cap of 0.05 does not cover" in job.error and billed <= Decimal("0.05")

    whole, found = outcomes(lambda project: ask_to_build(project, events=2, cap="0.05"), look, cut)
    assert whole
    assert found == dict.fromkeys(found, True)
