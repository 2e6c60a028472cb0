import pytest
from playwright.sync_api import expect

from tests.config.inspecting import signed_in
from tests.support.real_models import need_real_models
from tests.support.samples import made_up_rows, table

pytestmark = pytest.mark.end_to_end
expect.set_options(timeout=30_000)
PHONE = {"viewport": {"width": 320, "height": 568}, "has_touch": True, "is_mobile": True}


def press(page, *keys):
    """The last key leads to another page."""
    for key in keys[:-1]:
        page.keyboard.press(key)
    with page.expect_navigation():
        page.keyboard.press(keys[-1])


def test_answering_both_tasks_moves_the_dashboards_figures(lab, browser):
    lab.serve()
    lab.json("generations", "import", lab.write(table(made_up_rows(1))), "--name", "g")
    for task in ("interval", "validity"):
        lab.json("study", "create", task, "--generations", "g", "--task", task, "--answers", 1)
    lab.json("report", "g")
    dashboard = signed_in(browser, lab)

    def launch(task):
        dashboard.get_by_role("link", name="Studies", exact=True).click()
        dashboard.get_by_role("link", name=task).click()
        dashboard.get_by_role("button", name="Launch").click()
        expect(dashboard.locator("#answers")).to_have_text("0")
        return dashboard.locator("#invite").inner_text()

    keyboard = browser.new_page()
    keyboard.goto(launch("interval"))
    press(keyboard, "Tab", "Enter")
    press(keyboard, "Tab", "Enter")
    for answered in (1, 2, 3):
        expect(keyboard.locator("#amount")).to_be_focused()
        tail = keyboard.locator("dd").last.inner_text()
        press(keyboard, *{"0": "1s", "1": "1h", "2": "3o"}[tail[-1]], "Enter")
        expect(dashboard.locator("#answers")).to_have_text(str(answered))  # with no reload
    expect(dashboard.locator("tbody code")).to_have_text(keyboard.locator("#code").inner_text())

    phone = browser.new_page(java_script_enabled=False, **PHONE)
    phone.goto(launch("validity"))
    for choice in (None, None, "Yes, it", "No, it", "Yes, it"):
        phone.context.clear_cookies()
        assert phone.evaluate("document.documentElement.scrollWidth") <= 320
        if choice:
            phone.locator("#task").get_by_text(choice).tap()
        with phone.expect_navigation():
            phone.locator("#task button").tap()
    expect(phone.locator("#code")).to_be_visible()
    expect(dashboard.locator("#complete-items")).to_have_text("3")

    dashboard.get_by_role("link", name="Reports", exact=True).click()
    dashboard.get_by_role("link", name="g", exact=True).click()
    figures = ["n/a (1)", "n/a (1)", "1.000", "1.000", "1.000", ".667"]
    expect(dashboard.locator("#results td")).to_have_text(figures)
    assert dashboard.locator(".plot img").evaluate(
        "img => img.decode().then(() => img.naturalWidth)"
    )
    assert dashboard.problems == []


def test_one_click_runs_the_starter_and_ends_on_a_report_and_an_invite(lab, browser):
    need_real_models()
    lab.serve()
    page = signed_in(browser, lab)
    page.get_by_role("button", name="Run the starter experiment").click()
    expect(page.get_by_role("heading", name="Results (simulated)")).to_be_visible(timeout=400_000)
    expect(page.locator("#results tbody tr").first).not_to_contain_text("n/a")
    page.locator(".invite").first.click()
    expect(page.get_by_role("heading", name="Before you begin")).to_be_visible()
    assert page.problems == []
