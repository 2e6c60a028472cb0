import json

import pytest

from tests.support.outages import CLOSED

pytestmark = [pytest.mark.end_to_end, pytest.mark.any_database]


@pytest.fixture
def new_lab(lab):
    lab.home.mkdir(0o700)
    (lab.home / "address").write_text(f"http://{CLOSED}")
    lab.env |= {"TACOMET_SECRET_KEY": "0123456789abcdef" * 4, "CUDA_VISIBLE_DEVICES": ""}
    return lab


def test_an_empty_home_has_no_failure_and_stays_empty(new_lab):
    done = new_lab.call("doctor")
    assert (done.returncode, done.stderr) == (0, "")
    assert done.stdout.splitlines()[-1].startswith("0 failures, ")
    assert [path.name for path in new_lab.home.iterdir()] == ["address"]


def test_with_everything_down_each_failure_has_its_fix_and_no_password(new_lab):
    new_lab.env |= {
        "DATABASE_URL": f"postgres://lab:hunter2@{CLOSED}/lab",
        "REDIS_URL": f"redis://:hunter2@{CLOSED}/0",
        "TACOMET_EMAIL_URL": f"smtp+tls://lab:hunter2@{CLOSED}",
        "TACOMET_PUBLIC_URL": f"https://{CLOSED}",
        "TACOMET_STORAGE_URL": "s3://lab",
        "TACOMET_STORAGE_ENDPOINT": f"http://lab:hunter2@{CLOSED}",
        "TACOMET_STORAGE_KEY_ID": "someone",
        "TACOMET_STORAGE_SECRET": "something",
        "AWS_MAX_ATTEMPTS": "1",
    }
    done = new_lab.call("doctor", "--json")
    said = json.loads(done.stdout)
    assert (done.returncode, said["ok"]) == (1, False)
    failed = {f["check"] for f in said["findings"] if f["level"] == "failure" and f["fix"]}
    assert failed == {"database", "broker", "storage", "address", "mail"}
    assert [f["level"] for f in said["findings"] if f["check"] == "settings"] == ["ok"]
    assert "hunter2" not in done.stdout + done.stderr
