"""Interval inference beside one padded forward pass of transformers for each row, in fp32."""

import time
from functools import partial

import numpy as np
from arithmetic import Operations, median_share
from harness import arguments, in_turn, isolated, read_split, rounds_of, show, side_by_side
from stock import stock_model, summed_log_probs

from tacomet.prompts import FORMATS
from tacomet.quadruples import Quadruple
from tacomet.time_scale import BANDS, at_step

Chances = list[list[float]]  # (rows, bands)


def product(source: str, rows: list[Quadruple]) -> tuple[float, tuple[Chances, float]]:
    from models_ml.causal import CausalModel
    from models_ml.inferring import infer_intervals

    model = CausalModel(source, "paper")
    model.make_ready("fp32")
    operations, started = Operations(model.network), time.perf_counter()
    chances = infer_intervals(model, rows)
    seconds = time.perf_counter() - started
    return seconds, (chances, operations.share_of_peak(seconds))


def stock(source: str, rows: list[Quadruple]) -> tuple[float, Chances]:
    network, tokenizer = stock_model(source)
    started, chances = time.perf_counter(), []
    for row in rows:
        prompts = [FORMATS["paper"].prompt(at_step(row, band)) for band in BANDS]
        texts = [f"{prompt} {row.tail}{tokenizer.eos_token}" for prompt in prompts]
        starts = list(map(len, tokenizer(prompts)["input_ids"]))
        chances.append(summed_log_probs(network, tokenizer, texts, starts)[0].softmax(0).tolist())
    return time.perf_counter() - started, chances


def main() -> None:
    parser = arguments(__doc__)
    parser.add_argument("--model", default="openai-community/gpt2")
    parser.add_argument("--rows", type=int, help="of the test split (default: 180, or 36 if quick)")
    given = parser.parse_args()
    rows = read_split(given.data, "test")[: given.rows or (36 if given.quick else 180)]
    sides = (partial(isolated, partial(side, given.model, rows)) for side in (product, stock))
    ours, theirs = in_turn(*sides, rounds=rounds_of(given))
    (found, _), expected = ours[-1].output, theirs[-1].output
    figures = side_by_side(ours, theirs, len(rows)) | {
        "equal_ranks": float(np.all(np.argsort(found) == np.argsort(expected), axis=1).mean()),
        "largest_difference": float(f"{np.abs(np.subtract(found, expected)).max():.1e}"),
        **median_share(ours),
    }
    show({"rows": figures}, as_json=given.json)


if __name__ == "__main__":
    main()
