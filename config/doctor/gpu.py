"""That torch can use the GPUs which the driver has. Without them it would quietly take the CPU."""

import json
import os
import re
import shutil
import subprocess
import sys

from config.doctor.findings import Findings, cause, failure, ok, warning
from worker import gpus

_SECONDS_FOR_THE_DRIVER, _SECONDS_TO_LOAD = 20, 65
# In a process of its own, and with no tensor, which would take memory from a running job.
_ASK_TORCH = """
import json, torch
gpus = range(torch.cuda.device_count() if torch.cuda.is_available() else 0)
gpus = [(torch.cuda.get_device_name(n), *torch.cuda.get_device_capability(n)) for n in gpus]
print(json.dumps([torch.__version__, torch.version.cuda, torch.cuda.get_arch_list(), gpus]))
"""
_INSTALL = "the build of torch that https://pytorch.org/get-started gives for your GPU and driver"


def check() -> Findings:
    if not shutil.which("nvidia-smi"):
        yield ok("This host has no NVIDIA driver, so its models run on the CPU.")
        return
    ask = ["nvidia-smi", "--query-gpu=driver_version", "--format=csv,noheader"]
    driver = subprocess.run(ask, capture_output=True, text=True, timeout=_SECONDS_FOR_THE_DRIVER)
    if driver.returncode or not (versions := driver.stdout.split()):
        yield failure(
            f"The NVIDIA driver does not work: {cause(driver.stdout + driver.stderr or 'no GPU')}",
            "Restart the machine if the driver was just updated, or else install it again.",
        )
    elif visible := gpus.visible():
        yield from _as_torch_sees(len(visible), versions[0])
    else:
        yield warning(
            f"CUDA_VISIBLE_DEVICES={os.environ.get('CUDA_VISIBLE_DEVICES')} hides every GPU.",
            "Unset it, or name a GPU that `nvidia-smi -L` lists.",
        )


def _as_torch_sees(expected: int, driver: str) -> Findings:
    ask = [sys.executable, "-P", "-c", _ASK_TORCH]
    done = subprocess.run(ask, capture_output=True, text=True, timeout=_SECONDS_TO_LOAD)
    if done.returncode:
        last = done.stderr.strip().rpartition("\n")[2] or f"it ended with {done.returncode}"
        yield failure(f"torch cannot be loaded: {last}", f"Install {_INSTALL}.")
        return
    version, cuda, kernels, seen = json.loads(done.stdout.splitlines()[-1])
    if not cuda:
        yield failure(f"torch {version} is built for the CPU only.", f"Install {_INSTALL}.")
    elif len(seen) < expected:
        yield failure(
            f"torch {version}, built for CUDA {cuda}, sees {len(seen)} of the {expected} that "
            f"driver {driver} has.",
            f"Update the driver, or install {_INSTALL}.",
        )
    for name, major, minor in seen:
        if any(_runs_on(kernel, major, minor) for kernel in kernels):
            yield ok(f"torch {version} can use {name}, with driver {driver}.")
        else:
            yield failure(
                f"torch {version} has no code for {name}, of compute capability {major}.{minor}.",
                f"Install {_INSTALL}.",
            )


def _runs_on(kernel: str, major: int, minor: int) -> bool:
    """`sm_86` runs on 8.6 to 8.9, and the driver compiles `compute_86` for anything later too."""
    if not (found := re.match(r"(sm|compute)_(\d+)(\d)", kernel)):
        return False
    built = int(found[2]), int(found[3])
    return built <= (major, minor) and (found[1] == "compute" or built[0] == major)
