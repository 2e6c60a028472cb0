"""Training any variant, and predicting with it.

A system is a module with two functions:

    train(examples, options, base, folder, progress, checkpoint) -> facts worth recording, or None
    load(folder) -> Predict

`base` is what `from_pretrained` takes. `folder` exists, and must afterwards hold all that
`load` needs. The wikihow variant's `train` also gets the keyword `wikihow`, a TableFile. Facts
whose names end in `seconds` add up to the time of training, over all attempts.

A pair's answer must not depend on the other pairs.
"""

import json
from collections.abc import Callable, Mapping, Sequence
from dataclasses import replace
from importlib import import_module
from pathlib import Path
from typing import Any

import torch
import transformers

from models_ml import hardware
from models_ml.checkpoints import Checkpoint
from tacomet.progress import Progress, Unwatched
from tacomet.tables import TableFile
from tacomet.trip import Example, Prediction, Problem, TripOptions, trip_options

_MODULES = {
    "joint": "models_ml.trip.joint",
    "tiered": "models_ml.trip.tiered",
    "comet": "models_ml.trip.comet",
    "wikihow": "models_ml.trip.wikihow",
    "entnet": "models_ml.trip.entnet",
    "entnet-shared": "models_ml.trip.entnet",
}
_MANIFEST = "trip.json"

type Predict = Callable[[Sequence[Problem], Progress], list[Prediction]]


def train(
    examples: Sequence[Example],
    options: TripOptions,
    base: str,
    folder: Path,
    progress: Progress | None = None,
    checkpoint: Checkpoint | None = None,
    *,
    wikihow: TableFile | None = None,
) -> Mapping[str, Any]:
    ordered = []
    for example in examples:
        problem, swapped = _canonical(example.problem)
        ordered.append(replace(example.swapped() if swapped else example, problem=problem))
    folder.mkdir(parents=True, exist_ok=True)
    extra = {"wikihow": wikihow} if wikihow else {}
    facts = import_module(_MODULES[options.variant]).train(
        ordered, options, base, folder, progress or Unwatched(), checkpoint or Checkpoint(), **extra
    )
    manifest = {"variant": options.variant, "options": options.model_dump()}
    (folder / _MANIFEST).write_text(json.dumps(manifest, indent=2))
    return facts or {}


def made_with() -> dict[str, str]:
    """What, besides its inputs and settings, a result depends on."""
    versions = {"torch": str(torch.__version__), "transformers": transformers.__version__}
    return {"device": hardware.best_device().type, **versions}


def saved_options(folder: Path) -> TripOptions:
    """The settings with which the model in `folder` was trained."""
    manifest = json.loads((folder / _MANIFEST).read_text())
    return trip_options(manifest["variant"], manifest["options"])


def load(folder: Path) -> Predict:
    in_order: Predict = import_module(_MODULES[saved_options(folder).variant]).load(folder)

    def in_any_order(problems: Sequence[Problem], progress: Progress) -> list[Prediction]:
        ordered = [_canonical(problem) for problem in problems]
        predictions = in_order([problem for problem, _ in ordered], progress)
        return [
            replace(prediction, label=1 - prediction.label) if swapped else prediction
            for prediction, (_, swapped) in zip(predictions, ordered, strict=True)
        ]

    return in_any_order


def predict(
    folder: Path, problems: Sequence[Problem], progress: Progress | None = None
) -> list[Prediction]:
    return load(folder)(problems, progress or Unwatched())


def _canonical(problem: Problem) -> tuple[Problem, bool]:
    """The same problem whichever way a file orders it, and whether its stories were swapped."""
    one, other = (story.tidied() for story in problem.stories)
    return Problem((min(one, other), max(one, other))), other < one
