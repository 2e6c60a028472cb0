import os

import click
from django.conf import settings
from django.db import connection

from accounts.models import Project, Role
from accounts.sign_in import issue_link, user_named
from accounts.tokens import LONGEST_DAYS, make_token
from config import home, server
from config.cli.common import in_store, user_option
from config.cli.output import Said
from config.startup import migrate
from tacomet.errors import InputError
from worker import gpus
from worker.models import Job


@click.command()
@click.option(
    "--port",
    type=click.IntRange(0, 65535),
    default=home.DEFAULT_PORT,
    help="0 takes any free port.",
)
@click.option("--host", default="127.0.0.1", help="Any other needs TACOMET_PUBLIC_URL to be set.")
def serve(port: int, host: str) -> None:
    """Start the dashboard, the task pages and the workers. Ctrl-C stops them all."""
    from worker.celery import open_broker  # deferred: slow to import

    listener = server.open_site(host, port)
    open_broker()
    public = os.environ.get("TACOMET_PUBLIC_URL") and settings.PUBLIC_URL
    link = issue_link(public or server.address_of(listener))
    connection.close()
    greeting = (
        f"TaCOMET Lab is running, with its data in {settings.TACOMET_HOME}. Ctrl-C stops it.\n"
        f"Sign in (the link works once): {link}"
    )
    server.supervise(listener, greeting, click.echo)


@click.command("sign-in")
@user_option
@in_store
def sign_in(project: Project, user: str) -> Said:
    """Print a new one-time sign-in link. With it, a lost password can be set anew."""
    link = issue_link(user=user_named(user))
    return Said({"url": link}, link)


@click.command()
@click.argument("name")
@click.option("--role", type=click.Choice(Role.labels, False), default="researcher")
@click.option("--days", default=LONGEST_DAYS, help="Until it expires.")
@user_option
@in_store
def token(project: Project, name: str, role: str, days: int, user: str) -> Said:
    """Make an API token, and print it this once. `revoke token` ends it."""
    member = project.memberships.filter(user=user_named(user)).first()
    if member is None:
        raise InputError(f"{user} is not a member of {project}.")
    secret = make_token(member, name, Role[role.upper()], days)
    return Said({"token": secret, "url": settings.PUBLIC_URL}, secret)


@click.command()
@click.option(
    "--queue",
    "queues",
    type=click.Choice(Job.Queue.values),
    multiple=True,
    help="By default, all of them.",
)
@click.option(
    "--gpu",
    type=click.IntRange(0),
    help="The GPU to work on, from 0. By default the first, if the worker takes model jobs.",
)
def worker(queues: tuple[str, ...], gpu: int | None) -> None:
    """Run queued jobs, one at a time. `serve` starts workers of its own."""
    from worker.celery import work  # deferred: slow to import

    runs_models = not queues or Job.Queue.MODELS in queues
    if gpu is not None or (runs_models and gpus.visible()):
        gpus.work_on(gpu or 0)
    elif not runs_models:
        gpus.hide()  # or the playground could take the memory that a finetune counts on
    migrate()
    os.chdir(server.empty_folder())
    work(queues or Job.Queue.values)
