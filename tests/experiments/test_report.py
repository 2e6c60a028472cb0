import csv
import io
import shutil
import subprocess

import pytest
from django.test import Client

from annotation.rehearsal import request_rehearsal
from annotation.selectors import answers_table, status_of
from experiments.report.gathering import evidence_of
from experiments.report.saving import report_for
from generation import steps
from generation.datasets import import_dataset
from generation.sources import resolve_model
from tacomet.errors import InputError
from tacomet.report import files
from tacomet.report.results import Results
from tests.support.samples import made_up_rows, open_study, system, table
from tests.support.visitor import Visitor
from worker.running import result_of, run_to_end

pytestmark = pytest.mark.django_db(transaction=True)
AS_GIVEN = [("1", "seconds"), ("1", "hours"), ("3", "months")]


def perceptive(head, tail):
    """System a's tails suit their interval and are valid. System b's are the other way round."""
    index = int(tail[-1])
    amount, unit = AS_GIVEN[index if "sees a" in tail else 2 - index]
    return {
        "amount": amount,
        "unit": unit,
        "answer": "valid" if "sees a" in tail or index == 0 else "invalid",
    }


def answer_all(study, people=1):
    for _ in range(people):
        Visitor(Client(), study.invite_path).finish(perceptive)


def results_of(report, **options):
    return Results(evidence_of(report, **options))


def figures(systems, studies=(), **options):
    return results_of(report_for(systems, studies), **options).as_json()


def score(judged, encoder, layer, folder):
    source = resolve_model(judged.project, encoder, folders_in=folder)
    return result_of(run_to_end(steps.request_evaluation(judged, source, layer)))


@pytest.fixture
def pair(project):
    return [system(project, name, made_up_rows(2, name)) for name in "ab"]


def test_figures_go_from_undefined_through_provisional_to_final(pair):
    first = figures(pair)["systems"][0]
    assert (first["pearson"], first["valid"], first["gen_ref"]["mean"]) == (None, None, None)
    assert first["undefined"]["valid"] == "no validity study yet"

    studies = [open_study(pair, task, task, answers=2) for task in ("interval", "validity")]
    assert figures(pair)["systems"][0]["undefined"]["spearman"] == "no answers yet"
    for provisional in (True, False):
        for study in studies:
            answer_all(study)
        report = figures(pair)
        a, b = report["systems"]
        assert report["provisional"] is provisional
        assert a["studies"]["interval"]["incomplete"] == 6 * provisional
        assert [a[key] for key in ("pearson", "spearman", "log_pearson", "valid")] == pytest.approx(
            [1] * 4
        )
        assert (b["spearman"], b["valid"], b["n"]["valid"]) == pytest.approx((-1, 1 / 3, 6))


def test_a_shared_item_counts_for_each_of_its_rows_and_a_blank_is_invalid(project):
    tails = zip(
        ("1 sec", "1 hour", "1 day", "2 days"),
        ("X sees a0", "X sees a0", "X sees b1", ""),
        strict=True,
    )
    judged = system(project, "g", [("h", "xNeed", *cells) for cells in tails])
    answer_all(open_study([judged], "validity", answers=1))
    [result] = figures([judged])["systems"]
    assert (result["valid"], result["n"]["valid"], result["blank"]) == (0.5, 4, 0.25)


def test_systems_are_compared_on_the_prompts_they_share(project, pair):
    wider = system(project, "wider", made_up_rows(5))
    answer_all(open_study([wider], name="whole", answers=1))
    answer_all(open_study(pair[1:], name="sampled", answers=1, sample=1))
    results = figures([wider, pair[1]])["systems"]
    assert [(r["rows"], r["n"]["pearson"]) for r in results] == [(6, 3), (6, 3)]
    with pytest.raises(InputError, match="share no head"):
        figures([wider, system(project, "apart", [("other", "xNeed", "1 day", "t")])])


def test_the_most_answered_study_is_used_unless_one_is_named(pair):
    answer_all(open_study(pair, name="answered"))
    newer = open_study(pair, name="newer")
    assert figures(pair)["systems"][0]["studies"]["interval"]["name"] == "answered"
    assert figures(pair, [newer])["systems"][0]["pearson"] is None


def test_a_pilot_or_a_draft_does_not_displace_finished_work(project, pair):
    a = pair[0]
    answer_all(open_study([a], "validity", "finished", answers=1))
    Visitor(Client(), open_study(pair, "validity", "pilot").invite_path).begin().go_on()
    assert figures(pair)["systems"][0]["studies"]["validity"]["name"] == "finished"

    c = system(project, "c", made_up_rows(2, "c"))
    open_study([c], "validity", "unanswered", sample=1)
    assert figures([a, c])["systems"][0]["n"]["valid"] == 6


def test_scores_references_and_the_baseline(project, tiny_encoder, tmp_path):
    rows = made_up_rows(2, "r")
    dataset = import_dataset(project, table(rows), name="d", split="test").dataset
    copier = system(project, "copier", [(*row[:3], row[0]) for row in rows], dataset=dataset)
    half_blank = system(
        project, "half", rows[:3] + [(*row[:3], "") for row in rows[3:]], dataset=dataset
    )
    open_study([copier, half_blank], references=True)
    score(copier, tiny_encoder, 1, tmp_path)
    score(half_blank, tiny_encoder, 2, tmp_path)
    assert "not scored with" in figures([copier, half_blank])["systems"][0]["undefined"]["inner"]

    score(copier, tiny_encoder, 2, tmp_path)
    report = figures([copier, half_blank])
    copied, half, references = report["systems"]
    assert copied["gen_ref"] == report["baseline"]["gen_ref"]
    assert (copied["inner"]["mean"], copied["identical_pairs"], copied["copied_head"]) == (1, 1, 1)
    assert (half["gen_ref"]["mean"], half["n"]["inner"]) == (0.5, 1)
    assert references["undefined"]["gen_ref"] == "these are the references"


def test_a_rehearsal_is_stamped_everywhere_and_never_mixes(pair, researcher):
    study = open_study(pair)
    run_to_end(request_rehearsal(study))
    copy = study.rehearsals.get()
    assert (status_of(copy).answers, status_of(copy).complete, status_of(study).answers) == (
        60,
        True,
        0,
    )
    assert all(row[-1] is True for row in answers_table(copy))
    assert Client().get(copy.invite_path).status_code == 404
    assert figures(pair)["systems"][0]["pearson"] is None

    report = report_for(pair)
    results = results_of(report, rehearsal=True)
    assert results.as_json()["systems"][0]["pearson"] is not None
    for suffix in (".md", ".tex", ".html"):
        assert b"Simulated: a rehearsal" in files.render(results, suffix)
        assert b"Simulated:" not in files.render(results_of(report), suffix)
    assert {
        row["simulated"]
        for row in csv.DictReader(io.StringIO(files.render(results, ".csv").decode()))
    } == {"True"}
    assert b"SIMULATED" in files.draw(results, "plot", "svg")
    for path in (report.rehearsal_url, copy.get_absolute_url()):
        assert "Simulated: " in researcher.get(path).text


@pytest.fixture
def oddly_named(project):
    judged = system(project, r"=[a]_|<b>$\bad{%&#~^$", made_up_rows(2, "走る \\end{table*} 😀 "))
    study = open_study([judged], name="$tudy_{", answers=2)
    answer_all(study)
    Visitor(Client(), study.invite_path).finish(lambda *_: {"amount": "1", "unit": "days"})
    return results_of(report_for([judged]))


def test_a_name_stays_text_and_an_undefined_figure_is_never_zero(oddly_named, tmp_path):
    markdown, plot = files.save_report(oddly_named, tmp_path / "my report.md")
    assert r"| =\[a\]\_\|\<b\>\$\\bad{%\&\#\~^\$ | n/a (1) | n/a (1) | " in markdown.read_text()
    assert f"({plot.name})" in markdown.read_text()
    page = files.render(oddly_named, ".html").decode()
    assert "<b>" not in page
    assert "data:image/svg+xml;base64," in page
    [row] = csv.DictReader(io.StringIO(files.render(oddly_named, ".csv").decode()))
    assert (row["name"][:2], row["valid"], row["interval_n"]) == ("'=", "", "6")
    assert "valid: no validity study yet" in row["undefined"]


def test_the_latex_compiles(oddly_named, tmp_path):
    if not shutil.which("pdflatex"):
        pytest.skip("pdflatex is not installed")
    files.save_report(oddly_named, tmp_path / "table.tex")
    (tmp_path / "paper.tex").write_text(
        r"\documentclass{article}\usepackage{booktabs,graphicx}"
        r"\begin{document}\input{table}\input{table-appendix}\end{document}"
    )
    done = subprocess.run(
        ["pdflatex", "-halt-on-error", "paper"],
        cwd=tmp_path,
        capture_output=True,
        stdin=subprocess.DEVNULL,
    )
    assert done.returncode == 0, done.stdout
    assert b"table-plot.pdf" in done.stdout
