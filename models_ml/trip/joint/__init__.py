"""The joint system: a frozen entailment model reads each story, and two linear heads judge it."""

import time
from collections.abc import Iterable, Sequence
from functools import partial
from pathlib import Path
from typing import Any, cast

from safetensors.torch import load_file, save_file
from torch import Tensor

from models_ml.checkpoints import Checkpoint, State
from models_ml.pretrained import load_outline, provenance
from models_ml.trip.joint.deciding import decide
from models_ml.trip.joint.heads import Heads
from models_ml.trip.joint.learning import learn, learnable
from models_ml.trip.joint.reader import TOKENS_IN_A_PASS, Reader, Reading, Sentences
from models_ml.trip.room import check_room
from models_ml.trip.systems import Predict, saved_options
from tacomet.progress import Progress
from tacomet.trip import Example, Prediction, Problem
from tacomet.trip.options import JointOptions

_ENCODER, _HEADS, _READING = "encoder", "heads.safetensors", "Reading stories"
_KEPT_FOR_A_WORD = 6  # vectors of the hidden size, in the readings and the heads' rows


def train(
    examples: Sequence[Example],
    options: JointOptions,
    base: str,
    folder: Path,
    progress: Progress,
    checkpoint: Checkpoint,
) -> dict[str, Any]:
    examples = learnable(examples, options, progress)
    stories = _distinct(example.problem for example in examples)
    _check_room(base, stories)
    reader = Reader(base)

    # Reading is nearly all of the work, so the readings are what a checkpoint keeps.
    saved = checkpoint.load() or {"readings": {}, "seconds": 0.0}
    readings = {story: Reading(*parts) for story, parts in saved["readings"].items()}
    started = time.perf_counter() - saved["seconds"]
    if readings:
        progress.log(f"Resumed from the checkpoint at story {len(readings):,}.")

    def state() -> State:
        plain = {story: tuple(reading) for story, reading in readings.items()}
        return {"readings": plain, "seconds": time.perf_counter() - started}

    with checkpoint.saving(state) as save_if_due:
        progress.advance(_READING, len(readings), len(stories))
        for part in reader.read([story for story in stories if story not in readings]):
            readings |= part
            progress.advance(_READING, len(readings), len(stories))
            save_if_due()
        heads = learn(examples, readings, options, progress)
    facts = {"stories": len(stories), "training_seconds": time.perf_counter() - started}
    reader.save(folder / _ENCODER)
    save_file(heads.state_dict(), folder / _HEADS)
    return facts | provenance(reader.network)


def load(folder: Path) -> Predict:
    options = cast(JointOptions, saved_options(folder))
    return partial(_predict, Reader(str(folder / _ENCODER)), load_file(folder / _HEADS), options)


def _predict(
    reader: Reader,
    weights: dict[str, Tensor],
    options: JointOptions,
    problems: Sequence[Problem],
    progress: Progress,
) -> list[Prediction]:
    if not (stories := _distinct(problems)):
        return []
    readings: dict[Sentences, Reading] = {}
    progress.advance(_READING, 0, len(stories))
    for part in reader.read(stories):
        readings |= part
        progress.advance(_READING, len(readings), len(stories))
    heads = Heads(readings[stories[0]]).eval()
    heads.load_state_dict(weights)
    return [decide(heads, problem, readings, options) for problem in problems]


def _distinct(problems: Iterable[Problem]) -> list[Sentences]:
    return list(dict.fromkeys(story.sentences for each in problems for story in each.stories))


def _check_room(base: str, stories: Sequence[Sentences]) -> None:
    outline = load_outline(base)
    words = sum(len(sentence.split()) for story in stories for sentence in story)
    kept = words * _KEPT_FOR_A_WORD * outline.config.get_text_config().hidden_size
    check_room(base, outline, new_weights=kept, tokens=TOKENS_IN_A_PASS, copies=1, frozen=True)
