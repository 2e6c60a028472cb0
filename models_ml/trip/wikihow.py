"""wikiHow transfer: the encoder first learns to pick a step's goal among four."""

import math
import random
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from functools import partial
from pathlib import Path

import torch
import torch.nn.functional as F
from torch import Tensor, nn

from models_ml.checkpoints import Checkpoint
from models_ml.trip import pipeline, tiered
from models_ml.trip.encoders import BidirectionalEncoder, passes
from models_ml.trip.loop import Plan, fit, shuffled_batches
from models_ml.trip.tiers import DROPOUT
from models_ml.unpadded import Tokenised
from tacomet.errors import InputError, counted
from tacomet.progress import Progress
from tacomet.tables import TableFile
from tacomet.trip import Example
from tacomet.trip.options import WikihowOptions
from tacomet.trip.wikihow import CHOICES, GoalQuestion, hold_out, read_questions

load = tiered.load


class GoalChooser(nn.Module):
    def __init__(self, encoder: BidirectionalEncoder, tokens: int) -> None:
        super().__init__()
        self.encoder, self._tokens = encoder, tokens
        hidden = encoder.network.config.hidden_size
        self.score = nn.Sequential(nn.Dropout(DROPOUT), nn.Linear(hidden, 1, bias=False))

    def forward(self, questions: Sequence[GoalQuestion]) -> Iterator[tuple[Tensor, Tensor]]:
        """Logits (questions, goals) and the right answers, in parts that each fit in memory."""
        asked = [(question.label, self._rows(question)) for question in questions]
        for part in passes(asked, lambda one: sum(len(row["input_ids"]) for row in one[1])):
            vectors = self.encoder.encode([row for _, rows in part for row in rows])
            labels = torch.tensor([label for label, _ in part], device=vectors.device)
            yield self.score(vectors).view(-1, CHOICES).float(), labels

    def losses(self, questions: Sequence[GoalQuestion]) -> Iterator[Tensor]:
        for logits, labels in self(questions):
            yield F.cross_entropy(logits, labels, reduction="sum") / len(questions)

    @torch.no_grad()
    def accuracy(self, questions: Sequence[GoalQuestion]) -> float:
        right = sum(int((logits.argmax(1) == labels).sum()) for logits, labels in self(questions))
        return right / len(questions)

    def _rows(self, question: GoalQuestion) -> list[Tokenised]:
        return [
            self.encoder.cut_off((question.step, goal), self._tokens) for goal in question.goals
        ]


@dataclass(frozen=True)
class _WithoutLoss:
    """A job has one loss curve, with one point a step. It is kept for the training on TRIP."""

    progress: Progress

    def advance(self, phase: str, done: int, total: int, *, loss: float | None = None) -> None:
        self.progress.advance(phase, done, total)

    def log(self, message: str) -> None:
        self.progress.log(message)


def train(
    examples: Sequence[Example],
    options: WikihowOptions,
    base: str,
    folder: Path,
    progress: Progress,
    checkpoint: Checkpoint,
    wikihow: TableFile | None = None,
) -> pipeline.Facts:
    if wikihow is None:
        raise InputError("wikihow: this variant needs a file of wikiHow goals and steps")
    first = partial(
        learn_goals, read_questions(wikihow, options.seed), options, progress, checkpoint
    )
    return tiered.train(examples, options, base, folder, progress, checkpoint, first)


def learn_goals(
    questions: Sequence[GoalQuestion],
    options: WikihowOptions,
    progress: Progress,
    checkpoint: Checkpoint,
    encoder: BidirectionalEncoder,
) -> pipeline.Facts:
    lessons, checks = hold_out(questions, options.seed)
    if options.wikihow_sample and options.wikihow_sample < len(lessons):
        lessons = random.Random(options.seed).sample(lessons, options.wikihow_sample)
    steps = shuffled_batches(
        lessons, options.wikihow_batch_size, epochs=options.wikihow_epochs, seed=options.seed
    )
    plan = Plan(
        learning_rate=options.wikihow_rate,
        warmup=0.1,
        precision=options.precision,
        seed=options.seed,
        phase="Learning wikiHow's goals",
    )
    torch.manual_seed(options.seed)
    chooser = GoalChooser(encoder, options.wikihow_tokens)
    outcome = fit(chooser, steps, chooser.losses, plan, _WithoutLoss(progress), checkpoint)
    facts: pipeline.Facts = {"wikihow_questions": len(lessons), "wikihow_steps": len(steps)}
    facts["wikihow_seconds"] = outcome.seconds
    if checks and not math.isnan(outcome.last_loss):  # or the run resumed past this stage
        facts["wikihow_accuracy"] = accuracy = chooser.accuracy(checks)
        progress.log(
            f"The right goal is picked in {accuracy:.1%} of "
            f"{counted(len(checks), 'held-out question')}; chance is 25%."
        )
    return facts
