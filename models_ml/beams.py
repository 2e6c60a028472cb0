"""Beam search on a batch of slots. It finds the tails that transformers' does by default.

A tail is ranked by its log-probability for each token. A prompt is read once for all of its beams,
and leaves the batch when its own search is over.
"""

from collections import defaultdict
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field
from heapq import nlargest
from itertools import islice
from operator import attrgetter
from typing import NamedTuple

import torch

from models_ml.prefix_tree import Tokens
from models_ml.slots import SlotBatch
from tacomet.options import GenerateOptions


@dataclass(eq=False)
class _Search:
    prompt: Tokens
    finished: list[_Beam] = field(default_factory=list)  # the best first


class _Beam(NamedTuple):
    search: _Search
    tokens: Tokens
    score: float  # the log-probability of its tokens
    slot: int  # which has read all of them but the last

    @property
    def mean(self) -> float:
        return self.score / len(self.tokens)


def search_beams(
    batch: SlotBatch, prompts: Sequence[Tokens], options: GenerateOptions, end_token: int
) -> Iterator[tuple[Tokens, list[Tokens]]]:
    """Each prompt with its best tails, as its search ends."""
    waiting, capacity = iter(prompts), batch.capacity // options.beams
    beams: list[_Beam] = []  # by slot
    while True:
        free = capacity - len({beam.search for beam in beams})
        if 4 * free >= capacity and (joining := list(islice(waiting, free))):
            resting, growing = beams, [_Beam(_Search(prompt), (), 0.0, 0) for prompt in joining]
            logits = batch.add(joining)
        elif beams:
            resting, growing = [], beams
            logits = batch.step([beam.tokens[-1] for beam in beams])
        else:
            return
        # One of a beam's likeliest tokens may end it, so it offers one more than can go on.
        best = logits.log_softmax(-1, dtype=torch.float32).topk(options.beams + 1)
        scores = best.values + best.values.new_tensor([beam.score for beam in growing])[:, None]
        offers: dict[_Search, list[_Beam]] = defaultdict(list)
        each = zip(growing, best.indices.tolist(), scores.tolist(), strict=True)
        for slot, (beam, tokens, totals) in enumerate(each, start=len(resting)):
            offers[beam.search] += (
                _Beam(beam.search, (*beam.tokens, token), total, slot)
                for token, total in zip(tokens, totals, strict=True)
            )
        by_slot = defaultdict(list, {slot: [beam] for slot, beam in enumerate(resting)})
        for search, offered in offers.items():
            if not (going_on := _advance(search, offered, options, end_token)):
                yield search.prompt, [beam.tokens for beam in search.finished[: options.samples]]
            for beam in going_on:
                by_slot[beam.slot].append(beam)
        kept = batch.keep([slot for slot, sharing in by_slot.items() for _ in sharing])
        beams = [by_slot[slot].pop() for slot in kept]


def _advance(
    search: _Search, offered: list[_Beam], options: GenerateOptions, end_token: int
) -> list[_Beam]:
    """The beams that go on: none once the best of them is behind a full set of finished tails."""

    def ends(beam: _Beam) -> bool:
        return beam.tokens[-1] == end_token or len(beam.tokens) == options.max_new_tokens

    likeliest = nlargest(2 * options.beams, offered, key=attrgetter("score"))
    ended = filter(ends, likeliest[: options.beams])
    search.finished = nlargest(options.beams, [*search.finished, *ended], key=attrgetter("mean"))
    going_on = [beam for beam in likeliest if not ends(beam)][: options.beams]
    is_full = len(search.finished) == options.beams
    return [] if going_on and is_full and going_on[0].mean <= search.finished[-1].mean else going_on
