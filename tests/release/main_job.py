"""The whole loop, as the owner of a new installation does it."""

import re
import zipfile

import httpx

from tacomet.client import Lab as Client
from tests.support.samples import table
from tests.support.visitor import Visitor

_ASSET = re.compile(r'(?:href|src)="(/static/[^"]+)"')
_STARTER_FORM = re.compile(r'<form method="post" action="(/starter/)">(.*?)</form>')
_FIELD = re.compile(r'name="(\w+)" value="([^"]*)"')
JAPANESE = [("Xが走る", "xNeed", "10秒", "Xが靴を履く")]


def run_main_job(lab, patience=300):
    server = lab.serve()
    options = {"base_url": lab.url, "timeout": 60, "trust_env": False, "follow_redirects": True}
    with httpx.Client(**options) as owner, httpx.Client(**options) as annotator:
        home = owner.get(lab.sign_in_link).text
        assert {asset.rpartition(".")[2] for asset in _assets(owner, home)} == {"css", "js", "svg"}

        address, form = _STARTER_FORM.search(home).groups()
        job = owner.post(address, data=dict(_FIELD.findall(form))).raise_for_status()
        _wait_for_job(lab, re.search(r"/jobs/(\d+)/", job.url.path)[1], patience)

        visitor = Visitor(annotator, lab.json("study", "status", "starter-validity")["url"])
        assert "Before you begin" in visitor.page
        assert _assets(annotator, visitor.begin().page)
        answered = len(visitor.finish())
        assert lab.json("study", "status", "starter-validity")["answers"] == answered > 0

        file = lab.write(table(JAPANESE))
        lab.json("generations", "import", file, "--name", "ja")
        lab.json("study", "create", "ja", "--generations", "ja", "--task", "interval")
        visitor = Visitor(annotator, lab.json("study", "launch", "ja")["url"])
        assert re.search("同意", visitor.page)
        assert visitor.finish() == [("Xが走る", "Xが靴を履く")]

    report = lab.json("report", "tuned-distilgpt2", "--out", "release.zip")
    tuned = report["systems"][0]
    assert (0 < tuned["gen_ref"]["mean"] <= 1, tuned["valid"] > 0) == (True, True)
    assert "README.md" in zipfile.ZipFile(lab.folder / "release.zip").namelist()
    assert "Traceback" not in server.output(), server.output()
    return report


def _assets(client, page):
    found = _ASSET.findall(page)
    for address in found:
        assert client.get(address).raise_for_status().content
    return found


def _wait_for_job(lab, number, patience):
    with Client(lab.url, lab.json("token", "waiting")["token"]) as client:
        client.job(int(number)).wait(timeout=patience, progress=False)
