"""Decoding in turn: finished requests leave a batch, and waiting ones take their place."""

from collections.abc import Callable, Iterator, Sequence
from itertools import islice

from torch import Tensor

from models_ml.choosing import Draft, Request
from models_ml.slots import SlotBatch, UncachedBatch


def decode_in_turn(
    batch: SlotBatch | UncachedBatch,
    requests: Sequence[Request],
    choose: Callable[[Tensor, list[Draft]], list[int]],
    is_finished: Callable[[list[int]], bool],
    *,
    capacity: int,
    least_free: float,
) -> Iterator[list[Draft]]:
    """After each pass, the drafts that it finished. The requests come sorted.

    They join once `least_free` of the capacity is free. Joining in groups keeps the prompts' matrix
    products large and their beginnings shared.
    """
    width = len(requests[0][0])  # a request's prompts lie side by side, and take the same tokens
    waiting = (Draft(request, []) for request in requests)
    active: list[Draft] = []
    while True:
        free = capacity - len(active)
        if free >= least_free * capacity and (growing := list(islice(waiting, free))):
            logits = batch.add([prompt for draft in growing for prompt in draft.request[0]])
            active += growing
        elif growing := active:
            logits = batch.step([draft.tokens[-1] for draft in active for _ in range(width)])
        else:
            return
        for draft, token in zip(growing, choose(logits, growing), strict=True):
            draft.tokens.append(token)
        finished, going_on = [], list[int]()
        for place, draft in enumerate(active):
            if is_finished(draft.tokens):
                finished.append(draft)
            else:
                going_on += range(place * width, (place + 1) * width)
        active = [active[slot // width] for slot in batch.keep(going_on)[::width]]
        yield finished
