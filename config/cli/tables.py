from dataclasses import replace
from pathlib import Path
from typing import Any

import click

from accounts.models import Project
from accounts.stored import find
from config.cli import building
from config.cli.common import in_store, queue_option
from config.cli.output import FILE, Said, table_option
from generation.datasets import dataset_table, import_dataset
from generation.fetching import fetch_result, fetched_before, request_fetch
from generation.models import Dataset, GenerationSet
from generation.systems import generations_table, import_generations
from tacomet.errors import InputError, counted
from tacomet.languages import LANGUAGES, Language
from tacomet.quadruple_files import EXPORT_COLUMNS, SPLITS
from tacomet.releases import RELEASES, TERMS
from tacomet.tables import Rows, TableFile, save_table

_language_option = click.option(
    "--language", type=click.Choice(list(LANGUAGES), False), help="By default, told from the text."
)
_column_option = click.option(
    "--column",
    "columns",
    multiple=True,
    metavar="OURS=THEIRS",
    help="Which of the file's columns is the head, relation, time, unit, tail or split.",
)


def _mapped(file: Path, columns: tuple[str, ...]) -> TableFile:
    if not all("=" in each for each in columns):
        raise InputError("--column takes two names, as in head=prompt.")
    mapping = {ours.strip(): theirs.strip() for ours, theirs in (c.split("=", 1) for c in columns)}
    return replace(TableFile.at(file), mapping=mapping)


def _exported(out: Path, rows: Rows) -> Said:
    written = save_table(out, EXPORT_COLUMNS, rows)
    return Said({"rows": written, "path": str(out)}, f"Wrote {counted(written, 'row')} to {out}.")


def _holds(name: str, language: str, rows: dict[str, int]) -> str:
    parts = " and ".join(counted(count, f"{split} row") for split, count in rows.items())
    return f"{name} ({language}) has {parts}."


@click.group(commands=building.COMMANDS)
def data() -> None:
    """Import, fetch, build, translate and export datasets."""


@data.command("import")
@click.argument("file", type=FILE)
@click.option("--name", required=True, help="An existing dataset's name adds its other split.")
@click.option(
    "--split",
    type=click.Choice(SPLITS, False),
    help="By default the file's split column, else train or test in its name, else train.",
)
@_language_option
@_column_option
@in_store
def import_data(
    project: Project,
    file: Path,
    name: str,
    split: str | None,
    language: Language | None,
    columns: tuple[str, ...],
) -> Said:
    """Import TimeATOMIC, ATOMIC, or a table with the columns head, relation, time and tail.

    ATOMIC 2019, ATOMIC-2020 and the Japanese graph are read as released, with no options.
    """
    imported = import_dataset(
        project, _mapped(file, columns), name=name, split=split, language=language
    )
    facts = {"name": name, "rows": sum(imported.rows.values()), "splits": imported.rows}
    text = _holds(name, imported.dataset.get_language_display(), imported.rows)
    return Said(facts | {"language": imported.dataset.language}, text, imported.warnings)


@data.command("fetch")
@click.argument("release", type=click.Choice(list(RELEASES), False))
@click.option("--name", help="What to call the dataset. By default, as the release.")
@queue_option
@in_store
def fetch_data(project: Project, release: str, name: str | None, queue: bool) -> Said:
    """Download the released TimeATOMIC (CC BY-NC 4.0), check it, and import both splits.

    timeatomic-ja-mrph is the Japanese text split into words by Juman++.
    """
    from config.cli.following import run_job  # deferred: importing a file draws no progress bar

    def say(result: dict[str, Any]) -> Said:
        text = _holds(result["name"], LANGUAGES[result["language"]], result["splits"])
        return Said(result, f"{text}\n{TERMS}", result["warnings"])

    if dataset := fetched_before(project, release, name=name or release):
        again = f"{dataset} is here already, so nothing was downloaded"
        return say(fetch_result(dataset) | {"warnings": [again]})
    return run_job(request_fetch(project, release, name=name or release), say, queue=queue)


@data.command("export")
@click.argument("dataset")
@table_option
@in_store
def export_data(project: Project, dataset: str, out: Path) -> Said:
    """Write a dataset's rows, from both splits."""
    return _exported(out, dataset_table(find(Dataset, project, dataset)))


@click.group()
def generations() -> None:
    """Import and export generations."""


@generations.command("import")
@click.argument("file", type=FILE)
@click.option("--name", required=True, help="What to call this system in studies and reports.")
@click.option("--data", "dataset", help="The dataset whose test split holds the references.")
@_language_option
@_column_option
@in_store
def import_system(
    project: Project,
    file: Path,
    name: str,
    dataset: str | None,
    language: Language | None,
    columns: tuple[str, ...],
) -> Said:
    """Import a system's output: the columns head, relation, time, and tail for what it wrote."""
    found = None if dataset is None else find(Dataset, project, dataset)
    imported = import_generations(
        project, _mapped(file, columns), name=name, dataset=found, language=language
    )
    system = imported.system
    text = f"{system.name} has {counted(system.row_count, 'generation')}."
    return Said({"name": system.name, "rows": system.row_count}, text, imported.warnings)


@generations.command("export")
@click.argument("system", metavar="GENERATIONS")
@table_option
@in_store
def export_system(project: Project, system: str, out: Path) -> Said:
    """Write a set of generations. The tail column is what the system wrote."""
    return _exported(out, generations_table(find(GenerationSet, project, system)))
