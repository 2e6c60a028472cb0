import threading
import time
from decimal import Decimal
from email.utils import formatdate
from pathlib import Path

import pytest
from django.core import serializers
from django.db import connection
from urllib3.exceptions import NameResolutionError

from accounts.stored import made_before
from generation.building import steps
from generation.building.chat_endpoint import retry_after
from generation.building.engines import resolve_engine
from generation.building.models import Charge, Correspondent, FilteredRow, Reply
from generation.building.service import connection_failure
from generation.building.trial import TRIAL_SIZE
from generation.datasets import import_dataset
from generation.models import Dataset
from tacomet.building.options import BuildOptions
from tacomet.errors import InputError, TacometError
from tests.generation.building.servers import DROP, HALF, ChatServer, Http, completion, error
from tests.generation.building.work import KEY, PRICED, build, request, rows_of
from tests.support.lab import eventually
from tests.support.samples import made_up_rows, table
from worker.models import Job, LogLine
from worker.running import result_of, run_to_end
from worker.services import cancel

EACH = Decimal("0.0017")


def estimate(dataset, **given):
    engine = resolve_engine(dataset.project, "any-model", "openai")
    return steps.estimate_build(dataset, engine, BuildOptions.checked({"events": 5} | given))


def in_thread(action):
    def run():
        action()
        connection.close()

    thread = threading.Thread(target=run)
    thread.start()
    return thread


def test_the_recipe_with_its_bill_and_fingerprint(atomic, server):
    server.latency = 0.02
    result = build(atomic, events=10, parallel=4)
    splits = rows_of("built")
    assert result["splits"] == {"train": 54, "test": 6} == {k: len(v) for k, v in splits.items()}
    assert (result["events_found"], result["passed_over"]) == (40, {"blank": 1, "none": 1})
    for row in splits["train"]:
        asked = server.seen[int(row.tail.removeprefix("X takes step ")) - 1].question
        assert asked.startswith(f"Event: {row.head}\n")
        assert f" {row.time} {'before' if row.relation == 'xNeed' else 'after'}" in asked
    assert Decimal(result["bill"]["cost"]) == 60 * EACH
    assert 1 < server.busiest <= 4
    assert set(server.seen[0].body) == {"model", "messages", "max_tokens"}

    engine = resolve_engine(atomic.project, "any-model", "openai")

    def made(**given):
        fingerprint = steps.build_fingerprint(atomic, engine, BuildOptions.checked(given))
        return made_before(Dataset, atomic.project, fingerprint)

    assert made(events=10, cap="99").name == "built"
    assert made(events=10, seed=1) is None


def test_japanese_is_asked_in_japanese(transactional_db, project, server):
    file = table([("Xが走る", "xNeed", "Xが靴を履く")], ("head", "relation", "tail"))
    result = build(import_dataset(project, file, name="ja").dataset)
    assert (result["language"], result["rows"]) == ("ja", 12)
    assert result["repeated_tails"] == 8
    assert result["warnings"] == ["the source gives only 2 events, not 5"]
    assert {(row.tail, row.time.isascii()) for row in rows_of("built")["test"]} == {
        ("Xが休む", False)
    }


def test_refusals_and_malformed_replies_are_filtered_and_reported(atomic, server):
    faults = [
        completion("I'm sorry, but I can't assist with that."),
        completion(None, refusal="No."),
        completion("X", "content_filter"),
        error(400, "content_policy_violation"),
        completion("X goes to the", "length"),
        completion(None),
        completion("X \0 and \ud800"),
        completion("Sure! Here it is:\nX waits"),
    ]
    server.script = lambda seen: faults[seen.number - 1] if seen.number <= len(faults) else None
    result = build(atomic)
    once = dict.fromkeys(("cut_off", "empty", "garbled", "several_sentences"), 1)
    assert (result["rows"], result["reasons"]) == (22, {"refused": 4} | once)
    assert result["warnings"] == ["27% of the rows were filtered out"]
    assert FilteredRow.objects.get(reason="cut_off").reply == "X goes to the"
    assert len(server.seen) == 30


def test_nothing_usable_is_an_error_and_no_dataset(atomic, server):
    server.script = lambda seen: completion("Hello there")
    with pytest.raises(TacometError, match=r"Every row .* 30 no_subject .*'Hello there'"):
        build(atomic)
    assert not Dataset.objects.filter(name="built").exists()


def test_an_estimate_sends_and_stores_nothing_and_bounds_the_bill(atomic, server):
    assert estimate(atomic)["likely"] is None
    before = estimate(atomic, **PRICED | {"cap": None})
    assert (server.seen, Correspondent.objects.count()) == ([], 0)
    cost = Decimal(build(atomic)["bill"]["cost"])
    assert cost / 2 < Decimal(before["likely"]) < 2 * cost < Decimal(before["most"])
    after = estimate(atomic, **PRICED)
    assert (after["stored"], after["most"], Decimal(after["spent"])) == (30, "0.00", cost)


@pytest.mark.parametrize("usage", [(150, 10), (640, 96), None])
def test_the_cap_holds_in_parallel_and_a_raised_one_pays_for_nothing_twice(atomic, server, usage):
    server.latency, server.script = 0.02, lambda seen: completion("X waits", usage=usage)
    for _ in range(2):  # a second run gets no new allowance
        with pytest.raises(InputError, match=r"cap of 0\.06 does not cover"):
            build(atomic, events=10, cap="0.06", parallel=32)
    tokens = usage or (640, 96)
    billed = len(server.billed) * Decimal(tokens[0] * 10 + tokens[1] * 20) / 10**6
    assert Decimal("0.04") < billed <= Decimal("0.06")
    assert server.busiest > 1
    assert Reply.objects.count() == len(server.billed)
    assert build(atomic, events=10)["rows"] == len(server.billed) == 60


def test_the_cap_allows_for_a_server_that_ignores_the_token_limit(atomic, server):
    server.latency, server.script = 0.02, lambda seen: completion("X waits", usage=(150, 5000))
    for _ in range(2):  # a later run still knows how far it overruns
        with pytest.raises(InputError, match="cap"):
            build(atomic, cap="0.50", parallel=32)
    assert len(server.billed) == 4  # at 0.1015 each


def test_a_larger_sample_pays_only_for_its_new_events(atomic, server):
    build(atomic)
    result = build(atomic, "larger", events=8)
    assert (result["reused"], result["bill"]["requests"], server.paid_twice()) == (30, 18, [])


def test_more_tokens_ask_again_only_what_was_cut_off(atomic, server):
    server.script = lambda seen: completion("X", "length") if seen.number <= 3 else None
    assert build(atomic)["filtered"] == build(atomic, "same")["filtered"] == 3
    assert build(atomic, "longer", max_tokens=200)["filtered"] == 0
    assert len(server.seen) == 33


def test_a_reasoning_model_gets_its_own_limit_and_is_stopped_if_it_never_answers(atomic, server):
    def script(seen):
        if "max_tokens" in seen.body:
            return error(400, "unsupported_parameter", "Use 'max_completion_tokens' instead.")
        return completion("", "length")

    server.script = script
    with pytest.raises(InputError, match="Raise max_tokens"):
        build(atomic, events=40, parallel=2)
    assert {seen.body["max_completion_tokens"] for seen in server.seen[1:]} == {96}
    assert len(server.billed) == TRIAL_SIZE


def test_every_request_waits_out_retry_after(atomic, server):
    server.script = lambda seen: error(429, retry_after="1") if seen.number == 2 else None
    server.latency = 0.4
    result = build(atomic, events=1, parallel=3)
    assert server.seen[4].at - server.seen[1].at >= 1
    assert (result["rows"], Decimal(result["bill"]["cost"])) == (6, 6 * EACH)


def test_it_narrows_to_what_a_server_accepts(atomic, server):
    server.latency, server.script = 0.02, lambda seen: error(429) if server.busy > 2 else None
    assert build(atomic, events=10, parallel=16)["rows"] == len(server.billed) == 60
    assert 60 < len(server.seen) < 120


def test_requests_per_minute(atomic, server):
    build(atomic, events=1, requests_per_minute=600)
    sent = list(Charge.objects.order_by("id").values_list("sent_at", flat=True))
    assert (sent[-1] - sent[0]).total_seconds() >= 0.45


def test_retry_after_in_each_form():
    assert retry_after({"retry-after-ms": "250", "retry-after": "1"}) == 0.25
    assert 28 < retry_after({"retry-after": formatdate(time.time() + 30, usegmt=True)}) <= 30
    assert [retry_after({"retry-after": text}) for text in ("soon", "nan", "-3")] == [None, None, 0]


@pytest.mark.parametrize(
    ("refusal", "message"),
    [
        (error(429, "insufficient_quota"), "no credit or quota"),
        (error(429, "project_spend_limit_exceeded"), "no credit or quota"),
        (error(429, retry_after="7200"), "holds the work up for 2 hours"),
        (error(401, message=f"Wrong key {KEY}"), "Check OPENAI_API_KEY"),
        (error(404, message=f"No such model for {KEY}"), r"No such model for \[key\]"),
    ],
)
def test_a_final_refusal_stops_at_once_and_the_job_resumes(atomic, server, refusal, message):
    server.script = lambda seen: refusal if seen.number > 10 else None
    server.latency = 0.02
    with pytest.raises(TacometError, match=message):
        build(atomic, parallel=4)
    assert len(server.seen) <= 14
    assert KEY not in serializers.serialize("json", [*Job.objects.all(), *LogLine.objects.all()])
    server.script = lambda seen: None
    assert Decimal(build(atomic, parallel=4)["bill"]["cost"]) == 30 * EACH
    assert (Job.objects.count(), len(server.billed)) == (1, 30)


def test_lost_replies_are_asked_again_and_count_against_the_cap(atomic, server):
    faults = {2: DROP, 4: HALF, 6: Http(200, "<html>"), 8: Http(200, {"choices": []})}
    faults |= {10: error(502), 12: error(503)}
    server.script = lambda seen: time.sleep(3) if seen.number == 14 else faults.get(seen.number)
    result = build(atomic, timeout=2)
    bill = result["bill"]
    assert (result["rows"], len(server.seen), bill["unanswered"]) == (30, 37, 6)
    assert Decimal(bill["cost"]) - 30 * EACH == Decimal(bill["unanswered_cost"]) > 6 * EACH


def test_a_server_that_drops_everything_cannot_run_past_the_cap(atomic, server):
    server.script = lambda seen: DROP
    with pytest.raises(InputError, match="cap"):
        build(atomic, cap="0.03")
    assert len(server.seen) == 3


def test_an_unreachable_server_costs_nothing(atomic):
    with pytest.raises(TacometError, match="could not be reached"):
        build(atomic, skip_failures=True, parallel=2)
    assert not Charge.objects.exists()


def test_an_unknown_host_costs_nothing():
    assert not connection_failure(NameResolutionError("host", None, OSError())).maybe_billed


def test_a_model_that_seldom_answers_well_is_paid_only_for_a_trial(atomic, server):
    server.script = lambda seen: completion("Hello there") if seen.number % 5 else None
    for _ in range(2):
        with pytest.raises(InputError, match=r"Only 8 of the first 40 .* 32 .*'Hello there'"):
            build(atomic, events=40)
    assert len(server.billed) == TRIAL_SIZE


def test_skipping_failures_gives_no_new_allowance(atomic, server):
    for skipping in (False, True):
        with pytest.raises(InputError, match="cap"):
            build(atomic, cap="0.03", skip_failures=skipping)
    assert 0 < len(server.billed) * EACH <= Decimal("0.03")


def test_a_key_for_this_machine_goes_through_no_proxy(atomic, server, monkeypatch):
    with ChatServer() as proxy:
        monkeypatch.setenv("http_proxy", proxy.url)
        monkeypatch.setenv("no_proxy", "")
        monkeypatch.delenv("NO_PROXY", raising=False)
        assert (build(atomic, events=1)["rows"], proxy.seen) == (6, [])


@pytest.mark.parametrize("status", [500, 400, 403])
def test_a_request_that_always_fails_stops_the_job_unless_it_may_be_skipped(atomic, server, status):
    server.script = lambda seen: (
        error(status) if seen.number > 1 and seen.question == server.seen[1].question else None
    )
    with pytest.raises(TacometError, match=r"failed 5 times .* skip_failures"):
        build(atomic)
    assert build(atomic, skip_failures=True)["reasons"] == {"no_reply": 1}
    assert server.paid_twice() == []


@pytest.mark.parametrize("how", ["interrupt", "cancel"])
def test_stopping_keeps_the_replies_that_are_under_way(atomic, server, how):
    job, stopping = request(atomic, events=20), threading.Event()
    server.latency = 0.3

    def stop():
        eventually(lambda: len(server.seen) > 4)
        stopping.set() if how == "interrupt" else cancel(job)

    thread = in_thread(stop)
    assert run_to_end(job, stopping).state == {"interrupt": "stopped", "cancel": "cancelled"}[how]
    thread.join()
    assert 4 < Reply.objects.count() == len(server.seen) < 120
    server.latency = 0
    assert build(atomic, events=20)["rows"] == len(server.seen) == 120


def test_two_jobs_at_once_share_their_replies(atomic, server):
    server.latency = 0.05
    jobs = [request(atomic, "a"), request(atomic, "b", events=6)]
    for thread in [in_thread(lambda job=job: run_to_end(job)) for job in jobs]:
        thread.join()
    assert [result_of(job)["rows"] for job in jobs] == [30, 36]
    assert len(server.seen) == 36


def test_a_key_goes_only_to_its_own_address(atomic, server, settings, monkeypatch):
    for name in ("API_KEY", "ADMIN_KEY", "ORG_ID", "PROJECT_ID"):
        monkeypatch.setenv(f"OPENAI_{name}", KEY)
    monkeypatch.setenv("OPENAI_CUSTOM_HEADERS", f"api-key: {KEY}\nauthorization: Bearer {KEY}")
    with ChatServer() as other:
        free = dict.fromkeys(PRICED)
        build(atomic, "bare", endpoint=f"{other.url}/v1", events=1, **free)
        assert other.seen[0].headers["authorization"] == "Bearer none"

        settings.TEXT_ENDPOINTS = settings.TEXT_ENDPOINTS | {"lab": (f"{other.url}/v1/", "its-own")}
        build(atomic, "named", endpoint="lab", events=2)
        assert other.seen[-1].headers["authorization"] == "Bearer its-own"

        server.script = lambda seen: Http(307, "", {"Location": f"{other.url}{other.path}"})
        with pytest.raises(InputError, match="status 307"):
            build(atomic, "redirected")
        assert server.seen[0].headers["authorization"] == f"Bearer {KEY}"

        queued = request(atomic, "moved", endpoint="lab")
        settings.TEXT_ENDPOINTS = settings.TEXT_ENDPOINTS | {"lab": (f"{server.url}/v1", KEY)}
        assert "its key is not sent" in run_to_end(queued).error
        assert len(other.seen) == 12
        assert KEY not in str([seen.headers for seen in other.seen])


@pytest.mark.parametrize(
    ("given", "message"),
    [
        ({"cap": None}, "cap: a paid endpoint needs one"),
        (dict.fromkeys(PRICED), "input_price: this endpoint may charge"),
        ({"output_price": None}, "output_price: this endpoint may charge"),
        ({"input_price": "$1"}, "input_price: .* is no amount"),
        ({"input_price": "-1"}, "input_price: .* greater than or equal to 0"),
        ({"intervals": 36}, "intervals: "),
        ({"model": ""}, "model: name the model"),
        ({"endpoint": "opnai"}, "endpoint: use one of openai, deepl"),
        ({"endpoint": "http://me:secret@127.0.0.1:9/v1"}, "^(?!.*secret).*no password"),
        ({"endpoint": "http://127.0.0.1:x/v1"}, "must look like"),
        ({"endpoint": "deepl", "model": None}, "DeepL only translates"),
        ({"endpoint": None, "temperature": 1}, "temperature: a local model takes none"),
        ({"name": "atomic"}, "already a dataset"),
    ],
)
def test_bad_requests_make_no_job(atomic, server, given, message):
    with pytest.raises(InputError, match=message):
        request(atomic, **given)
    assert not Job.objects.exists()


def test_only_the_command_line_names_an_address(atomic):
    assert resolve_engine(atomic.project, "m", "http://127.0.0.1:9", folders_in=Path())["address"]
    with pytest.raises(InputError, match="not an address"):
        resolve_engine(atomic.project, "m", "http://127.0.0.1:9")


def test_a_timed_dataset_is_no_source(transactional_db, project, server):
    timed = import_dataset(project, table(made_up_rows(2)), name="timed").dataset
    with pytest.raises(InputError, match="no xNeed or xEffect rows without an interval"):
        request(timed)


def test_a_key_that_only_the_worker_has_is_not_spent(atomic, server, settings):
    on_the_worker = settings.TEXT_ENDPOINTS
    settings.TEXT_ENDPOINTS = on_the_worker | {"openai": (f"{server.url}/v1", "")}
    job = request(atomic, input_price="0", output_price="0", cap=None)
    settings.TEXT_ENDPOINTS = on_the_worker
    assert "no owner has allowed it" in run_to_end(job).error
    assert not server.seen
