"""The `tacomet` command. Only the module of the command that is asked for is imported."""

import gc
import sys
from importlib import import_module
from typing import Any

import click

from tacomet.errors import InputError, TacometError, visible

# Imports and table rows make many objects and no garbage. The default is 700.
_OBJECTS_BETWEEN_COLLECTIONS = 100_000

# Each command's module, and its line in the help.
_COMMANDS = {
    "serve": ("serving", "Start the dashboard, the task pages and the workers."),
    "sign-in": ("serving", "Print a new one-time sign-in link."),
    "token": ("serving", "Make a token for the API and the Python client."),
    "revoke": ("revoking", "End a token, an invitation or a sign-in link."),
    "worker": ("serving", "Run queued jobs."),
    "web": ("web", "Serve the pages alone, behind a proxy."),
    "doctor": ("doctor", "Check the installation, and say how to fix what is wrong."),
    "backup": ("backing_up", "Write everything to one file, while people work."),
    "restore": ("backing_up", "Bring a backup into an empty installation."),
    "practice": ("practice", "Run the practice marketplaces, with faults if you like."),
    "run": ("results", "Run an experiment file, skipping what is done."),
    "data": ("tables", "Import, fetch, build, translate and export datasets."),
    "train": ("models", "Finetune a model."),
    "generate": ("models", "Generate tails for a dataset's test split."),
    "generations": ("tables", "Import and export generations."),
    "evaluate": ("models", "Score generations with BERTScore."),
    "estimate": ("probing", "Have a model guess the intervals of generations."),
    "play": ("probing", "Show what models put before and after an event."),
    "rank": ("ranking", "Rank actions for utterances, at several times."),
    "trip": ("trip", "Train, run and score systems on TRIP's pairs of stories."),
    "plan": ("planning", "Work out how large a study must be, and its cost."),
    "study": ("studies", "Have people judge generations."),
    "report": ("results", "Show or write the results table."),
    "rebuild": ("rebuilding", "Check a release bundle, by working out its figures again."),
    "answers": ("answers", "Labels and correlations for a file of answers."),
    "job": ("jobs", "Follow, cancel and resume jobs."),
    "list": ("listing", "List what is stored."),
}


def said_safely(error: TacometError) -> str:
    from worker.redacting import redact  # deferred: it imports Django

    # A user's own file may well be in a folder named like a signed address.
    return str(error) if isinstance(error, InputError) else redact(str(error))


def command_in(module: str, name: str) -> click.Command:
    values = vars(import_module(f"{__name__}.{module}")).values()
    return next(each for each in values if isinstance(each, click.Command) and each.name == name)


class _Commands(click.Group):
    def list_commands(self, ctx: click.Context) -> list[str]:
        return list(_COMMANDS)

    def format_commands(self, ctx: click.Context, formatter: click.HelpFormatter) -> None:
        with formatter.section("Commands"):
            formatter.write_dl([(name, line) for name, (_, line) in _COMMANDS.items()])

    def get_command(self, ctx: click.Context, cmd_name: str) -> click.Command | None:
        if cmd_name not in _COMMANDS:
            return None
        gc.set_threshold(_OBJECTS_BETWEEN_COLLECTIONS)
        if cmd_name not in ("answers", "rebuild", "trip"):
            import_module("config.startup").load_django()
        return command_in(_COMMANDS[cmd_name][0], cmd_name)

    def invoke(self, ctx: click.Context) -> Any:
        try:
            return super().invoke(ctx)
        except TacometError as error:
            click.echo(f"Error: {visible(said_safely(error))}", err=True)
            sys.exit(2 if isinstance(error, InputError) else 1)


@click.group(
    cls=_Commands, context_settings={"help_option_names": ["-h", "--help"], "show_default": True}
)
@click.version_option(package_name="tacomet-lab")
def main() -> None:
    """Finetune a commonsense generator, have people judge it, and get the results table.

    Everything is kept in the folder that TACOMET_HOME names, or else in your data folder.
    """
