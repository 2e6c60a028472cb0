"""Fitting the heads to stories that have been read."""

from collections.abc import Sequence

import torch
from torch import Tensor
from torch.nn.functional import binary_cross_entropy_with_logits

from models_ml.trip.joint.heads import (
    Candidate,
    ConflictHead,
    Heads,
    Readings,
    StateHead,
    candidates,
    possible_claims,
    true_claims,
)
from models_ml.trip.loop import Plan, fit, shuffled_batches
from tacomet.errors import InputError, counted, quoted
from tacomet.progress import Progress
from tacomet.trip import Example
from tacomet.trip.options import JointOptions

_PAIRS_IN_A_STEP, _MENTIONS_IN_A_STEP = 32, 256
_CONFLICT_RATE, _STATE_RATE = 2e-2, 1e-3


def learnable(
    examples: Sequence[Example], options: JointOptions, progress: Progress
) -> Sequence[Example]:
    """With the cue, a conflict between two sentences that both stories have is no candidate."""
    others = [one for one in examples if set(one.conflict).isdisjoint(one.problem.differing)]
    if options.hide_difference or not others:
        return examples
    cause = (
        f"In {counted(len(others), 'pair')}, such as {quoted(others[0].example_id)}, the conflict "
        "has no sentence in which the stories differ. Set hide_difference to learn from those."
    )
    if len(others) == len(examples):
        raise InputError(cause)
    progress.log(cause)
    left_out = {id(one) for one in others}
    return [one for one in examples if id(one) not in left_out]


def learn(
    examples: Sequence[Example], readings: Readings, options: JointOptions, progress: Progress
) -> Heads:
    heads = Heads(next(iter(readings.values())))
    _learn_conflicts(heads.conflicts, examples, readings, options, progress)
    _learn_states(heads.states, examples, readings, options, progress)
    return heads


def _learn_conflicts(
    head: ConflictHead,
    examples: Sequence[Example],
    readings: Readings,
    options: JointOptions,
    progress: Progress,
) -> None:
    asked = []
    for example in examples:
        among = candidates(example.problem, readings, hide_difference=options.hide_difference)
        asked.append((among, among.each.index(Candidate(1 - example.label, *example.conflict))))
    head.standardised.adapt(torch.cat([among.features for among, _ in asked]))

    def loss(batch: Sequence[int]) -> Tensor:
        right = torch.stack([head(asked[at][0])[asked[at][1]] for at in batch])
        return options.penalty * head.squared_size() - right.mean()

    steps = _steps(len(asked), _PAIRS_IN_A_STEP, options)
    fit(head, steps, loss, _plan("Learning conflicts", _CONFLICT_RATE, options), progress)


def _learn_states(
    head: StateHead,
    examples: Sequence[Example],
    readings: Readings,
    options: JointOptions,
    progress: Progress,
) -> None:
    gold = {
        (story.sentences, index, entity): states[index]
        for example in examples
        for story, states in zip(example.problem.stories, example.states, strict=True)
        for index, entities in enumerate(story.entities)
        for entity in entities
    }
    if not gold:
        return
    mentions = torch.stack([readings[key[0]].mention(*key) for key in gold])
    truths = torch.stack([true_claims(states, key[2]) for key, states in gold.items()])
    possible = torch.stack([possible_claims(entity) for *_, entity in gold])[:, None]
    head.standardised.adapt(mentions)

    def loss(batch: Sequence[int]) -> Tensor:
        rows = list(batch)
        odds = head(mentions[rows])
        true, counts = truths[rows].to(odds), possible[rows].to(odds)
        return binary_cross_entropy_with_logits(odds, true, counts, reduction="sum") / len(rows)

    steps = _steps(len(gold), _MENTIONS_IN_A_STEP, options)
    fit(head, steps, loss, _plan("Learning states", _STATE_RATE, options), progress)


def _steps(rows: int, size: int, options: JointOptions) -> list[tuple[int, ...]]:
    return shuffled_batches(range(rows), size, epochs=options.epochs, seed=options.seed)


def _plan(phase: str, rate: float, options: JointOptions) -> Plan:
    return Plan(learning_rate=rate, precision=options.precision, seed=options.seed, phase=phase)
