"""The `tacomet trip` commands that use the store."""

from pathlib import Path
from typing import Any

import click
from django.conf import settings

from accounts import stored
from accounts.models import Project
from config.cli.common import in_store, options_for, queue_option
from config.cli.following import run_job
from config.cli.output import FILE, Said, one_line, text_table
from config.cli.reporting import document_text
from config.cli.trip import split_option
from reasoning.trip import comparing, runs, steps
from reasoning.trip.data import store_data
from reasoning.trip.models import TripComparison, TripModel, TripRun
from tacomet.errors import InputError, counted
from tacomet.files import replacing
from tacomet.tables import TableFile
from tacomet.trip import tables, trip_options
from tacomet.trip.as_json import prediction_from, problem_as_json
from tacomet.trip.marking import marked_states, marked_stories
from tacomet.trip.options import DEFAULT_VARIANT, VARIANTS, settings_of_all
from tacomet.trip.prediction_files import check_predictions_path, save_predictions
from tacomet.trip.typed import typed_problem
from worker import storage

_model_option = click.option("--model", required=True, help="A model that `trip train` stored.")


@click.command()
@click.argument("file", type=FILE)
@click.option("--name", required=True, help="What to call the model.")
@click.option("--variant", type=click.Choice(list(VARIANTS)), default=DEFAULT_VARIANT)
@click.option(
    "--base",
    help="The model to start from: a stored one, a hub name or a folder. comet needs one, and "
    "the other variants have a default.",
)
@click.option("--wikihow", type=FILE, help="wikihow: the file of goals and their steps.")
@split_option("train")
@options_for(settings_of_all())
@queue_option
@in_store
def train(
    project: Project,
    file: Path,
    name: str,
    variant: str,
    base: str | None,
    wikihow: Path | None,
    split: str | None,
    queue: bool,
    **given: Any,
) -> Said:
    """Train a model on the pairs in FILE."""
    options = trip_options(variant, given)
    stored.check_new_name(TripModel, project, name)
    source = steps.choose_base(project, options, base, folders_in=Path())
    kept = steps.keep_wikihow(options, TableFile.at(wikihow) if wikihow else None)
    data, warnings = store_data(
        project, TableFile.at(file), split, usual_split="train", needs_answers=True
    )

    def say(result: dict[str, Any]) -> Said:
        model = TripModel.objects.get(pk=result["id"])
        text = f"Trained {model} ({model.method}) on {model.trained_on} in {model.seconds:.1f} s."
        return Said(result | {"path": str(storage.store().fetch(model.storage_key))}, text)

    job = steps.request_training(steps.Training(data, options, source, kept), name=name)
    said = run_job(job, say, queue=queue)
    return Said(said.facts, said.text, warnings)


@click.command()
@click.argument("file", type=FILE)
@_model_option
@click.option("--out", type=FILE, help="Write the predictions as .jsonl, .csv or .xlsx.")
@click.option("--name", default="", help="What to call the run. By default, its model and file.")
@split_option("test")
@queue_option
@in_store
def predict(
    project: Project,
    file: Path,
    model: str,
    out: Path | None,
    name: str,
    split: str | None,
    queue: bool,
) -> Said:
    """Answer the pairs in FILE, which needs no labels.

    The run is stored, and one that is stored already is not made again.
    """
    if out:
        check_predictions_path(out, [file])
    if out and queue:
        raise InputError("--queue writes no file. Give --out without it, when the job is done.")
    trained = stored.find(TripModel, project, model)
    data, warnings = store_data(project, TableFile.at(file), split, usual_split="test")

    def say(result: dict[str, Any]) -> Said:
        run = TripRun.objects.get(pk=result["id"])
        lines = [_run_line(run)]
        if out:
            save_predictions(out, runs.answers_of(run))
            lines.append(f"Wrote {out}")
        return Said(result | {"path": out and str(out)}, "\n".join(lines), result["warnings"])

    fingerprint = steps.run_fingerprint(trained, data, "", held_out=False)
    before = stored.made_before(TripRun, project, fingerprint)
    if before and name in ("", before.name):
        said = say(runs.describe(before))
    else:
        said = run_job(steps.request_run(trained, data, name=name), say, queue=queue)
    return Said(said.facts, said.text, [*warnings, *said.warnings])


def _run_line(run: TripRun) -> str:
    line = f"Stored the run “{run}”, of {counted(run.pair_count, 'pair')}"
    if not run.scores:
        return (
            f"{line}. It is not scored: not every pair has a gold answer ({run.data.no_answers})."
        )
    scores = ", ".join(f"{tier} {share:.1%}" for tier, share in run.scores._asdict().items())
    return f"{line}: {scores}."


@click.command("import")
@click.argument("predictions", type=FILE)
@click.option("--gold", type=FILE, required=True, help="The pairs, with their answers.")
@click.option("--name", default="", help="What to call the run. By default, the file's name.")
@click.option("--system", default="", help="Runs with the same system are averaged, as its seeds.")
@click.option("--trained-on", default="", help="Shown beside its figures.")
@split_option("test")
@in_store
def import_run(
    project: Project, predictions: Path, gold: Path, split: str | None, **labels: str
) -> Said:
    """Store predictions made elsewhere, to compare and browse."""
    file, pairs = TableFile.at(predictions), TableFile.at(gold)
    data, warnings = store_data(project, pairs, split, usual_split="test", needs_answers=True)
    run, further = runs.import_run(data, file, **labels)
    return Said(runs.describe(run), _run_line(run), [*warnings, *further])


@click.command()
@click.argument("names", nargs=-1, metavar="[RUN]...")
@click.option("--out", type=FILE, help="Also write a .md, .tex, .html, .csv, .jsonl or .xlsx file.")
@in_store
def compare(project: Project, names: tuple[str, ...], out: Path | None) -> Said:
    """Show runs beside the published figures, with paired tests.

    With no RUN, all of those on the file that was scored last. Runs whose models differ only in
    seed and fold make one row.
    """
    if out and out.suffix.lower() not in tables.SUFFIXES:
        raise InputError(f"{out}: the name must end in one of {', '.join(tables.SUFFIXES)}")
    chosen = [stored.find(TripRun, project, name) for name in names]
    if not chosen:
        if (latest := comparing.tested_last(project)) is None:
            raise InputError("No run has been scored yet. `tacomet trip predict` makes one.")
        chosen = comparing.finished_runs(latest)
    return said_of_comparison(comparing.comparison_of(chosen), [out] if out else [])


def said_of_comparison(comparison: TripComparison, outs: list[Path]) -> Said:
    compared = comparing.compare_runs(comparison.runs)
    for path in outs:
        with replacing(path) as file:
            file.write(tables.render(compared, comparison.name, path.suffix.lower()))
    page = settings.PUBLIC_URL + comparison.get_absolute_url()
    ending = [*(f"Wrote {path}" for path in outs), f"While `tacomet serve` runs, it is at {page}"]
    document = tables.document_of(compared, comparison.name)
    facts = {"name": comparison.name, "url": page, "files": list(map(str, outs))}
    text = "\n\n".join([document_text(document), "\n".join(ending)])
    return Said(facts | compared.as_json(), text, document.stamps)


@click.command()
@click.argument("first")
@click.argument("second")
@_model_option
@in_store
def check(project: Project, first: str, second: str, model: str) -> Said:
    """Judge two stories that you type, each in quotes.

    People and things are found by rule. To name those of a sentence yourself, put them in
    brackets: "[Ann] unplugged the [lamp]."
    """
    problem = typed_problem(first, second)

    def say(result: dict[str, Any]) -> Said:
        prediction = prediction_from(result)
        broken = marked_stories(problem, prediction)[1 - prediction.label]
        rows = [(at, one_line(s.text), s.predicted) for at, s in enumerate(broken.sentences, 1)]
        lines = [
            f"The {('first', 'second')[prediction.label]} story is the plausible one. The other:",
            text_table(("", "sentence", "conflict"), rows),
            *(f"{s.entity}, {s.when}: {s.predicted}" for s in marked_states(prediction)),
        ]
        return Said(result | {"stories": problem_as_json(problem)}, "\n".join(lines))

    job = steps.request_check(stored.find(TripModel, project, model), problem)
    return run_job(job, say, queue=False)
