"""How much of the CPU's matrix-multiply peak a model's work uses. The rest is what is left."""

import math
import statistics
import time
from collections.abc import Callable, Sequence
from functools import cache, partial
from typing import Any

from harness import Run, isolated

_SIZE = 1536


class Operations:
    """Counts the multiplications and additions of a network's dense layers, as they run.

    Not on a GPU, where a replayed pass calls no hook, and the hooks would slow the others.
    """

    def __init__(self, network: Any) -> None:
        from torch import cuda, nn
        from transformers.pytorch_utils import Conv1D

        self.count = 0
        for layer in () if cuda.is_available() else network.modules():
            if isinstance(layer, nn.Linear | Conv1D):
                layer.register_forward_hook(self._add)

    def _add(self, _: Any, inputs: Any, outputs: Any) -> None:
        products = 3 if outputs.requires_grad else 1  # a backward pass has two more
        self.count += products * 2 * outputs.numel() * inputs[0].shape[-1]


def share_of_peak(operations: int, runs: Sequence[Run], precision: str = "fp32") -> float | None:
    seconds = statistics.median(run.seconds for run in runs)
    return round(operations / seconds / peak(precision), 2) if operations else None


@cache
def peak(precision: str) -> float:
    """Operations a second, in the fastest of several large products, by any of torch's kernels."""
    return float(isolated(partial(_peak, precision)).output)


def _peak(precision: str) -> tuple[float, float]:
    import torch

    from models_ml.kernels import use_fast_kernels

    dtype = {"fp32": torch.float32, "bf16": torch.bfloat16}[precision]
    layer = torch.nn.Sequential(torch.nn.Linear(_SIZE, _SIZE, dtype=dtype)).requires_grad_(False)
    use_fast_kernels(layer)
    inputs = torch.randn(_SIZE, _SIZE, dtype=dtype)
    seconds = min(map(_fastest, (lambda: layer(inputs), lambda: inputs @ inputs)))
    return seconds, 2 * _SIZE**3 / seconds


def _fastest(product: Callable[[], Any]) -> float:
    fastest = math.inf
    for _ in range(8):
        started = time.perf_counter()
        product()
        fastest = min(fastest, time.perf_counter() - started)
    return fastest
