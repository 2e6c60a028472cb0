"""What a worker does beside its jobs. It is what makes lost work come back."""

import logging
import threading
import time
from collections.abc import Callable, Sequence
from pathlib import PurePosixPath

from django.db import DatabaseError, InterfaceError, close_old_connections, connection

from tacomet.errors import OutOfReach
from worker import presence, recovery, services, uploads
from worker.kinds import due_jobs
from worker.models import Job
from worker.storage import scratch_key, store

logger = logging.getLogger(__name__)

_SWEEP_SECONDS = 2
_TIDY_SECONDS = 300


def start(queues: Sequence[str], is_busy: Callable[[], bool]) -> None:
    next_report = 0.0

    def sweep() -> None:
        nonlocal next_report
        if time.monotonic() >= next_report:
            presence.report(queues)
            next_report = time.monotonic() + presence.REPORTS_EVERY.total_seconds()
        for job in (*recovery.recover_lost_jobs(), *due_jobs(queues)):
            services.send(job)
        if not is_busy():
            recovery.resend_waiting_jobs(queues)

    # Two threads, so that a store that hangs does not keep jobs from coming back.
    for chore in ((sweep, _SWEEP_SECONDS), (tidy, _TIDY_SECONDS)):
        threading.Thread(target=_for_ever, args=chore, daemon=True).start()


def _for_ever(chore: Callable[[], None], seconds: float) -> None:
    while True:
        try:
            close_old_connections()
            chore()
        except (DatabaseError, InterfaceError, OutOfReach) as error:
            logger.warning("Could not %s: %s", chore.__name__, error)
        except Exception:  # this thread must outlive any fault
            logger.exception("Could not %s.", chore.__name__)
        time.sleep(seconds)


def tidy() -> None:
    """Expired uploads, the scratch of ended jobs, and copies of what was deleted elsewhere."""
    uploads.forget_expired()
    files = store()
    scratch = PurePosixPath(scratch_key(0)).parent
    unfinished = Job.objects.filter(state__in=Job.UNFINISHED)
    for path in files.path_of(str(scratch)).glob("[0-9]*"):
        if not unfinished.filter(pk=path.name).exists():
            files.drop_copies(scratch_key(int(path.name)))
    stored = {PurePosixPath(key).parts[1] for key, _ in files.files(str(scratch))}
    ended = Job.objects.filter(state__in=[Job.State.DONE, Job.State.CANCELLED])
    for job_id in ended.filter(pk__in=filter(str.isdecimal, stored)).values_list("pk", flat=True):
        files.remove(scratch_key(job_id))  # the store was out of reach when it ended
    connection.close()  # until the next time
    files.drop_copies()
