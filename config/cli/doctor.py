import json
import sys
from collections import Counter

import click

from config.cli.output import json_option, one_line
from config.doctor import examine
from tacomet.errors import counted

_COLOURS = {"ok": "green", "warning": "yellow", "failure": "red"}


@click.command()
@json_option
def doctor(*, as_json: bool) -> None:
    """Check the installation from this host, and say how to fix what is wrong.

    It changes nothing, and exits with 1 if it finds a failure. Give it the services' settings.
    """
    found = examine()
    levels = Counter(finding.level for _, finding in found)
    if as_json:
        findings = [{"check": name} | finding._asdict() for name, finding in found]
        click.echo(json.dumps({"ok": not levels["failure"], "findings": findings}))
    else:
        for name, (level, text, fix) in found:
            click.echo(f"{click.style(f'{level:9}', _COLOURS[level])}{name:10}{one_line(text)}")
            if fix:
                click.echo(f"{'':19}Fix: {one_line(fix)}")
        click.echo(", ".join(counted(levels[level], level) for level in ("failure", "warning")))
    sys.exit(1 if levels["failure"] else 0)
