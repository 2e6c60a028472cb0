"""The two linear maps that are trained: from readings to conflicts, and to states."""

from collections.abc import Mapping
from itertools import combinations
from typing import NamedTuple

import torch
from torch import Tensor, nn

from models_ml.trip.joint.reader import Reading, Sentences
from tacomet.trip import ATTRIBUTES, Problem, SentenceStates, attributes_of

type Readings = Mapping[Sentences, Reading]

# Every (attribute, value) that says something: it is neither unknown nor the default.
CLAIMS = [
    (index, value)
    for index, attribute in enumerate(ATTRIBUTES)
    for value in range(len(attribute.words))
    if attribute.is_claim(value)
]
_GAIN = 9.0  # puts the features' weights on the scale of the places', so one penalty serves both
_DROPOUT = 0.2
_RARE = -3.5  # about the log-odds of a claim, before anything is known


class Candidate(NamedTuple):
    story: int  # the implausible one
    evidence: int
    breakpoint: int


class Candidates(NamedTuple):
    """Every answer that a pair could have to the first two tiers."""

    each: list[Candidate]
    features: Tensor  # (candidate, width)
    places: Tensor  # (candidate, 9)


def candidates(problem: Problem, readings: Readings, *, hide_difference: bool) -> Candidates:
    length = len(problem.stories[0].sentences)
    differing = () if hide_difference else problem.differing
    each = [
        Candidate(story, *both)
        for story in (0, 1)
        for both in combinations(range(length), 2)
        if not differing or set(both) & set(differing)
    ]
    features, places = [], []
    for story, evidence, breakpoint in each:
        features.append(readings[problem.stories[story].sentences].conflict(evidence, breakpoint))
        gap, is_last = min(breakpoint - evidence, 4), breakpoint == length - 1
        cues = [breakpoint in differing and also for also in (True, gap == 1, is_last)]
        places.append([gap == 1, gap == 2, gap == 3, gap == 4, evidence == 0, is_last, *cues])
    return Candidates(each, torch.stack(features), torch.tensor(places, dtype=torch.float32))


def possible_claims(entity: str) -> Tensor:
    own = attributes_of(entity)
    return torch.tensor([attribute in own for attribute, _ in CLAIMS])


def true_claims(states: SentenceStates, entity: str) -> Tensor:
    """(2, claim): of the effects, then of the preconditions."""
    return torch.tensor(
        [
            [side.get((entity, attribute)) == value for attribute, value in CLAIMS]
            for side in (states.effects, states.preconditions)
        ]
    )


class Standardised(nn.Module):
    """By the training rows, so that no pair's answer depends on those it is asked with."""

    def __init__(self, width: int) -> None:
        super().__init__()
        self.mean, self.spread = nn.Buffer(torch.zeros(width)), nn.Buffer(torch.ones(width))

    def adapt(self, rows: Tensor) -> None:
        spread, mean = torch.std_mean(rows, 0, correction=0)
        self.mean.copy_(mean)
        self.spread.copy_(spread.where(spread > 1e-5, 1))

    def forward(self, rows: Tensor) -> Tensor:
        return (rows.to(self.mean.device) - self.mean) / self.spread


class ConflictHead(nn.Module):
    def __init__(self, width: int) -> None:
        super().__init__()
        self.standardised = Standardised(width)
        self.of_features = nn.Parameter(torch.zeros(width))
        self.of_places = nn.Parameter(torch.zeros(9))

    def forward(self, among: Candidates) -> Tensor:
        """(candidate,): log-probabilities, in one softmax over both stories."""
        weights = self.of_features * _GAIN / len(self.of_features) ** 0.5
        scores: Tensor = self.standardised(among.features) @ weights
        return (scores + among.places.to(scores.device) @ self.of_places).float().log_softmax(0)

    def squared_size(self) -> Tensor:
        return self.of_features.square().sum() + self.of_places.square().sum()


class StateHead(nn.Module):
    def __init__(self, width: int) -> None:
        super().__init__()
        self.standardised = Standardised(width)
        self.dropout, self.linear = nn.Dropout(_DROPOUT), nn.Linear(width, 2 * len(CLAIMS))
        nn.init.zeros_(self.linear.weight)
        nn.init.constant_(self.linear.bias, _RARE)

    def forward(self, mentions: Tensor) -> Tensor:
        """(mention, 2, claim): log-odds, laid out like `true_claims`."""
        odds: Tensor = self.linear(self.dropout(self.standardised(mentions)))
        return odds.float().view(-1, 2, len(CLAIMS))


class Heads(nn.Module):
    def __init__(self, reading: Reading) -> None:
        """Any reading of the encoder shows the sizes."""
        super().__init__()
        self.conflicts = ConflictHead(len(reading.conflict(0, 1)))
        self.states = StateHead(2 * reading.tokens.shape[1])
