from pathlib import Path
from typing import Any

import click

from accounts.models import Project
from accounts.stored import find
from annotation.models import Study
from config.cli.common import in_store, options_from
from config.cli.output import FILE, Said, one_line, text_table
from tacomet.errors import InputError
from tacomet.planning.options import PlanOptions
from tacomet.tables import TableFile


@click.command()
@click.option("--pilot", metavar="STUDY", help="A stored study with some answers.")
@click.option(
    "--file", type=FILE, help="A pilot's answers: item, annotator, answer, system, group."
)
@click.option("--items", type=FILE, help="A table of the file's items, with their systems.")
@options_from(PlanOptions)
@in_store
def plan(
    project: Project, pilot: str | None, file: Path | None, items: Path | None, **given: Any
) -> Said:
    """What it takes to detect a difference between systems, or what a budget can detect.

    \b
    tacomet plan --figure valid --baseline .767 --difference .032
    tacomet plan --pilot STUDY --budget 500
    """
    options = PlanOptions.checked(given)
    if pilot and file:
        raise InputError("Give --pilot or --file, not both.")
    source = find(Study, project, pilot) if pilot else TableFile.at(file) if file else None

    # Deferred: the help needs no scipy.
    from experiments.planning.service import plan_study
    from tacomet.planning import telling

    planned, simulated, warnings = plan_study(
        options, source, TableFile.at(items) if items else None
    )
    header, rows, _ = telling.table(planned)
    parts = [
        telling.headline(planned),
        text_table(header, rows, labels=1) if rows else "",
        "\n".join(map(one_line, telling.notes(planned))),
        text_table(("It rests on", "Value", "From"), telling.assumptions(planned)),
    ]
    facts = telling.as_json(planned) | {"simulated": simulated}
    return Said(facts, "\n\n".join(filter(None, parts)), warnings)
