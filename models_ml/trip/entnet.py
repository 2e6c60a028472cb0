"""EntNet as the tier of states, so that a state can depend on the earlier sentences."""

from collections.abc import Sequence
from functools import partial

import torch
import torch.nn.functional as F
from torch import Tensor, nn

from models_ml.trip import pipeline
from models_ml.trip.encoders import BidirectionalEncoder, Text
from models_ml.trip.grid import Grid
from models_ml.trip.memory import EntityMemory
from models_ml.trip.tiers import DROPOUT, HEADS, LOGITS, Classifiers, StateTier, usual_logits
from tacomet.trip.options import EntNetOptions, SharedEntNetOptions

_MENTION_LOGIT = 2.0  # where the gate's lean towards a sentence that names its entity starts


class MemoryPerHead(StateTier):
    """The published form: each head has a small EntNet, which reads the baseline's encodings."""

    def __init__(self, hidden: int, cells: int, size: int) -> None:
        super().__init__()
        self.size = hidden
        self.project = nn.Linear(hidden, HEADS * size)
        self.keys = nn.Parameter(torch.randn(HEADS, 1, cells, size) * size**-0.5)
        self.memory = EntityMemory(size, HEADS)
        self.classifiers = Classifiers(size)

    def texts(self, grid: Grid) -> Sequence[Text]:
        return [*grid.cells(), *_names(grid)]

    def forward(self, grid: Grid, vectors: Tensor, where: Tensor) -> tuple[Tensor, Tensor]:
        projected = self.project(vectors)
        sentences, names = (
            F.embedding(places, projected).unflatten(-1, (HEADS, -1)).movedim(-2, 0)
            for places in _sentences_and_names(grid, where)
        )  # (heads, tracks, length or 1, size)
        answers = self.memory.answer(names, self.memory(sentences, self.keys))
        features = F.embedding(_sentences_and_names(grid, where)[0], vectors)
        return features, self.classifiers(answers.movedim(0, -2))


class CellPerEntity(StateTier):
    """The shared form: one EntNet reads the story, and each entity's name is the key of a cell.

    Cells never read each other, and a query needs no search for its cell. So each runs as a memory
    of one cell, and stories with different numbers of entities need no padding.
    """

    def __init__(self, hidden: int, size: int) -> None:
        super().__init__()
        self.size = size
        self.dropout = nn.Dropout(DROPOUT)
        self.project = nn.Linear(hidden, size)
        self.mention = nn.Parameter(torch.tensor([_MENTION_LOGIT]))
        self.memory = EntityMemory(size)
        self.classifiers = nn.Linear(size, LOGITS)
        self.classifiers.bias = nn.Parameter(usual_logits())

    def texts(self, grid: Grid) -> Sequence[Text]:
        return [*((sentence,) for _, sentence in grid.cells()), *_names(grid)]

    def forward(self, grid: Grid, vectors: Tensor, where: Tensor) -> tuple[Tensor, Tensor]:
        normed = F.layer_norm(vectors, vectors.shape[-1:])
        # Of about a cell's length, or the gates would start saturated.
        projected = self.project(self.dropout(normed)) * 2 * self.size**-0.5
        sentences, names = (
            F.embedding(places, projected)[None] for places in _sentences_and_names(grid, where)
        )  # (1, tracks, length or 1, size)
        nudges = self.mention * (2 * grid.mentions().to(vectors.device) - 1)
        answers = self.memory.answer(names, self.memory(sentences, names, nudges[..., None]))[0]
        features = F.layer_norm(answers, answers.shape[-1:])
        return features, self.classifiers(self.dropout(features))


def _names(grid: Grid) -> list[Text]:
    return [(track.entity,) for track in grid.tracks]


def _sentences_and_names(grid: Grid, where: Tensor) -> tuple[Tensor, Tensor]:
    tracks = len(grid.tracks)
    return where[:-tracks].view(grid.shape), where[-tracks:, None]


def design(options: EntNetOptions | SharedEntNetOptions) -> pipeline.Design:
    if isinstance(options, EntNetOptions):
        heads = partial(MemoryPerHead, cells=options.cells, size=options.cell_size)
        return pipeline.Design(options, BidirectionalEncoder, heads, optimizer="sgd")
    encoder = partial(BidirectionalEncoder, pooling="average")
    return pipeline.Design(options, encoder, partial(CellPerEntity, size=options.cell_size))


train, load = partial(pipeline.train, design), partial(pipeline.load, design)
