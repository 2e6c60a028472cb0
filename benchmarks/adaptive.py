"""The stopping rules under replay: on real crowds, in other orders, and on simulated crowds.

The simulated crowds have other seeds than those on which the rule's constants were chosen.
"""

import time
from collections import defaultdict
from typing import Any

import numpy as np
from harness import arguments, show
from real_crowds import SETS, durations, with_truth
from simulated_crowds import KINDS, LAYOUTS, large_crowd, simulate

from tacomet.stats.arrays import Ints
from tacomet.stats.ballots import NO_LABEL, Ballots
from tacomet.stats.replay import majority_accuracies, replay_exact, replay_strong

_QUOTA = 5
_FIRST_SEED = 100


def measure(given: Ballots, truth: Ints, *, draws: int) -> dict[str, float]:
    first, at_random = majority_accuracies(given, truth, _QUOTA, most_draws=draws)
    labels, bought = replay_strong(given, _QUOTA)
    exact = replay_exact(given, _QUOTA)
    return {
        "accuracy": float(np.mean((labels == truth)[truth != NO_LABEL])),
        "answers_per_item": len(bought) / given.n_items,
        "majority_accuracy": first,
        "random_majority_accuracy": at_random,
        "exact_answers_per_item": len(exact.bought) / given.n_items,
        "share_error": _share_error(labels, truth),
        "majority_share_error": _share_error(exact.labels, truth),
    }


def _share_error(labels: Ints, truth: Ints) -> float:
    """How far the worst class's share of the labels, such as valid%, is from its true share."""
    known = (truth != NO_LABEL) & (labels != NO_LABEL)
    return max(
        abs(float(np.mean(labels[known] == k) - np.mean(truth[known] == k))) for k in set(truth)
    )


def summary(runs: list[dict[str, float]]) -> dict[str, Any]:
    figures = {name: np.array([run[name] for run in runs]) for name in runs[0]}
    found = {name: round(float(values.mean()), 3) for name, values in figures.items()}
    if len(runs) == 1:
        return found
    gains = figures["accuracy"] - figures["majority_accuracy"]
    return found | {
        "runs": len(runs),
        "within_2_points": int(np.sum(gains >= -0.02 - 1e-9)),
        "within_2.7_answers": int(np.sum(figures["answers_per_item"] <= 2.7)),
        "worst_gain": round(float(gains.min()), 3),
    }


def main() -> None:
    given = arguments(__doc__).parse_args()
    random, results = np.random.default_rng(_FIRST_SEED), {}
    for name in SETS:
        real, truth = with_truth(name)
        results[name] = summary([measure(real, truth, draws=200)])
        orders = (random.permutation(len(real.items)) for _ in range(2 if given.quick else 20))
        results[f"{name}, shuffled"] = summary(
            [measure(real.at(o), truth, draws=1) for o in orders]
        )
    for cuts in (("days",), ("hours", "months")):
        title = f"UDS-Time, {len(cuts) + 1} classes"
        results[title] = summary([measure(*durations(*cuts), draws=1)])

    runs = defaultdict(list)
    for kind in KINDS:
        for layout in LAYOUTS:
            for seed in range(_FIRST_SEED, _FIRST_SEED + (1 if given.quick else 4)):
                run = measure(*simulate(kind, layout, seed), draws=1)
                for name in ("all", kind, layout):
                    runs[name].append(run)
    results |= {f"simulated, {name}": summary(runs[name]) for name in ("all", *KINDS, *LAYOUTS)}

    size = 100_000 if given.quick else 1_000_000
    large, started = large_crowd(size, 2).given, time.process_time()
    replay_strong(large, _QUOTA)
    results["speed"] = {"rows": size, "cpu_seconds": round(time.process_time() - started, 1)}
    show(results, as_json=given.json)


if __name__ == "__main__":
    main()
