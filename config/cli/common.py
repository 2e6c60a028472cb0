"""What the commands that use the store have in common."""

from collections.abc import Callable, Iterable
from functools import wraps
from typing import Any

import click

from accounts.stored import default_project
from config.cli.output import Decorator, Said, prints
from config.startup import migrate
from tacomet.options import Options, Setting

queue_option = click.option(
    "--queue", is_flag=True, help="Leave the job to a worker, and return at once."
)
platform_ids_option = click.option(
    "--platform-ids", is_flag=True, help="Name people by their marketplace's ids, not pseudonyms."
)


def in_store(command: Callable[..., Said]) -> Callable[..., None]:
    """Bring the database up to date, and pass the project."""

    @prints
    @wraps(command)
    def run(**arguments: Any) -> Said:
        migrate()
        return command(default_project(), **arguments)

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
