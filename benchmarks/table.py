"""Every target beside its peer, as one table. `make bench` runs this.

    python benchmarks/table.py [--quick] [--json] [--rounds N] [--only SCRIPT...]

It ends with status 1 if a script fails. A missed target is only reported.
"""

import json
import subprocess
import sys
from collections.abc import Callable, Iterable
from pathlib import Path
from typing import Any, NamedTuple

from harness import arguments

Figures = dict[str, Any]


class Check(NamedTuple):
    """A further condition: what was found, in words, and whether it is good enough."""

    found: str
    holds: bool


class Row(NamedTuple):
    work: str
    beside: str
    script: str
    result: str
    least_ratio: float | None = None
    check: Callable[[Figures], Check] | None = None


def _loss(figures: Figures) -> Check:
    excess = figures["product_loss"] / figures["peer_loss"] - 1
    return Check(f"validation loss {excess:+.1%}", excess <= 0.01)


def _texts(figures: Figures) -> Check:
    return Check(f"{figures['equal_texts']:.1%} of texts equal", figures["equal_texts"] >= 0.99)


def _ranks(figures: Figures) -> Check:
    return Check(f"{figures['equal_ranks']:.0%} of ranks equal", figures["equal_ranks"] == 1)


def _scores(figures: Figures) -> Check:
    difference = figures["largest_difference"]
    return Check(f"within {difference:.0e}", difference <= 1e-4)


def _under(key: str, limit: float, words: str) -> Callable[[Figures], Check]:
    return lambda figures: Check(
        f"{words.format(figures[key])} (limit {limit:g})", figures[key] < limit
    )


def _pages(milliseconds: Figures) -> Check:
    slow = [f"`{path}` {ms:,} ms" for path, ms in milliseconds.items() if ms >= 300]
    quick = f"{len(milliseconds) - len(slow)} of {len(milliseconds)} under 300 ms"
    return Check("; ".join([quick, *slow]), not slow)


_P95, _MEMORY = _under("p95_ms", 250, "p95 {:g} ms"), _under("product_peak_mb", 500, "{} MB")
ROWS = [
    Row("Finetune in fp32, examples", "transformers", "finetune", "fp32", 2.5, _loss),
    Row("Finetune in bf16", "transformers", "finetune", "bf16", 2.5, _loss),
    Row("Finetune by default", "transformers in fp32", "finetune", "default", 5, _loss),
    Row("Greedy generation, rows", "transformers", "generate", "stock", 2.5, _texts),
    Row("Greedy generation, rows", "CTranslate2", "generate", "CTranslate2", 1, _texts),
    Row("Action ranking, sequences", "a pass a prompt", "rank", "sequences", 4, _ranks),
    Row("Interval inference, rows", "a pass a row", "intervals", "rows", 4, _ranks),
    Row("Both BERTScore metrics, rows", "bert-score", "bertscore", "both metrics", 2, _scores),
    Row("50 annotators, answers", "Potato", "answers", "Potato", 10, _P95),
    Row("50 annotators, answers", "Turkle", "answers", "Turkle", 10, _P95),
    Row("At ten times the items", "itself", "answers", "ten times the items", 0.8, _P95),
    Row("During a finetune", "itself", "answers", "during a finetune", None, _P95),
    Row("Dawid-Skene, answers", "crowd-kit", "dawid_skene", "library call, 4 classes", 8),
    Row("Bootstrap intervals, draws", "scipy", "report", "intervals, 200 heads", 5),
    Row("Import, rows", "pandas", "commands", "import", 1, _MEMORY),
    Row("Export, rows", "pandas", "commands", "export", 1, _MEMORY),
    Row("Dashboard pages", "", "pages", "milliseconds", None, _pages),
    Row("`tacomet --help`", "", "commands", "--help", None, _under("seconds", 0.3, "{} s")),
    Row("`tacomet list`", "", "commands", "list", None, _under("seconds", 1, "{} s")),
]
# Sized so that three rounds of everything take under an hour on two cores.
_NARROWED = {
    "finetune": ["--rows=320"],
    "generate": ["--rows=384"],
    "rank": ["--sample=4"],
    "intervals": ["--rows=54"],
    "report": ["--only-intervals"],
    "dawid_skene": ["--only-library"],
}
_HEADER = (
    *("Work", "Beside", "A second, here / peer", "Ratio (range)", "Target"),
    *("Peak MB, here / peer", "Share of peak", "Also", "Met"),
)


def cells(row: Row, figures: Figures | None) -> list[str]:
    target = f"{row.least_ratio:g}" if row.least_ratio else ""
    if figures is None:  # bf16, on a processor without it
        return [row.work, row.beside, "", "", target, "", "", "", "not run"]
    check = row.check(figures) if row.check else Check("", True)
    rates = ratio = memory = ""
    if row.beside:
        rates = " / ".join(_rate(figures[f"{side}_per_second"]) for side in ("product", "peer"))
        ratio = "{:.3g} ({:.3g}–{:.3g})".format(figures["ratio"], *figures["ratio_range"])
        memory = f"{figures['product_peak_mb']:,} / {figures['peer_peak_mb']:,}"
    share = f"{figures['share_of_peak']:.0%}" if figures.get("share_of_peak") else ""
    met = check.holds and figures.get("ratio", 0) >= (row.least_ratio or 0)
    verdict = "yes" if met else "**no**"
    return [row.work, row.beside, rates, ratio, target, memory, share, check.found, verdict]


def _rate(value: float) -> str:
    return f"{value:,.0f}" if value >= 100 else f"{value:.1f}"


def markdown(rows: Iterable[list[str]]) -> str:
    lines = [_HEADER, ["---"] * len(_HEADER), *rows]
    return "\n".join(f"| {' | '.join(line)} |" for line in lines)


def run_script(name: str, *options: str) -> Figures | None:
    """None if it fails, in which case it has said why."""
    print(f"Running {name}.py", *options, file=sys.stderr)
    command = [sys.executable, str(Path(__file__).with_name(f"{name}.py")), "--json", *options]
    ran = subprocess.run(command, stdout=subprocess.PIPE)
    return json.loads(ran.stdout.splitlines()[-1]) if ran.returncode == 0 else None


def main() -> None:
    scripts = list(dict.fromkeys(row.script for row in ROWS))
    parser = arguments(__doc__)
    parser.add_argument("--only", nargs="+", choices=scripts, default=scripts)
    given = parser.parse_args()
    shared = [f"--data={given.data}", *["--quick"] * given.quick]
    shared += [f"--rounds={given.rounds}"] * bool(given.rounds)
    ran = {name: run_script(name, *shared, *_NARROWED.get(name, [])) for name in given.only}
    results = {name: figures for name, figures in ran.items() if figures}
    shown = (cells(r, results[r.script].get(r.result)) for r in ROWS if r.script in results)
    print(json.dumps(results) if given.json else markdown(shown))
    if failed := [name for name in given.only if name not in results]:
        sys.exit(f"These failed: {', '.join(failed)}")


if __name__ == "__main__":
    main()
