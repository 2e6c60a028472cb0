"""Figures from a release bundle. This needs no database."""

import textwrap
from pathlib import Path

import click

from config.cli.output import FILE, Said, one_line, prints
from config.cli.reporting import out_option, said_of
from tacomet.errors import InputError, TacometError, counted
from tacomet.files import is_same_file
from tacomet.paper.bundle import made_with, versions
from tacomet.paper.matching import TOLERANCE, Difference
from tacomet.paper.rebuilding import rebuilt

_DIFFERENCES_SHOWN = 10
_WIDTH = 80


@click.command()
@click.argument("bundle", type=FILE, metavar="BUNDLE.zip")
@out_option
@prints
def rebuild(bundle: Path, out: Path | None) -> Said:
    """Work out a release bundle's figures again. Exits with 1 unless they match the released."""
    results, numbers, differences = rebuilt(bundle)
    if out and is_same_file(out, bundle):
        raise InputError("out: this would write over the bundle itself")
    said = said_of(results, out)
    if differences:
        written = [f"The rebuilt report is in {out}."] if out else []
        raise TacometError("\n".join([*_listed(differences), _versions(bundle), *written]))
    verdict = f"All {numbers:,} released numbers match the rebuilt ones, to within {TOLERANCE:g}."
    facts = said.facts | {"matches": True, "numbers_compared": numbers}
    return Said(facts, f"{said.text}\n\n{verdict}", said.warnings)


def _listed(differences: list[Difference]) -> list[str]:
    def short(value: object) -> str:
        return one_line(textwrap.shorten(str(value), _WIDTH, placeholder="…"))

    lines = [
        f"  {one_line(where)}: released {short(released)}, rebuilt {short(anew)}"
        for where, released, anew in differences[:_DIFFERENCES_SHOWN]
    ]
    if more := len(differences) - len(lines):
        lines.append(f"  and {more:,} more")
    places = counted(len(differences), "place")
    return [f"The rebuilt figures differ from the released ones in {places}:", *lines]


def _versions(bundle: Path) -> str:
    here = versions()
    other = [
        f"{package} {one_line(theirs)} (here {here[package]})"
        for package, theirs in made_with(bundle).items()
        if here.get(package, theirs) != theirs
    ]
    if not other:
        return "The bundle was made with the same versions as are installed here."
    return f"The bundle was made with {', '.join(other)}. Try again with those."
