"""The Celery app and its one task. A message only says "look at this job row"."""

import logging
import os
import threading
from collections.abc import Sequence
from typing import NoReturn

from celery import Celery
from django.conf import settings
from django.db import DatabaseError, InterfaceError, close_old_connections
from filelock import FileLock
from kombu.exceptions import OperationalError

from tacomet.errors import TacometError
from worker import routing, running, sweeping
from worker.models import Job
from worker.stopping import on_stop_signal

logger = logging.getLogger(__name__)

_POLL_SECONDS = 0.2  # of the embedded broker. Redis wakes a worker itself.

# No fixups: Celery's Django fixup would put the user's current folder on the import path.
app = Celery("tacomet", fixups=[], set_as_current=False)
app.conf.update(
    # The read and write URLs, since CELERY_BROKER_URL in the user's shell overrides broker_url.
    broker_read_url=settings.CELERY_BROKER_URL,
    broker_write_url=settings.CELERY_BROKER_URL,
    broker_transport_options=settings.CELERY_BROKER_TRANSPORT_OPTIONS,
    broker_connection_max_retries=None,
    task_ignore_result=True,
    # Messages are acknowledged at once, so Redis never redelivers a long job. The sweep recovers.
    worker_prefetch_multiplier=1,
    worker_enable_remote_control=False,
)

_queues: list[str] = []
_stopping = threading.Event()
_busy = threading.Lock()


def _run_job(job_id: int) -> None:
    try:
        with _busy:
            close_old_connections()
            running.attempt(job_id, _stopping, _queues)
    except (DatabaseError, InterfaceError) as error:
        logger.warning("Job %s waits, since the database cannot be reached: %s", job_id, error)
    finally:
        if _stopping.is_set():
            _exit()


run_job = app.task(_run_job, name="tacomet.run_job")


def open_broker() -> None:
    """Check the broker, and make the embedded one's tables before two workers race to."""
    try:
        with FileLock(settings.TACOMET_HOME / "broker.lock"), app.connection_for_write() as broker:
            broker.ensure_connection(max_retries=0)
            for queue in routing.with_lanes(Job.Queue.values):
                broker.default_channel.queue_declare(queue)
    except OperationalError as error:
        raise TacometError(f"The broker in REDIS_URL cannot be reached: {error}") from None


def work(queues: Sequence[str]) -> None:
    """Run jobs one at a time until a signal, which interrupts and requeues the running one."""
    try:
        open_broker()
    except TacometError as error:
        logger.warning("%s Waiting for it.", error)
    if Job.Queue.MODELS in queues:
        running.give_way()
    if settings.CELERY_BROKER_URL.startswith("sqla"):
        # As a transport option, kombu would hand it on to SQLAlchemy, which refuses it.
        app.connection_for_read().get_transport_cls().polling_interval = _POLL_SECONDS
    on_stop_signal(_stop)
    _queues.extend(routing.with_lanes(queues))
    sweeping.start(_queues, _busy.locked)
    # The solo pool never forks, and a forked child could not use CUDA.
    app.WorkController(
        pool_cls="solo",
        concurrency=1,
        queues=_queues,
        without_gossip=True,
        without_mingle=True,
        without_heartbeat=True,
    ).start()


def _stop() -> None:
    _stopping.set()
    if not _busy.locked():
        _exit()


def _exit() -> NoReturn:
    # Celery's own shutdown takes seconds to hand back messages, and the sweep sends those again.
    os._exit(0)
