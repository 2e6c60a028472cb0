from pathlib import Path
from typing import Any

import click

from accounts.models import Project
from accounts.stored import find
from config.cli.common import in_store, options_from, queue_option
from config.cli.following import run_job
from config.cli.output import FILE, Said, one_line, text_table
from generation import estimates
from generation.models import GenerationSet
from generation.playground.asking import PlayOptions, request_play, timeline
from generation.sources import resolve_model
from tacomet.errors import InputError
from tacomet.report.evidence import MODEL_ESTIMATE
from tacomet.stats.figure import decimal
from tacomet.tables import TABLE_SUFFIXES, save_table

_FIGURES = {"pearson": "Pearson", "spearman": "Spearman", "log_pearson": "log-Pearson"}


@click.command()
@click.argument("system", metavar="GENERATIONS")
@click.option("--judge", required=True, help="A model other than the one that wrote them.")
@click.option("--out", type=FILE, help="Also write each row's distribution over intervals.")
@queue_option
@in_store
def estimate(project: Project, system: str, judge: str, out: Path | None, queue: bool) -> Said:
    """Have a model guess each generation's interval, as a free estimate before a study."""
    found = find(GenerationSet, project, system)
    if out and (queue or out.suffix.lower() not in TABLE_SUFFIXES):
        raise InputError(f"--out takes {', '.join(TABLE_SUFFIXES)}, and cannot go with --queue")

    def say(result: dict[str, Any]) -> Said:
        lines = [f"{MODEL_ESTIMATE} The judge is {result['judge']}, and n = {result['n']:,}."]
        for key, label in _FIGURES.items():
            reason = result["undefined"].get(key)
            lines.append(f"{label:<13}{f'n/a: {reason}' if reason else decimal(result[key])}")
        if out:
            rows = estimates.estimate_table(found.estimates.get(pk=result["estimate"]))
            save_table(out, estimates.ESTIMATE_COLUMNS, rows)
            lines.append(f"Wrote {out}")
        return Said(result, "\n".join(lines))

    source = resolve_model(project, judge, folders_in=Path())
    return run_job(estimates.request_estimate(found, source), say, queue=queue)


@click.command()
@click.argument("event")
@click.option("--model", "models", required=True, multiple=True, help="Up to four, side by side.")
@options_from(PlayOptions)
@in_store
def play(project: Project, event: str, models: tuple[str, ...], **given: Any) -> Said:
    """Show what models put before and after an event, from seconds to months."""

    def say(result: dict[str, Any]) -> Said:
        width = len(result["models"])
        rows = [
            (when, *map(one_line, [*tails, *[""] * width][:width]))
            for when, tails in timeline(result)
        ]
        return Said(result, text_table(("when", *result["models"]), rows))

    sources = [resolve_model(project, name, folders_in=Path()) for name in models]
    job = request_play(project, event, sources, PlayOptions.checked(given))
    return run_job(job, say, queue=False)
