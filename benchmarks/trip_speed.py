"""Training TRIP's tiered baseline, beside a plain padded entity-by-sentence version.

    python benchmarks/trip_speed.py [--quick] [--json] [--pad-to-file] [--base NAME]

Both sides take the same steps, on the same pairs, with the same layers and the same fused AdamW,
in fp32, after one untimed step.
The plain side pads each pair only to its own size, unless --pad-to-file asks for the
original's padding, to the file's most entities and sentences.
"""

import os
import time
from collections.abc import Sequence
from functools import partial
from pathlib import Path

from harness import arguments, compare, rounds_of, show

from tacomet.progress import Unwatched
from tacomet.tables import TableFile
from tacomet.trip import Example, read_examples
from tacomet.trip.options import TieredOptions

OPTIONS = TieredOptions(epochs=1, precision="fp32")
Steps = Sequence[Sequence[Example]]


class Stopwatch(Unwatched):
    """From the end of the first step, which makes the optimizer's state, to that of the last."""

    def __init__(self) -> None:
        self._marks: dict[int, tuple[float, float]] = {}

    def advance(self, phase: str, done: int, total: int, *, loss: float | None = None) -> None:
        self._marks[done] = time.perf_counter(), time.process_time()

    def seconds(self) -> tuple[float, float]:
        """On the clock, and of CPU, which other programs disturb less."""
        first, last = self._marks[1], self._marks[max(self._marks)]
        return last[0] - first[0], last[1] - first[1]


def product(base: str, steps: Steps) -> tuple[float, float]:
    from models_ml.trip import pipeline, tiered
    from models_ml.trip.loop import fit

    design = tiered.design(OPTIONS)
    network = design.network(base)
    losses = partial(pipeline.losses, network, options=OPTIONS)
    fit(network, steps, losses, pipeline.plan(design), watch := Stopwatch())
    return watch.seconds()


def plain(base: str, steps: Steps, pad_to: tuple[int, int]) -> tuple[float, float]:
    import torch
    import transformers
    from trip_plain import plain_loss, stock_encode

    from models_ml import hardware
    from models_ml.trip.tiers import AttributeHeads, ConflictDetector

    transformers.logging.set_verbosity_error()
    transformers.logging.disable_progress_bar()
    encoder = transformers.AutoModel.from_pretrained(base, dtype=torch.float32)
    encode = partial(stock_encode, encoder, transformers.AutoTokenizer.from_pretrained(base))
    heads = AttributeHeads(encoder.config.hidden_size)
    detector = ConflictDetector(heads.size, OPTIONS.detector_layers)
    network = torch.nn.ModuleList([encoder, heads, detector]).to(hardware.best_device()).train()
    optimizer = torch.optim.AdamW(network.parameters(), OPTIONS.learning_rate, fused=True)
    watch = Stopwatch()
    for done, batch in enumerate(steps, start=1):
        for example in batch:
            loss = plain_loss(encode, heads, detector, example, OPTIONS.loss_weights, pad_to)
            (loss / len(batch)).backward()
        float(torch.nn.utils.clip_grad_norm_(network.parameters(), 1.0))  # waits for a GPU
        optimizer.step()
        optimizer.zero_grad()
        watch.advance("Training", done, len(steps))
    return watch.seconds()


def main() -> None:
    from models_ml.trip.grid import Grid, entities_of
    from models_ml.trip.pipeline import batches

    parser = arguments(__doc__)
    parser.set_defaults(data=Path(os.environ.get("TACOMET_TEST_DATA", "data"), "trip"))
    parser.add_argument("--base", default=TieredOptions.default_base)
    parser.add_argument("--steps", type=int, help="base stories to train on: 20, or 4 if quick")
    parser.add_argument("--pad-to-file", action="store_true", help="pad as the original does")
    given = parser.parse_args()
    examples = read_examples(TableFile.at(given.data / "dev.jsonl"))
    steps = batches(examples, OPTIONS)[: given.steps or (4 if given.quick else 20)]
    stories = [story for example in examples for story in example.problem.stories]
    largest = max(map(len, map(entities_of, stories))), max(len(s.sentences) for s in stories)
    warm_up = [min(examples, key=lambda example: len(Grid([example.problem]).tracks))]
    figures, ours, theirs = compare(
        partial(product, given.base, [warm_up, *steps]),
        partial(plain, given.base, [warm_up, *steps], largest if given.pad_to_file else (0, 0)),
        units=60 * sum(map(len, steps)),  # a second is too short a unit
        rounds=rounds_of(given),
    )
    figures = {name.replace("second", "minute"): value for name, value in figures.items()}
    figures |= {"n": sum(map(len, steps)), "steps": len(steps)}
    figures |= {"product_cpu_seconds": round(ours, 1), "peer_cpu_seconds": round(theirs, 1)}
    figures["cpu_ratio"] = round(theirs / ours, 2)
    show({"Training the tiered baseline, in pairs": figures}, as_json=given.json)


if __name__ == "__main__":
    main()
