from typing import Any

import click

from accounts.models import Project
from accounts.stored import find
from annotation import declarations
from annotation.models import Study
from config.cli.common import in_store, options_from
from config.cli.output import Said
from tacomet.paper.record import Declarations


@click.command()
@click.argument("name")
@options_from(Declarations)
@in_store
def declare(project: Project, name: str, **given: Any) -> Said:
    """State what only you know, for the methods text and the checklist.

    Write whole sentences, as the paper should have them. An empty text takes a statement back.
    With no option, this shows what stands.
    """
    study = find(Study, project, name)
    declarations.declare(study, Declarations.checked(given))
    standing = declarations.declared_of(study)
    lines = [
        f"--{topic.replace('_', '-')}: "
        + (f"{said.text} ({said.on})" if (said := standing.get(topic)) else "not declared")
        for topic in Declarations.model_fields
    ]
    facts = {topic: said.model_dump(mode="json") for topic, said in standing.items()}
    return Said({"name": study.name, "declared": facts}, "\n".join(lines))
