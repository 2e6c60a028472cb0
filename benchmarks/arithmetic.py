"""How much of the CPU's matrix-multiply peak a model's work uses. The rest is what is left."""

import statistics
import time
from collections.abc import Sequence
from typing import Any

from harness import Run

_SIZE, _TRIES = 1536, 6


class Operations:
    """Counts the multiplications and additions of a network's dense layers, as they run."""

    def __init__(self, network: Any) -> None:
        from torch import cuda, nn
        from transformers.pytorch_utils import Conv1D

        self._count = 0
        # On a GPU the hooks would slow the very work that they count.
        for layer in () if cuda.is_available() else network.modules():
            if isinstance(layer, nn.Linear | Conv1D):
                layer.register_forward_hook(self._add)

    def _add(self, _: Any, inputs: Any, outputs: Any) -> None:
        products = 3 if outputs.requires_grad else 1  # a backward pass has two more
        self._count += products * 2 * outputs.numel() * inputs[0].shape[-1]

    def share_of_peak(self, seconds: float, precision: str = "fp32") -> float:
        """Ask right after the work, since a shared machine's peak drifts. Zero on a GPU."""
        return self._count and self._count / seconds / _peak(precision)


def median_share(runs: Sequence[Run]) -> dict[str, float]:
    """Of runs whose output ends with their share."""
    return {"share_of_peak": round(statistics.median(run.output[-1] for run in runs), 2)}


def _peak(precision: str) -> float:
    """Operations a second in the fastest of some large products, by torch's kernel or oneDNN's."""
    import torch

    from models_ml.kernels import pack_weights

    dtype = {"fp32": torch.float32, "bf16": torch.bfloat16}[precision]
    plain, packed = (torch.nn.Linear(_SIZE, _SIZE, dtype=dtype) for _ in range(2))
    pack_weights(packed)
    inputs, seconds = torch.randn(_SIZE, _SIZE, dtype=dtype), []
    with torch.no_grad():
        for layer in (plain, packed) * _TRIES:
            started = time.perf_counter()
            layer(inputs)
            seconds.append(time.perf_counter() - started)
    return 2 * _SIZE**3 / min(seconds)
