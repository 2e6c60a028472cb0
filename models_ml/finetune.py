"""Finetuning a causal model on quadruples, with the loss on each tail and its end token.

model = CausalModel("distilbert/distilgpt2")
finetune(model, rows, TrainOptions(epochs=1))
model.save(Path("my-model"))
"""

import math
import random
from collections import defaultdict
from collections.abc import Iterator, Sequence
from dataclasses import dataclass

import torch

from models_ml import hardware
from models_ml.causal import CausalModel, Example
from models_ml.checkpoints import Checkpoint
from models_ml.descent import Course, descend, parameter_groups
from models_ml.gradients import Gradients
from models_ml.scoring import log_likelihoods
from models_ml.team import Team
from models_ml.trainable import trainable
from tacomet.options import TrainOptions
from tacomet.progress import Progress, Unwatched
from tacomet.quadruples import Quadruple
from tacomet.time_scale import BANDS, at_step, nearest
from tacomet.training_rows import choose_rows

_ROWS_KEPT_TOGETHER = 6  # of one head; more would leave a batch with too few different heads


@dataclass(frozen=True)
class Finetuned:
    examples: int
    seconds: float
    precision: str
    last_loss: float
    validation_loss: float | None  # for each tail token of the held-out heads


def finetune(
    model: CausalModel,
    rows: Sequence[Quadruple],
    options: TrainOptions,
    progress: Progress | None = None,
    checkpoint: Checkpoint | None = None,
    team: Team | None = None,
) -> Finetuned:
    """Train `model` in place. Resuming gives the same weights as never having stopped."""
    progress, checkpoint, team = progress or Unwatched(), checkpoint or Checkpoint(), team or Team()
    rows, held_out = choose_rows(rows, options)
    lessons, checks = _lessons(model, rows, options), model.examples(held_out)
    packed = model.can_pack(max(len(example.tokens) for lesson in lessons for example in lesson))
    device = hardware.best_device()
    bf16 = hardware.trains_in_bf16(options.precision, device)
    precision = "bf16" if bf16 else "fp32"
    hardware.reuse_freed_memory()
    steps = options.epochs * math.ceil(len(rows) / options.batch_size)
    progress.log(
        f"Training on {len(rows):,} rows for {steps:,} steps, on {device.type} in {precision}, "
        f"{'packed as prefix trees' if packed else 'in plain rows (this model cannot be packed)'}."
    )

    def backpropagate(indices: list[int]) -> float:
        """Leave the gradient of the batch's mean loss per target token, and return that loss."""
        batch = [example for index in indices for example in lessons[index]]
        targets = sum(example.tail_length for example in batch)
        return team.add_up(gradients.add(team.share(batch), targets), trained.values())

    with trainable(model.network, options, bf16=bf16) as trained:
        model.network.to(device).train()
        gradients = Gradients(model, options, progress, packed=packed, bf16=bf16)
        groups = parameter_groups(
            {options.learning_rate: [*trained.values()]}, options.weight_decay
        )
        seconds, loss = descend(
            model.network,
            torch.optim.AdamW(groups, fused=True),
            batches(rows, options),
            backpropagate,
            Course(phase="Finetuning", steps=steps, seed=options.seed, rank=team.rank),
            progress,
            checkpoint,
        )
        validation_loss = None
        model.network.eval()
        if checks and team.rank == 0:
            with gradients.autocast:
                unseen = sum(log_likelihoods(model, checks, gradients.most_rows))
            validation_loss = -unseen / sum(example.tail_length for example in checks)
            progress.log(f"The loss on {len(checks):,} held-out rows is {validation_loss:.3f}.")
    model.is_judge = options.objective == "judge"
    return Finetuned(len(rows) * options.epochs, seconds, precision, loss, validation_loss)


def _lessons(
    model: CausalModel, rows: Sequence[Quadruple], options: TrainOptions
) -> list[list[Example]]:
    """What each row teaches: its tail and, to a judge, the band of its interval."""
    lessons = [[example] for example in model.examples(rows)]
    if options.objective == "judge":
        banded = {
            index: at_step(row, BANDS[nearest(BANDS, row.seconds)])
            for index, row in enumerate(rows)
            if row.seconds
        }
        for index, example in zip(banded, model.interval_examples([*banded.values()]), strict=True):
            lessons[index].append(example)
    return lessons


def batches(rows: Sequence[Quadruple], options: TrainOptions) -> Iterator[list[int]]:
    """Row indices for every step. Each epoch has each row once, with a head's rows side by side."""
    by_head = defaultdict(list)
    for index, row in enumerate(rows):
        by_head[row.head].append(index)
    for epoch in range(options.epochs):
        shuffler = random.Random(f"{options.seed} epoch {epoch}")
        runs = []
        for indices in by_head.values():
            mixed = shuffler.sample(indices, len(indices))
            runs += _chunks(mixed, _ROWS_KEPT_TOGETHER)
        shuffler.shuffle(runs)
        yield from _chunks([index for run in runs for index in run], options.batch_size)


def _chunks(indices: list[int], size: int) -> list[list[int]]:
    return [indices[start : start + size] for start in range(0, len(indices), size)]
