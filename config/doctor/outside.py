"""Marketplaces and mail. Nothing is published, paid or sent."""

import os
from datetime import timedelta
from smtplib import SMTPAuthenticationError

from django.conf import settings
from django.core import mail

from annotation.channels import endpoint_for, marketplace_named
from annotation.channels.marketplace import NoKey, Refused, Unavailable
from annotation.models import Bonus
from config.doctor.findings import Findings, cause, failure, ok, warning
from config.monitoring import probes
from config.monitoring.syncs import SYNC_AGE, syncing
from tacomet.errors import InputError, counted, quoted
from tacomet.money import money

_SYNC_IS_LATE_AFTER = timedelta(minutes=10)


def check_prolific() -> Findings:
    if settings.PROLIFIC_TOKEN:
        fix = "Copy a token from Prolific's settings into PROLIFIC_TOKEN, on every host."
        yield from _account("prolific", fix)
    else:
        yield ok("Not set up. Paid studies there need PROLIFIC_TOKEN.")


def check_mturk() -> Findings:
    if os.environ.get("AWS_ACCESS_KEY_ID") or os.environ.get("AWS_PROFILE"):
        fix = "Set AWS_ACCESS_KEY_ID and AWS_SECRET_ACCESS_KEY to a requester's, or unset them."
        yield from _account("mturk", fix)
    else:
        yield ok("Not set up. Paid studies there need AWS keys.")


def _account(channel: str, new_key: str) -> Findings:
    kind = marketplace_named(channel)
    try:
        account = kind("live", endpoint_for(channel, "live"), "", {}).account()
    except (NoKey, Refused) as error:
        yield failure(str(error), new_key)
    except Unavailable as error:
        yield warning(
            f"The key could not be tried: {cause(error)}",
            "Check this host's way to that address, and try again.",
        )
    except InputError as error:
        yield failure("The key works, but it is not clear who is to pay.", str(error))
    else:
        text = f"The key works, and the balance is {money(account.balance, account.currency)}."
        add = f"Add funds on {kind.rules.title} before a launch."
        yield ok(text) if account.balance > 0 else warning(text, add)


def check_studies() -> Findings:
    """A key can work on this host and be missing on the worker's, where the syncs run."""
    probes.connect_to_database()
    going = syncing().filter(environment="live").select_related("study")
    for campaign in going.annotate(age=SYNC_AGE):
        name = quoted(campaign.study.name)
        page = settings.PUBLIC_URL + campaign.study.get_absolute_url()
        if campaign.age > _SYNC_IS_LATE_AFTER + timedelta(seconds=settings.SYNC_SECONDS):
            yield failure(
                f"{name} has had no sync for {campaign.age // timedelta(minutes=1):,} minutes, "
                "so nobody is being paid.",
                "Run `tacomet worker --queue default`, with the marketplace's key.",
            )
        elif campaign.problems:
            yield failure(
                f"The last sync of {name} met a problem: {campaign.problems[0]}",
                f"See {page}, and run `tacomet doctor` on the default queue's host.",
            )
        elif flagged := campaign.bonuses.filter(state=Bonus.State.FLAGGED).count():
            text = f"{name} has {counted(flagged, 'payment')} of a bonus in doubt."
            yield warning(text, f"Settle that at {page}money/.")
        else:
            yield ok(f"{name} is in step with its marketplace.")
    if not going.exists():
        yield ok("No paid study is under way.")


def check_mail() -> Findings:
    if not settings.SENDS_EMAIL:
        yield ok("Not set up. Notices and password resets by email need TACOMET_EMAIL_URL.")
        return
    try:
        with mail.mailers.default:
            yield ok("The mail server accepts a connection, and the password if there is one.")
    except SMTPAuthenticationError:  # not its text, which may quote the password
        yield failure(
            "The mail server refuses the name or the password.",
            "Correct them in TACOMET_EMAIL_URL, with any @, / or # percent-encoded.",
        )
    except OSError as error:
        yield failure(
            f"The mail server cannot be used: {cause(error)}",
            "Check TACOMET_EMAIL_URL: port 587 usually takes smtp+tls://, and 465 smtp+ssl://.",
        )
