"""Every route and page, as a stranger, as a viewer and as the owner of another project."""

import re

import django.conf
import pytest
from django.apps import apps
from django.db import connection
from django.db.models import Value
from django.db.models.functions import Concat
from django.test import Client
from django.urls import URLResolver, get_resolver

from accounts.models import Role
from accounts.teams import invite
from annotation.models import Campaign, Study
from experiments.models import KINDS
from generation.models import GenerationSet, IntervalEstimate
from reasoning.trip.models import TripAnswer
from tests.support.furnishing import furnish
from tests.support.team import browser_of, member, outsider, token_of
from worker.models import Job

pytestmark = [
    pytest.mark.django_db(transaction=True),
    pytest.mark.filterwarnings("ignore::UserWarning"),
]

KEY, MARKUP = "marketplace-key", "\"'><i>"
# Each of these has a secret in its address, or shows nothing of any project.
PUBLIC = ("task/", "paid/", "hooks/", "sign-in/", "join/", "reset/")
OWN_BUSINESS = (
    "plan/",
    "sign-out/",
    "settings/password",
    "settings/project",
    "settings/tokens",
    "settings/notices",
)
# Reading a page may keep what it has worked out, and notes that a token was used.
NOT_CONTENT = ("Snapshot", "Session", "ApiToken", "User")
PAGES_OF = {
    "rankings/tasks": "ranking_tasks",
    "trip/files": "trip_files",
    "trip/trained": "trip_models",
    "trip/runs": "trip_runs",
    "trip/comparisons": "trip_comparisons",
    "reports/of-study": "studies",
    "manage/dataset": "datasets",
}
ACTIONS = {
    "studies/<int:pk>/money/<slug:action>/": (
        "approve",
        "sync",
        "reconcile",
        "cap",
        "top-up",
        "settle",
    ),
    "studies/<int:pk>/annotators/<slug:pseudonym>/<slug:action>/": (
        "approve",
        "bonus",
        "erase",
        "revoke",
    ),
    "studies/<int:pk>/<slug:action>/": ("pause", "close", "rehearse", "launch", "replace-link"),
    "experiments/<int:pk>/<slug:action>/": ("run", "clone", "attach"),
}


def routes(patterns, prefix=""):
    for each in patterns:
        if isinstance(each, URLResolver):
            yield from routes(each.url_patterns, prefix + str(each.pattern))
        else:
            yield prefix + str(each.pattern)


def content():
    with connection.cursor() as cursor:
        rows = {}
        for model in apps.get_models():
            if model.__name__ not in NOT_CONTENT:
                cursor.execute(f"SELECT * FROM {model._meta.db_table} ORDER BY 1")
                rows[model.__name__] = cursor.fetchall()
        return rows


def check_leaks_nothing(reply, path):
    """Neither a key, nor a user's text as markup."""
    body = reply.getvalue()
    assert KEY.encode() not in body, path
    assert django.conf.settings.SECRET_KEY.encode() not in body, path
    if re.match("text/html|image/svg", reply.get("Content-Type", "")):
        assert MARKUP.encode() not in body, path
    assert "<" not in reply.get("Content-Disposition", ""), path


class Addresses:
    """Fills a route's gaps with the things of the furnished project."""

    def __init__(self, paid):
        self.ids = {name: kind.objects.last().pk for name, kind in KINDS.items()}
        self.ids["studies"] = paid.study.pk
        self.ids["generations"] = GenerationSet.objects.get(name="secret-other").pk
        self.ids["jobs"] = self.ids["playground"] = self.ids["trip"] = Job.objects.last().pk
        self.gaps = {
            **dict.fromkeys(("estimate", "estimate_id"), IntervalEstimate.objects.get().pk),
            "answer_pk": TripAnswer.objects.first().pk,
            "pseudonym": paid.who,
            "suffix": "csv",
            "kind": "dataset",
            "variant": "joint",
            "name": "ranking",
        }

    def of(self, route, action="pause"):
        route = route.replace("<slug:kind>", "dataset").replace(
            "<slug:name>.<slug:suffix>", "ranking.svg"
        )
        start = re.split("/[<{]", route)[0]
        kind = PAGES_OF.get(start) or start.partition("/")[0].replace("-", "_")
        gaps = self.gaps | {"pk": self.ids.get(kind, 1), "action": action}
        return "/" + re.sub(r"[<{](?:\w+:)?(\w+)[>}]", lambda m: str(gaps.get(m[1], 1)), route)


def test_nobody_gets_past_their_role(api, project, paid, tiny_hub, tmp_path, settings):
    furnish(api, tmp_path)
    invite(project, "secret@example.org", Role.VIEWER)
    settings.PROLIFIC_TOKEN = KEY
    settings.WEBHOOKS = {"chat": (f"http://127.0.0.1:9/{KEY}", KEY)}
    settings.TEXT_ENDPOINTS = settings.TEXT_ENDPOINTS | {"own": ("http://127.0.0.1:9", KEY)}
    Campaign.objects.update(setup=paid.campaign.setup | {"secret": KEY})
    for kind in KINDS.values():
        kind.objects.exclude(name="secret-other").update(name=Concat("name", Value(MARKUP)))
    paid.study.notes.create(annotator=paid.task.row.annotator, kind="comment", text=MARKUP)
    viewer, other = member(project, Role.VIEWER), outsider()
    tokens = {"viewer": token_of(viewer), "other": token_of(other)}
    addresses, before = Addresses(paid), content()

    pages = [r for r in routes(get_resolver().url_patterns) if not r.startswith(PUBLIC)]
    assert len(pages) > 95
    stranger, looking, foreign = Client(), browser_of(viewer), browser_of(other)
    read = 0
    for route in pages:
        for action in ACTIONS.get(route, ("remove",)):
            path, is_of_a_thing = addresses.of(route, action), "<int:pk>" in route
            for send in (stranger.get, stranger.post):
                assert send(path).url.startswith("/sign-in/"), path
            shown = looking.get(path)
            assert shown.status_code in (200, 302, 403, 404, 405), path
            check_leaks_nothing(shown, path)
            read += shown.status_code == 200
            if not route.startswith(OWN_BUSINESS):
                assert looking.post(path).status_code == 403, path
            shown = foreign.get(path)
            assert b"secret" not in shown.getvalue(), path
            if is_of_a_thing:
                assert shown.status_code in (404, 405), path
                assert foreign.post(path).status_code in (404, 405), path
    assert read > 50

    schema = stranger.get("/api/openapi.json").json()
    assert "POST</b> /api/studies" in stranger.get("/api/docs").text
    calls = [(m, p, each) for p, path in schema["paths"].items() for m, each in path.items()]
    assert len(calls) > 140
    read = 0
    for method, route, operation in calls:
        choices = {p["name"]: p["schema"].get("enum") for p in operation["parameters"]}
        path = "/api" + addresses.of(
            route.removeprefix("/api/"), (choices.get("action") or [""])[0]
        )
        path += "?digest=0" * ("digest" in choices)

        def call(token, method=method, path=path):
            headers = {"Authorization": f"Bearer {token}", "Idempotency-Key": "a-key-of-ours"}
            return stranger.generic(method, path, "{}", "application/json", headers=headers)

        assert stranger.generic(method, path).status_code == call("wrong").status_code == 401, path
        assert looking.generic(method, path).status_code == 401, f"a session opens {path}"
        shown = call(tokens["viewer"])
        assert shown.status_code in ((200, 422) if method == "get" else (403,)), (method, path)
        check_leaks_nothing(shown, path)
        read += shown.status_code == 200
        shown = call(tokens["other"])
        assert b"secret" not in shown.getvalue(), path
        if "{pk}" in route:  # 422 is for a body that is refused before anything is looked up
            assert shown.status_code in ((404,) if method == "get" else (404, 422)), (method, path)
    assert read > 55
    assert content() == before


def test_a_body_cannot_name_what_is_in_another_project(api, project, tiny_hub, tmp_path):
    from tacomet.client import ApiError
    from tests.support.samples import TEST_FILE
    from tests.support.team import lab_of

    system = api.import_generations(TEST_FILE, name="ours")
    study, upload, other = (
        api.make_study([system], "validity", name="s"),
        api.upload(TEST_FILE),
        lab_of(outsider()),
    )
    for path, body in [
        ("/datasets", {"file": upload, "name": "taken"}),
        ("/studies", {"generations": [system.id], "task": "validity", "name": "taken"}),
        ("/studies", {"generations": ["ours"], "task": "validity", "name": "taken"}),
        ("/reports", {"studies": [study.id]}),
    ]:
        with pytest.raises(ApiError, match="There is no"):
            other.call("POST", path, body)
    for part, body in [
        ("exclude", {"annotator": "x", "reason": "y"}),
        ("approve", {"annotators": "all"}),
    ]:
        with pytest.raises(ApiError, match="no such thing"):
            other.spend(f"/studies/{study.id}/{part}", body)
    assert Study.objects.count() == 1
