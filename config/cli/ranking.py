from collections.abc import Sequence
from pathlib import Path
from typing import Any

import click

from accounts import stored
from accounts.models import Project
from config.cli.common import in_store, options_from, queue_option
from config.cli.following import run_job
from config.cli.output import FILE, Said, text_table
from generation.sources import ModelSource, resolve_model
from reasoning import comparing, steps
from reasoning.action_tasks import store_task
from reasoning.models import ActionTask, Ranking
from reasoning.rankings import PLACING_COLUMNS, describe, placings_table
from tacomet.action_prompts import RankOptions
from tacomet.errors import InputError, counted
from tacomet.files import is_same_file, replacing
from tacomet.languages import LANGUAGES, Language
from tacomet.tables import TABLE_SUFFIXES, TableFile, save_table


@click.command()
@click.argument("file", type=FILE)
@click.option("--actions", type=FILE, required=True, help="A file with one action a line.")
@click.option(
    "--model",
    "models",
    required=True,
    multiple=True,
    help="A stored model, a Hugging Face hub name, or a folder. Repeat it to compare models.",
)
@click.option("--name", "names", multiple=True, help="What to call each model's ranking.")
@click.option(
    "--language", type=click.Choice(list(LANGUAGES)), help="By default, told from the text."
)
@options_from(RankOptions)
@click.option(
    "--out",
    "outs",
    type=FILE,
    multiple=True,
    help="Write the table (.csv, .jsonl, .xlsx) or the chart (.svg, .pdf, .png). May be repeated.",
)
@click.option("--ranks", type=FILE, help="Write each utterance's ranks and top actions as a table.")
@queue_option
@in_store
def rank(
    project: Project,
    file: Path,
    actions: Path,
    models: tuple[str, ...],
    names: tuple[str, ...],
    language: Language | None,
    outs: tuple[Path, ...],
    ranks: Path | None,
    queue: bool,
    **given: Any,
) -> Said:
    """Rank actions for the utterances in FILE, which has the columns utterance and action.

    A ranking that is already stored is shown, not made again.
    """
    options = RankOptions.checked(given)
    _check_outputs(outs, ranks, (file, actions), queue=queue)
    if names and not len(set(names)) == len(names) == len(models):
        raise InputError("Give a different --name for each --model, or none at all.")
    sources = [resolve_model(project, model, folders_in=Path()) for model in models]
    task = store_task(project, TableFile.at(file), TableFile.at(actions), language=language)
    wanted = list(zip(sources, names or [""] * len(sources), strict=True))
    for source, name in wanted:  # now, and not after the first model's hours of work
        if name and not _stored(task, source, options, name):
            stored.check_new_name(Ranking, project, name)

    rankings, jobs, notes = [], [], []
    for source, name in wanted:
        if before := _stored(task, source, options, name):
            notes.append(f"{before} was already stored.")
        else:
            job = steps.request_ranking(task, source, options, name=name)
            said = run_job(job, _say_time, queue=queue)
            jobs.append(job.pk)
            notes.append(said.text)
        if ranking := before or _stored(task, source, options, name):
            rankings.append(ranking)
    if queue and jobs:
        return Said({"job": jobs[0], "jobs": jobs, "state": job.state}, "\n".join(notes))

    rankings = list(dict.fromkeys(rankings))
    written = _write(rankings, outs, ranks)
    tables = [
        f"{panel.title}\n{text_table(panel.header, panel.rows, labels=1)}"
        for panel in comparing.panels(rankings)
    ]
    notes = [comparing.caption(rankings[0]), *notes, *(f"Wrote {path}" for path in written)]
    systems = [describe(ranking) for ranking in rankings]
    facts = systems[0] | {"systems": systems, "jobs": jobs, "files": written}
    return Said(facts, "\n\n".join([*tables, "\n".join(notes)]))


def _stored(
    task: ActionTask, model: ModelSource, options: RankOptions, name: str
) -> Ranking | None:
    label = name or steps.default_name(task, model)
    fingerprint = steps.ranking_fingerprint(task, model, options, label)
    return stored.made_before(Ranking, task.project, fingerprint)


def _say_time(result: dict[str, Any]) -> Said:
    timed = f"{result['seconds']:.1f} s for {counted(len(result['results']), 'time')}"
    untimed = f"{result['no_time_seconds']:.1f} s with no time"
    return Said(result, f"{result['name']} took {timed}, and {untimed}.")


def _check_outputs(
    outs: Sequence[Path], ranks: Path | None, inputs: Sequence[Path], *, queue: bool
) -> None:
    allowed: list[tuple[Path, Sequence[str]]] = [(path, comparing.SUFFIXES) for path in outs]
    allowed += [(ranks, TABLE_SUFFIXES)] if ranks else []
    if queue and allowed:
        raise InputError(
            "--queue writes no file. Give the same command without it, when it is done."
        )
    taken = {path.resolve() for path in inputs}
    for path, suffixes in allowed:
        if path.suffix.lower() not in suffixes:
            raise InputError(f"{path}: the name must end in one of {', '.join(suffixes)}")
        if any(is_same_file(path, other) for other in taken):
            raise InputError(f"{path}: this command already uses that file; choose another name")
        taken.add(path.resolve())


def _write(rankings: Sequence[Ranking], outs: Sequence[Path], ranks: Path | None) -> list[str]:
    for path in outs:
        with replacing(path) as file:
            file.write(comparing.render(rankings, path.suffix.lower()))
    if ranks:
        save_table(ranks, PLACING_COLUMNS, placings_table(rankings))
    return [str(path) for path in (*outs, ranks) if path]
