import time
from collections import defaultdict

import pytest

from annotation.practice import pages
from annotation.practice.crowd import Crowd
from annotation.practice.transport import Listener
from annotation.practice.wire import Reply, html_reply
from tests.annotation.practice.clients import (
    PLACEHOLDERS,
    create_hit,
    external,
    publish,
    self_contained,
)

INTERVAL = (
    '<p data-kind="interval"><input name="amount{0}" type="number">'
    '<input type="radio" name="unit{0}" value="days">'
)
VALIDITY = '<p data-kind="yes-no">' + '<input type="radio" name="answer{0}" value="valid">' * 2


def item(tail, inputs=INTERVAL, suffix=""):
    pair = f"<div><dl><dd>X &amp; Y eat</dd><dd>{tail}</dd></dl></div>"
    return f'<div class="card item">{pair}{inputs.format(suffix)}</div>'


class Site:
    """Consent, three items and a hand-off, for as long as there is `work`."""

    def __init__(self):
        self.work, self.failures, self.limit = True, 0, None
        self.requests, self.answers = [], defaultdict(list)

    def respond(self, request):
        self.requests.append(request)
        sent, query = request.form(), request.query
        who = query.get("workerId") or query["p"]
        if self.failures:
            self.failures -= 1
            return Reply(503)
        if not sent:
            if not self.work or len(self.answers[who]) == self.limit:
                return html_reply("<p>Nothing to do</p>")
            return self.form(0, '<input type="checkbox" name="agree" required>')
        if "amount" in sent:
            self.answers[who].append((sent["amount"], sent["unit"]))
        elif sent["agree"] != "on":
            return Reply(400)
        if (step := int(sent["step"])) < 3:
            return self.form(step + 1, item(f"tail {step}"))
        if "p" in query:
            return html_reply('<a id="hand-off" href="/submissions/complete?cc=DONE">Finish</a>')
        return html_reply(
            '<form id="hand-off"><input type="hidden" name="code" value="C">'
            f'<input type="hidden" name="assignmentId" value="{query["assignmentId"]}"></form>'
        )

    def form(self, step, inside):
        hidden = f'<input type="hidden" name="step" value="{step}">'
        reply = html_reply(f'<form id="task" method="post" action="">{hidden}{inside}</form>')
        reply.headers["Set-Cookie"] = "seen=1"
        return reply


@pytest.fixture
def site(monkeypatch):
    monkeypatch.setattr(pages, "_RETRY_AFTER", (0, 0, 0))
    made = Site()
    listener = Listener(0, made.respond)
    made.url = listener.url + "/"
    listener.start()
    yield made
    listener.stop()


def study_at(api, site, places):
    return publish(api, external_study_url=site.url + PLACEHOLDERS, total_available_places=places)


def test_a_study_fills_despite_dropouts_and_errors(server, api, site):
    study, site.failures = study_at(api, site, 15), 2
    assert Crowd(server, dropout=0.5, careless=0).work_until_idle() == 15
    assert set(+server.prolific.tallies[study]) == {"AWAITING REVIEW", "RETURNED", "TIMED-OUT"}
    for each in server.prolific.submissions.values():
        if each.completed_at:
            assert (each.code, len(site.answers[each.participant_id])) == ("DONE", 3)
            assert 18 <= each.completed_at - each.started_at <= 42
    assert not any("cookie" in request.headers for request in site.requests)


def test_workers_do_several_hits_and_others_follow_at_their_limit(server, turk, site):
    site.limit = 6
    for _ in range(4):
        create_hit(turk, Question=external(site.url), MaxAssignments=2)
    assert Crowd(server, dropout=0).work_until_idle() == 8
    assert {who: len(given) for who, given in site.answers.items()} == {
        f"SIMULATED000{number}": 6 for number in (1, 2, 3, 4)
    }


@pytest.mark.parametrize("careless", [0, 1])
def test_a_self_contained_question(server, turk, careless):
    items = item("known", suffix="_1") + item("b", suffix="_2") + item("c", VALIDITY, "_3")
    form = f'<form id="task"><input type="hidden" name="assignmentId" value="">{items}</form>'
    create_hit(turk, Question=self_contained(form))
    key = {("X & Y eat", "known"): {"amount": "7", "unit": "days"}}
    crowd = Crowd(
        server, dropout=0, careless=careless, answer_key=lambda shown: key.get((*shown,), {})
    )
    assert crowd.work_until_idle() == 5
    for each in server.mturk.assignments.values():
        assert set(each.answers) == {"amount_1", "unit_1", "amount_2", "unit_2", "answer_3"}
        assert each.answers["amount_1"] == ("1" if careless else "7")
        assert (each.submitted_at - each.accepted_at < 3) == careless


@pytest.mark.parametrize(("trouble", "requests"), [({"work": False}, 1), ({"failures": 99}, 4)])
def test_a_task_that_cannot_be_done_is_returned_once(server, api, site, trouble, requests):
    study, crowd = study_at(api, site, 3), Crowd(server, dropout=0)
    vars(site).update(trouble)
    assert crowd.work_until_idle() == 0
    assert (+server.prolific.tallies[study], len(site.requests)) == ({"RETURNED": 1}, requests)
    site.work, site.failures = True, 0
    assert crowd.work_until_idle() == 3


def test_a_crowd_that_always_drops_out_comes_to_rest(server, api, site):
    study_at(api, site, 1)
    assert Crowd(server, dropout=1).work_until_idle() == 0


def test_pages_elsewhere_are_not_fetched():
    with pytest.raises(pages.Unreachable, match="not on this machine"):
        pages.fetch(None, "https://example.invalid/")


def test_a_running_crowd_takes_what_is_published_later(server, api, turk, site):
    with Crowd(server).running(threads=3) as crowd:
        study = study_at(api, site, 6)
        hit = create_hit(turk, Question=external(site.url))
        deadline = time.monotonic() + 20
        while crowd.outcomes["submitted"] < 11 and time.monotonic() < deadline:
            time.sleep(0.02)
    assert server.prolific.studies[study].status == "AWAITING REVIEW"
    assert len({each.worker_id for each in server.mturk.assignments_of[hit]}) == 5
    assert crowd.outcomes["submitted"] == 11
