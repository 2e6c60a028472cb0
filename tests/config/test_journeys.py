"""Three whole jobs, done as a new user would do them."""

import csv
import re
from pathlib import Path

import nbclient
import nbformat
import pytest
from playwright.sync_api import expect

from tacomet.tables import save_table
from tests.config.inspecting import faults_of, signed_in
from tests.support.furnishing import REPLIES
from tests.support.lab import eventually
from tests.support.real_models import need_real_models

pytestmark = pytest.mark.end_to_end
expect.set_options(timeout=120_000)
NOTEBOOK = Path(__file__).parents[2] / "examples" / "notebook.ipynb"


class User:
    def __init__(self, page):
        self.page, self.faults = page, []
        page.set_default_timeout(120_000)  # a job's page leads on by itself when the job is done

    def follow(self, name):
        self.page.get_by_role("link", name=name, exact=True).first.click()

    def press(self, name):
        with self.page.expect_navigation():
            self.page.get_by_role("button", name=name).first.click()

    def field(self, label):
        return self.page.get_by_label(label, exact=True)

    def tick(self, group, *names):
        for name in names:
            self.page.get_by_role("group", name=group).get_by_label(name, exact=True).check()

    def sees(self, text):
        expect(self.page.get_by_text(text).first).to_be_visible()

    def looks(self, name):
        self.faults += faults_of(self.page, name)

    def download(self, name):
        with self.page.expect_download() as saved:
            self.follow(name)
        return Path(saved.value.path()).read_text()


@pytest.mark.any_database
def test_from_the_timeatomic_file_to_a_latex_table_for_two_models(
    lab, browser, public_data, tiny_hub_cache
):
    lab.env["HF_HUB_CACHE"] = tiny_hub_cache
    lab.serve()
    user, files = User(signed_in(browser, lab)), public_data / "timeatomic" / "en"
    user.looks("first visit")
    user.follow("Import")
    user.field("File").set_input_files(files / "train.jsonl")
    user.sees("It is read as 9,754 train rows")
    user.field("Name").fill("en")
    user.looks("an upload's preview")
    user.press("Import a dataset")
    user.follow("Add the test split")
    user.field("File").set_input_files(files / "test.jsonl")
    user.sees("It is read as 1,088 test rows")
    user.press("Import a dataset")

    for name in ("gpt2", "llama"):
        user.follow("Models")
        user.follow("Finetune a model")
        user.field("Base").fill(f"tiny/{name}")
        user.field("Name").fill(name)
        user.page.get_by_text("More settings").click()
        user.field("Sample").fill("200")
        user.field("Learning rate").fill("0.01")
        user.press("Finetune a model")
        user.follow("Generate with it")
        user.press("Generate")
        user.follow("Score")
        user.press("Score with BERTScore")
        user.sees("Show by row")

    user.follow("Make a study")
    user.tick("Generations", "gpt2")
    user.field("Sample").fill("20")
    user.field("Name").fill("timing")
    expect(user.page.locator("#cost")).to_contain_text(re.compile(r"Items\s*\d{2,3}\s"))
    user.looks("the study builder")
    user.press("Make a study")
    user.press("Rehearse")
    user.sees("Simulated: this is a rehearsal")
    user.press("Report on this study")
    user.looks("a report of two models")
    table = user.download("LaTeX")
    for name in ("gpt2", "llama"):
        assert re.search(rf"^{name} & .*\d{{3}}.* & ", table, re.MULTILINE), table
    assert "simulated" in table

    user.page.locator("#results tbody tr").first.locator("td a").last.click()
    user.sees("Simulated label and answers")
    user.follow("en")
    user.sees("9,754")
    assert user.faults + user.page.problems == []


def test_from_a_spreadsheet_to_a_paid_ab_study_its_review_payment_and_report(
    lab, browser, tmp_path
):
    with REPLIES.open() as file:
        rows = [[row["prompt"], row["thorough"], row["vague"]] for row in csv.DictReader(file)]
    save_table(sheet := tmp_path / "outputs.xlsx", ["Question", "Ours", "Baseline"], rows)
    lab.serve()
    user = User(signed_in(browser, lab))
    user.follow("Make a study from any spreadsheet")
    user.field("Table").set_input_files(sheet)
    user.tick("Columns shown as context", "Question")
    user.tick("Columns to judge", "Ours", "Baseline")
    user.field("Kind of question").select_option(label="A/B: which of two outputs is better")
    user.page.locator("#id_question").fill("Which reply helps more?")
    user.field("Name").fill("replies")
    expect(user.page.locator("#preview")).to_contain_text("Which reply helps more?")
    expect(user.page.locator("#cost")).to_contain_text(re.compile(r"Answers\s*30"))
    user.looks("the builder of an A/B study")
    user.press("Make a study from a table")

    user.follow("Recruit a crowd")
    user.page.get_by_text("More settings").click()
    user.field("Manual approval").check()
    user.press("Go on")
    user.looks("a quote")
    user.press("Launch a copy")
    expect(user.page.locator("#complete-items")).to_have_text("6")
    expect(user.page.locator("#paid")).to_have_text("0.00")
    user.looks("a paid study")

    user.follow("TaCOMET Lab")
    user.sees("work waits for your review")
    user.looks("a home page with work to review")
    user.follow("Review")
    user.looks("work to review")
    user.press("Approve all")
    user.follow("Money")

    def is_paid():
        user.page.reload()
        return user.page.locator("#paid").inner_text() != "0.00"

    eventually(is_paid)
    user.press("Reconcile")
    user.sees("No difference")
    user.looks("money")
    user.follow("Progress")
    user.press("Report on this study")
    expect(user.page.locator("#results tbody th")).to_have_text([re.compile("Ours|Baseline")] * 2)
    user.looks("a report of an A/B study")
    assert "simulated" in user.download("LaTeX")
    assert user.faults + user.page.problems == []


@pytest.mark.any_database
def test_the_example_notebook_runs_with_a_token_from_the_dashboard(lab, browser, monkeypatch):
    need_real_models()
    lab.serve()
    user = User(signed_in(browser, lab))
    user.follow("Settings")
    user.field("Name").fill("my notebook")
    user.press("Make a token")
    monkeypatch.setenv("TACOMET_TOKEN", user.page.locator("#token").inner_text())
    monkeypatch.setenv("TACOMET_URL", lab.url)
    user.looks("a new token")

    notebook = nbformat.read(NOTEBOOK, as_version=4)
    nbclient.execute(notebook, cwd=NOTEBOOK.parent, timeout=300)
    answers = int(re.match(r"(\d+) simulated answers", notebook.cells[-1].outputs[0].text)[1])
    assert answers == lab.json("study", "status", "tuned-validity-practice")["answers"] > 0
    assert user.faults == []
