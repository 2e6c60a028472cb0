import click

from accounts.models import Project
from config.cli.common import in_store
from config.cli.output import Said, text_table
from experiments.models import KINDS


@click.command("list")
@in_store
def list_stored(project: Project) -> Said:
    """List the stored datasets, models, generations, studies, rankings, reports and TRIP work."""
    things = {
        kind: model.objects.filter(project=project).order_by("id") for kind, model in KINDS.items()
    }
    rows = [
        (kind, t.name, f"{t.created_at:%Y-%m-%d %H:%M}") for kind in things for t in things[kind]
    ]
    names = {kind: [thing.name for thing in found] for kind, found in things.items()}
    return Said(
        names,
        text_table(("kind", "name", "made (UTC)"), rows) if rows else "Nothing is stored yet.",
    )
