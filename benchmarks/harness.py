"""Runs the product and its peer in turn, each in a process of its own, and compares them."""

import argparse
import json
import multiprocessing
import os
import resource
import statistics
import sys
from collections.abc import Callable, Sequence
from concurrent.futures import ProcessPoolExecutor
from dataclasses import dataclass
from functools import partial
from pathlib import Path
from typing import Any

from tacomet.quadruple_files import read_dataset
from tacomet.quadruples import Quadruple
from tacomet.tables import TableFile

Side = Callable[[], tuple[float, Any]]  # returns its seconds, without loading, and its output


@dataclass(frozen=True)
class Run:
    seconds: float
    output: Any
    peak_mb: int


def arguments(description: str | None) -> argparse.ArgumentParser:
    parser = argparse.ArgumentParser(description=description)
    parser.add_argument("--quick", action="store_true", help="a small input, and one round")
    parser.add_argument("--json", action="store_true", help="print one JSON object")
    parser.add_argument("--rounds", type=int, help="how often each side runs (default: 3)")
    parser.add_argument(
        "--data",
        type=Path,
        default=Path(os.environ.get("TACOMET_TEST_DATA", "data"), "timeatomic", "en"),
        help="a folder with TimeATOMIC's train.jsonl and test.jsonl",
    )
    return parser


def rounds_of(given: argparse.Namespace) -> int:
    return int(given.rounds or (1 if given.quick else 3))


def peers() -> Path:
    """The environment that holds the peers which the product's own cannot."""
    folder = Path(__file__).resolve().parent.parent / ".peers"
    if not folder.is_dir():
        sys.exit("This needs the peers. Install them with `make peers`.")
    return folder


def read_split(folder: Path, split: str) -> list[Quadruple]:
    return read_dataset(TableFile.at(folder / f"{split}.jsonl"), lambda row, _: row)


def isolated(side: Side) -> Run:
    with ProcessPoolExecutor(1, multiprocessing.get_context("spawn")) as pool:
        return pool.submit(_measure, side).result()


def _measure(side: Side) -> Run:
    seconds, output = side()
    return Run(seconds, output, peak_mb(resource.getrusage(resource.RUSAGE_SELF)))


def peak_mb(usage: resource.struct_rusage) -> int:
    return usage.ru_maxrss // (2**20 if sys.platform == "darwin" else 2**10)


def in_turn(*sides: Callable[[], Run], rounds: int) -> list[list[Run]]:
    """Each side's runs. Taking turns spreads a shared machine's slow spells over all of them."""
    each_round = [[side() for side in sides] for _ in range(rounds)]
    return [list(runs) for runs in zip(*each_round, strict=True)]


def side_by_side(ours: Sequence[Run], theirs: Sequence[Run], units: int) -> dict[str, Any]:
    """Median rates, and the median and range of the rounds' ratios."""
    ratios = [peer.seconds / own.seconds for own, peer in zip(ours, theirs, strict=True)]
    figures: dict[str, Any] = {"n": units}
    for name, runs in (("product", ours), ("peer", theirs)):
        figures[f"{name}_per_second"] = round(units / statistics.median(r.seconds for r in runs), 1)
        figures[f"{name}_peak_mb"] = max(run.peak_mb for run in runs)
    figures["ratio"] = round(statistics.median(ratios), 2)
    figures["ratio_range"] = [round(min(ratios), 2), round(max(ratios), 2)]
    return figures


def compare(
    product: Side, peer: Side, *, units: int, rounds: int
) -> tuple[dict[str, Any], Any, Any]:
    """The two side by side, and each one's last output."""
    ours, theirs = in_turn(partial(isolated, product), partial(isolated, peer), rounds=rounds)
    return side_by_side(ours, theirs, units), ours[-1].output, theirs[-1].output


def show(results: dict[str, dict[str, Any]], *, as_json: bool) -> None:
    if as_json:
        print(json.dumps(results))
        return
    for title, figures in results.items():
        print(title)
        for name, value in figures.items():
            print(f"  {name.replace('_', ' '):<27} {value}")
