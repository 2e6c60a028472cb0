from pathlib import Path
from typing import Any

import click

from config.backup import restoring, writing
from config.backup.archive import Manifest
from config.cli.output import FILE, Said, prints
from config.startup import database
from tacomet.errors import counted


@click.command()
@click.argument("file", type=FILE)
@prints
def backup(file: Path) -> Said:
    """Write the database, the stored files and the secret key to FILE, while people work.

    It holds platform ids and the key, so keep it as safe as the server.
    """
    with database():
        manifest, lost = writing.back_up(file)
    facts = _facts(file, manifest)
    text = f"Wrote {_contents(manifest)} to {file} ({facts['bytes'] / 2**20:,.1f} MB)."
    return Said(
        facts, text, [f"the stored file {key} is missing, so it is left out" for key in lost]
    )


@click.command()
@click.argument("file", type=FILE)
@prints
def restore(file: Path) -> Said:
    """Bring a backup into an empty installation, on either database and either file store.

    Paid studies come back paused, and learn from the marketplace what was paid since.
    """
    with database():
        manifest, held = restoring.restore(file)
    lines = [f"Restored {_contents(manifest)}, as of {manifest.made_at:%Y-%m-%d %H:%M} UTC."]
    lines += [f"Paused until `tacomet study resume`: {name}" for name in held.studies]
    lines += [f"Stopped until `tacomet job resume`, since it spends: job {pk}" for pk in held.jobs]
    facts = _facts(file, manifest) | {"paused_studies": held.studies, "stopped_jobs": held.jobs}
    return Said(facts, "\n".join(lines))


def _facts(file: Path, manifest: Manifest) -> dict[str, Any]:
    return {
        "path": str(file.resolve()),
        "bytes": file.stat().st_size,
        "made_at": manifest.made_at.isoformat(timespec="seconds"),
        "rows": manifest.rows,
        "files": len(manifest.files),
    }


def _contents(manifest: Manifest) -> str:
    return f"{counted(manifest.rows, 'row')} and {counted(len(manifest.files), 'file')}"
