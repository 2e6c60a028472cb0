"""The tiered baseline's loss written the plain way: every entity with every sentence, padded.

It is the peer of trip_speed.py, and the tests' oracle for the product's loss and gradients.
"""

from collections.abc import Callable, Mapping, Sequence
from typing import Any

import torch
import torch.nn.functional as F
from torch import Tensor

from models_ml.trip.tiers import AttributeHeads, ConflictDetector
from tacomet.trip import ATTRIBUTES, Example

Encode = Callable[[Sequence[tuple[str, str]]], Tensor]


def stock_encode(network: Any, tokenizer: Any, cells: Sequence[tuple[str, str]]) -> Tensor:
    entities, sentences = (list(column) for column in zip(*cells, strict=True))
    inputs = tokenizer(entities, sentences, padding=True, return_tensors="pt").to(network.device)
    firsts: Tensor = network(**inputs).last_hidden_state[:, 0]
    return firsts


def plain_loss(
    encode: Encode,
    heads: AttributeHeads,
    detector: ConflictDetector,
    example: Example,
    weights: Mapping[str, float],
    pad_to: tuple[int, int] = (0, 0),
) -> Tensor:
    """One pair, as 2 stories by its most entities by its sentences, or by `pad_to` if larger."""
    stories = example.problem.stories
    names = [sorted({name for each in story.entities for name in each}) for story in stories]
    length = len(stories[0].sentences)
    shape = (2, max(pad_to[0], *map(len, names)), max(pad_to[1], length))
    real, conflicts = torch.zeros(shape, dtype=torch.bool), torch.zeros(shape)
    states = torch.zeros(*shape, 2, len(ATTRIBUTES), dtype=torch.long)
    cells = []
    for side, row, column in torch.cartesian_prod(*map(torch.arange, shape)).tolist():
        if row >= len(names[side]) or column >= length:
            cells.append(("", ""))
            continue
        entity, story = names[side][row], stories[side]
        cells.append((entity, story.sentences[column]))
        real[side, row, column] = True
        states[side, row, column] = torch.tensor(
            [
                [given.get((entity, index), 0) for index in range(len(ATTRIBUTES))]
                for given in example.states[side][column]
            ]
        )
        if side != example.label and column in example.conflict:
            conflicts[side, row, column] = any(
                entity in story.entities[i] for i in example.conflict
            )

    vectors = encode(cells).view(2 * shape[1], shape[2], -1)
    real, states, conflicts = (each.to(vectors.device) for each in (real, states, conflicts))
    logits = heads.logits(vectors)
    padding = (torch.arange(shape[2]) >= length).expand(len(vectors), -1).to(vectors.device)
    marks = detector(vectors, logits, padding).view(shape)
    losses = {
        "conflict": F.binary_cross_entropy_with_logits(marks[real], conflicts[real]),
        "story": -(-(marks.sigmoid() * real).sum((1, 2)) / 2).log_softmax(0)[example.label],
    }
    halves = logits.view(*shape, -1)[real].chunk(2, -1)
    for moment, name in enumerate(("preconditions", "effects")):
        each = halves[moment].split([len(attribute.words) for attribute in ATTRIBUTES], -1)
        gold = states[real][:, moment]
        losses[name] = torch.stack(list(map(F.cross_entropy, each, gold.T, strict=True))).mean()
    return torch.stack([weight * losses[name] for name, weight in weights.items()]).sum()
