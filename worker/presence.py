"""Which workers are alive, and on what devices."""

import os
import shutil
import socket
import subprocess
from collections.abc import Sequence
from contextlib import suppress
from datetime import timedelta
from functools import cache

import psutil
from django.utils import timezone

from worker.models import Worker

REPORTS_EVERY = timedelta(seconds=20)
_GONE_AFTER = 4 * REPORTS_EVERY


def report(queues: Sequence[str]) -> None:
    now = timezone.now()
    facts = {"queues": list(queues), "devices": _devices(), "seen_at": now}
    Worker.objects.update_or_create(host=socket.gethostname(), pid=os.getpid(), defaults=facts)
    Worker.objects.filter(seen_at__lt=now - _GONE_AFTER).delete()


def live_workers() -> list[Worker]:
    recent = Worker.objects.filter(seen_at__gte=timezone.now() - _GONE_AFTER)
    return [w for w in recent if w.host != socket.gethostname() or psutil.pid_exists(w.pid)]


@cache
def _devices() -> list[str]:
    """From the driver, since asking torch would load it into every worker."""
    gigabytes = psutil.virtual_memory().total / 2**30
    found = [f"{os.process_cpu_count()} CPU cores, {gigabytes:.0f} GB"]
    if program := shutil.which("nvidia-smi"):
        ask = [program, "--query-gpu=name,memory.total", "--format=csv,noheader"]
        with suppress(OSError, subprocess.SubprocessError):
            found += subprocess.check_output(ask, text=True, timeout=10).splitlines()
    return found
