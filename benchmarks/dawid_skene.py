"""Dawid-Skene beside crowd-kit's: accuracy on real crowds, and speed on a million answers.

Each side runs with its defaults. The times are CPU seconds. The whole command is `answers
aggregate`, against a script that reads the same file with pandas and prints the same JSON.
"""

import json
import os
import subprocess
import sys
import tempfile
import time
from functools import partial
from pathlib import Path
from typing import Any

import numpy as np
from harness import arguments, compare, peak_mb, rounds_of, show
from real_crowds import SETS, with_truth
from simulated_crowds import Simulated, large_crowd

from tacomet.stats.ballots import Ballots, likeliest
from tacomet.stats.dawid_skene import dawid_skene
from tacomet.tables import save_table

_PEER_SCRIPT = """
import json, sys, pandas
from crowdkit.aggregation import DawidSkene
table = pandas.read_csv(sys.argv[1], names=["task", "worker", "label"], header=0)
print(json.dumps({"labels": DawidSkene().fit_predict(table).to_dict()}))
"""


def ours(given: Ballots) -> tuple[float, Any]:
    started = time.process_time()
    labels = likeliest(dawid_skene(*given[:3], n_items=given.n_items, n_classes=given.n_classes))
    return time.process_time() - started, labels


def crowd_kit(given: Ballots) -> tuple[float, Any]:
    import pandas
    from crowdkit.aggregation import DawidSkene

    table = pandas.DataFrame(dict(zip(("task", "worker", "label"), given[:3], strict=True)))
    started = time.process_time()
    labels = DawidSkene().fit_predict(table)
    return time.process_time() - started, labels.sort_index().to_numpy()


def whole(*command: object) -> tuple[float, int]:
    """CPU seconds and peak megabytes."""
    with subprocess.Popen([sys.executable, *map(str, command)], stdout=subprocess.PIPE) as child:
        assert child.stdout is not None
        json.load(child.stdout)["labels"]
        usage = os.wait4(child.pid, 0)[2]
    return usage.ru_utime + usage.ru_stime, peak_mb(usage)


def commands(crowd: Simulated) -> dict[str, Any]:
    with tempfile.TemporaryDirectory() as folder:
        file = Path(folder, "answers.csv")
        rows = ((f"i{item}", f"w{who}", answer) for item, who, answer in crowd.given.rows())
        save_table(file, ("item", "annotator", "answer"), rows)
        aggregate = "answers", "aggregate", file, "--method", "dawid-skene", "--json"
        product, product_mb = whole("-m", "config.cli", *aggregate)
        peer, peer_mb = whole("-W", "ignore", "-c", _PEER_SCRIPT, file)
    return {
        "product_seconds": round(product, 2),
        "product_peak_mb": product_mb,
        "peer_seconds": round(peer, 2),
        "peer_peak_mb": peer_mb,
        "ratio": round(peer / product, 1),
    }


def main() -> None:
    parser = arguments(__doc__)
    parser.add_argument("--only-library", action="store_true", help="one library call's speed")
    given = parser.parse_args()
    size, results = 100_000 if given.quick else 1_000_000, {}
    for n_classes in (4,) if given.quick or given.only_library else (2, 4):
        crowd = large_crowd(size, n_classes)
        if n_classes == 4 and not given.only_library:
            results[f"whole command, {n_classes} classes"] = commands(crowd)
        sides = partial(ours, crowd.given), partial(crowd_kit, crowd.given)
        figures, *labels = compare(*sides, units=size, rounds=rounds_of(given))
        for name, found in zip(("product", "peer"), labels, strict=True):
            figures[f"{name}_accuracy"] = round(float(np.mean(found == crowd.truth)), 4)
        results[f"library call, {n_classes} classes"] = figures
    # Last, since a child's peak memory starts from this process's.
    for name in () if given.only_library else SETS:
        real, truth = with_truth(name)
        results[name] = {"items": real.n_items} | {
            f"{side}_right": int(np.sum(run(real)[1] == truth))
            for side, run in (("product", ours), ("peer", crowd_kit))
        }
    show(results, as_json=given.json)


if __name__ == "__main__":
    main()
