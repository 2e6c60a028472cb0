"""Which workers are alive, and on what devices. Times are the database's, as hosts disagree."""

import os
import socket
from collections.abc import Sequence
from datetime import timedelta

import psutil
from django.db.models.functions import Now

from worker import gpus
from worker.models import Worker

REPORTS_EVERY = timedelta(seconds=20)
_GONE_AFTER = 4 * REPORTS_EVERY


def report(queues: Sequence[str]) -> None:
    facts = {"queues": list(queues), "devices": _devices(), "seen_at": Now()}
    Worker.objects.update_or_create(host=socket.gethostname(), pid=os.getpid(), defaults=facts)
    Worker.objects.filter(seen_at__lt=Now() - _GONE_AFTER).delete()


def live_workers() -> list[Worker]:
    recent = Worker.objects.filter(seen_at__gte=Now() - _GONE_AFTER)
    return [w for w in recent if w.host != socket.gethostname() or psutil.pid_exists(w.pid)]


def _devices() -> list[str]:
    gigabytes = psutil.virtual_memory().total / 2**30
    processor = f"{os.process_cpu_count()} CPU cores, {gigabytes:.0f} GB"
    return [processor, *(gpu.label for gpu in gpus.visible())]
