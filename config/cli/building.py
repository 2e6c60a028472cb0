"""`data import` loads this module too, so what only these commands need is imported in them."""

from collections.abc import Callable
from functools import reduce
from pathlib import Path
from typing import Any

import click

from accounts.models import Project
from accounts.stored import find
from config.cli.common import in_store, options_from, queue_option
from config.cli.output import FILE, Decorator, Said, text_table
from generation.building import report
from generation.building.engines import resolve_engine
from generation.models import Dataset
from tacomet.building.options import BuildOptions, TranslateOptions
from tacomet.errors import InputError, counted
from tacomet.options import Options
from tacomet.tables import save_table
from worker.models import Job

_ENDPOINTS = "openai, a NAME set up by TACOMET_LLM_<NAME>_URL, or an address that ends in /v1."


def _asking_options(data_help: str, endpoint_help: str, options: type[Options]) -> Decorator:
    each = (
        click.option("--data", required=True, help=data_help),
        click.option("--name", help="What to call the new dataset."),
        click.option("--endpoint", help=endpoint_help),
        click.option(
            "--model",
            help="As the endpoint names it. With no endpoint: a stored model, a hub name or a "
            "folder.",
        ),
        click.option("--estimate", is_flag=True, help="Say what it would cost, and send nothing."),
        options_from(options),
        queue_option,
    )
    return lambda command: reduce(lambda inner, option: option(inner), reversed(each), command)


@click.command()
@_asking_options("An ATOMIC dataset: rows with no interval.", _ENDPOINTS, BuildOptions)
@in_store
def build(project: Project, **given: Any) -> Said:
    """Make a TimeATOMIC from ATOMIC with a language model. Stored replies are used again."""
    from generation.building import steps

    return _ask(project, BuildOptions, steps.estimate_build, steps.request_build, **given)


@click.command()
@_asking_options("The dataset to translate.", f"deepl, {_ENDPOINTS}", TranslateOptions)
@in_store
def translate(project: Project, **given: Any) -> Said:
    """Translate a dataset, keeping X and Y, the intervals and the split."""
    from generation.building import steps

    work = TranslateOptions, steps.estimate_translation, steps.request_translation
    return _ask(project, *work, **given)


@click.command()
@click.argument("dataset")
@click.option("--out", type=FILE, help="Write the rows to a .jsonl, .csv, .tsv or .xlsx file.")
@in_store
def filtered(project: Project, dataset: str, out: Path | None) -> Said:
    """Show what a build or a translation left out, and why."""
    found = find(Dataset, project, dataset)
    facts = report.report_of(found) | {"name": found.name}
    if out is None:
        return _reported(facts)
    written = save_table(out, report.FILTERED_COLUMNS, report.filtered_table(found))
    return Said(facts | {"path": str(out)}, f"Wrote {counted(written, 'filtered row')} to {out}.")


def _ask(
    project: Project,
    options: type[Options],
    work_out_cost: Callable[..., dict[str, Any]],
    request: Callable[..., Job],
    *,
    data: str,
    name: str | None,
    endpoint: str | None,
    model: str | None,
    estimate: bool,
    queue: bool,
    **settings: Any,
) -> Said:
    from config.cli.following import run_job

    dataset, chosen = find(Dataset, project, data), options.checked(settings)
    engine = resolve_engine(project, model, endpoint, folders_in=Path())
    if estimate:
        facts = work_out_cost(dataset, engine, chosen)
        return Said(facts, "\n".join(report.describe_estimate(facts)))
    if name is None:
        raise InputError("name: give the new dataset one with --name, or ask for an --estimate")
    return run_job(request(dataset, engine, chosen, name=name), _reported, queue=queue)


def _reported(facts: dict[str, Any]) -> Said:
    parts = " and ".join(counted(rows, f"{split} row") for split, rows in facts["splits"].items())
    lines = [f"{facts['name']} has {parts}. Filtered out: {facts['filtered']:,}."]
    lines += report.describe_report(facts)
    if reasons := report.reason_counts(facts["reasons"]):
        lines += ["", text_table(("reason", "rows", "meaning"), reasons)]
    return Said(facts, "\n".join(lines), facts.get("warnings", ()))


COMMANDS: list[click.Command] = [build, translate, filtered]
