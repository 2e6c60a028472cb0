import shutil

import httpx
import pytest
from botocore.exceptions import ClientError, ConnectionClosedError, ReadTimeoutError

from annotation.practice.server import PracticeServer
from tacomet.addresses import is_loopback
from tests.annotation.practice.clients import (
    create_hit,
    draft,
    mturk_client,
    prolific_client,
    publish,
)


def test_missing_credentials_are_refused(browser):
    assert browser.get("/api/v1/users/me/").json()["error"]["status"] == 401
    reply = browser.post("/", headers={"X-Amz-Target": "MTurkRequesterServiceV20170117.ListHITs"})
    assert reply.json()["__type"] == "MissingAuthenticationTokenException"


@pytest.mark.parametrize(
    ("fault", "error", "message", "acted"),
    [
        ("throttle", ClientError, "ThrottlingException", 0),
        ("fail", ClientError, "ServiceFault", 0),
        ("drop", ConnectionClosedError, "closed", 1),
        ("hang", ReadTimeoutError, "timeout", 1),
    ],
)
def test_scripted_faults(server, fault, error, message, acted):
    turk = mturk_client(server, read_timeout=0.5)
    server.faults.next("CreateHITWithHITType", fault, after=1)
    create_hit(turk)
    with pytest.raises(error, match=message):
        create_hit(turk)
    create_hit(turk)
    assert (len(server.mturk.hits), server.calls["CreateHITWithHITType"]) == (2 + acted, 3)


def test_shares_of_faults(server, api):
    server.faults.throttle = server.faults.fail = 0.3
    assert {api.get("users/me/").status_code for _ in range(20)} == {200, 429, 503}
    server.faults.throttle, server.faults.fail, server.faults.drop = 0, 0, 1
    with pytest.raises(httpx.RemoteProtocolError):
        api.post("studies/", json=draft())
    assert len(server.prolific.studies) == server.calls["POST studies/"] == 1


def test_what_was_acknowledged_survives_a_kill(tmp_path):
    with PracticeServer(state_file=tmp_path / "live/state") as old, prolific_client(old) as api:
        hit = create_hit(mturk_client(old), UniqueRequestToken="t")
        done, held = old.mturk.accept(hit, "A"), old.mturk.accept(hit, "B")
        old.mturk.submit(done, {"answer": "valid"})
        old.mturk.auto_approve(done.assignment_id)
        visit = old.prolific.start(publish(api), "A")
        old.prolific.bonus_delay = 60
        given = {"study_id": visit.study_id, "csv_bonuses": "A,3"}
        bulk = api.post("submissions/bonus-payments/", json=given).json()["id"]
        api.post(f"bulk-bonus-payments/{bulk}/pay/")
        shutil.copytree(tmp_path / "live", tmp_path / "killed")  # the files as a kill leaves them
    with PracticeServer(state_file=tmp_path / "killed/state") as new:
        assert (new.mturk.hits, new.mturk.assignments) == (old.mturk.hits, old.mturk.assignments)
        assert (new.mturk.balance, new.mturk.charged()) == (old.mturk.balance, 14)
        assert new.prolific.balance == old.prolific.balance
        with pytest.raises(ClientError, match=hit):
            create_hit(mturk_client(new), UniqueRequestToken="t")
        new.mturk.submit(held, {"answer": "valid"})
        new.prolific.complete(visit, None)
        new.prolific.advance(60)
        submission = new.prolific.submissions[visit.submission_id]
        assert (submission.code, submission.bonus_payments) == ("NOCODE", [300])


def test_an_observers_objection_is_not_lost():
    def watch():
        with PracticeServer() as server, prolific_client(server) as api:
            server.on_exchange = lambda *_: 1 / 0
            api.get("users/me/")

    with pytest.raises(ZeroDivisionError):
        watch()


def test_only_this_machine_counts_as_loopback():
    assert all(map(is_loopback, ["http://127.0.0.1:8/a", "http://localhost/", "http://[::1]/"]))
    others = ["http://localhost.invalid/", "http://localhost@a.invalid/", "file:///a", "http://["]
    assert not any(map(is_loopback, others))
