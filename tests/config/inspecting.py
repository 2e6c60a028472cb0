"""Looking at a page as people with other eyes and screens would."""

import os
import re
from pathlib import Path

import pytest

AXE = Path(__file__).parents[2] / "node_modules" / "axe-core" / "axe.min.js"
WCAG_22_AA = ["wcag2a", "wcag2aa", "wcag21a", "wcag21aa", "wcag22aa"]
DESKTOP, PHONE = {"width": 1280, "height": 800}, {"width": 360, "height": 740}
_RUN = """tags => axe.run({runOnly: tags, resultTypes: ["violations"]}).then(found =>
    found.violations.map(each => `${each.id}: ${each.nodes[0].html.slice(0, 150)}`))"""


def signed_in(browser, lab):
    page = browser.new_page(viewport=DESKTOP)
    page.problems = []
    page.on(
        "console", lambda message: message.type == "error" and page.problems.append(message.text)
    )
    page.goto(lab.sign_in_link)
    return page


def violations_in(frame):
    if not AXE.is_file():
        pytest.skip("axe-core is not installed: npm install")
    frame.evaluate(AXE.read_text())
    return frame.evaluate(_RUN, WCAG_22_AA)


def faults_of(page, name):
    """On a desktop in the light look, and on a phone in the dark one.

    With TACOMET_TEST_SCREENSHOTS set to a folder, both are saved there.
    """
    faults = []
    for screen, size, scheme in (("phone", PHONE, "dark"), ("desktop", DESKTOP, "light")):
        page.set_viewport_size(size)
        page.emulate_media(color_scheme=scheme)
        faults += (f"{name} on a {screen}: {each}" for each in violations_in(page))
        if page.evaluate("document.documentElement.scrollWidth") > size["width"]:
            faults.append(f"{name} on a {screen}: it scrolls sideways")
        if folder := os.environ.get("TACOMET_TEST_SCREENSHOTS"):
            stem = re.sub(r"\W+", "-", name).strip("-")
            page.screenshot(
                path=Path(folder, f"{screen}-{stem}.png"), full_page=True, caret="initial"
            )
    return faults
