"""This host's GPUs, as the driver lists them. Asking torch would load it into every worker."""

import csv
import os
import subprocess
from functools import cache
from itertools import takewhile
from typing import NamedTuple

from tacomet.errors import InputError, counted

_VISIBLE = "CUDA_VISIBLE_DEVICES"


class Gpu(NamedTuple):
    uuid: str  # the same in every container, and on no other host
    label: str


@cache
def _installed() -> list[Gpu]:
    ask = ["nvidia-smi", "--query-gpu=uuid,name,memory.total", "--format=csv,noheader"]
    try:
        lines = subprocess.check_output(ask, text=True, timeout=20).splitlines()
    except OSError, subprocess.SubprocessError:
        return []
    return [Gpu(uuid, ", ".join(rest)) for uuid, *rest in csv.reader(lines, skipinitialspace=True)]


def visible() -> list[Gpu]:
    """In CUDA's order. Its list holds numbers or the starts of ids, and ends at a wrong entry."""
    if _VISIBLE not in os.environ:
        return _installed()
    named = (_named(entry.strip()) for entry in os.environ[_VISIBLE].split(","))
    return [gpu for gpu in takewhile(bool, named) if gpu]


def _named(entry: str) -> Gpu | None:
    if entry.startswith("MIG-"):
        return Gpu(entry, "a slice of a GPU")
    for number, gpu in enumerate(_installed()):
        if entry == str(number) or (entry.startswith("GPU-") and gpu.uuid.startswith(entry)):
            return gpu
    return None


def work_on(number: int) -> None:
    """Put that GPU first. The others stay in sight, for a job that uses several."""
    if number >= len(found := visible()):
        raise InputError(f"--gpu: this host shows {counted(len(found), 'GPU')}, numbered from 0")
    os.environ[_VISIBLE] = ",".join(gpu.uuid for gpu in (*found[number:], *found[:number]))


def hide() -> None:
    os.environ[_VISIBLE] = ""
