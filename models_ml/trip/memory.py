"""The memory of a recurrent entity network (Henaff et al., 2017).

After sentence s, the cell with key w and content h, which starts as w, becomes

    gate = sigmoid(s·h + s·w)
    h    = normalised(h + gate * PReLU(U h + V w + W s))

and a query q is answered with PReLU(q + H u), where u is the mean of the cells by softmax(q·h).
"""

import torch
import torch.nn.functional as F
from torch import Tensor, nn


class EntityMemory(nn.Module):
    """Several networks, each with its own weights, run side by side along the first dimension."""

    def __init__(self, size: int, networks: int = 1) -> None:
        super().__init__()
        self.U, self.V, self.W, self.H = (
            nn.Parameter(torch.randn(networks, size, size) * size**-0.5) for _ in range(4)
        )
        # PReLU starts as the identity, as published.
        self.write_slopes = nn.Parameter(torch.ones(networks * size))
        self.read_slopes = nn.Parameter(torch.ones(networks * size))

    def forward(self, sentences: Tensor, keys: Tensor, nudges: Tensor | None = None) -> Tensor:
        """The cells after each sentence: (networks, stories, length, cells, size).

        `sentences` is (networks, stories, length, size), and `keys` (networks, stories or 1, cells,
        size). `nudges` (stories, length, cells) are added to the gates' logits.
        """
        by_key = sentences @ keys.transpose(-1, -2)  # (networks, stories, length, cells)
        by_key = by_key if nudges is None else by_key + nudges
        from_keys = _times(keys, self.V)
        cells, history = keys.expand(-1, sentences.shape[1], -1, -1), []
        steps = (each.unbind(2) for each in (sentences, _times(sentences, self.W), by_key))
        for sentence, from_sentence, key_logits in zip(*steps, strict=True):
            gates = ((cells * sentence[:, :, None]).sum(-1) + key_logits).sigmoid()
            candidates = _times(cells, self.U) + from_keys + from_sentence[:, :, None]
            written = gates[..., None] * _prelu(candidates, self.write_slopes)
            cells = F.normalize(cells + written, dim=-1)
            history.append(cells)
        return torch.stack(history, 2)

    def answer(self, queries: Tensor, cells: Tensor) -> Tensor:
        """(networks, ..., size) and (networks, ..., cells, size) to (networks, ..., size)."""
        attention = (cells * queries[..., None, :]).sum(-1, keepdim=True).softmax(-2)
        return _prelu(queries + _times((attention * cells).sum(-2), self.H), self.read_slopes)


def _times(vectors: Tensor, matrices: Tensor) -> Tensor:
    return torch.bmm(vectors.flatten(1, -2), matrices).view(vectors.shape)


def _prelu(vectors: Tensor, slopes: Tensor) -> Tensor:
    each = slopes.view(len(vectors), *[1] * (vectors.ndim - 2), -1)
    return vectors * each + vectors.relu() * (1 - each)
