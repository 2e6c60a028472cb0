"""The tiered network of Storks et al. (2021): states, then conflicts, then the story.

Every published system is this network, with another encoder or another tier of states.
"""

import math
from abc import ABC, abstractmethod
from collections.abc import Mapping, Sequence
from typing import NamedTuple

import torch
import torch.nn.functional as F
from torch import Tensor, nn

from models_ml.trip.encoders import Encoder, Text
from models_ml.trip.grid import (
    NOBODY,
    Grid,
    distinct,
    entities_of,
    gold_conflicts,
    gold_states,
)
from tacomet.trip import ATTRIBUTES, Example, Prediction, Problem, States, attributes_of

DROPOUT = 0.1
HEADS = 2 * len(ATTRIBUTES)  # the preconditions' and then the effects'
_CLASSES = [len(attribute.words) for attribute in ATTRIBUTES] * 2  # of each head
LOGITS = sum(_CLASSES)
_IS_CLASS = torch.arange(max(_CLASSES)) < torch.tensor(_CLASSES)[:, None]  # (heads, most classes)
_PROJECTION = 256
_ATTENTION_HEADS = 8
_RARE_LOGIT = -5.0
_USUAL_CONFLICT_LOGIT = -2.2  # about one cell in ten belongs to a conflict


class StateTier(nn.Module, ABC):
    size: int  # of the features that it hands to the conflict detector

    def texts(self, grid: Grid) -> Sequence[Text]:
        """What it needs encoded, with repeats."""
        return grid.cells()

    @abstractmethod
    def forward(self, grid: Grid, vectors: Tensor, where: Tensor) -> tuple[Tensor, Tensor]:
        """Features (tracks, length, size) and logits (tracks, length, LOGITS).

        Text number i has the vector `vectors[where[i]]`. Gather with `F.embedding`, whose gradient
        is summed in a fixed order, which indexing's is not.
        """


def usual_logits() -> Tensor:
    """Where the classifiers' biases start. Otherwise the first epoch would go on learning that
    nearly every state is unknown or the default, and flatten the features in doing so."""
    return torch.tensor(
        [
            _RARE_LOGIT if attribute.is_claim(value) else -float(value > 0)
            for attribute in ATTRIBUTES * 2
            for value in range(len(attribute.words))
        ]
    )


class Classifiers(nn.Module):
    """Each head's own last layer: (..., HEADS, size) to (..., LOGITS)."""

    def __init__(self, size: int) -> None:
        super().__init__()
        self.layers = nn.ModuleList(nn.Linear(size, classes) for classes in _CLASSES)
        for layer, logits in zip(self.layers, usual_logits().split(_CLASSES), strict=True):
            layer.bias = nn.Parameter(logits.clone())

    def forward(self, hidden: Tensor) -> Tensor:
        each = zip(self.layers, hidden.unbind(-2), strict=True)
        return torch.cat([F.linear(own, layer.weight, layer.bias) for layer, own in each], -1)  # type: ignore[arg-type]


def _by_head(logits: Tensor) -> Tensor:
    """(..., LOGITS) to (..., HEADS, most classes). A class that a head lacks has no chance."""
    table = logits.new_full((*logits.shape[:-1], *_IS_CLASS.shape), -torch.inf)
    return table.masked_scatter(_IS_CLASS.to(logits.device), logits)


class AttributeHeads(StateTier):
    """A two-layer classifier for each attribute's precondition, and one for its effect."""

    def __init__(self, hidden: int) -> None:
        super().__init__()
        self.size = hidden
        self.dense = nn.Linear(hidden, HEADS * hidden)  # all the first layers, as one product
        self.classifiers = Classifiers(hidden)
        self.dropout = nn.Dropout(DROPOUT)

    def logits(self, vectors: Tensor) -> Tensor:
        hidden = self.dense(self.dropout(vectors)).tanh().unflatten(-1, (HEADS, -1))
        logits: Tensor = self.classifiers(self.dropout(hidden))
        return logits

    def forward(self, grid: Grid, vectors: Tensor, where: Tensor) -> tuple[Tensor, Tensor]:
        cells = where.view(grid.shape)
        return F.embedding(cells, vectors), F.embedding(cells, self.logits(vectors))


class ConflictDetector(nn.Module):
    """A transformer over one entity's sentences, which marks the two that conflict."""

    def __init__(self, size: int, layers: int) -> None:
        super().__init__()
        half = min(_PROJECTION, _ATTENTION_HEADS * math.ceil(size / _ATTENTION_HEADS))
        self.features, self.states = nn.Linear(size, half), nn.Linear(LOGITS, half)
        self.layers = nn.ModuleList(
            nn.TransformerEncoderLayer(
                2 * half, _ATTENTION_HEADS, 8 * half, DROPOUT, batch_first=True, norm_first=True
            )
            for _ in range(layers)
        )
        self.norm, self.mark = nn.LayerNorm(2 * half), nn.Linear(2 * half, 1)
        self.dropout = nn.Dropout(DROPOUT)
        nn.init.constant_(self.mark.bias, _USUAL_CONFLICT_LOGIT)

    def forward(self, features: Tensor, states: Tensor, padding: Tensor) -> Tensor:
        # As published, a conflict's loss does not reach back into the states' classifiers.
        chances = _by_head(states.detach()).softmax(-1)[..., _IS_CLASS]
        projected = self.features(self.dropout(features)), self.states(self.dropout(chances))
        hidden = torch.cat(projected, -1).float()  # (tracks, length, width)
        hidden = hidden + _positions(*hidden.shape[1:]).to(hidden.device)
        for layer in self.layers:
            hidden = layer(hidden, src_key_padding_mask=padding)
        logits: Tensor = self.mark(self.dropout(self.norm(hidden))).squeeze(-1)
        return logits


def _positions(length: int, width: int) -> Tensor:
    """Sinusoids, so that a story may be longer than any that was seen in training."""
    angles = torch.arange(length)[:, None] * 100 ** -torch.linspace(0, 1, width // 2)
    return torch.cat([angles.sin(), angles.cos()], -1) / 2


class Reading(NamedTuple):
    """What the network makes of one story."""

    states: Tensor  # logits (entities, sentences, LOGITS)
    conflicts: Tensor  # logits (entities, sentences)

    def plausibility(self) -> Tensor:
        """Minus the expected number of conflicts, each of which has two sentences."""
        return -self.conflicts.sigmoid().sum() / 2


type Readings = tuple[Reading, Reading]


class TieredNetwork(nn.Module):
    def __init__(self, encoder: Encoder, states: StateTier, detector: ConflictDetector) -> None:
        super().__init__()
        self.encoder, self.states, self.detector = encoder, states, detector

    def forward(self, problems: Sequence[Problem]) -> list[Readings]:
        grid = Grid(problems)
        texts, where = distinct(self.states.texts(grid))
        vectors = self.encoder(texts)
        features, states = self.states(grid, vectors, where.to(vectors.device))
        conflicts = self.detector(features, states, grid.padding().to(vectors.device))
        of = {
            story: Reading(*(grid.part_of(each, story).float() for each in (states, conflicts)))
            for story in grid.rows_of
        }
        return [(of[problem.stories[0]], of[problem.stories[1]]) for problem in problems]


def pair_loss(readings: Readings, example: Example, weights: Mapping[str, float]) -> Tensor:
    """Each loss is a mean over the pair's real entities and sentences."""
    device = readings[0].states.device
    both = Reading(*(torch.cat(sides) for sides in zip(*readings, strict=True)))
    states = torch.cat([gold_states(example, side) for side in (0, 1)]).to(device)
    conflicts = torch.cat([gold_conflicts(example, side) for side in (0, 1)]).to(device)
    surprises = F.cross_entropy(
        _by_head(both.states).flatten(0, 2), states.flatten(), reduction="none"
    )
    preconditions, effects = surprises.view(states.shape).mean((0, 1, 3))
    plausibilities = torch.stack([reading.plausibility() for reading in readings])
    losses = {
        "preconditions": preconditions,
        "effects": effects,
        "conflict": F.binary_cross_entropy_with_logits(both.conflicts, conflicts),
        "story": -plausibilities.log_softmax(0)[example.label],
    }
    return torch.stack([weight * losses[name] for name, weight in weights.items()]).sum()


def decide(readings: Readings, problem: Problem, *, by_threshold: bool) -> Prediction:
    label = int(readings[1].plausibility() > readings[0].plausibility())
    broken, entities = readings[1 - label], entities_of(problem.stories[1 - label])
    if by_threshold:  # the original pools both stories' marks
        marks = torch.cat([reading.conflicts for reading in readings]).amax(0)
        sentences = (marks >= 0).nonzero().flatten().tolist()
    else:
        sentences = sorted(broken.conflicts.amax(0).topk(2).indices.tolist())
    if len(sentences) != 2:
        return Prediction(label)
    values = _by_head(broken.states).argmax(-1)
    preconditions, effects = values.chunk(2, -1)  # (entities, sentences, attributes)
    evidence, breaking = sentences
    return Prediction(
        label,
        (evidence, breaking),
        effects=_claims(effects[:, evidence], entities),
        preconditions=_claims(preconditions[:, breaking], entities),
    )


def _claims(values: Tensor, entities: Sequence[str]) -> States:
    return {
        (entity, index): row[index]
        for entity, row in zip(entities, values.tolist(), strict=True)
        for index in attributes_of(entity)
        if entity != NOBODY and ATTRIBUTES[index].is_claim(row[index])
    }
