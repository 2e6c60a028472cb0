"""`study` commands that review work and handle money."""

from pathlib import Path
from typing import Any

import click

from accounts.models import Project
from accounts.stored import find
from annotation import erasure, exclusions, links, review
from annotation.campaigns import amending, bonuses, decisions, wages
from annotation.campaigns.books import paying_campaign
from annotation.campaigns.requests import request_sync
from annotation.campaigns.selectors import LEDGER_COLUMNS, ledger_table, reconciliation_of
from annotation.models import Assignment, Study
from config.cli.common import in_store, platform_ids_option, queue_option
from config.cli.following import run_job
from config.cli.output import Said, one_line, table_option, text_table
from config.cli.recruiting import confirm_option, is_confirmed
from config.cli.study_status import status, synced
from tacomet.errors import InputError, counted
from tacomet.money import as_decimal, cents, money
from tacomet.tables import save_table
from tacomet.terms import typed_amount

commands = click.Group()
_name = click.argument("name")


def _paid(project: Project, name: str) -> Study:
    return paying_campaign(find(Study, project, name)).study


@commands.command()
@_name
@click.option("--all", "everything", is_flag=True, help="Look at finished tasks again too.")
@queue_option
@in_store
def sync(project: Project, name: str, everything: bool, queue: bool) -> Said:
    """Collect, pay and publish now, as a running server does by itself."""
    return synced(_paid(project, name), queue=queue, thorough=everything)


@commands.command("review")
@_name
@in_store
def review_(project: Project, name: str) -> Said:
    """List flags, undecided work, reported items and comments. The dashboard shows the answers."""
    study = find(Study, project, name)
    facts = review.describe_review(study)
    tables: dict[tuple[str, ...], list[Any]] = {
        ("annotator", "tasks waiting", "excluded", "evidence"): [
            (
                *(case["annotator"], len(case["tasks"]), "yes" * case["excluded"]),
                "; ".join([*map(": ".join, case["flags"].items()), *case["notes"]]),
            )
            for case in facts["annotators"]
        ],
        ("bonus", "amount", "submission", "why it is flagged"): [
            bonus.values() for bonus in facts["flagged_bonuses"]
        ],
        ("item", "reports", "state", "shown"): [
            (i["number"], i["reports"], i["role"], " | ".join(t[:100] for t in i["shown"].values()))
            for i in facts["reported_items"]
        ],
        ("annotator", "comment"): [comment.values() for comment in facts["comments"]],
    }
    shown = [
        text_table(header, (list(map(one_line, row)) for row in rows))
        for header, rows in tables.items()
        if rows
    ]
    text = "\n\n".join(shown) or "Nobody is flagged, and no work waits for you."
    return Said(facts, "These annotators are simulated.\n" * study.simulated + text)


@commands.command()
@_name
@click.argument("annotators", nargs=-1)
@click.option("--all", "everyone", is_flag=True, help="All submitted work that waits for review.")
@queue_option
@in_store
def approve(
    project: Project, name: str, annotators: tuple[str, ...], everyone: bool, queue: bool
) -> Said:
    """Pay for these annotators' waiting tasks."""
    study = _paid(project, name)
    if everyone == bool(annotators):
        raise InputError("Name some annotators, or give --all.")
    named = [exclusions.annotator_named(study, each) for each in annotators]
    number = decisions.approve(study, review.waiting_tasks(study, named))
    return _after(study, f"Chose to approve {counted(number, 'task')}.", {"chosen": number}, queue)


@commands.command()
@_name
@click.argument("annotator")
@click.option("--message", required=True, help="Why, for the annotator; 100 characters or more.")
@queue_option
@in_store
def reject(project: Project, name: str, annotator: str, message: str, queue: bool) -> Said:
    """Refuse to pay for an annotator's waiting tasks. It needs a flag or missing answers."""
    study = _paid(project, name)
    who = exclusions.annotator_named(study, annotator)
    waiting = review.undecided(study).filter(annotator=who, state=Assignment.State.SUBMITTED)
    number = decisions.reject(study, waiting, message)
    return _after(study, f"Chose to reject {counted(number, 'task')}.", {"chosen": number}, queue)


def _after(study: Study, text: str, facts: dict[str, Any], queue: bool) -> Said:
    said = synced(study, queue=queue)
    return Said(said.facts | facts, f"{text}\n{said.text}", said.warnings)


@commands.command()
@_name
@click.argument("annotator")
@click.option("--reason", required=True, help="For the study's log.")
@in_store
def exclude(project: Project, name: str, annotator: str, reason: str) -> Said:
    """Leave an annotator out of the analysis and reopen their items. Their pay is unchanged."""
    study = find(Study, project, name)
    exclusions.exclude(study, exclusions.annotator_named(study, annotator), reason)
    return status(study)


@commands.command()
@_name
@click.argument("annotator")
@in_store
def include(project: Project, name: str, annotator: str) -> Said:
    """Undo an exclusion, on each item that has not been filled meanwhile."""
    study = find(Study, project, name)
    exclusions.include(study, exclusions.annotator_named(study, annotator))
    return status(study)


@commands.command()
@_name
@click.argument("annotator")
@in_store
def erase(project: Project, name: str, annotator: str) -> Said:
    """Delete an annotator's personal data, for good. Answers and payments keep the pseudonym."""
    who = erasure.erase(find(Study, project, name), annotator)
    return Said({"erased": who}, f"Nothing here says who {who} is any more.")


@commands.command()
@_name
@click.argument("annotator")
@in_store
def revoke(project: Project, name: str, annotator: str) -> Said:
    """End an annotator's own address, for good. Their answers and pay are unchanged."""
    study = find(Study, project, name)
    links.revoke_address(study, exclusions.annotator_named(study, annotator))
    return status(study)


@commands.command()
@_name
@click.argument("annotator")
@in_store
def withdraw(project: Project, name: str, annotator: str) -> Said:
    """At an annotator's request, take their answers out of every figure and export, for good."""
    study = find(Study, project, name)
    exclusions.withdraw_annotator(study, exclusions.annotator_named(study, annotator))
    return status(study)


@commands.command("withdraw-item")
@_name
@click.argument("item", type=click.IntRange(1, 2**31 - 1))
@click.option("--keep", is_flag=True, help="Ask about a held or withdrawn item again instead.")
@in_store
def withdraw_item(project: Project, name: str, item: int, keep: bool) -> Said:
    """Show a broken or offensive item to nobody else. Its generations count as not valid."""
    study = find(Study, project, name)
    (exclusions.keep_item if keep else exclusions.withdraw_item)(study, item)
    return status(study)


@commands.command()
@_name
@click.argument("annotator")
@click.option("--amount", required=True, help="Such as 1.50.")
@click.option("--reason", required=True, help="MTurk shows it to the annotator.")
@confirm_option
@queue_option
@in_store
def bonus(
    project: Project,
    name: str,
    annotator: str,
    amount: str,
    reason: str,
    confirm: bool,
    queue: bool,
) -> Said:
    """Pay a bonus. The same amount and reason are paid once, however often this is run."""
    study, owed = _paid(project, name), cents(typed_amount(amount))
    who = exclusions.annotator_named(study, annotator)
    if study.campaign.environment == "live":
        is_confirmed(confirm, f"Pay {who} {money(owed, study.campaign.currency)}?")
    is_new = bonuses.give(study, who, owed, reason)
    text = "The bonus is owed." if is_new else bonuses.GIVEN_BEFORE
    return _after(study, text, {"new": is_new}, queue)


@commands.command("top-up")
@_name
@click.option("--hourly", required=True, help="The wage to reach, at the measured median pace.")
@confirm_option
@queue_option
@in_store
def top_up(project: Project, name: str, hourly: str, confirm: bool, queue: bool) -> Said:
    """Bring every finished task up to an hourly wage, by bonuses."""
    study, wage = _paid(project, name), cents(typed_amount(hourly))
    planned, campaign = wages.plan_top_up(study, wage), study.campaign
    what = f"{counted(len(planned.amounts), 'task')}, for {money(planned.cost, campaign.currency)}"
    if campaign.environment == "live" and planned.amounts:
        click.echo(f"The top-up covers {what} with fees.", err=True)
        is_confirmed(confirm, "Pay it?")
    done = wages.top_up(study, wage, most_cost=planned.cost if not confirm else None)
    facts = {"topped_up": len(done.amounts), "cost": str(as_decimal(done.cost))}
    what = f"{counted(len(done.amounts), 'task')}, for {money(done.cost, campaign.currency)}"
    return _after(study, f"Topped up {what} with fees.", facts, queue)


@commands.command()
@_name
@click.argument("bonus", type=click.IntRange(1, 2**31 - 1))
@click.argument("how", type=click.Choice(list(bonuses.SETTLEMENTS), False))
@queue_option
@in_store
def settle(project: Project, name: str, bonus: int, how: bonuses.Settlement, queue: bool) -> Said:
    """Say what became of a flagged bonus, after looking at the marketplace's own site."""
    bonuses.settle(study := _paid(project, name), bonus, how)
    return synced(study, queue=queue)


@commands.command()
@_name
@click.option("--cap", help="The most that may be spent in all.")
@click.option("--most-places", type=click.IntRange(1, 2**31 - 1), help="The most tasks to buy.")
@in_store
def amend(project: Project, name: str, cap: str | None, most_places: int | None) -> Said:
    """Change a launched study's limits. The change is dated in its log."""
    if not cap and not most_places:
        raise InputError("Give --cap or --most-places.")
    study = _paid(project, name)
    amending.change_cap(study, typed_amount(cap) if cap else None, most_places)
    return status(study)


@commands.command()
@_name
@table_option
@platform_ids_option
@in_store
def ledger(project: Project, name: str, out: Path, platform_ids: bool) -> Said:
    """Write every promise and payment."""
    campaign = _paid(project, name).campaign
    rows = save_table(out, LEDGER_COLUMNS, ledger_table(campaign, platform_ids=platform_ids))
    return Said({"rows": rows, "path": str(out)}, f"Wrote {counted(rows, 'row')} to {out}.")


@commands.command()
@_name
@queue_option
@in_store
def reconcile(project: Project, name: str, queue: bool) -> Said:
    """Sync, then show our ledger beside the marketplace's record, and each difference."""
    study = _paid(project, name)

    def say(result: dict[str, Any]) -> Said:
        campaign = paying_campaign(study)
        facts = reconciliation_of(campaign)
        lines = [*facts["totals"], *facts["differences"]]
        header = (campaign.currency + " (simulated)" * study.simulated, "ledger", "marketplace")
        rows = ((line["what"], line["ours"], line["theirs"]) for line in lines)
        verdict = counted(len(facts["differences"]), "difference")
        text = f"{text_table(header, rows, labels=1)}\n{verdict}."
        return Said({**facts, "simulated": study.simulated}, text, result["problems"])

    return run_job(request_sync(study, "reconcile"), say, queue=queue)
