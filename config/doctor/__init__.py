"""Checks of an installation, as this host sees it. They change nothing, and run side by side."""

from collections.abc import Callable
from functools import partial
from typing import NamedTuple

from config.doctor import address, database, files, gpu, jobs, outside, setup
from config.doctor.findings import Finding, Findings, cause, failure, warning
from config.monitoring.attempts import Attempt
from worker.redacting import redact

SECONDS = 30.0


class Check(NamedTuple):
    name: str
    findings: Callable[[], Findings]
    look_at: str  # when it cannot finish
    reads_tables: bool = False
    patience: int = 1  # times the usual seconds


CHECKS = (
    Check("database", database.check, "the server that DATABASE_URL names, or the home's disk"),
    Check("broker", jobs.check_broker, "the server that REDIS_URL names"),
    Check("workers", jobs.check_workers, "the database", reads_tables=True),
    Check("storage", files.check_store, "TACOMET_STORAGE_ENDPOINT, or the home's disk"),
    Check("files", files.check_stored, "the storage", reads_tables=True),
    Check("disk", files.check_room, "this host's mounts"),
    Check("gpu", gpu.check, "what `nvidia-smi` says", patience=3),
    Check("address", address.check, "TACOMET_PUBLIC_URL and the proxy"),
    Check("settings", setup.check, "what `python manage.py check --deploy` says"),
    Check("prolific", outside.check_prolific, "this host's way to the internet"),
    Check("mturk", outside.check_mturk, "this host's way to the internet"),
    Check("studies", outside.check_studies, "the database", reads_tables=True),
    Check("mail", outside.check_mail, "the server that TACOMET_EMAIL_URL names"),
)


def examine(checks: tuple[Check, ...] = CHECKS) -> list[tuple[str, Finding]]:
    """Each finding, with the name of its check."""
    started = {check: _start(check) for check in checks if not check.reads_tables}
    if _tables_are_readable():
        started |= {check: _start(check) for check in checks if check.reads_tables}
    unread = warning("Not checked, since it needs the tables.", "See to the database first.")
    return [
        (check.name, Finding(level, redact(text), redact(fix)))
        for check in checks
        for level, text, fix in (started[check]() if check in started else [unread])
    ]


def _tables_are_readable() -> bool:
    try:
        return Attempt(database.is_up_to_date, SECONDS).result()
    except Exception:  # the database's own check names it
        return False


def _start(check: Check) -> Callable[[], list[Finding]]:
    found: list[Finding] = []

    def gather() -> None:
        for finding in check.findings():
            found.append(finding)  # one by one, so that a later fault loses none

    return partial(_finish, check, found, Attempt(gather, SECONDS * check.patience))


def _finish(check: Check, found: list[Finding], attempt: Attempt[None]) -> list[Finding]:
    try:
        attempt.result()
    except Exception as error:
        why = cause(error) if attempt.has_ended else "there was no answer in time."
        return [*found, failure(f"The check could not finish: {why}", f"Look at {check.look_at}.")]
    return found
