"""The client, and through it the routes."""

import subprocess
import sys

import pandas
import pytest
from django.test import Client

from accounts.models import ApiToken
from accounts.tokens import revoke
from tacomet.client import ApiError, Dataset, Generations, JobFailed
from tacomet.errors import InputError
from tests.reasoning.trip.samples import jsonl, records
from tests.support.samples import HEADER, TEST_FILE, TRAIN_FILE, made_up_rows
from tests.support.team import token_of

pytestmark = [
    pytest.mark.django_db(transaction=True),
    pytest.mark.filterwarnings("ignore::UserWarning"),
]
ODD = ["007", "NA", "=1+1", "a\u2028b\x85c", "two\nlines", "走る"]


def test_the_client_imports_neither_django_nor_torch():
    code = "import sys, tacomet.client; print(*{'django', 'torch', 'pandas'} & set(sys.modules))"
    assert subprocess.check_output([sys.executable, "-c", code], text=True) == "\n"


def test_tables_go_up_and_come_back_as_written(api, tmp_path):
    rows = [("X waits", "xEffect", "2 days", tail) for tail in ODD] * 300
    frame = pandas.DataFrame(rows, columns=["prompt", "relation", "time", "then"])
    data = api.import_dataset(frame, name="odd", columns={"head": "prompt", "tail": "then"})
    assert list(data.rows().to_pandas()["tail"]) == data.rows().to_dataset()["tail"] == ODD * 300
    for suffix in ("csv", "xlsx"):
        again = api.import_dataset(data.rows().save(tmp_path / f"rows.{suffix}"), name=suffix)
        assert list(again.rows()) == list(data.rows())
    study = api.make_study([api.import_generations(TEST_FILE, name="g")], "validity", name="s")
    assert list(study.answers().to_pandas().columns[:3]) == ["item", "annotator", "answer"]


def test_lists_come_in_pages(api, monkeypatch):
    monkeypatch.setattr("tacomet.client.connection._PAGE", 2)
    made = [api.import_generations(TEST_FILE, name=f"g{n}") for n in range(5)]
    made[1].rename("old").archive()
    assert [each.name for each in api.every(Generations)] == ["g4", "g3", "g2", "g0"]
    assert [each.id for each in api.every(Generations, archived=True)] == [
        api.get(Generations, "old").id
    ]
    page = api.call("GET", "/generations", limit=1, offset=3)
    assert (page["count"], [each["name"] for each in page["items"]]) == (4, ["g0"])


def test_every_refusal_has_one_shape(owner, monkeypatch):
    client = Client(
        raise_request_exception=False, headers={"Authorization": f"Bearer {token_of(owner)}"}
    )

    def post(body):
        return client.post("/api/models", body, "application/json")

    monkeypatch.setattr("config.api.jobs.live_workers", None)
    good = {"dataset": "d", "base": "b", "name": "m"}
    replies = [
        (400, post("{")),
        (400, post('{"name": "\\u0000"}')),
        (400, post('{"name": "\\ud800"}')),
        (400, post("[" * 100_000)),
        (401, Client().get("/api/me")),
        (404, client.get("/api/nothing")),
        (404, client.get(f"/api/models/{10**30}")),
        (405, client.put("/api/me")),
        (422, client.get("/api/models?limit=0")),
        (422, client.get("/api/models?name=%00")),
        (422, post(good)),
        (500, client.get("/api/workers")),
        (422, post(good | {"settings": {"epochs": 0}})),
    ]
    for status, reply in replies:
        assert (reply.status_code, list(reply.json()["error"])) == (
            status,
            ["code", "message", "fields"],
        )
    assert list(reply.json()["error"]["fields"]) == ["settings.epochs"]


def test_a_revoked_token_opens_nothing(api):
    assert api.call("GET", "/me")["role"] == "owner"
    revoke(ApiToken.objects.get())
    with pytest.raises(ApiError) as caught:
        api.call("GET", "/me")
    assert caught.value.status == 401


def test_a_failed_job_says_why_and_no_path_can_be_named(api, tiny_gpt2, tiny_hub):
    data = api.import_dataset(TRAIN_FILE, name="d")
    with pytest.raises(ApiError, match="is not a stored model or"):
        api.train(data, base=tiny_gpt2, name="m")
    with pytest.raises(ApiError, match="did you mean epochs"):
        api.train(data, base="tiny/gpt2", name="m", epoch=1)
    job = api.train(data, base="tiny/nothing", name="m")
    with pytest.raises(JobFailed, match="cannot be loaded"):
        job.wait(progress=False)
    job.cancel()
    model = api.train(data, base="tiny/gpt2", name="m", preset="authors", epochs=1).wait()
    settings = model.facts["lineage"]["settings"]
    assert (settings["epochs"], settings["learning_rate"]) == (1, 2e-5)
    assert [row["step"] for row in model.losses()] == list(range(1, len(list(model.losses())) + 1))


def test_the_client_deletes_no_more_than_it_was_shown(api):
    data = api.import_dataset(TEST_FILE, name="d")
    seen = data.deletion()
    api.import_generations(TEST_FILE, name="g", dataset=data)
    with pytest.raises(InputError, match="would be lost"):
        data.delete()
    with pytest.raises(ApiError, match="has changed"):
        data.delete(seen)
    data.delete(data.deletion()).wait(progress=False)
    assert api.every(Dataset) == api.every(Generations) == []


def test_a_study_by_files_and_the_tools_that_store_nothing(api, tmp_path):
    def upload(name, content):
        (tmp_path / name).write_bytes(content)
        return api.upload(tmp_path / name)

    def file_from(path, body):
        return api._connection.http.post(path, json=body).raise_for_status().content

    rows = pandas.DataFrame(made_up_rows(12), columns=HEADER)
    study = api.make_study([api.import_generations(rows, name="g")], "interval", name="s")
    answers = study.rehearse().wait(progress=False).answers().to_pandas()
    given = {"file": api.upload(answers[["item", "annotator", "answer"]])}
    labels = api.call("POST", "/answers/aggregate", given | {"method": "mean"})["labels"]
    assert labels == pytest.approx(
        answers.groupby(answers["item"].map(str))["answer"].mean().to_dict()
    )
    truth = api.upload(pandas.DataFrame(labels.items(), columns=["item", "truth"]))
    assert api.call("POST", "/answers/correlate", given | {"truth": truth})[
        "pearson"
    ] == pytest.approx(1)
    assert api.call("POST", "/answers/report", given | {"kinds": {"": "interval"}})["systems"]

    bundle = api.report(studies=[study]).save(tmp_path / "bundle.zip", rehearsal=True)
    assert api.call("POST", "/bundles/rebuild", {"file": api.upload(bundle)})["matches"]
    with pytest.raises(ApiError, match=r"^table\.jsonl: "):
        api.call("POST", "/bundles/rebuild", given)

    pairs = {"file": upload("pairs.jsonl", jsonl(records(2)).data)}
    gold = upload("gold.jsonl", file_from("/trip-files/gold", pairs))
    assert (
        api.call("POST", "/trip-files/score", pairs | {"predictions": gold})["verifiability"] == 1
    )

    study.launch("file")
    assert len(file_from(f"/studies/{study.id}/tasks", {}).splitlines()) == 1 + 4
    planned = api.call("POST", "/plans", {"settings": {"figure": "valid", "difference": 0.2}})
    assert planned["best"]
