"""Greedy, contrastive and sampled tails of one model: how varied, how close, how time-aware.

Choose settings with `--split held-out`, on models that were trained with the same `--holdout`.
The judge must be another model, trained with the objective judge. `spearman_by_naming` leaves out
the half of its evidence that resembles what contrastive decoding maximises.
"""

import json
from pathlib import Path
from typing import Any

import numpy as np
import torch
from harness import arguments, read_split, show
from scipy.stats import spearmanr

from models_ml.bertscore import Encoder
from models_ml.causal import CausalModel
from models_ml.generate import generate
from models_ml.inferring import evidence, pooled
from tacomet.options import GenerateOptions, TrainOptions
from tacomet.quadruples import Quadruple
from tacomet.stats.automatic import score_rows, summarise
from tacomet.time_scale import typical_seconds
from tacomet.training_rows import choose_rows

_COMPARED = ('{"decoding": "contrastive"}', '{"decoding": "nucleus", "temperature": 0.5}')
_RESAMPLES = 1000


def guesses(judge: CausalModel, rows: list[Quadruple], met: dict[Quadruple, Any]) -> dict[str, Any]:
    """`met` keeps the evidence on each tail, since decodings often agree."""
    blind = [row._replace(time="", seconds=None) for row in rows]
    if new := sorted(set(blind) - met.keys()):
        both = [evidence(judge, new, naming=naming) for naming in (False, True)]
        met.update(zip(new, torch.stack(both, 1), strict=True))
    by_tail, by_naming = torch.stack([met[row] for row in blind]).unbind(1)
    ways = {"": pooled(by_tail, by_naming), "_by_naming": by_naming, "_by_bayes": by_tail}
    return {
        f"spearman{way}": np.array([typical_seconds(p) for p in scores.softmax(-1).tolist()])
        for way, scores in ways.items()
    }


def gain(rows: list[Quadruple], ours: Any, theirs: Any) -> list[float]:
    """A 95% interval on the difference of two Spearmans, by resampling heads."""
    given, heads = np.array([row.seconds for row in rows]), np.array([row.head for row in rows])
    groups = [np.flatnonzero(heads == head) for head in np.unique(heads)]
    differences = []
    for drawn in np.random.default_rng(0).integers(len(groups), size=(_RESAMPLES, len(groups))):
        at = np.concatenate([groups[index] for index in drawn])
        differences.append(spearmanr(given[at], ours[at])[0] - spearmanr(given[at], theirs[at])[0])
    return [round(float(end), 3) for end in np.percentile(differences, [2.5, 97.5])]


def main() -> None:
    parser = arguments(__doc__)
    parser.add_argument("--model", required=True, type=Path)
    parser.add_argument("--judge", required=True, type=Path)
    parser.add_argument("--split", choices=["held-out", "test"], default="held-out")
    parser.add_argument("--holdout", type=float, default=0.05)
    parser.add_argument("--compare", nargs="+", default=_COMPARED, help="settings, as JSON")
    given = parser.parse_args()
    rows = read_split(given.data, "test" if given.split == "test" else "train")
    if given.split == "held-out":
        rows = choose_rows(rows, TrainOptions(holdout=given.holdout)).held_out
    rows = rows[: 60 if given.quick else None]
    model, judge = CausalModel(str(given.model)), CausalModel(str(given.judge))
    judge.make_ready("auto")
    encoder, seconds = Encoder("FacebookAI/roberta-base", 10), [row.seconds or 0 for row in rows]

    results, guessed, met = {}, {}, dict[Quadruple, Any]()
    for name in ("references", "{}", *given.compare):
        written, figures = rows, dict[str, Any]()
        if name != "references":
            made = generate(model, rows, GenerateOptions(**json.loads(name)))
            written = [r._replace(tail=tail) for r, tail in zip(rows, made.tails, strict=True)]
            figures = {"seconds": round(made.seconds, 1), "cut_off": sum(made.cut_off)}
        scores = score_rows(written, [row.tail for row in rows], encoder.f1)
        for key, figure in vars(summarise(written, scores)).items():
            figures[key] = round(figure.value, 4)
        guessed[name] = guesses(judge, written, met)
        for key, values in guessed[name].items():
            figures[key] = round(float(spearmanr(seconds, values)[0]), 3)
        results["greedy" if name == "{}" else name] = figures
    first, *others = given.compare
    for name in ("{}", *others):
        results[first][f"spearman_gain_over {'greedy' if name == '{}' else name}"] = gain(
            rows, guessed[first]["spearman"], guessed[name]["spearman"]
        )
    show(results, as_json=given.json)


if __name__ == "__main__":
    main()
