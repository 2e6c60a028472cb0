"""Token sequences packed as prefix trees, so that a shared beginning is computed once.

The rows of a head all start with that head. Laid out depth first, with each token's depth as its
position and a mask that shows it only its ancestors, they give the same logits as separate rows.
"""

import math
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

import torch
from torch import Tensor
from transformers import PreTrainedModel

Tokens = tuple[int, ...]

ROW_TOKENS = 160  # attention costs the square of a row's width


@dataclass(frozen=True)
class Forest:
    tokens: Tensor  # (rows, width)
    positions: Tensor  # (rows, width)
    subtree_ends: Tensor  # (rows, width): the column after a token's last descendant
    paths: list[list[int]]  # for each sequence, where its tokens lie, as row * width + column


def shared_length(first: Sequence[int], second: Sequence[int]) -> int:
    differences = (i for i, (a, b) in enumerate(zip(first, second, strict=False)) if a != b)
    return next(differences, min(len(first), len(second)))


def pack(sequences: Sequence[Tokens], widest: int) -> Forest:
    """Pack into rows of nearly equal width: at most `widest`, or the longest sequence's length."""
    order = sorted(range(len(sequences)), key=sequences.__getitem__)
    ordered = [sequences[index] for index in order]
    shared = [0, *map(shared_length, ordered, ordered[1:], strict=False)]
    width, row_starts = _fit([len(sequence) for sequence in ordered], shared, widest)

    size = len(row_starts) * width
    tokens, positions = [0] * size, [0] * size
    ends = [node % width + 1 for node in range(size)]  # padding sees only itself
    paths: list[list[int]] = [[] for _ in sequences]
    for row, (start, stop) in enumerate(
        zip(row_starts, [*row_starts[1:], len(order)], strict=True)
    ):
        free, path = row * width, list[int]()
        for rank in range(start, stop):
            path = path[: shared[rank]]
            for depth in range(len(path), len(ordered[rank])):
                tokens[free], positions[free] = ordered[rank][depth], depth
                path.append(free)
                free += 1
            for node in path:
                ends[node] = free - row * width
            paths[order[rank]] = path
    table = torch.tensor([tokens, positions, ends]).view(3, -1, width)
    return Forest(table[0], table[1], table[2], paths)


def _fit(lengths: list[int], shared: list[int], widest: int) -> tuple[int, list[int]]:
    """The least width that needs no more rows than the widest does, and where its rows start."""

    def row_starts(width: int) -> list[int]:
        starts, used = [0], 0
        for index, (length, common) in enumerate(zip(lengths, shared, strict=True)):
            used += length - common
            if used > width:
                starts.append(index)
                used = length
        return starts

    longest = max(lengths)
    rows = len(row_starts(max(widest, longest)))
    width = max(longest, math.ceil((sum(lengths) - sum(shared)) / rows))
    while len(starts := row_starts(width)) > rows:
        width += 1
    return width, starts


def additive_mask(visible: Tensor, dtype: torch.dtype) -> Tensor:
    """(batch, queries, keys) booleans as the 4-D mask that every attention backend accepts."""
    zeros = torch.zeros(visible.shape, dtype=dtype, device=visible.device)
    return zeros.masked_fill_(~visible, torch.finfo(dtype).min)[:, None]


def forest_inputs(network: PreTrainedModel, forest: Forest) -> dict[str, Tensor]:
    device = network.device
    column = torch.arange(forest.tokens.shape[1], device=device)
    query, key = column[None, :, None], column[None, None, :]
    is_ancestor = (key <= query) & (query < forest.subtree_ends.to(device)[:, None, :])
    return {
        "input_ids": forest.tokens.to(device),
        "position_ids": forest.positions.to(device),
        "attention_mask": additive_mask(is_ancestor, network.dtype),
    }


def forest_logits(
    network: PreTrainedModel, forest: Forest, nodes: Sequence[int], cache: Any = None
) -> tuple[Tensor, Tensor]:
    """Logits (distinct nodes, vocabulary), and for each of `nodes` its row in them."""
    device = network.device
    distinct, rows = torch.tensor(nodes).unique(return_inverse=True)
    keep = torch.zeros(forest.tokens.numel(), dtype=torch.bool).index_fill_(0, distinct, True)
    logits = network(
        **forest_inputs(network, forest),
        logits_to_keep=keep.view_as(forest.tokens).to(device),
        cache=cache,
        use_cache=cache is not None,
    ).logits
    return logits.view(len(distinct), logits.shape[-1]), rows.to(device)
