"""Scoring a prefix tree of any size, with each token computed once and in bounded memory.

`pack` starts each row afresh, which repeats a long prompt in every row of its continuations. Here
the whole tree is one depth-first row, read a stretch at a time. Between stretches the cache keeps
only the next token's ancestors, so it never holds more than one sequence.
"""

import math
import sys
from collections.abc import Callable, Sequence
from typing import Any

import torch
from torch import Tensor
from transformers import DynamicCache, PreTrainedModel

from models_ml.causal import Example
from models_ml.prefix_tree import additive_mask, pack
from models_ml.scoring import predicting_nodes, tail_tokens


def walk_log_probs(
    network: PreTrainedModel,
    examples: Sequence[Example],
    widest: int,
    between_passes: Callable[[], None] = lambda: None,
) -> Tensor:
    """One value for each tail token, example after example. A pass reads up to `widest` tokens."""
    device = network.device
    tree = pack([example.tokens[:-1] for example in examples], sys.maxsize)
    tokens, positions = tree.tokens.to(device), tree.positions.to(device)  # (1, size)
    subtree_ends = tree.subtree_ends[0].to(device)
    nodes = torch.tensor(predicting_nodes(tree, examples), device=device)
    targets = torch.tensor(tail_tokens(examples), device=device)
    log_probs = torch.empty(len(targets), device=device)

    size = len(subtree_ends)
    width = math.ceil(size / math.ceil(size / widest))  # equal passes, with no small last one
    cache, cached = DynamicCache(), nodes[:0]
    for start in range(0, size, width):
        stop = min(start + width, size)
        queries = torch.arange(start, stop, device=device)
        keys = torch.cat([cached, queries])
        is_ancestor = (keys <= queries[:, None]) & (queries[:, None] < subtree_ends[keys])
        here = (start <= nodes) & (nodes < stop)
        predicts = torch.isin(queries, nodes[here])
        predicts[-1] = True  # a stretch may be all prompt, and some kernels refuse no rows
        logits = network(
            input_ids=tokens[:, start:stop],
            position_ids=positions[:, start:stop],
            attention_mask=additive_mask(is_ancestor[None], network.dtype),
            logits_to_keep=predicts[None],
            cache=cache,
            use_cache=True,
        ).logits
        logits = logits.view(int(predicts.sum()), logits.shape[-1]).float()  # (rows, vocabulary)
        rows = (predicts.cumsum(0) - 1)[nodes[here] - start]
        log_probs[here] = _log_softmax_at(logits, rows, targets[here])
        del logits  # or two passes' logits would be held at once

        goes_on = subtree_ends[keys] > stop
        cached = keys[goes_on]
        layers: list[Any] = cache.layers  # of plain attention, or the probe refuses this walk
        for layer in layers:
            layer.keys, layer.values = layer.keys[:, :, goes_on], layer.values[:, :, goes_on]
        between_passes()
    return log_probs


def _log_softmax_at(logits: Tensor, rows: Tensor, targets: Tensor) -> Tensor:
    """Overwrites the logits, which are by far the largest tensor of a pass."""
    chosen = logits.sub_(logits.amax(-1, keepdim=True))[rows, targets]
    return chosen - logits.exp_().sum(-1).log_()[rows]
