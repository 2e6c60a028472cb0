"""Training, saving and asking a tiered network, whatever its encoder and its tier of states."""

from collections import defaultdict
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass
from functools import partial
from itertools import batched, chain
from pathlib import Path
from typing import Any, Literal

import torch
from safetensors.torch import load_model, save_model
from torch import Tensor, nn

from models_ml import hardware
from models_ml.checkpoints import Checkpoint
from models_ml.kernels import use_fast_kernels
from models_ml.pretrained import load_outline, provenance
from models_ml.trip.encoders import TOKENS_IN_A_PASS, Encoder, Text
from models_ml.trip.grid import Grid
from models_ml.trip.loop import Plan, fit, shuffled_batches
from models_ml.trip.room import check_room
from models_ml.trip.systems import Predict, saved_options
from models_ml.trip.tiers import ConflictDetector, StateTier, TieredNetwork, decide, pair_loss
from tacomet.errors import InputError
from tacomet.progress import Progress
from tacomet.trip import Example, Prediction, Problem
from tacomet.trip.options import TieredOptions

_ENCODER, _TIERS = "encoder", "tiers.safetensors"
_PAIRS_KEPT_TOGETHER = 8  # of one base story; a file that gives every pair one id still gets steps
_PAIRS_REMEMBERED = 2000  # about 200 MB of vectors
_COPIES_OF_A_WEIGHT = {"sgd": 2, "adamw": 4}  # itself, its gradient, and AdamW's two moments

Facts = dict[str, Any]
Batch = Sequence[Example]


@dataclass(frozen=True)
class Design:
    """What sets one published system apart."""

    options: TieredOptions
    encoder: Callable[[str], Encoder]  # from its source
    states: Callable[[int], StateTier]  # from the encoder's hidden size
    optimizer: Literal["adamw", "sgd"] = "adamw"

    def tiers(self, hidden: int) -> tuple[StateTier, ConflictDetector]:
        states = self.states(hidden)
        return states, ConflictDetector(states.size, self.options.detector_layers)

    def network(self, source: str) -> TieredNetwork:
        encoder = self.encoder(source)
        torch.manual_seed(self.options.seed)
        tiers = self.tiers(encoder.network.config.get_text_config().hidden_size)
        for tier in tiers:
            use_fast_kernels(tier)
        return TieredNetwork(encoder, *tiers)


def train[Kind: TieredOptions](
    designed: Callable[[Kind], Design],
    examples: Sequence[Example],
    options: Kind,
    base: str,
    folder: Path,
    progress: Progress,
    checkpoint: Checkpoint,
    first: Callable[[Any], Facts] | None = None,
) -> Facts:
    """`first` may train the encoder beforehand, as the checkpoint's stage 0."""
    design, frozen = designed(options), options.learning_rate == 0
    steps = batches(examples, options)
    _check_room(design, base, examples)
    network = design.network(base).to(hardware.best_device())
    for example in examples:  # so that no text is refused after an hour's work
        _check_lengths(network, example)
    facts = first(network.encoder) if first else {}
    if frozen:
        texts = network.states.texts(Grid(example.problem for example in examples))
        network.encoder.requires_grad_(False).remember(texts, progress, "Encoding")
    outcome = fit(
        network,
        steps,
        lambda batch: losses(network, batch, options),
        plan(design),
        progress,
        checkpoint,
    )
    network.encoder.save(folder / _ENCODER)
    save_model(_without_encoder(network), str(folder / _TIERS))
    facts |= {
        "steps": len(steps),
        "training_seconds": outcome.seconds,
        "last_loss": outcome.last_loss,
    }
    return facts | provenance(network.encoder.network)


def plan(design: Design) -> Plan:
    options, scheduled = design.options, design.optimizer == "adamw"
    return Plan(
        learning_rate=options.head_rate,
        rates={"encoder.": options.learning_rate},
        optimizer=design.optimizer,
        warmup=0.1 if scheduled else 0.0,
        decays=scheduled,
        precision=options.precision,
        seed=options.seed,
        stage=1,
    )


def batches(examples: Sequence[Example], options: TieredOptions) -> list[Batch]:
    """Whole base stories, since their pairs share most of their sentences."""
    by_story = defaultdict(list)
    for example in examples:
        by_story[example.story_id].append(example)
    groups = [
        group
        for pairs in by_story.values()
        for group in batched(pairs, _PAIRS_KEPT_TOGETHER, strict=False)
    ]
    steps = shuffled_batches(groups, options.batch_size, epochs=options.epochs, seed=options.seed)
    return [list(chain.from_iterable(step)) for step in steps]


def losses(network: TieredNetwork, batch: Batch, options: TieredOptions) -> Iterator[Tensor]:
    """The mean of the pairs' losses, in parts that each fit in memory."""
    problems = [example.problem for example in batch]
    for part in _parts(network.states, problems):
        each = zip(network(problems[part]), batch[part], strict=True)
        yield torch.stack([pair_loss(*one, options.loss_weights) for one in each]).sum() / len(
            batch
        )


def load[Kind: TieredOptions](designed: Callable[[Kind], Design], folder: Path) -> Predict:
    options: Any = saved_options(folder)
    network = designed(options).network(str(folder / _ENCODER))
    load_model(_without_encoder(network), folder / _TIERS)
    network.to(hardware.best_device()).eval()
    return partial(_predict, network, by_threshold=options.conflict_rule == "threshold")


@torch.no_grad()
def _predict(
    network: TieredNetwork, problems: Sequence[Problem], progress: Progress, *, by_threshold: bool
) -> list[Prediction]:
    predictions: list[Prediction] = []
    for window in batched(problems, _PAIRS_REMEMBERED, strict=False):
        network.encoder.remember(network.states.texts(Grid(window)), progress, "Encoding")
        for part in _parts(network.states, window):
            each = zip(network(window[part]), window[part], strict=True)
            predictions += (decide(*one, by_threshold=by_threshold) for one in each)
            progress.advance("Predicting", len(predictions), len(problems))
    return predictions


def _parts(states: StateTier, problems: Sequence[Problem]) -> Iterator[slice]:
    """Runs of pairs whose distinct inputs are few enough for one pass."""
    start, texts = 0, set[Text]()
    for index, problem in enumerate(problems):
        own = _texts(states, problem)
        if texts and _rough_tokens(texts | own) > TOKENS_IN_A_PASS:
            yield slice(start, index)
            start, texts = index, set()
        texts |= own
    yield slice(start, None)


def _texts(states: StateTier, problem: Problem) -> set[Text]:
    return set(states.texts(Grid([problem])))


def _rough_tokens(texts: set[Text]) -> int:
    """Needs no tokenizer. In English a token is about four characters."""
    return sum(len(segment.encode()) // 4 + 2 for text in texts for segment in text)


def _check_room(design: Design, base: str, examples: Sequence[Example]) -> None:
    outline = load_outline(base)
    with torch.device("meta"):
        tiers = design.tiers(outline.config.get_text_config().hidden_size)
    largest = max(_rough_tokens(_texts(tiers[0], example.problem)) for example in examples)
    check_room(
        base,
        outline,
        new_weights=sum(weight.numel() for tier in tiers for weight in tier.parameters()),
        tokens=max(TOKENS_IN_A_PASS, largest),
        copies=_COPIES_OF_A_WEIGHT[design.optimizer],
        frozen=design.options.learning_rate == 0,
    )


def _check_lengths(network: TieredNetwork, example: Example) -> None:
    try:
        for text in _texts(network.states, example.problem):
            network.encoder.tokenise(text)
    except InputError as error:
        raise InputError(f"pair {example.example_id}: {error}") from None


def _without_encoder(network: TieredNetwork) -> nn.Module:
    return nn.ModuleDict({"states": network.states, "detector": network.detector})
