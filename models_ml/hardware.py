"""Choosing the device and precision, and handling memory."""

import ctypes
import gc
import platform
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path

import psutil
import torch

from tacomet.errors import TacometError
from tacomet.options import Precision

_M_TRIM_THRESHOLD, _M_MMAP_THRESHOLD = -1, -3  # from glibc's malloc.h
_GLIBC = ctypes.CDLL(None) if platform.libc_ver()[0] == "glibc" else None
_CGROUP = Path("/sys/fs/cgroup")
_OUT_OF_MEMORY = (
    "ran out of memory. To finetune in less, try in this order: precision bf16, a micro_batch of "
    "4 and gradient_checkpointing, which all train the same model, and then a lora_rank of 16. To "
    "generate or score in less, use precision bf16 and fewer beams. Also stop other programs that "
    "hold memory, or take a smaller model."
)


def best_device() -> torch.device:
    return torch.device("cuda" if torch.cuda.is_available() else "cpu")


def trains_in_bf16(precision: Precision, device: torch.device) -> bool:
    if precision != "auto":
        return precision == "bf16"
    if device.type == "cuda":
        return bool(torch.cuda.is_bf16_supported(including_emulation=False))
    capabilities = torch.cpu.get_capabilities()
    return bool(capabilities.get("avx512_bf16") or capabilities.get("amx_bf16"))


def free_gpu_bytes(device: torch.device) -> int:
    held_for_reuse = torch.cuda.memory_reserved(device) - torch.cuda.memory_allocated(device)
    return torch.cuda.mem_get_info(device)[0] + held_for_reuse


def free_main_bytes() -> int:
    free = psutil.virtual_memory().available
    # In a container, the machine's figure is the host's. With no limit, the file says "max".
    with suppress(OSError, ValueError):
        limit = int((_CGROUP / "memory.max").read_text())
        free = min(free, limit - psutil.Process().memory_info().rss)
    return free


def reuse_freed_memory() -> None:
    """Stop glibc returning each step's activations to the kernel, only to fault them in again.

    The few tensors above the threshold would fragment the heap; huge pages make them cheap instead.
    """
    if _GLIBC:
        _GLIBC.mallopt(_M_MMAP_THRESHOLD, 32 * 2**20)
        _GLIBC.mallopt(_M_TRIM_THRESHOLD, 2**31 - 1)


class OutOfMemory(TacometError):
    pass


@contextmanager
def explaining_lack_of_memory() -> Iterator[None]:
    try:
        yield
    except (MemoryError, RuntimeError) as error:
        on_gpu = isinstance(error, torch.OutOfMemoryError) or "CUDA error: out of mem" in str(error)
        if not (on_gpu or isinstance(error, MemoryError) or "allocate memory" in str(error)):
            raise
        raise OutOfMemory(f"The {'GPU' if on_gpu else 'machine'} {_OUT_OF_MEMORY}") from None


@contextmanager
def model_memory() -> Iterator[None]:
    """Explain running out of memory, and leave a long-lived worker small afterwards."""
    try:
        with explaining_lack_of_memory():
            yield
    finally:
        gc.collect()
        torch.cuda.empty_cache()
        if _GLIBC:
            _GLIBC.malloc_trim(0)
