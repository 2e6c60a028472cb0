import click

from accounts import teams, tokens
from accounts.models import Project
from config.cli.common import in_store
from config.cli.output import Said
from tacomet.errors import InputError, counted, quoted


@click.group()
def revoke() -> None:
    """End a token, an invitation or a sign-in link. For a study's links, see `study link`."""


@revoke.command()
@click.argument("name")
@click.option("--user", help="Whose, if several people have a token of that name.")
@in_store
def token(project: Project, name: str, user: str | None) -> Said:
    """End the API tokens of that name."""
    named = tokens.revocable().filter(name=name)
    found = list(named.filter(membership__user__username=user.lower()) if user else named)
    if not found:
        raise InputError(f"There is no token named {quoted(name)}.")
    if len(users := sorted({each.membership.user.username for each in found})) > 1:
        raise InputError(f"Say whose, with --user: {', '.join(users)}.")
    for each in found:
        tokens.revoke(each)
    return Said({"revoked": len(found)}, f"Revoked {counted(len(found), 'token')}.")


@revoke.command()
@click.argument("user")
@in_store
def links(project: Project, user: str) -> Said:
    """End someone's invitation, or a member's unused sign-in and password links."""
    teams.revoke_links(project, user)
    return Said({"revoked": user}, f"No link that was made for {user} works any more.")
