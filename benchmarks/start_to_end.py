"""`train`, `generate` and `evaluate` on a small input, with imports, loading and saving.

Each peer is the stock script of its own benchmark, timed over its whole process. It saves nothing.
"""

import time
from functools import partial

import bertscore
import finetune
import generate
from harness import Run, Side, arguments, in_turn, isolated, read_split, rounds_of, show
from harness import side_by_side as compared
from installation import COMMAND, installation

from tacomet.options import GenerateOptions
from tacomet.quadruple_files import EXPORT_COLUMNS, export_rows
from tacomet.tables import save_table

BASE, ROWS = "openai-community/gpt2", 64


def whole_process(side: Side) -> Run:
    started = time.perf_counter()
    peak_mb = isolated(side).peak_mb
    return Run(time.perf_counter() - started, None, peak_mb)


def main() -> None:
    given = arguments(__doc__).parse_args()
    train, test = (read_split(given.data, split)[:ROWS] for split in ("train", "test"))
    with installation() as lab:
        rows = [*export_rows(train, "train"), *export_rows(test, "test")]
        save_table(lab.folder / "rows.csv", EXPORT_COLUMNS, rows)
        lab.call("data", "import", "rows.csv", "--name", "d")
        timed, results = partial(lab.timed, COMMAND), {}

        def beside(command: str, options: str, peer: Side) -> None:
            # Each round makes a thing of its own, or the later ones would find their work done.
            rounds = iter(range(rounds_of(given)))
            ours, theirs = in_turn(
                lambda: timed(command, *options.format(next(rounds)).split()),
                partial(whole_process, peer),
                rounds=rounds_of(given),
            )
            results[command] = compared(ours, theirs, ROWS) | {
                "product_seconds": round(ours[-1].seconds, 1),
                "peer_seconds": round(theirs[-1].seconds, 1),
            }

        options = f"--data d --base {BASE} --epochs 1 --precision fp32 --name m{{0}} --seed {{0}}"
        beside("train", options, partial(finetune.stock, BASE, train, test[:1], "fp32"))
        model = str(next((lab.folder / "home").glob("files/**/model.safetensors")).parent)
        peer = partial(generate.stock, model, test, GenerateOptions())
        beside("generate", "--data d --model m{0} --name g{0}", peer)
        written = [row._replace(tail=other.tail) for row, other in zip(test, train, strict=True)]
        references = [row.tail for row in test]
        beside("evaluate", "g{0}", partial(bertscore.peer, bertscore.ENCODER, written, references))
    show(results, as_json=given.json)


if __name__ == "__main__":
    main()
