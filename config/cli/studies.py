from collections.abc import Callable
from pathlib import Path
from typing import Any

import click

from accounts.models import Project
from accounts.stored import find
from annotation import lifecycle, links
from annotation.building import create_study
from annotation.models import Study
from annotation.rehearsal import request_rehearsal
from annotation.selectors import answer_columns, answers_table
from annotation.table_studies import create_table_study
from config.cli import declaring, paying, recruiting
from config.cli.common import in_store, options_from, platform_ids_option, queue_option
from config.cli.following import run_job
from config.cli.output import FILE, Said, table_option
from config.cli.study_status import status, synced
from generation.models import GenerationSet
from tacomet.errors import InputError, counted, quoted
from tacomet.options import StudyOptions
from tacomet.questions import KINDS
from tacomet.tables import TableFile, save_table
from tacomet.task_files import QuickTask, read_task
from tacomet.tasks import PRESETS


class _SeveralGenerations(click.Command):
    """Reads `--generations A B` as `--generations A --generations B`, which click understands."""

    def parse_args(self, ctx: click.Context, args: list[str]) -> list[str]:
        spelt_out: list[str] = []
        for word in args:
            if spelt_out[-2:-1] == ["--generations"] and not word.startswith("-"):
                spelt_out.append("--generations")
            spelt_out.append(word)
        return super().parse_args(ctx, spelt_out)


@click.group(commands={**recruiting.commands.commands, **paying.commands.commands})
def study() -> None:
    """Have people judge generations, or the texts of any table."""


study.add_command(declaring.declare)


@study.command(cls=_SeveralGenerations)
@click.argument("name")
@click.option("--generations", multiple=True, metavar="NAME...", help="The systems to judge.")
@click.option("--table", type=FILE, help="A table of texts to judge, in place of generations.")
@click.option(
    "--task",
    required=True,
    help=f"For generations, {' or '.join(PRESETS)}. For a table, a task file (.toml), "
    f"or the kind of its one question: {', '.join(KINDS)}.",
)
@options_from(StudyOptions)
@options_from(QuickTask)
@in_store
def create(
    project: Project,
    name: str,
    generations: tuple[str, ...],
    table: Path | None,
    task: str,
    **given: Any,
) -> Said:
    """Make a study. Nobody sees it until it is launched."""
    quick = QuickTask.checked({key: given.pop(key) for key in QuickTask.model_fields})
    options, kind = StudyOptions.checked(given), task.casefold()
    if bool(table) == bool(generations):
        raise InputError("Say what to judge, with either --generations or --table.")
    if table:
        written = read_task(kind if kind in KINDS else _task_file(task), quick)
        created = create_table_study(project, TableFile.at(table), written, options, name=name)
    elif kind not in PRESETS or quick.changed():
        raise InputError(
            f"Generations take --task {' or '.join(PRESETS)}, whose wording is fixed. To ask "
            "your own questions, give the file from `tacomet generations export` as --table."
        )
    else:
        systems = [find(GenerationSet, project, system) for system in generations]
        created = create_study(systems, kind, options, name=name)
    return status(created.study, created.warnings)


def _task_file(task: str) -> TableFile:
    if not (path := Path(task)).suffix and not path.is_file():
        raise InputError(f"task: {quoted(task)} is neither a file nor one of {', '.join(KINDS)}")
    return TableFile.at(path)


@study.command("status")
@click.argument("name")
@in_store
def status_(project: Project, name: str) -> Said:
    """Show how far a study is, and what it has cost."""
    return status(find(Study, project, name))


@study.command()
@click.argument("name")
@click.option("--days", default=links.USUAL_DAYS, help="From now.")
@click.option("--replace", is_flag=True, help="End the link that is out, and make another.")
@in_store
def link(project: Project, name: str, days: int, replace: bool) -> Said:
    """Renew the invite link. Those who have joined keep their places."""
    links.renew_invite(found := find(Study, project, name), days, replace=replace)
    return status(found)


def _add_action(verb: str, action: Callable[[Study], None], help_text: str) -> None:
    @study.command(verb, help=help_text)
    @click.argument("name")
    @queue_option
    @in_store
    def command(project: Project, name: str, queue: bool) -> Said:
        action(found := find(Study, project, name))
        return synced(found, queue=queue)


_add_action("pause", lifecycle.pause, "Hand out no more work. What is begun can be finished.")
_add_action("resume", lifecycle.resume, "Open a paused study again.")
_add_action("close", lifecycle.close, "End a study for good, on its marketplace too.")


@study.command()
@click.argument("name")
@queue_option
@in_store
def rehearse(project: Project, name: str, queue: bool) -> Said:
    """Answer a copy with simulated annotators. `report --rehearsal` shows its figures."""
    job = request_rehearsal(find(Study, project, name))
    return run_job(job, lambda result: status(Study.objects.get(pk=result["id"])), queue=queue)


@study.command()
@click.argument("name")
@table_option
@click.option("--all", "everything", is_flag=True, help="Also the answers that do not count.")
@platform_ids_option
@in_store
def export(project: Project, name: str, out: Path, everything: bool, platform_ids: bool) -> Said:
    """Write a study's answers. An interval is in seconds."""
    found = find(Study, project, name)
    table = answers_table(found, everything=everything, platform_ids=platform_ids)
    rows = save_table(out, answer_columns(found), table)
    text = f"Wrote {counted(rows, 'simulated answer' if found.simulated else 'answer')} to {out}."
    if not rows and (copy := found.rehearsals.first()):
        text += f" Its rehearsal is a study of its own, named {copy.name}."
    return Said({"rows": rows, "path": str(out), "simulated": found.simulated}, text)
