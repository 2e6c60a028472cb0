"""The training loop of every TRIP system.

plan = Plan(learning_rate=1e-3, rates={"encoder.": 2e-5}, warmup=0.1, seed=0)
fit(network, shuffled_batches(items, 8, epochs=3, seed=0), network.loss, plan, progress, checkpoint)
"""

import random
from collections import defaultdict
from collections.abc import Callable, Iterator, Mapping, Sequence
from dataclasses import dataclass, field
from itertools import batched
from typing import Literal

import torch
from torch import Tensor, nn

from models_ml import hardware
from models_ml.checkpoints import Checkpoint
from models_ml.descent import Course, Descended, descend, parameter_groups, trained_weights
from tacomet.errors import counted
from tacomet.options import Precision
from tacomet.progress import Progress, Unwatched


@dataclass(frozen=True, kw_only=True)
class Plan:
    learning_rate: float
    # Other rates, by how a parameter's name starts. The longest start that fits is the one used.
    rates: Mapping[str, float] = field(default_factory=dict)
    optimizer: Literal["adamw", "sgd"] = "adamw"
    weight_decay: float = 0.0  # on matrices only
    warmup: float = 0.0  # the share of the steps in which the rates rise
    decays: bool = True  # linearly to zero, after the warmup
    largest_norm: float = 1.0  # of the gradient
    precision: Precision = "auto"
    seed: int = 0
    phase: str = "Training"
    # Trainings that follow each other with one checkpoint count up. A resumed run skips the stages
    # before the saved one, so a later stage must train every weight that it takes from them.
    stage: int = 0


def fit[Batch](
    network: nn.Module,
    batches: Sequence[Batch],
    loss_of: Callable[[Batch], Tensor | Iterator[Tensor]],
    plan: Plan,
    progress: Progress | None = None,
    checkpoint: Checkpoint | None = None,
) -> Descended:
    """Train the weights that require a gradient, and leave `network` on the best device, for use.

    `batches` has one for each step of every epoch. `loss_of` may yield a batch's loss in parts, so
    that only one part's activations are in memory at a time. It may draw from torch's generator,
    which is seeded for each step. Seed torch yourself before making the network.
    """
    progress, device = progress or Unwatched(), hardware.best_device()
    bf16 = hardware.trains_in_bf16(plan.precision, device)
    hardware.reuse_freed_memory()

    def parts(batch: Batch) -> Iterator[Tensor]:
        loss = loss_of(batch)
        yield from [loss] if isinstance(loss, Tensor) else loss

    def backpropagate(batch: Batch) -> float:
        total, remaining = torch.zeros((), device=device), parts(batch)
        while True:
            with torch.autocast(device.type, torch.bfloat16, enabled=bf16):
                part = next(remaining, None)
            if part is None:
                return total.item()
            part.backward()
            total += part.detach()

    course = Course(
        phase=plan.phase,
        steps=len(batches),
        seed=plan.seed,
        stage=plan.stage,
        warmup=round(plan.warmup * len(batches)),
        decays=plan.decays,
        largest_norm=plan.largest_norm,
    )
    progress.log(
        f"{plan.phase}: {counted(len(batches), 'step')}, "
        f"on {device.type} in {'bf16' if bf16 else 'fp32'}."
    )
    network.to(device).train()
    optimizer, checkpoint = _optimizer(network, plan), checkpoint or Checkpoint()
    outcome = descend(network, optimizer, batches, backpropagate, course, progress, checkpoint)
    network.eval()
    return outcome


def shuffled_batches[Item](
    items: Sequence[Item], size: int, *, epochs: int, seed: int
) -> list[tuple[Item, ...]]:
    """Each epoch has each item once."""
    orders = (
        random.Random(f"{seed} epoch {epoch}").sample(items, len(items)) for epoch in range(epochs)
    )
    return [batch for order in orders for batch in batched(order, size, strict=False)]


def _optimizer(network: nn.Module, plan: Plan) -> torch.optim.Optimizer:
    rates = {"": plan.learning_rate, **plan.rates}
    by_rate = defaultdict(list)
    for name, weight in trained_weights(network).items():
        by_rate[rates[max(filter(name.startswith, rates), key=len)]].append(weight)
    groups = parameter_groups(by_rate, plan.weight_decay)
    if plan.optimizer == "sgd":
        return torch.optim.SGD(groups, fused=True)
    return torch.optim.AdamW(groups, fused=True)
