"""The memory of TRIP's EntNet variants, on the tasks for which EntNet was made.

    python benchmarks/babi.py [--tasks 1 2 14] [--seeds 3] [--held-out] [--json]

A tenth of each train file's stories is held out, and chooses among the seeds. With --held-out the
test files are not read: tune with that. The exit status is 1 if task 1 is below 95%.
"""

import argparse
import os
import sys
from collections.abc import Sequence
from pathlib import Path
from typing import NamedTuple

import torch
import torch.nn.functional as F
from harness import show
from torch import Tensor, nn
from torch.nn.utils.rnn import pad_sequence

from models_ml.trip.loop import Plan, fit, shuffled_batches
from models_ml.trip.memory import EntityMemory
from tacomet.errors import InputError
from tacomet.tables import TableFile
from tacomet.trip.babi import BabiStory, Words, read_babi

SIZE, STORIES_IN_A_STEP, EPOCHS, RATE = 32, 8, 30, 2e-2
TASK_1_TARGET = 0.95


class Coded(NamedTuple):
    sentences: Tensor  # (length, words)
    questions: Tensor  # (questions, words)
    asked_after: Tensor  # the index of the last sentence before each question
    answers: Tensor


class Reader(nn.Module):
    """The paper's network with tied keys: a cell for each word, whose key is its embedding."""

    def __init__(self, stories: Sequence[BabiStory], size: int = SIZE) -> None:
        super().__init__()
        texts = [words for story in stories for words in story.sentences]
        texts += [
            words for story in stories for q in story.questions for words in (q.words, (q.answer,))
        ]
        known = sorted({word for words in texts for word in words})
        self.index = {word: number for number, word in enumerate(known, start=1)}  # 0: no word
        self.embedding = nn.Embedding(len(known) + 1, size, padding_idx=0)
        self.embedding.weight.data *= 0.3
        self.masks = nn.Parameter(torch.ones(2, max(map(len, texts)), size))  # sentence, question
        self.memory = EntityMemory(size)
        self.output = nn.Linear(size, len(known) + 1, bias=False)

    def code(self, story: BabiStory) -> Coded:
        width = self.masks.shape[1]

        def numbers(texts: Sequence[Words]) -> Tensor:
            rows = ([self.index.get(word, 0) for word in words] + [0] * width for words in texts)
            return torch.tensor([row[:width] for row in rows])

        return Coded(
            numbers(story.sentences),
            numbers([question.words for question in story.questions]),
            torch.tensor([question.after - 1 for question in story.questions]),
            torch.tensor([self.index.get(question.answer, -1) for question in story.questions]),
        )

    def forward(self, stories: Sequence[Coded]) -> tuple[Tensor, Tensor]:
        """Each story is read once, and asked along the way. Returns logits and right answers."""
        device = self.masks.device
        sentences = pad_sequence([story.sentences for story in stories], batch_first=True)
        questions, after, answers = (
            torch.cat(column).to(device) for column in list(zip(*stories, strict=True))[1:]
        )
        rows = [row for row, story in enumerate(stories) for _ in story.answers]
        read = (self.embedding(sentences.to(device)) * self.masks[0]).sum(-2)
        cells = self.memory(read[None], self.embedding.weight[None, None, 1:])
        queries = (self.embedding(questions) * self.masks[1]).sum(-2)
        return self.output(self.memory.answer(queries[None], cells[:, rows, after])[0]), answers

    @torch.no_grad()
    def accuracy(self, stories: Sequence[BabiStory]) -> float:
        logits, answers = self([self.code(story) for story in stories])
        return float((logits.argmax(1) == answers).float().mean())


def trained(stories: Sequence[BabiStory], seed: int, epochs: int = EPOCHS) -> Reader:
    torch.manual_seed(seed)
    reader = Reader(stories)
    coded = [reader.code(story) for story in stories]
    steps = shuffled_batches(coded, STORIES_IN_A_STEP, epochs=epochs, seed=seed)
    plan = Plan(learning_rate=RATE, precision="fp32", seed=seed)
    fit(reader, steps, lambda batch: F.cross_entropy(*reader(batch)), plan)
    return reader


def read_task(folder: Path, task: int, split: str) -> list[BabiStory]:
    if not (path := next(folder.glob(f"qa{task}_*_{split}.txt"), None)):
        raise InputError(f"{folder} has no file qa{task}_*_{split}.txt")
    return read_babi(TableFile.at(path))


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    data = Path(os.environ.get("TACOMET_TEST_DATA", "data"), "babi", "en")
    parser.add_argument("--data", type=Path, default=data, help="a folder of bAbI's files")
    parser.add_argument("--tasks", type=int, nargs="+", default=[1, 2, 14])
    parser.add_argument("--seeds", type=int, choices=range(1, 11), default=3)
    parser.add_argument("--quick", action="store_true", help="task 1, with one seed")
    parser.add_argument("--held-out", action="store_true", help="leave the test files unread")
    parser.add_argument("--json", action="store_true", help="print one JSON object")
    given = parser.parse_args()
    results, status = {}, 0
    for task in [1] if given.quick else given.tasks:
        stories = read_task(given.data, task, "train")
        cut = len(stories) * 9 // 10
        readers = [
            trained(stories[:cut], seed) for seed in range(1 if given.quick else given.seeds)
        ]
        held_out = [round(reader.accuracy(stories[cut:]), 3) for reader in readers]
        figures: dict[str, object] = {"held_out_by_seed": held_out}
        if not given.held_out:
            best = readers[held_out.index(max(held_out))]
            figures["test"] = test = round(best.accuracy(read_task(given.data, task, "test")), 3)
            status |= task == 1 and test < TASK_1_TARGET
        results[f"bAbI task {task}"] = figures
    show(results, as_json=given.json)
    return status


if __name__ == "__main__":
    try:
        sys.exit(main())
    except InputError as error:
        sys.exit(str(error))
