"""A decoding batch that rows join and leave at any step, so that none is computed in vain."""

from collections import Counter
from collections.abc import Sequence
from typing import Any

import torch
from torch import Tensor
from torch.nn.functional import pad
from transformers import Cache, DynamicCache, DynamicLayer, PreTrainedModel

from models_ml.padding import padded
from models_ml.prefix_tree import Tokens, additive_mask, forest_logits, pack

_GROWTH = 8  # positions added to the buffers at a time


class _SlotLayer(DynamicLayer):
    """One layer's keys and values as (slots, heads, positions, size), written in place."""

    keys: Tensor
    values: Tensor

    def __init__(self, batch: SlotBatch, keys: Tensor, values: Tensor) -> None:
        super().__init__()  # type: ignore[no-untyped-call]
        self.batch, self.is_initialized = batch, True
        self.keys = keys.new_zeros(batch.capacity, keys.shape[1], 0, keys.shape[3])
        self.values = values.new_zeros(batch.capacity, values.shape[1], 0, values.shape[3])

    def write(self, slots: Tensor, positions: Tensor, keys: Tensor, values: Tensor) -> None:
        if (lack := self.batch.longest - self.keys.shape[2]) > 0:
            more = (0, 0, 0, lack + -lack % _GROWTH)
            self.keys, self.values = pad(self.keys, more), pad(self.values, more)
        self.keys[slots, :, positions] = keys
        self.values[slots, :, positions] = values

    def update(
        self, key_states: Tensor, value_states: Tensor, *args: Any, **kwargs: Any
    ) -> tuple[Tensor, Tensor]:
        slots, positions = self.batch.cursor
        self.write(slots, positions, key_states[:, :, 0], value_states[:, :, 0])
        active, longest = len(slots), self.batch.longest
        return self.keys[:active, :, :longest], self.values[:active, :, :longest]

    def get_seq_length(self) -> int:
        return self.batch.longest - 1


class SlotBatch:
    """The active rows always fill the first slots. Each has its own length."""

    def __init__(self, network: PreTrainedModel, capacity: int, row_tokens: int) -> None:
        self.network, self.capacity, self.row_tokens = network, capacity, row_tokens
        self.lengths: list[int] = []
        self.longest = 0
        self.cursor = torch.empty(2, 0)  # the slot and position that each row writes next
        self._layers: list[_SlotLayer] = []

    def add(self, prompts: Sequence[Tokens]) -> Tensor:
        """Read the prompts as a prefix tree, seat them, and return their next-token logits."""
        forest, prefill = pack(prompts, self.row_tokens), DynamicCache()
        logits, rows = forest_logits(self.network, forest, [p[-1] for p in forest.paths], prefill)
        width = forest.tokens.shape[1]
        seats = [
            (slot, position, *divmod(node, width))
            for slot, path in enumerate(forest.paths, start=len(self.lengths))
            for position, node in enumerate(path)
        ]
        slots, positions, row, column = torch.tensor(seats, device=self.network.device).T
        self.lengths += map(len, prompts)
        self.longest = max(self.lengths)
        states = [(keys, values) for keys, values, *_ in prefill]
        self._layers = self._layers or [_SlotLayer(self, *state) for state in states]
        for layer, (keys, values) in zip(self._layers, states, strict=True):
            layer.write(slots, positions, keys[row, :, column], values[row, :, column])
        return logits[rows]

    def step(self, tokens: Sequence[int]) -> Tensor:
        """Append a token to each active row, and return the next-token logits."""
        device = self.network.device
        self.cursor = torch.tensor([range(len(tokens)), self.lengths], device=device)
        self.lengths = [length + 1 for length in self.lengths]
        self.longest = max(self.lengths)
        positions = self.cursor[1][:, None]  # (active, 1)
        visible = torch.arange(self.longest, device=device) <= positions
        logits: Tensor = self.network(
            input_ids=torch.tensor(tokens, device=device)[:, None],
            position_ids=positions,
            attention_mask=additive_mask(visible[:, None], self.network.dtype),
            cache=Cache(layers=list(self._layers)),
            use_cache=True,
        ).logits
        return logits[:, -1]

    def keep(self, slots: Sequence[int]) -> list[int]:
        """Drop every other row, and copy one that is named again.

        Returns the former slot of each row, in their new order.
        """
        count = len(slots)
        staying = {slot for slot in slots if slot < count}
        holes = [slot for slot in range(count) if slot not in staying]
        movers = sorted((Counter(slots) - Counter(staying)).elements())
        order = list(range(count))
        for hole, mover in zip(holes, movers, strict=True):
            order[hole] = mover
        if holes:
            target, source = torch.tensor([holes, movers], device=self.network.device)
            used = max(self.lengths[mover] for mover in movers)
            for layer in self._layers:
                for buffer in (layer.keys, layer.values):
                    buffer[target, :, :used] = buffer[source, :, :used]
        self.lengths = [self.lengths[slot] for slot in order]
        return order


class UncachedBatch:
    """A SlotBatch for architectures that cannot use one. It reads each row afresh at each step."""

    def __init__(self, network: PreTrainedModel) -> None:
        self._network = network
        self._rows: list[Tokens] = []

    def add(self, prompts: Sequence[Tokens]) -> Tensor:
        self._rows += prompts
        return self._next_logits(prompts)

    def step(self, tokens: Sequence[int]) -> Tensor:
        self._rows = [(*row, token) for row, token in zip(self._rows, tokens, strict=True)]
        return self._next_logits(self._rows)

    def keep(self, slots: Sequence[int]) -> list[int]:
        self._rows = [self._rows[slot] for slot in slots]
        return list(slots)

    def _next_logits(self, rows: Sequence[Tokens]) -> Tensor:
        inputs = padded(rows)
        logits: Tensor = self._network(
            input_ids=inputs.to(self._network.device), use_cache=False
        ).logits
        return logits[list(range(len(rows))), [len(row) - 1 for row in rows]]
