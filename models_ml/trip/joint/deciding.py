"""From the heads' probabilities to one answer."""

from typing import NamedTuple

import torch

from models_ml.trip.joint.heads import CLAIMS, Heads, Readings, candidates, possible_claims
from tacomet.trip import Prediction, Problem, Story
from tacomet.trip.options import JointOptions

_LEAST_SURE = 0.1  # so that sentences with no entities can still be the conflict
_EFFECT, _PRECONDITION = 0, 1


class _Claim(NamedTuple):
    probability: float
    side: int
    entity: str
    attribute: int
    value: int


@torch.no_grad()
def decide(heads: Heads, problem: Problem, readings: Readings, options: JointOptions) -> Prediction:
    """The story, conflict and state that are likeliest to be all right together."""
    among = candidates(problem, readings, hide_difference=options.hide_difference)
    claims = [_claims(heads, story, readings) for story in problem.stories]
    behind = [
        sorted(claims[story][evidence][_EFFECT] + claims[story][breakpoint][_PRECONDITION])
        for story, evidence, breakpoint in among.each
    ]
    surest = torch.tensor([each[-1].probability if each else 0.0 for each in behind])
    best = int((heads.conflicts(among).exp().cpu() * surest.clamp(min=_LEAST_SURE)).argmax())
    given: tuple[dict[tuple[str, int], int], ...] = ({}, {})
    for claim in behind[best]:  # the surest come last, and so replace a rival value
        if claim is behind[best][-1] or claim.probability > options.state_threshold:
            given[claim.side][claim.entity, claim.attribute] = claim.value
    story, evidence, breakpoint = among.each[best]
    return Prediction(1 - story, (evidence, breakpoint), *given)


def _claims(heads: Heads, story: Story, readings: Readings) -> list[tuple[list[_Claim], ...]]:
    """[sentence][side]"""
    claims: list[tuple[list[_Claim], ...]] = [([], []) for _ in story.sentences]
    for index, entities in enumerate(story.entities):
        for entity in entities:
            mention = readings[story.sentences].mention(story.sentences, index, entity)
            possible = possible_claims(entity).nonzero()[:, 0].tolist()
            for side, chances in enumerate(heads.states(mention[None])[0].sigmoid().tolist()):
                claims[index][side].extend(
                    _Claim(chances[at], side, entity, *CLAIMS[at]) for at in possible
                )
    return claims
