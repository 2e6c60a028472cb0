"""Generating a tail for each row's head, relation and interval."""

import time
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass
from functools import partial
from itertools import groupby, islice

import torch

from models_ml import hardware
from models_ml.beams import search_beams
from models_ml.causal import CausalModel
from models_ml.checkpoints import Checkpoint
from models_ml.choosing import Request, choose, with_rivals
from models_ml.slots import SlotBatch, UncachedBatch
from models_ml.turns import decode_in_turn
from tacomet.errors import InputError
from tacomet.options import GenerateOptions
from tacomet.progress import Progress, Unwatched
from tacomet.quadruples import Quadruple
from tacomet.tables import clean_text

Finished = Iterator[tuple[Request, list[int]]]  # with its new tokens, end token included

_MOST_ROWS = {"cpu": 96, "cuda": 2048}
_MOST_CACHED_TOKENS_ON_A_CPU = 8192
_SHARE_OF_FREE_GPU_MEMORY = 0.4
_COPIES_OF_LOGITS = 6  # held while a token is chosen


@dataclass(frozen=True)
class Generated:
    tails: list[str]  # row after row, with its samples side by side
    cut_off: list[bool]  # the limit of new tokens came before the end token
    seconds: float
    precision: str


@torch.no_grad()
def generate(
    model: CausalModel,
    rows: Sequence[Quadruple],
    options: GenerateOptions,
    progress: Progress | None = None,
    checkpoint: Checkpoint | None = None,
) -> Generated:
    """Moves the model to the best device and, for bf16, converts its weights."""
    progress, checkpoint = progress or Unwatched(), checkpoint or Checkpoint()
    saved = checkpoint.load() or {"finished": {}, "seconds": 0.0}
    finished: dict[Request, list[int]] = saved["finished"]
    if finished:
        progress.log(f"Resumed from the checkpoint, with {len(finished):,} tails done.")
    started = time.perf_counter() - saved["seconds"]

    requests = _requests(model, rows, options)
    distinct = set(requests)
    precision = model.make_ready(options.precision)
    hardware.reuse_freed_memory()
    progress.log(
        f"Generating {len(requests):,} rows on {model.network.device.type} in {precision}."
    )
    progress.advance("Generating", len(finished), len(distinct))
    with checkpoint.saving(
        lambda: {"finished": finished, "seconds": time.perf_counter() - started}
    ) as save_if_due:
        for request, tokens in _decode(model, sorted(distinct - finished.keys()), options):
            finished[request] = tokens
            progress.advance("Generating", len(finished), len(distinct))
            save_if_due()
    texts = {r: clean_text(model.text(t).replace("\0", "\ufffd")) for r, t in finished.items()}
    return Generated(
        tails=[texts[request] for request in requests],
        cut_off=[finished[request][-1] != model.end_token for request in requests],
        seconds=time.perf_counter() - started,
        precision=precision,
    )


def _requests(
    model: CausalModel, rows: Sequence[Quadruple], options: GenerateOptions
) -> list[Request]:
    columns: Iterable[Sequence[Quadruple]] = [rows]
    if options.decoding == "contrastive":
        columns = zip(*map(with_rivals, rows), strict=True)
    prompts = (model.prompts(column, room=options.max_new_tokens) for column in columns)
    return [(own, n) for own in zip(*prompts, strict=True) for n in range(options.samples)]


def _decode(model: CausalModel, requests: list[Request], options: GenerateOptions) -> Finished:
    if not requests:
        return iter(())
    longest = max(len(p) for prompts, _ in requests for p in prompts) + options.max_new_tokens
    width = options.beams if options.decoding == "beam" else len(requests[0][0])
    rows = min(
        _MOST_ROWS[model.network.device.type] * min(width, 2), _rows_that_fit(model, longest)
    )
    capacity = max(1, min(rows // width, len(requests)))
    if model.can_decode_in_slots(longest):
        slots = SlotBatch(model.network, capacity * width, model.row_tokens)
        if options.decoding == "beam":
            return _decode_in_beams(model, slots, requests, options)
        return _decode_in_turn(model, slots, requests, options, capacity)
    if options.decoding in ("greedy", "beam"):
        return _decode_by_stock(model, requests, options, capacity)
    return _decode_in_turn(model, UncachedBatch(model.network), requests, options, capacity)


def _rows_that_fit(model: CausalModel, longest: int) -> int:
    network = model.network
    if network.device.type == "cpu":
        return _MOST_CACHED_TOKENS_ON_A_CPU // longest
    config = network.config.get_text_config()
    cache = 2 * config.num_hidden_layers * config.hidden_size * network.dtype.itemsize * longest
    logits = _COPIES_OF_LOGITS * config.vocab_size * torch.float32.itemsize
    if not model.can_decode_in_slots(longest):
        logits *= longest  # an uncached pass has them for every position
    room = _SHARE_OF_FREE_GPU_MEMORY * hardware.free_gpu_bytes(network.device)
    return int(room // (cache + logits))


def _decode_in_turn(
    model: CausalModel,
    batch: SlotBatch | UncachedBatch,
    requests: list[Request],
    options: GenerateOptions,
    capacity: int,
) -> Finished:
    def is_finished(tokens: list[int]) -> bool:
        return tokens[-1] == model.end_token or len(tokens) == options.max_new_tokens

    chooser = partial(choose, options=options)
    turns = decode_in_turn(
        batch, requests, chooser, is_finished, capacity=capacity, least_free=0.25
    )
    return ((draft.request, draft.tokens) for finished in turns for draft in finished)


def _decode_in_beams(
    model: CausalModel, batch: SlotBatch, requests: list[Request], options: GenerateOptions
) -> Finished:
    prompts = list(dict.fromkeys(own for (own,), _ in requests))
    for prompt, tails in search_beams(batch, prompts, options, model.end_token):
        yield from ((((prompt,), n), list(tail)) for n, tail in enumerate(tails))


def _decode_by_stock(
    model: CausalModel, requests: list[Request], options: GenerateOptions, capacity: int
) -> Finished:
    """Stock `generate` on prompts of equal length, since some models cannot ignore padding."""
    search = {"num_beams": options.beams} if options.decoding == "beam" else {}
    if search and not model.can_decode_in_batches:
        raise InputError("decoding: this architecture mixes up beams, so choose another decoding")
    prompts = sorted(dict.fromkeys(own for (own,), _ in requests), key=len)
    for length, equals in groupby(prompts, key=len):
        while chunk := list(islice(equals, capacity if model.can_decode_in_batches else 1)):
            inputs = torch.tensor(chunk, device=model.network.device)
            outputs = model.network.generate(  # type: ignore[operator]
                inputs,
                attention_mask=torch.ones_like(inputs),
                max_new_tokens=options.max_new_tokens,
                num_return_sequences=options.samples,
                **search,
            )
            done = (((prompt,), n) for prompt in chunk for n in range(options.samples))
            # After its end token, a row is padded with more of them.
            yield from zip(done, outputs[:, length:].tolist(), strict=True)
