"""The whole loop through the dashboard's forms, with each job run in this process."""

import html
import re
from urllib.parse import urljoin

import pytest
from django.core.files.uploadedfile import SimpleUploadedFile
from django.db import connection
from django.test import Client
from django.test.utils import CaptureQueriesContext

from annotation.models import Study
from annotation.rehearsal import request_rehearsal
from experiments.report.saving import report_for
from generation import steps
from generation.datasets import import_dataset
from generation.models import Dataset, GenerationSet
from generation.sources import resolve_model
from tacomet.options import TrainOptions
from tests.support.samples import TEST_FILE, TRAIN_FILE, made_up_rows, open_study, system, table
from tests.support.visitor import Visitor
from worker.models import Job
from worker.running import result_of, run_to_end

pytestmark = pytest.mark.django_db(transaction=True)
ODD = "<i>"
LISTS = ["/", "/datasets/", "/generations/", "/studies/", "/reports/", "/jobs/", "/studies/new/"]


def upload(path):
    return SimpleUploadedFile(path.name, path.read_bytes())


def crawl(client):
    """Open everything that is linked from the home page, however far."""
    waiting, seen = ["/"], {"/"}
    while waiting:
        response = client.get(path := waiting.pop())
        assert response.status_code == 200, path
        if response.streaming:
            assert response.getvalue()
            continue
        assert ODD not in response.text, path
        links = re.findall(r'<(?:a|img) [^>]*?(?:href|src)="(?!http)([^"]+)"', response.text)
        new = {urljoin(path, html.unescape(link)) for link in links} - seen
        seen |= new
        waiting += new
    return seen


def test_every_step_starts_from_a_page(researcher, project, tiny_gpt2, tiny_encoder, tmp_path):
    def send(path, **fields):
        response = researcher.post(path, fields)
        assert response.status_code == 302, response.text
        if job := Job.objects.filter(state="queued").first():
            assert "Waiting for a worker" in researcher.get(response.url).text
            result_of(run_to_end(job))
        return response.url

    assert "/datasets/import/" in crawl(researcher)
    for path in (TRAIN_FILE, TEST_FILE):
        send("/datasets/import/", file=upload(path), name=f"data{ODD}")
    dataset = Dataset.objects.get()
    base = resolve_model(project, tiny_gpt2, folders_in=tmp_path)
    run_to_end(steps.request_training(dataset, base, TrainOptions(epochs=1), name="base"))

    job_page = send("/models/train/", dataset=dataset.pk, base="base", name=f"m{ODD}", epochs=1)
    assert "<polyline" in researcher.get(job_page).text
    send("/generations/new/", dataset=dataset.pk, model=f"m{ODD}", name=f"g{ODD}", max_new_tokens=4)
    send("/generations/import/", file=upload(TEST_FILE), name="imported", dataset=dataset.pk)
    systems = list(GenerationSet.objects.values_list("id", flat=True))
    send("/generations/score/", generations=systems[0], encoder="base", layer=1)
    page = send("/studies/new/", name=f"s{ODD}", task="interval", generations=systems, sample=1)
    for action in ("launch", "pause", "resume", "rehearse"):
        send(f"{page}{action}/")
    Visitor(Client(), Study.objects.get(state="open").invite_path).finish()
    report = send("/reports/new/", generations=systems)

    seen = crawl(researcher)
    assert {
        f"{report}download.tex",
        f"{report}rehearsal/plot.pdf",
        f"{page}download.xlsx",
    } <= seen


def test_no_page_makes_more_queries_as_more_is_stored(researcher, project):
    def store(name, heads, annotators):
        rows = made_up_rows(heads)
        import_dataset(project, table(rows), name=name)
        systems = [system(project, name, rows)]
        study = open_study(systems, name=name)
        for _ in range(annotators):
            Visitor(Client(), study.invite_path).finish()
        report = report_for(systems)
        run_to_end(request_rehearsal(study))
        page, who = study.get_absolute_url(), study.annotators.first().pseudonym
        own = [each.get_absolute_url() for each in (Dataset.objects.first(), *systems, report)]
        return [*own, page, f"{page}review/", f"{page}annotators/{who}/", *LISTS]

    def queries(path):
        with CaptureQueriesContext(connection) as made:
            assert researcher.get(path).status_code == 200
        return len(made)

    few = list(map(queries, store("small", heads=2, annotators=2)))
    store("another", heads=1, annotators=1)
    paths = store("large", heads=5, annotators=4)
    assert {
        path: n for path, was in zip(paths, few, strict=True) if (n := queries(path)) > was
    } == {}


def test_errors_show_on_the_form_with_the_input_kept(researcher, tiny_gpt2):
    bad = SimpleUploadedFile("bad.csv", b"head,relation,time,tail\nh,xNeed,soon,t\n")
    page = researcher.post("/datasets/import/", {"file": bad, "name": "kept"}).text
    assert "bad.csv: row 2" in page
    assert 'value="kept"' in page

    researcher.post("/datasets/import/", {"file": upload(TRAIN_FILE), "name": "d"})
    form = {"dataset": Dataset.objects.get().pk, "name": "m"}
    errors = (
        researcher.post("/models/train/", form | {"base": "gpt2", "epochs": 0})
        .context["form"]
        .errors
    )
    assert list(errors) == ["epochs"]
    # A page may not name a folder on the server.
    assert (
        "is not a stored model or"
        in researcher.post("/models/train/", form | {"base": tiny_gpt2}).text
    )
    assert not Job.objects.exists()
