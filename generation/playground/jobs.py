"""The playground's job. Its worker keeps the latest models loaded."""

import gc
import time
from collections import OrderedDict

from django.urls import reverse

from generation.jobs import load_from
from generation.playground.asking import MOST_MODELS, time_axis
from generation.sources import ModelSource
from models_ml import hardware
from models_ml.generator import Generator
from worker.running import Publish, Run

_loaded: OrderedDict[str, Generator] = OrderedDict()  # by identity, the latest used last


def play(run: Run, event: str, models: list[ModelSource], decoding: str) -> Publish:
    axis = time_axis(event)
    prompts = [(row.head, row.relation, row.time) for _, row in axis]
    columns: list[list[list[str]]] = []  # by model, moment and sample
    seconds = 0.0
    try:
        with hardware.explaining_lack_of_memory():
            for model in models:
                generator = _generator(run, model, wanted={m["identity"] for m in models})
                run.advance("Generating", len(columns), len(models))
                started = time.perf_counter()
                columns.append(generator.generate_many(prompts, decoding=decoding))
                seconds += time.perf_counter() - started
            run.advance("Generating", len(models), len(models))
    except hardware.OutOfMemory:
        _loaded.clear()
        raise
    result = {
        "name": "the answer",
        "page": reverse("playground-answer", args=[run.job.pk]),
        "event": event,
        "models": [model["label"] for model in models],
        "moments": [
            {"when": label, "relation": row.relation, "seconds": row.seconds}
            | {"tails": [tail for [tail] in tails]}
            for (label, row), *tails in zip(axis, *columns, strict=True)
        ],
        "seconds": seconds,
    }
    return lambda: result


def _generator(run: Run, model: ModelSource, wanted: set[str]) -> Generator:
    identity = model["identity"]
    if identity not in _loaded:
        if len(_loaded) >= MOST_MODELS:
            del _loaded[next(other for other in _loaded if other not in wanted)]
            gc.collect()  # a network's layers refer to themselves
        _loaded[identity] = Generator(load_from(run, model))
    _loaded.move_to_end(identity)
    return _loaded[identity]
