"""A BERT or RoBERTa pass that spends nothing on padding.

The dense layers are nearly all of the work and treat each token alone, so they run on the real
tokens in one flat list. Only attention sees rows. The weights and the arithmetic are the network's.
"""

from collections.abc import Mapping, Sequence
from typing import Any

import torch
import torch.nn.functional as F
from torch import Tensor

from models_ml.padding import padded
from models_ml.probes import agree

type Tokenised = Mapping[str, Sequence[int]]


class EncoderPass:
    """Skips the padding if that gives what the network does on `probe`, rows of unequal length."""

    @torch.no_grad()
    def __init__(self, network: Any, pad_token: int | None, probe: Sequence[Tokenised]) -> None:
        self._network, self._fill = network, {"input_ids": pad_token or 0}
        inputs = self._inputs(probe)
        real = inputs["attention_mask"].bool()
        self.skips_padding = agree(
            lambda: _unpadded_states(network, inputs, first_only=False)[real],
            network(**inputs).last_hidden_state[real],
        )

    def states(
        self, rows: Sequence[Tokenised], *, first_only: bool = False
    ) -> tuple[Tensor, Tensor]:
        """The last layer's (rows, width, hidden), and (rows, width) for which tokens are real.

        With `first_only`, the states after each row's first may be left out.
        """
        inputs = self._inputs(rows)
        if self.skips_padding:
            states = _unpadded_states(self._network, inputs, first_only=first_only)
        else:
            states = self._network(**inputs).last_hidden_state
        return states, inputs["attention_mask"].bool()

    def _inputs(self, rows: Sequence[Tokenised]) -> dict[str, Tensor]:
        columns = {key: [row[key] for row in rows] for key in rows[0]}
        columns["attention_mask"] = [[1] * len(tokens) for tokens in columns["input_ids"]]
        return {
            key: padded(column, self._fill.get(key, 0)).to(self._network.device)
            for key, column in columns.items()
        }


def _unpadded_states(network: Any, inputs: Mapping[str, Tensor], *, first_only: bool) -> Tensor:
    """The last layer's (rows, width, hidden), or with `first_only` its (rows, 1, hidden)."""
    real = inputs["attention_mask"].bool()  # padding comes last
    rows, width = real.shape
    places = real.flatten().nonzero().squeeze(1)
    heads = network.config.num_attention_heads

    def in_rows(flat: Tensor) -> Tensor:
        spread = flat.new_zeros(rows * width, flat.shape[1]).index_copy_(0, places, flat)
        return spread.view(rows, width, -1)

    def by_head(states: Tensor) -> Tensor:
        return states.view(rows, states.shape[1], heads, -1).transpose(1, 2)

    embedded = network.embeddings(
        input_ids=inputs["input_ids"], token_type_ids=inputs.get("token_type_ids")
    )
    hidden: Tensor = embedded.flatten(0, 1).index_select(0, places)  # (tokens, hidden)
    for layer in network.encoder.layer:
        attention = layer.attention.self
        keys, values = in_rows(attention.key(hidden)), in_rows(attention.value(hidden))
        narrows = first_only and layer is network.encoder.layer[-1]
        if narrows:  # nothing will read what the last layer makes of the other tokens
            hidden = hidden.index_select(0, (places % width == 0).nonzero().squeeze(1))
        queries = attention.query(hidden)
        mixed = F.scaled_dot_product_attention(
            by_head(queries[:, None] if narrows else in_rows(queries)),
            by_head(keys),
            by_head(values),
            attn_mask=real[:, None, None, :],
            dropout_p=attention.dropout.p if attention.training else 0.0,
        )
        mixed = mixed.transpose(1, 2).reshape(-1, hidden.shape[1])
        mixed = mixed if narrows else mixed.index_select(0, places)
        hidden = layer.feed_forward_chunk(layer.attention.output(mixed, hidden))
    return hidden[:, None] if first_only else in_rows(hidden)
