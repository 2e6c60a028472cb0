"""The log-probability of tails, which training maximises and a judge compares."""

from collections.abc import Iterator, Sequence

import torch
from torch import Tensor

from models_ml.causal import CausalModel, Example
from models_ml.padding import padded
from models_ml.prefix_tree import Forest, forest_logits, pack

_TOKENS_IN_A_PASS = {"cpu": 2048, "cuda": 8192}


def passes(
    model: CausalModel, examples: Sequence[Example], most_rows: int | None = None
) -> Iterator[list[Example]]:
    """Runs of examples that are small enough for one forward pass."""
    budget = _TOKENS_IN_A_PASS[model.network.device.type]
    part: list[Example] = []
    longest = 0
    for example in examples:
        longest = max(longest, len(example.tokens))
        if part and ((len(part) + 1) * longest > budget or len(part) == most_rows):
            yield part
            part, longest = [], len(example.tokens)
        part.append(example)
    if part:
        yield part


@torch.no_grad()
def log_likelihoods(
    model: CausalModel, examples: Sequence[Example], most_rows: int | None = None
) -> list[float]:
    """For each example, the log-probability of its whole tail and its end token."""
    sums: list[float] = []
    for part in passes(model, examples, most_rows):
        packed = model.can_pack(max(len(example.tokens) for example in part))
        each = tail_log_probs(model, part, packed=packed).cpu()
        sums += (float(run.sum()) for run in each.split([e.tail_length for e in part]))
    return sums


def tail_log_probs(model: CausalModel, examples: Sequence[Example], *, packed: bool) -> Tensor:
    """One value for each tail token and end token, example after example."""
    logits, rows = (_packed_logits if packed else _plain_logits)(model, examples)
    log_probs = logits.log_softmax(-1, dtype=torch.float32)  # (positions, vocabulary)
    return log_probs[rows, torch.tensor(tail_tokens(examples), device=logits.device)]


def tail_tokens(examples: Sequence[Example]) -> list[int]:
    return [token for tokens, start in examples for token in tokens[start:]]


def predicting_nodes(forest: Forest, examples: Sequence[Example]) -> list[int]:
    """For each of `tail_tokens`, the node before it."""
    return [
        node
        for path, example in zip(forest.paths, examples, strict=True)
        for node in path[example.tail_start - 1 :]
    ]


def _packed_logits(model: CausalModel, examples: Sequence[Example]) -> tuple[Tensor, Tensor]:
    forest = pack([example.tokens[:-1] for example in examples], model.row_tokens)
    return forest_logits(model.network, forest, predicting_nodes(forest, examples))


def _plain_logits(model: CausalModel, examples: Sequence[Example]) -> tuple[Tensor, Tensor]:
    # Padding comes last, where no real token of a causal model can see it, so it needs no mask.
    device = model.network.device
    inputs = padded([example.tokens[:-1] for example in examples])
    column = torch.arange(inputs.shape[1])
    spans = torch.tensor([(e.tail_start - 1, len(e.tokens) - 1) for e in examples])
    predicts_tail = (spans[:, :1] <= column) & (column < spans[:, 1:])  # (examples, width)
    logits = model.network(input_ids=inputs.to(device), use_cache=False).logits
    kept = logits[predicts_tail.to(device)]
    return kept, torch.arange(len(kept), device=device)
