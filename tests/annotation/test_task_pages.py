import re
import tomllib
from importlib.resources import files

import pytest
from django.test import Client

from annotation import lifecycle
from annotation.building import create_study
from annotation.selectors import answers_table, status_of
from tacomet.options import StudyOptions
from tests.support.any_task import table_study
from tests.support.samples import TIMES, made_up_rows, open_study, system
from tests.support.visitor import ANY_ANSWER, Visitor

pytestmark = pytest.mark.django_db


@pytest.fixture
def judged(project):
    return system(project, "secret-system", made_up_rows(1))


def visit(study):
    return Visitor(Client(enforce_csrf_checks=True), study.invite_path)


@pytest.mark.parametrize(("task", "value"), [("interval", 180), ("validity", "valid")])
def test_f4_f16_from_consent_to_the_code_without_cookies(judged, task, value):
    study = open_study([judged], task, per_annotator=20)
    visitor = visit(study)
    assert not study.annotators.exists()
    assert "A good answer" in visitor.go_on().page
    assert "What happens afterwards?" in visitor.go_on().page
    assert "checked" not in visitor.page
    for secret in ("xEffect", "secret-system", *TIMES):
        assert secret not in visitor.page
    assert len(visitor.finish()) == 3
    assert visitor.reload().code == study.annotators.get().completion_code
    assert [row[2] for row in answers_table(study)] == [value] * 3


def test_f16_the_pages_may_be_framed(judged, client):
    headers = client.get(open_study([judged]).invite_path).headers
    assert "X-Frame-Options" not in headers
    assert "frame-ancestors" not in headers["Content-Security-Policy"]


@pytest.mark.parametrize(
    ("amount", "unit", "complaint"),
    [
        ("0", "days", "greater than zero"),
        ("-2", "days", "greater than zero"),
        ("nan", "days", "greater than zero"),
        ("2", "", "Choose a unit"),
        ("2", "years", "Choose a unit"),
        ("1,500", "days", "without a comma"),
        ("1e30", "days", "100 years"),
    ],
)
def test_a_bad_answer_is_explained_and_kept_on_screen(judged, amount, unit, complaint):
    study = open_study([judged])
    visitor = visit(study).begin()
    shown = visitor.shown
    visitor.go_on(amount=amount, unit=unit)
    assert (visitor.status, visitor.shown) == (422, shown)
    assert complaint in visitor.page
    assert f'value="{amount}"' in visitor.page
    fields = visitor.fields
    assert visitor.go_on(amount="9" * 100_000).status == 413
    visitor.fields = fields
    visitor.go_on(amount="１．５", unit="hours")
    assert study.answers.values_list("value", "entered").get() == (5400, "1.5 hours")


def test_sending_again_or_reloading_changes_nothing(judged):
    study = open_study([judged])
    visitor = visit(study)
    consent = visitor.fields
    first = visitor.begin().fields
    second = visitor.go_on().shown
    assert visitor.post(first | {"amount": "9", "unit": "days"}).shown == second
    assert visitor.post(consent).shown == visitor.reload().shown == second
    assert (study.answers.get().value, study.annotators.count()) == (180, 1)


def test_stopping_gives_the_code_and_frees_the_item(judged):
    study = open_study([judged])
    visitor = visit(study).begin().go_on().post({"step": "stop"})
    assert visitor.code
    assert visitor.reload().fields is None
    assert status_of(study).answering_now == 0
    assert len(visitor.post({"step": "start"}).finish()) == 2


def test_declining_stores_nothing_and_consent_cannot_be_skipped(judged):
    study = open_study([judged])
    assert "Nothing has been recorded" in visit(study).post({"step": "decline"}).page
    assert visit(study).post({"step": "start"}).fields == {"step": "consent"}
    assert not study.annotators.exists()


def test_limit_full_paused_and_closed_each_say_so(judged):
    study = open_study([judged], answers=1, per_annotator=1)
    first, second, third = (visit(study).begin() for _ in range(3))
    assert "as many as one person may" in first.go_on().page
    lifecycle.pause(study)
    assert "paused" in visit(study).page
    second.go_on()
    assert status_of(study).answers == 2
    lifecycle.close(study)
    assert "has ended" in third.go_on().page
    assert third.code
    assert [len(list(answers_table(study, everything=flag))) for flag in (False, True)] == [2, 3]

    other = open_study([judged], name="other", answers=1)
    visit(other).finish()
    assert "The study is full" in visit(other).page


def test_a_second_click_on_the_link_is_the_same_person(judged, client):
    study = open_study([judged])
    address = visit(study).address
    client.post(address, {"step": "consent"})
    assert f'action="{address}"' in client.get(study.invite_path).text
    other_tab = visit(study).address
    assert f'action="{address}"' in client.post(other_tab, {"step": "consent"}).text
    assert study.annotators.count() == 1

    someone_else = Visitor(Client(), study.invite_path + "?new=1")
    client.post(someone_else.address, someone_else.fields)
    assert study.annotators.count() == 2


def test_only_a_launched_studys_own_addresses_work(judged, client):
    study, other = open_study([judged]), open_study([judged], name="other")
    draft = create_study([judged], "interval", StudyOptions(), name="draft").study
    address = visit(study).begin().address
    elsewhere = address.replace(study.invite_token, other.invite_token)
    for path in (draft.invite_path, address[:-2] + "/", elsewhere):
        assert client.post(path, {"step": "consent"} | ANY_ANSWER).status_code == 404


def test_texts_stay_text(project):
    rows = [("<script>alert(1)</script> {{ 1 }}", "xNeed", "1 day", "007")]
    visitor = visit(open_study([system(project, "a", rows)], consent="<b>{ours}</b>"))
    assert "&lt;b&gt;{ours}" in visitor.page
    assert visitor.begin().shown == (rows[0][0], "007")
    assert "<script>alert" not in visitor.page


@pytest.mark.parametrize("task", ["interval", "validity"])
def test_japanese_pages_have_no_english(project, task):
    visitor = visit(
        open_study([system(project, "a", [("Xが走る", "xNeed", "1日", "Xが寝る")])], task)
    )
    pages = [visitor.page, visitor.go_on().page, visitor.go_on().page, visitor.go_on().page]
    for page in pages:
        assert '<html lang="ja">' in page
        assert re.findall("[a-z]{4,}", re.sub("<[^>]*>|Enter", "", page)) == []


def test_both_languages_have_the_same_keys():
    def shape(value):
        if isinstance(value, dict):
            return {key: shape(inner) for key, inner in value.items()}
        if isinstance(value, str):
            return re.findall("{.*?}", value)
        return list(map(shape, value)) if isinstance(value, list) else value

    english, japanese = (files("annotation.wording") / f"{code}.toml" for code in ("en", "ja"))
    assert shape(tomllib.loads(english.read_text())) == shape(tomllib.loads(japanese.read_text()))


@pytest.mark.parametrize("kinds", [("interval",), ("preference", "text", "choice")])
def test_an_item_filled_into_its_stencil_is_the_page_that_rendering_gives(
    project, kinds, monkeypatch
):
    rows = [
        (f"<b>{{{{ {n} }}}} & '", model, f'"{n}" \\1 {model}') for n in range(6) for model in "xy"
    ]
    study = table_study(project, *kinds, rows=rows)
    lifecycle.launch(study)
    for _ in range(6):
        visitor = visit(study).begin()
        with monkeypatch.context() as patched:
            patched.setattr("annotation.views.pages._is_usual", lambda page: False)
            rendered = visitor.reload().page
        assert visitor.reload().page == rendered
        assert "&lt;b&gt;{{" in rendered
