"""The gradient of a batch's loss, in as many passes as memory needs."""

from collections.abc import Sequence

import torch
from torch import Tensor

from models_ml.causal import CausalModel, Example
from models_ml.scoring import passes, tail_log_probs
from tacomet.options import TrainOptions
from tacomet.progress import Progress


class Gradients:
    def __init__(
        self,
        model: CausalModel,
        options: TrainOptions,
        progress: Progress,
        *,
        packed: bool,
        bf16: bool,
    ) -> None:
        self._model, self._progress, self._packed = model, progress, packed
        self._device = model.network.device
        self.autocast = torch.autocast(self._device.type, torch.bfloat16, enabled=bf16)
        self.most_rows = options.micro_batch

    def add(self, examples: Sequence[Example], targets: int) -> Tensor:
        """Leave the gradient of the examples' loss divided by `targets`, and return that loss."""
        while True:
            try:
                return self._add(examples, targets)
            except torch.OutOfMemoryError:
                rows = min(self.most_rows or len(examples), len(examples))
                if rows <= 1:
                    raise
            # Outside the handler, whose traceback holds the failed pass's activations.
            self.most_rows = rows // 2
            self._model.network.zero_grad()
            self._progress.log(f"Memory is short, so a pass now has {self.most_rows:,} rows.")

    def _add(self, examples: Sequence[Example], targets: int) -> Tensor:
        total = torch.zeros((), device=self._device)
        for part in passes(self._model, examples, self.most_rows):
            with self.autocast:
                loss = -tail_log_probs(self._model, part, packed=self._packed).sum() / targets
            loss.backward()
            total += loss.detach()
        return total
