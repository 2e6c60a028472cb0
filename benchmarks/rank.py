"""Action ranking beside one padded forward pass of transformers for each prompt, in fp32.

Rates are in sequences (a prompt with one action) a second.
"""

import time
from functools import partial
from pathlib import Path
from typing import NamedTuple

import numpy as np
from arithmetic import Operations, median_share
from harness import arguments, in_turn, isolated, rounds_of, show, side_by_side
from numpy.typing import NDArray
from stock import stock_model, summed_log_probs

from tacomet.action_files import read_actions, read_requests
from tacomet.action_prompts import RankOptions, written_in
from tacomet.languages import guess_language
from tacomet.stats.ranks import rank_of, sample_of
from tacomet.tables import TableFile

Scores = NDArray[np.float64]  # (prompts, actions)
EXAMPLE = Path(__file__).parent.parent / "examples" / "actions-model-written"


class Work(NamedTuple):
    heads: list[str]
    times: list[str]
    tails: list[str]


def product(source: str, work: Work) -> tuple[float, tuple[Scores, float]]:
    from models_ml.causal import CausalModel
    from models_ml.ranking import score_actions

    model = CausalModel(source, "paper")
    model.make_ready("fp32")
    operations = Operations(model.network)
    result = score_actions(model, *work, "fp32")
    share = operations.share_of_peak(result.seconds + result.untimed_seconds)
    return result.seconds, (result.timed.reshape(-1, len(work.tails)), share)


def stock(source: str, work: Work) -> tuple[float, Scores]:
    network, tokenizer = stock_model(source)
    started, scores = time.perf_counter(), []
    for prompt in (f"{head} xEffect {when} later," for head in work.heads for when in work.times):
        texts = [f"{prompt} {tail}" for tail in work.tails]
        starts = [len(tokenizer.encode(prompt))] * len(texts)
        sums, counts = summed_log_probs(network, tokenizer, texts, starts)
        scores.append((sums / counts).tolist())
    return time.perf_counter() - started, np.array(scores)


def main() -> None:
    parser = arguments(__doc__)
    parser.add_argument("--model", default="openai-community/gpt2")
    parser.add_argument("--utterances", type=Path, default=EXAMPLE.with_suffix(".csv"))
    parser.add_argument("--actions", type=Path, default=EXAMPLE.with_suffix(".txt"))
    parser.add_argument("--sample", type=int, help="utterances (default: 20, or 3 with --quick)")
    parser.add_argument("--times", help="separated by commas (default: those of `rank`)")
    given = parser.parse_args()
    options = RankOptions.checked({"times": given.times})
    actions = read_actions(TableFile.at(given.actions))
    every = read_requests(TableFile.at(given.utterances), actions, str(given.actions))
    size = given.sample or (3 if given.quick else 20)
    requests = [every[i] for i in sample_of(len(every), size, options.seed)]
    language = guess_language([request.utterance for request in every])
    templates = options.templates(language)
    work = Work(
        [templates.head(request.utterance) for request in requests],
        [written_in(language, when) for when in options.each_time],
        [templates.tail(action.text) for action in actions],
    )
    sides = (partial(isolated, partial(side, given.model, work)) for side in (product, stock))
    own, peer = in_turn(*sides, rounds=rounds_of(given))
    (ours, _), theirs = own[-1].output, peer[-1].output
    figures = side_by_side(own, peer, ours.size) | median_share(own)
    answers = [[request.answer] for request in requests for _ in work.times]
    equal = [rank_of(a, r) == rank_of(b, r) for a, b, r in zip(ours, theirs, answers, strict=True)]
    figures["equal_ranks"] = sum(equal) / len(equal)
    figures["largest_score_difference"] = float(f"{np.abs(ours - theirs).max():.1e}")
    show({"sequences": figures}, as_json=given.json)


if __name__ == "__main__":
    main()
