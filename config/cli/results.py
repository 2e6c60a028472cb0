from pathlib import Path
from typing import Any

import click
from django.conf import settings
from django.utils.text import slugify

from accounts.models import Project
from accounts.stored import find
from annotation.models import Study
from annotation.selectors import describe
from config.cli.common import in_store, queue_option
from config.cli.following import run_job
from config.cli.output import FILE, Said
from config.cli.reporting import out_option, report_text, said_of
from config.cli.study_status import status_text
from config.cli.trip_models import said_of_comparison
from experiments.definition import Experiment
from experiments.models import Report
from experiments.report.gathering import evidence_of, studies_behind
from experiments.report.saving import report_for
from experiments.saved import run_file
from generation.models import GenerationSet
from reasoning.models import Ranking
from reasoning.trip.models import TripComparison
from tacomet.errors import InputError
from tacomet.report.files import save_report
from tacomet.report.results import Results

_EXPERIMENT_FILES = (".md", ".tex", ".csv", ".html")


@click.command()
@click.argument("systems", nargs=-1, metavar="[GENERATIONS]...")
@out_option
@click.option(
    "--study",
    "studies",
    multiple=True,
    help="By default, the one of each task that has the most of them.",
)
@click.option("--ranking", "rankings", multiple=True, help="Add a stored action ranking.")
@click.option("--published", is_flag=True, help="Add the paper's table for comparison.")
@click.option("--rehearsal", is_flag=True, help="Use simulated answers in place of people's.")
@in_store
def report(
    project: Project,
    systems: tuple[str, ...],
    out: Path | None,
    studies: tuple[str, ...],
    rankings: tuple[str, ...],
    published: bool,
    rehearsal: bool,
) -> Said:
    """Show the results for some systems or, with --study alone, for all of a study's."""
    saved = report_for(
        [find(GenerationSet, project, name) for name in systems],
        [find(Study, project, name) for name in studies],
        [find(Ranking, project, name) for name in rankings],
        beside_published=published,
    )
    said = said_of(Results(evidence_of(saved, rehearsal=rehearsal)), out)
    if not rehearsal and any(
        s.rehearsals.exists() and not s.answers.exists() for s in studies_behind(saved)
    ):
        return Said(
            said.facts, f"{said.text}\nA rehearsal's simulated figures are shown by --rehearsal."
        )
    return said


@click.command()
@click.argument("file", type=FILE, metavar="EXPERIMENT.toml")
@click.option(
    "--data",
    type=FILE,
    help="The folder that holds the data files, in place of the folder it names.",
)
@click.option("--out", type=FILE, help="The folder for the report.  [default: NAME-report]")
@queue_option
@in_store
def run(project: Project, file: Path, data: Path | None, out: Path | None, queue: bool) -> Said:
    """Run an experiment file. Finished steps are skipped, and new answers reach the report."""
    if out and queue:
        raise InputError("--queue writes no file. Give --out without it, when the job is done.")
    prepared = run_file(project, file, data)
    experiment = prepared.experiment
    folder = out or Path(f"{slugify(experiment.name, allow_unicode=True) or 'experiment'}-report")

    def say(result: dict[str, Any]) -> Said:
        parts = [say_report(result)] if experiment.systems else []
        facts = parts[0].facts if parts else {"files": []}
        for pk, stem in zip(result.get("trip", []), _trip_stems(experiment), strict=False):
            outs = [folder / f"{stem}{suffix}" for suffix in _EXPERIMENT_FILES]
            parts.append(said_of_comparison(TripComparison.objects.get(pk=pk), outs))
            facts[stem.replace("-", "_")] = parts[-1].facts
            facts["files"] += map(str, outs)
        text = "\n\n".join(part.text for part in parts)
        return Said(facts | {"steps": result["steps"]}, text, result["warnings"])

    def say_report(result: dict[str, Any]) -> Said:
        saved = Report.objects.get(pk=result["id"])
        versions = {"report": Results(evidence_of(saved))}
        if result["rehearsed"]:
            versions["rehearsal"] = Results(evidence_of(saved, rehearsal=True))
        written = [
            str(path)
            for stem, results in versions.items()
            for suffix in _EXPERIMENT_FILES
            for path in save_report(results, folder / f"{stem}{suffix}")
        ]
        studies = [describe(study) for study in saved.studies.order_by("id")]
        page = settings.PUBLIC_URL + result["page"]
        where = f"The report is in {folder}, and at {page}\nLinks work while `tacomet serve` runs."
        text = "\n\n".join([report_text(versions["report"]), *map(status_text, studies), where])
        facts = {"studies": studies, "files": written, "url": page}
        return Said(versions["report"].as_json() | facts, text)

    said = run_job(prepared.job, say, queue=queue)
    return Said(said.facts, said.text, [*prepared.warnings, *said.warnings])


def _trip_stems(experiment: Experiment) -> list[str]:
    """The file names of the comparisons, in their order."""
    trip = experiment.trip
    return ["trip"] * bool(trip and trip.test) + ["trip-folds"] * bool(trip and trip.folds)
