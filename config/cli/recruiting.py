"""`study` commands that launch a study, on any channel."""

import sys
from pathlib import Path
from typing import Any

import click

from accounts.models import Project
from accounts.stored import find
from annotation import lifecycle
from annotation.campaigns import amending, files, launching
from annotation.campaigns.quoting import Quote
from annotation.channels import CHANNELS, DEFAULT_MARKETPLACE, MARKETPLACES
from annotation.models import Study
from config.cli.common import in_store, options_from, queue_option
from config.cli.output import FILE, Said
from config.cli.study_status import status, synced
from tacomet.batches.yahoo import ResultColumns
from tacomet.errors import InputError, counted
from tacomet.files import replacing
from tacomet.money import money
from tacomet.tables import TableFile
from tacomet.terms import Terms, typed_amount

commands = click.Group()

_gold = click.option("--gold", type=FILE, help="A table of your own checks and practice questions.")
_template = click.option("--template", type=FILE, help="The empty file from Yahoo's site.")
confirm_option = click.option(
    "--confirm", "--yes", is_flag=True, help="Spend real money without being asked."
)


def is_confirmed(given: bool, question: str) -> bool:
    if not given and not sys.stdin.isatty():
        raise InputError("This spends real money. Nothing was done; add --confirm to go ahead.")
    return given or click.confirm(question, abort=True, err=True)


def _quote_text(quote: Quote) -> str:
    return "\n".join(f"{label:<17}{text}" for label, text in quote.lines())


def _table(path: Path | None) -> TableFile | None:
    return TableFile.at(path) if path else None


@commands.command()
@click.argument("name")
@click.option(
    "--channel", type=click.Choice(list(MARKETPLACES), False), default=DEFAULT_MARKETPLACE
)
@click.option("--practice", is_flag=True, help="Ask the practice marketplace.")
@_gold
@options_from(Terms)
@in_store
def quote(
    project: Project, name: str, channel: str, practice: bool, gold: Path | None, **given: Any
) -> Said:
    """Show the time, the hourly pay and the full cost. Nothing is launched."""
    quoted = launching.propose(
        *(find(Study, project, name), channel, Terms.checked(given)),
        environment="practice" if practice else "live",
        gold=_table(gold),
        only_asking=True,
    ).quote
    assert quoted is not None
    return Said(quoted.as_json(), _quote_text(quoted), quoted.warnings)


@commands.command()
@click.argument("name")
@click.option(
    "--channel",
    type=click.Choice(CHANNELS, False),
    help="How annotators arrive. By default link or, with --cap or --practice, prolific.",
)
@click.option("--practice", is_flag=True, help="On a copy, with simulated annotators and money.")
@click.option("--sandbox", is_flag=True, help="On a copy, in MTurk's sandbox.")
@confirm_option
@_gold
@click.option("--out", type=FILE, help="With --channel file: where the tasks go.")
@_template
@options_from(Terms)
@queue_option
@in_store
def launch(
    project: Project,
    name: str,
    channel: str | None,
    practice: bool,
    sandbox: bool,
    confirm: bool,
    gold: Path | None,
    out: Path | None,
    template: Path | None,
    queue: bool,
    **given: Any,
) -> Said:
    """Open a study. Its pages, payments and replacements work while `tacomet serve` runs."""
    study, terms = find(Study, project, name), Terms.checked(given)
    channel = channel or (DEFAULT_MARKETPLACE if terms.cap or practice or sandbox else "link")
    if practice and sandbox:
        raise InputError("Give --practice or --sandbox, not both.")
    if channel != "file" and (out or template):
        raise InputError("--out and --template are for --channel file.")
    if channel == "link":
        if practice or sandbox:
            raise InputError("A link has no practice mode. Use `tacomet study rehearse`.")
        lifecycle.launch(study, terms, _table(gold))
        return status(study)
    environment = "practice" if practice else "sandbox" if sandbox else "live"
    proposal = launching.propose(study, channel, terms, environment=environment, gold=_table(gold))
    if proposal.quote is None:
        design = _table(template)
        launching.launch(proposal)
        return _export(study, out, design, reissue=False) if out else status(study)
    click.echo(_quote_text(proposal.quote), err=True)
    launching.check_ready(proposal)
    cap = money(proposal.campaign.cap, proposal.campaign.currency)
    confirmed = environment == "live" and is_confirmed(confirm, f"Spend up to {cap}?")
    said = synced(launching.launch(proposal, confirmed=confirmed), queue=queue)
    warnings = [*proposal.quote.warnings, *said.warnings]
    return Said(said.facts | {"quote": proposal.quote.as_json()}, said.text, warnings)


@commands.command("continue")
@click.argument("name")
@click.option("--cap", help="A new cap, for the pilot and the rest together.")
@confirm_option
@queue_option
@in_store
def continue_(project: Project, name: str, cap: str | None, confirm: bool, queue: bool) -> Said:
    """After a pilot: launch the rest, priced at the time that the pilot measured."""
    sequel = amending.propose_rest(study := find(Study, project, name))
    new_cap = typed_amount(cap) if cap else None
    if sequel.quote:
        click.echo(f"The pilot took {sequel.pace:.1f} seconds an item.", err=True)
        click.echo(_quote_text(sequel.quote), err=True)
        confirm = study.campaign.environment == "live" and is_confirmed(confirm, "Launch the rest?")
    amending.launch_rest(sequel, new_cap, confirmed=confirm)
    return synced(study, queue=queue)


@commands.command()
@click.argument("name")
@click.option("--out", type=FILE, required=True)
@_template
@click.option(
    "--reissue", is_flag=True, help="Earlier files are off the site: ask again for what they lack."
)
@in_store
def tasks(project: Project, name: str, out: Path, template: Path | None, reissue: bool) -> Said:
    """Write a file of tasks, for a study that was launched with files."""
    return _export(find(Study, project, name), out, _table(template), reissue=reissue)


def _export(study: Study, out: Path, template: TableFile | None, *, reissue: bool) -> Said:
    layout = files.file_campaign(study).terms.layout
    if out.suffix.lower() not in (suffix := f".{files.SUFFIXES[layout]}", ".txt"):
        raise InputError(f"{out}: the site takes a {suffix} file. Run `study tasks` with one.")
    with replacing(out) as file:
        done = files.export_tasks(study, file, template=template, reissue=reissue)
    text = (
        f"Wrote {counted(done.tasks, 'task')} to {out}. "
        f"On the site, ask for {counted(done.answers_each, 'answer')} to each."
    )
    facts = {"path": str(out), "rows": done.tasks, "answers_each": done.answers_each}
    if layout == "mturk":
        with replacing(design := out.with_name(f"{out.stem}-design.html")) as file:
            file.write(files.page_template(study).encode())
        text += f"\nPaste {design} into the project's design layout."
        facts["design"] = str(design)
    return Said(status(study).facts | facts, text, done.warnings)


@commands.command("import")
@click.argument("name")
@click.argument("file", type=FILE)
@click.option("--question-column", help="For Yahoo's results, where the header does not say.")
@click.option("--annotator-column")
@click.option("--answer-column", help="The chosen answer or unit. With several, use commas.")
@click.option("--amount-column", help="A typed number or text. With several, use commas.")
@in_store
def import_(project: Project, name: str, file: Path, **columns: str | None) -> Said:
    """Read a site's results file. Reading it again adds nothing."""
    study = find(Study, project, name)
    mapped = ResultColumns(**{key.removesuffix("_column"): v for key, v in columns.items()})
    done = files.import_results(study, TableFile.at(file), mapped)
    said = status(study)
    text = f"Read {counted(done.assignments, 'assignment')}, {done.new:,} new.\n{said.text}"
    facts = {"assignments": done.assignments, "new_assignments": done.new, "added": done.answers}
    return Said(said.facts | facts, text, done.warnings)
