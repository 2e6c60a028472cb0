"""The model rows of the table again, on inputs that nothing was tuned to. None may lose to stock.

    python benchmarks/wide.py [--json] [--rounds N] [--only INPUT...]

TACOMET_TEST_DATA must hold timeatomic/, atomic2020/ and wikihow/.
"""

import json
import random
import sys
import tempfile
from collections.abc import Callable
from functools import partial
from pathlib import Path

from generate import train_briefly
from harness import arguments, isolated, read_split
from table import ROWS, cells, markdown, run_script

from tacomet.atomic import read_atomic
from tacomet.quadruple_files import EXPORT_COLUMNS, export_rows
from tacomet.quadruples import Quadruple
from tacomet.tables import Column, TableFile, read_table, save_table

Rows = list[Quadruple]
LLAMA = "HuggingFaceTB/SmolLM2-135M-Instruct"
_KEPT = 400


def japanese(data: Path) -> Rows:
    return read_split(data / "timeatomic" / "ja", "train")


def english(data: Path) -> Rows:
    return read_split(data / "timeatomic" / "en", "train")


def other_relations(data: Path) -> Rows:
    splits = read_atomic(TableFile.at(data / "atomic2020" / "test.tsv"), "test", "test") or {}
    rows = [row for row in splits["test"].rows if row.relation not in ("xNeed", "xEffect")]
    heads = set(random.Random(0).sample(sorted({row.head for row in rows}), _KEPT))
    return [row for row in rows if row.head in heads]


def long_texts(data: Path) -> Rows:
    """Each head gets six steps of a how-to article before it, and each tail two after it."""
    steps = _steps(data)

    def lengthened(row: Quadruple) -> Quadruple:
        before = random.Random(row.head).sample(steps, 6)
        after = random.Random(row.tail).sample(steps, 2)
        return row._replace(head=" ".join([*before, row.head]), tail=" ".join([row.tail, *after]))

    return list(map(lengthened, english(data)[:_KEPT]))


def nothing_shared(data: Path) -> Rows:
    """One row a head, and no two heads with the same first word."""
    heads = {step.split()[0]: step for step in _steps(data)}.values()
    return [row._replace(head=head) for row, head in zip(english(data), heads, strict=False)]


def _steps(data: Path) -> list[str]:
    file = TableFile.at(data / "wikihow" / "goal_step_pairs.csv")
    return [step for step in read_table(file, [Column("step")], str) if step]


_TEXTS = ("finetune", "generate", "bertscore")
# Each input's rows, the scripts that it is given to, and their further options.
INPUTS: dict[str, tuple[Callable[[Path], Rows], tuple[str, ...], dict[str, str]]] = {
    "Japanese": (japanese, _TEXTS, {}),
    "other relations": (other_relations, _TEXTS, {}),
    "long texts": (long_texts, (*_TEXTS, "intervals"), {}),
    "nothing shared": (nothing_shared, ("finetune", "generate", "intervals"), {}),
    "Llama": (english, ("finetune", "generate", "rank"), {"model": LLAMA}),
    "five beams": (english, ("generate",), {"decoding": "beam"}),
    "nucleus": (english, ("generate",), {"decoding": "nucleus"}),
}


def options_for(script: str, generator: Path, model: str = "", decoding: str = "") -> list[str]:
    return {
        "finetune": ["--rows=64", "--precision=fp32", *[f"--base={model}"] * bool(model)],
        "generate": [
            *("--rows=60" if decoding == "beam" else "--rows=96", "--only-stock"),
            *(f"--model={model or generator}", f"--decoding={decoding or 'greedy'}"),
        ],
        "intervals": ["--rows=12"],
        "rank": ["--sample=2", f"--model={model}"],
        "bertscore": [],
    }[script]


def main() -> None:
    parser = arguments(__doc__)
    parser.add_argument("--only", nargs="+", choices=list(INPUTS), default=list(INPUTS))
    given = parser.parse_args()
    data, results, shown = given.data.parent.parent, {}, []
    with tempfile.TemporaryDirectory() as name:
        folder, generator = Path(name), Path(name, "generator")
        isolated(partial(train_briefly, english(data)[-640:], generator))
        for title in given.only:
            make, scripts, settings = INPUTS[title]
            rows = make(data)[:_KEPT]
            for split, some in (("train", rows), ("test", rows[-128:])):
                save_table(folder / f"{split}.jsonl", EXPORT_COLUMNS, export_rows(some, split))
            for script in scripts:
                shared = "--quick", f"--data={folder}", f"--rounds={given.rounds or 1}"
                figures = run_script(script, *shared, *options_for(script, generator, **settings))
                results[f"{title}: {script}"] = figures
                row = next(row for row in ROWS if row.script == script)
                # Two steps say nothing of the loss, and samples are not meant to be equal.
                check = None if script == "finetune" or title == "nucleus" else row.check
                row = row._replace(work=f"{title}: {script}", least_ratio=1, check=check)
                shown.append(cells(row, figures and figures[row.result]))
    print(json.dumps(results) if given.json else markdown(shown))
    if failed := [name for name, figures in results.items() if figures is None]:
        sys.exit(f"These failed: {', '.join(failed)}")


if __name__ == "__main__":
    main()
