"""Wall time of whole commands that need no model, with start-up included.

Import and export stand beside pandas (`read_csv` and `to_sql`, and back), which checks nothing.
"""

import statistics
import sys
from functools import partial
from itertools import count
from typing import Any

from harness import Run, arguments, in_turn, rounds_of, show, side_by_side
from installation import COMMAND, Installation, installation

_PANDAS = "import pandas, sqlite3, sys; db = sqlite3.connect('peer.db'); table = sys.argv[2]; "
_PANDAS_IMPORT = _PANDAS + "pandas.read_csv(sys.argv[1]).to_sql(table, db)"
_PANDAS_EXPORT = _PANDAS + "pandas.read_sql(f'select * from {table}', db).to_csv(sys.argv[1])"


def alone(*runs: Run) -> dict[str, float]:
    seconds = statistics.median(run.seconds for run in runs)
    return {"seconds": round(seconds, 2), "product_peak_mb": max(run.peak_mb for run in runs)}


def tables(lab: Installation, rows: int, rounds: int) -> dict[str, Any]:
    file, names = lab.write_rows(rows), (f"d{rows}_{number}" for number in count())
    imports = in_turn(
        lambda: lab.timed(COMMAND, "data", "import", file, "--name", next(names)),
        lambda: lab.timed(sys.executable, "-c", _PANDAS_IMPORT, file, next(names)),
        rounds=rounds,
    )
    exports = in_turn(
        partial(lab.timed, COMMAND, "data", "export", f"d{rows}_0", "--out", "out.csv"),
        partial(lab.timed, sys.executable, "-c", _PANDAS_EXPORT, "out.csv", f"d{rows}_1"),
        rounds=rounds,
    )
    return {
        verb: side_by_side(ours, theirs, rows)
        for verb, (ours, theirs) in (("import", imports), ("export", exports))
    }


def study(lab: Installation, rows: int) -> dict[str, Any]:
    name = f"s{rows}"
    commands: dict[str, list[Any]] = {
        "generations import": [lab.write_rows(rows), "--name", name],
        "study create": [name, "--generations", name, "--task", "interval"],
        "study rehearse": [name],
        "study status": [f"{name}-rehearsal"],
        "study export": [f"{name}-rehearsal", "--out", "answers.csv"],
        "answers aggregate": ["answers.csv", "--method", "mean"],
        "report": [name, "--rehearsal"],
    }
    return {key: alone(lab.timed(COMMAND, *key.split(), *rest)) for key, rest in commands.items()}


def main() -> None:
    parser = arguments(__doc__)
    parser.add_argument("--rows", type=int, help="to import: a million, or 10,000 if quick")
    parser.add_argument("--items", type=int, help="also time a study's commands, at this size")
    given = parser.parse_args()
    rounds, results = rounds_of(given), dict[str, dict[str, Any]]()
    with installation() as lab:
        lab.call("list")  # makes the database
        for name in ("--help", "list"):
            results[name] = alone(*(lab.timed(COMMAND, name) for _ in range(rounds)))
        results |= tables(lab, given.rows or (10_000 if given.quick else 1_000_000), rounds)
        results |= study(lab, given.items) if given.items else {}
    show(results, as_json=given.json)


if __name__ == "__main__":
    main()
