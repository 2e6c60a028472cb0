"""axe-core finds no violation of WCAG 2.2 AA on any page."""

import re
from urllib.parse import urlsplit

import pytest
from django.urls import get_resolver, resolve

from tacomet.client import Experiment, Lab
from tests.config.api.test_access import routes
from tests.config.inspecting import faults_of, signed_in
from tests.generation.building.servers import ChatServer, completion
from tests.generation.building.work import KEY, PRICED, atomic_table
from tests.support.furnishing import REPLIES, furnish
from tests.support.lab import eventually
from tests.support.samples import TEST_FILE

pytestmark = [
    pytest.mark.end_to_end,
    pytest.mark.any_database,
    pytest.mark.filterwarnings("ignore::UserWarning"),
]
_LINKS = "[...document.querySelectorAll('a[href]')].map(a => a.href)"
# Routes that show no page of their own, and pages that other tests look at.
NOT_SEEN = re.compile(
    r"\.|<slug:action>|cancel|resume|revoke|erase|starter|sign-out|settings/project|of-study"
    r"|items/|hooks|/tasks/$|results/|comparisons/new|sign-in/<|reset/<|paid/|rest/|<int:pk>/report/"
)
TASKS = REPLIES.parent


def test_every_page(lab, browser, tiny_hub_cache, tmp_path, settings):
    lab.env["HF_HUB_CACHE"] = tiny_hub_cache
    lab.env |= {
        "TACOMET_EMAIL_URL": "smtp://127.0.0.1:9",
        "TACOMET_WEBHOOK_CHAT_URL": "http://127.0.0.1:9",
    }
    lab.serve()
    api = Lab(lab.url, lab.json("token", "tests", "--role", "owner")["token"])
    study = furnish(api, tmp_path)
    study.launch("prolific")
    api.get(Experiment, "secret-experiment").run().wait(progress=False)
    api.train("secret-data", base="tiny/llama", name="second", epochs=1).wait(progress=False)
    api.train("secret-data", base="tiny/missing", name="failing")
    played = api.call("POST", "/models/play", {"event": "X runs", "models": ["second"]})["job"]
    stories = {"first": "Ann sat. Ann ate.", "second": "Ann slept. Ann ate."}
    checked = api.call("POST", "/trip-models/1/check", stories)["job"]
    api.job(checked).wait(progress=False)
    rated = api.make_table_study(
        TASKS / "summaries-model-written.csv", TASKS / "summary-ratings.toml", name="rated"
    )
    api.import_generations(TEST_FILE, name="archived").archive()

    page, faults, seen = signed_in(browser, lab), [], set()

    def look(name):
        seen.add(resolve(urlsplit(page.url).path).route)
        faults.extend(faults_of(page, name))

    page.goto(f"{lab.url}/settings/team/")
    page.get_by_label("Email").fill("ada@example.org")
    page.get_by_role("button", name="Invite").click()
    invitation = page.locator("#invitation").inner_text()
    look("an invitation")
    waiting = ["/", f"/playground/{played}/", f"/trip/check/{checked}/", "/studies/1/agreement/"]
    waiting += ["/studies/1/recruit/", "/reports/1/rehearsal/", "/rankings/compare/?ranking=1"]
    while waiting:
        path = waiting.pop(0)
        if (route := resolve(urlsplit(path).path).route) not in seen:
            assert page.goto(lab.url + path).ok, path
            look(route.replace("<int:pk>", "N") or "home")
            links = (urlsplit(link) for link in page.evaluate(_LINKS))
            waiting += (a.path for a in links if a.path.endswith("/") and "/task/" not in a.path)
    page.goto(f"{lab.url}/models/train/")
    page.get_by_label("Name").fill("second")
    page.get_by_role("button", name="Finetune").click()
    page.locator(".errorlist").wait_for()
    look("a form with an error")
    assert page.problems == []

    page = browser.new_page()
    for path in ("/api/docs", "/nothing/"):
        page.goto(lab.url + path)
        page.evaluate(
            "document.querySelectorAll('details').forEach((each, at) => each.open = at < 12)"
        )
        faults += faults_of(page, path)
    page.goto(invitation)
    look("joining")
    for label in ("New password", "New password confirmation"):
        page.get_by_label(label, exact=True).fill("a long and odd phrase")
    page.get_by_role("button", name="Join").click()
    page.get_by_role("button", name="Sign out").click()
    page.get_by_label("Password").wait_for()
    look("signing in")
    page.get_by_role("link", name="lost my password").click()
    look("a lost password")
    page.go_back()
    for _ in range(settings.AXES_FAILURE_LIMIT):
        page.locator("[name=username]").fill("ada@example.org")
        page.get_by_label("Password").fill("a guess")
        with page.expect_navigation():
            page.get_by_role("button", name="Sign in").click()
    page.get_by_text("Too many tries").wait_for()
    look("a lockout")

    for task in (study, api.make_study(["secret-other"], "validity", name="valid"), rated):
        page.goto(task.launch().invite_url)
        for name in ("consent", "instructions"):
            look(f"{name} of {task.name}")
            with page.expect_navigation():
                page.locator("#task button").click()
        page.evaluate("document.querySelectorAll('details').forEach(each => each.open = true)")
        look(f"an item of {task.name}")
        with page.expect_navigation():
            page.evaluate("document.querySelector('#task').submit()")
        look(f"a refused answer of {task.name}")
    with page.expect_navigation():
        page.locator("form:has([value=stop]) button").click()
    look("the ending")

    assert faults == []
    assert [
        r for r in routes(get_resolver().url_patterns) if r not in seen and not NOT_SEEN.search(r)
    ] == []


def test_a_builds_report_and_the_end_of_a_pilot(lab, browser):
    with ChatServer() as chat:
        chat.script = lambda seen: completion("No subject") if seen.number == 1 else None
        lab.env |= {"OPENAI_BASE_URL": f"{chat.url}/v1", "OPENAI_API_KEY": KEY}
        lab.serve()
        api = Lab(lab.url, lab.json("token", "tests", "--role", "owner")["token"])
        api.import_dataset(lab.folder / lab.write(atomic_table()), name="atomic")
        asked = {"dataset": "atomic", "name": "built", "endpoint": "openai", "model": "m"}
        started = api.spend("/datasets/build", asked | {"settings": PRICED | {"events": 2}})
        api.job(started["job"]).wait(progress=False)
    page = signed_in(browser, lab)
    page.goto(f"{lab.url}/datasets/2/report/")
    page.get_by_text("Why rows were filtered out").wait_for()
    faults = faults_of(page, "a build's report")

    study = api.make_study([api.import_generations(TEST_FILE, name="g")], "validity", name="s")
    pilot = study.launch("prolific", pilot=3, items_per_task=3)
    rest = f"{lab.url}/studies/{pilot.id}/rest/"
    eventually(lambda: page.goto(rest).url == rest)
    page.get_by_text("The simulated pilot took").wait_for()
    assert faults + faults_of(page, "the end of a pilot") == []
