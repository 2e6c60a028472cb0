"""Which workers are alive, and on what devices. Times are the database's, as hosts disagree."""

import os
import shutil
import socket
import subprocess
from collections.abc import Sequence
from contextlib import suppress
from datetime import timedelta
from functools import cache
from typing import NamedTuple

import psutil
from django.db.models.functions import Now

from worker.models import Worker

REPORTS_EVERY = timedelta(seconds=20)
_GONE_AFTER = 4 * REPORTS_EVERY


class Gpu(NamedTuple):
    number: str
    uuid: str
    driver: str
    description: str


def report(queues: Sequence[str]) -> None:
    facts = {"queues": list(queues), "devices": _devices(), "seen_at": Now()}
    Worker.objects.update_or_create(host=socket.gethostname(), pid=os.getpid(), defaults=facts)
    Worker.objects.filter(seen_at__lt=Now() - _GONE_AFTER).delete()


def live_workers() -> list[Worker]:
    recent = Worker.objects.filter(seen_at__gte=Now() - _GONE_AFTER)
    return [w for w in recent if w.host != socket.gethostname() or psutil.pid_exists(w.pid)]


def installed_gpus() -> list[Gpu]:
    """From the driver, since asking torch would load it into every worker.

    Raises `OSError` or `SubprocessError` if the driver is there and does not work.
    """
    if not (program := shutil.which("nvidia-smi")):
        return []
    columns = "index,uuid,driver_version,name,memory.total"
    ask = [program, f"--query-gpu={columns}", "--format=csv,noheader"]
    lines = subprocess.check_output(ask, text=True, timeout=10).splitlines()
    return [Gpu(*cells) for line in lines if len(cells := line.split(", ", 3)) == len(Gpu._fields)]


def visible_gpus(installed: list[Gpu]) -> list[str]:
    """Those that CUDA_VISIBLE_DEVICES leaves. As in CUDA, a name that fits none ends the list."""
    if (chosen := os.environ.get("CUDA_VISIBLE_DEVICES")) is None:
        return [gpu.description for gpu in installed]
    visible = []
    for name in map(str.strip, chosen.split(",")):
        if installed and name.startswith("MIG-"):
            visible.append("part of a GPU")
            continue
        fitting = [g for g in installed if g.number == name or (name and g.uuid.startswith(name))]
        if len(fitting) != 1:
            break
        visible.append(fitting[0].description)
    return visible


@cache
def _devices() -> list[str]:
    gigabytes = psutil.virtual_memory().total / 2**30
    found = [f"{os.process_cpu_count()} CPU cores, {gigabytes:.0f} GB"]
    with suppress(OSError, subprocess.SubprocessError):
        found += visible_gpus(installed_gpus())
    return found
