"""What the commands that use the store have in common."""

import os
from collections.abc import Callable, Iterable
from functools import wraps
from typing import Any

import click

from accounts.access import Actor, acting
from accounts.sign_in import FIRST_USER
from accounts.stored import default_project, project_named
from config.cli.output import Decorator, Said, prints
from config.startup import migrate
from tacomet.options import Options, Setting

queue_option = click.option(
    "--queue", is_flag=True, help="Leave the job to a worker, and return at once."
)
user_option = click.option("--user", default=FIRST_USER, help="An invited user's email address.")
platform_ids_option = click.option(
    "--platform-ids", is_flag=True, help="Name people by their marketplace's ids, not pseudonyms."
)


def in_store(command: Callable[..., Said]) -> Callable[..., None]:
    """Bring the database up to date, and pass the project."""

    @prints
    @wraps(command)
    def run(**arguments: Any) -> Said:
        migrate()
        named = os.environ.get("TACOMET_PROJECT")
        project = project_named(named) if named else default_project()
        with acting(Actor(FIRST_USER, "command line", project=project, is_local=True)):
            return command(project, **arguments)

    return run


def options_from(options: type[Options]) -> Decorator:
    return options_for(options.settings())


def options_for(settings: Iterable[Setting]) -> Decorator:
    """An option for each setting. One that is not given is None, and the class has its default."""
    last_first = list(settings)[::-1]

    def decorate(command: Callable[..., Any]) -> Callable[..., Any]:
        for setting in last_first:
            flag, name = setting.kind is bool, setting.name.replace("_", "-")
            command = click.option(
                f"--{name}" + f"/--no-{name}" * (setting.default is True),
                type=click.Choice(setting.choices, False) if setting.choices else setting.kind,
                is_flag=flag,
                default=None,
                help=setting.help
                + ("" if flag or setting.default is None else f"  [default: {setting.default}]"),
            )(command)
        return command

    return decorate
