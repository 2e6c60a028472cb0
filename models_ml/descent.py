"""The steps of gradient descent that every training shares: clip, update, report, save, resume."""

import math
import random
import time
from collections.abc import Callable, Iterable, Mapping
from dataclasses import dataclass
from itertools import islice
from typing import Any, NamedTuple

import torch
from torch import nn

from models_ml.checkpoints import Checkpoint, State
from tacomet.errors import TacometError
from tacomet.progress import Progress


@dataclass(frozen=True, kw_only=True)
class Course:
    phase: str  # as progress names it
    steps: int
    seed: int
    rank: int = 0  # in a team, whose members must not share their dropout
    stage: int = 0  # of several courses that take turns with one checkpoint
    warmup: int = 0  # steps
    decays: bool = True
    largest_norm: float = 1.0

    def share_of_rate(self, step: int) -> float:
        if step < self.warmup:
            return (step + 1) / self.warmup
        return 1 - (step - self.warmup) / (self.steps - self.warmup) if self.decays else 1.0


class Descended(NamedTuple):
    seconds: float
    last_loss: float


def descend[Batch](
    network: nn.Module,
    optimizer: torch.optim.Optimizer,
    batches: Iterable[Batch],
    backpropagate: Callable[[Batch], float],
    course: Course,
    progress: Progress,
    checkpoint: Checkpoint,
) -> Descended:
    """Take a step for each batch. Resuming gives the same weights as never having stopped."""
    trained = trained_weights(network)
    peak_rates = [group["lr"] for group in optimizer.param_groups]
    step, seconds, loss = 0, 0.0, math.nan
    saved = checkpoint.load() or {}
    if saved.get("stage", 0) > course.stage:
        return Descended(seconds, loss)  # the later stage's weights hold this one's work
    if saved and saved.get("stage", 0) == course.stage:
        network.load_state_dict(saved.pop("network"), strict=False)
        optimizer.load_state_dict(saved.pop("optimizer"))
        step, seconds, loss = saved["step"], saved["seconds"], saved["loss"]
        progress.log(f"Resumed from the checkpoint at step {step:,}.")
    del saved
    started = time.perf_counter() - seconds

    def state() -> State:
        weights = {"network": trained, "optimizer": optimizer.state_dict(), "stage": course.stage}
        return weights | {"step": step, "seconds": time.perf_counter() - started, "loss": loss}

    progress.advance(course.phase, step, course.steps)
    with checkpoint.saving(state) as save_if_due:
        for batch in islice(batches, step, None):
            # Seeded by step, so dropout does not depend on where a run was resumed.
            seed = random.Random(f"{course.seed} step {step}").getrandbits(32)
            torch.manual_seed(seed + course.rank)
            loss = backpropagate(batch)
            if not math.isfinite(loss):
                raise TacometError(
                    f"The loss diverged at step {step + 1}. Lower the learning rate."
                )
            nn.utils.clip_grad_norm_(trained.values(), course.largest_norm)
            for group, peak in zip(optimizer.param_groups, peak_rates, strict=True):
                group["lr"] = peak * course.share_of_rate(step)
            optimizer.step()
            optimizer.zero_grad()
            step += 1
            progress.advance(course.phase, step, course.steps, loss=loss)
            save_if_due()
    return Descended(time.perf_counter() - started, loss)


def trained_weights(network: nn.Module) -> dict[str, nn.Parameter]:
    return {name: weight for name, weight in network.named_parameters() if weight.requires_grad}


def parameter_groups(
    weights_by_rate: Mapping[float, list[nn.Parameter]], weight_decay: float
) -> list[dict[str, Any]]:
    """Only matrices decay."""
    return [
        group
        for rate, weights in weights_by_rate.items()
        for group in (
            {
                "params": [w for w in weights if w.ndim > 1],
                "lr": rate,
                "weight_decay": weight_decay,
            },
            {"params": [w for w in weights if w.ndim <= 1], "lr": rate, "weight_decay": 0.0},
        )
    ]
