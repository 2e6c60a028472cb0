"""What the task pages' scripts add, in a real browser."""

import pytest

from annotation import lifecycle
from annotation.questions import task_of
from annotation.self_contained import task_page
from annotation.tasks import read_reply
from tests.support.any_task import outputs, table_study, visit

pytestmark = pytest.mark.django_db
SENT = "() => Object.fromEntries(new FormData(document.getElementById('task')))"


@pytest.fixture
def pairs(project):
    """Stored before the browser starts, whose event loop Django will not query under."""
    study = table_study(project, "preference", rows=outputs(12))
    contents = [item.content for item in study.items.all()]
    return task_of(study), contents, task_page(study, contents, "/")


@pytest.fixture
def several(project):
    lifecycle.launch(study := table_study(project, "yes-no", "likert", "interval", "text"))
    return task_of(study), visit(study).begin().page


def opened(browser, settings, markup):
    def serve(route):
        if name := route.request.url.partition("/static/")[2]:
            return route.fulfill(path=settings.STATICFILES_DIRS[0] / name)
        return route.fulfill(body=markup, content_type="text/html")

    page = browser.new_page()
    page.route("**/*", serve)
    return page


def test_a_self_contained_page_shuffles_sides_by_assignment(pairs, browser, settings):
    task, contents, markup = pairs
    page, seen = opened(browser, settings, markup), []
    for assignment in ("ONE", "TWO", "ONE"):
        page.goto(f"http://127.0.0.1:9/?assignmentId={assignment}")
        page.locator(".preference label:first-child").evaluate_all("a => a.map(e => e.click())")
        sent = page.evaluate(SENT)
        seen.append([read_reply(task, sent, f"_{n}") for n in range(1, 13)])
        chosen = {content[reply.value] for content, reply in zip(contents, seen[-1], strict=True)}
        assert chosen == set(page.locator(".sides dl:first-child dd").all_inner_texts())
        assert all('"better": "A"' in reply.entered for reply in seen[-1])
    assert seen[0] == seen[2] != seen[1]


def test_keys_go_through_the_questions_and_leave_free_text_alone(several, browser, settings):
    task, markup = several
    page = opened(browser, settings, markup)
    page.goto("http://127.0.0.1:9/")
    page.keyboard.type("n345hyes 1")
    wanted = {"true": "no", "q1": 3, "wait": 45 * 3600, "why": "yes 1"}
    assert read_reply(task, page.evaluate(SENT)).value == wanted
