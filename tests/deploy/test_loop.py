"""From an upload to the report, over HTTPS, on hosts that share no disk."""

import shutil
from decimal import Decimal

import httpx
import pytest

from tacomet.client import Lab
from tests.support.lab import eventually
from tests.support.samples import TRAIN_FILE, made_up_rows, table
from tests.support.visitor import Visitor

pytestmark = [
    pytest.mark.any_database,
    pytest.mark.xdist_group("stack"),
    pytest.mark.filterwarnings("ignore::UserWarning"),
]
WAIT = {"timeout": 300, "progress": False}


def weights_on(host):
    return {path.read_bytes() for path in host.data.glob("copies/models/*/*.safetensors")}


def test_the_whole_loop(site, tiny_hub_cache, tmp_path):
    first, second = site.workers
    for worker in site.workers:
        worker.stop()
        shutil.copytree(tiny_hub_cache, worker.data / "hub")
        worker.env |= {"HF_HUB_CACHE": str(worker.data / "hub"), "CUDA_VISIBLE_DEVICES": ""}
    (test_file := tmp_path / "test.csv").write_bytes(table(made_up_rows(3)).data)
    token = site.call("token", "notebook", "--role", "owner")["token"]
    lab = Lab(site.url, token, transport=httpx.HTTPTransport(verify=site.tls()))

    first.start()
    lab.import_dataset(TRAIN_FILE, name="d", split="train")
    data = lab.import_dataset(test_file, name="d", split="test")
    model = lab.train(data, base="tiny/gpt2", name="m", epochs=1).wait(**WAIT)
    [trained] = weights_on(first)
    first.stop()
    shutil.rmtree(first.data)  # the host is gone, and its disk with it

    assert weights_on(second) == set()
    second.start()
    written = lab.generate(model, data, name="g", decoding="nucleus").wait(**WAIT)
    scores = written.evaluate().wait(**WAIT)
    assert weights_on(second) == {trained}
    assert len(list(written.rows())) == 9
    assert 0 < scores["gen_ref"]["mean"] < 1

    by_link = lab.make_study([written], "validity", name="by-link", answers=3).launch()
    assert by_link.invite_url.startswith(f"{site.url}/")
    with httpx.Client(base_url=site.url, verify=site.tls(), trust_env=False) as browser:
        given = sum(len(Visitor(browser, by_link.invite_url).finish()) for _ in range(3))
    assert given == len(list(by_link.answers())) == 3 * by_link.facts["items"] > 0

    paid = lab.make_study([written], "interval", name="paid", answers=2)
    paid = paid.launch("prolific", environment="practice").wait(**WAIT)

    def is_settled():
        if paid.status()["to_review"]:
            paid.approve("all")
        return paid.status()["promised"] == "0.00"

    paid.close()
    eventually(is_settled, 180)
    books = site.call("study", "reconcile", paid.name)
    assert (paid.facts["answers"], books["differences"]) == (2 * paid.facts["items"], [])
    assert 0 < Decimal(books["totals"][-1]["theirs"]) == Decimal(paid.facts["paid"])

    report = lab.report([written])
    assert report.results()["systems"][0]["valid"] > 0
    assert report.results(rehearsal=True)["simulated"]
    assert "tabular" in report.save(tmp_path / "table.tex").read_text()

    assert not any(weights_on(host) for host in (site.web, site.practice, site.desk))
    first.start()  # for later tests
    for host in site.hosts:
        assert not (host.data / "files").exists()
        assert not any(path.is_symlink() for path in host.data.rglob("*"))
        assert not host.log.exists() or "Traceback" not in host.log.read_text()
