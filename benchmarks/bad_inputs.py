"""Gives the real command a file past each limit, under caps on memory and time.

    python benchmarks/bad_inputs.py [--quick] [--json]

It exits with 1 unless every file is refused with exit status 2 and a message that names the cause.
Peak memory is that of the largest process. `--quick` goes only just past, and skips slow cases.
"""

import json
import os
import re
import resource
import subprocess
import sys
import tempfile
import time
from pathlib import Path
from typing import Any

from bad_input_files import CASES, Case
from harness import arguments, peak_mb

MEMORY_CAP_BYTES, CPU_CAP_SECONDS = 4 * 2**30, 120


def _apply_caps() -> None:
    resource.setrlimit(resource.RLIMIT_AS, (MEMORY_CAP_BYTES, MEMORY_CAP_BYTES))
    resource.setrlimit(resource.RLIMIT_CPU, (CPU_CAP_SECONDS, CPU_CAP_SECONDS + 1))


def attempt(case: Case, home: Path, *, far: bool) -> dict[str, Any]:
    with (
        tempfile.TemporaryDirectory() as folder,
        subprocess.Popen(["yes"], stdout=subprocess.PIPE) as endless,
        tempfile.TemporaryFile() as said,
    ):
        path = case.make(Path(folder), far)
        words = [word.format(path) for word in case.command.split()]
        started = time.perf_counter()
        with subprocess.Popen(
            [sys.executable, "-m", "config.cli", *words],
            cwd=folder,
            env=os.environ | {"TACOMET_HOME": str(home), "OPENBLAS_NUM_THREADS": "1"},
            stdin=endless.stdout,
            stdout=said,
            stderr=said,
            preexec_fn=_apply_caps,
        ) as command:
            _, status, usage = os.wait4(command.pid, 0)
            command.returncode = os.waitstatus_to_exitcode(status)
        said.seek(0)
        message = said.read().decode(errors="replace").strip().replace(f"{folder}/", "")
    outcome = f"exit {command.returncode}"
    if command.returncode == 2:
        outcome = "refused" if re.search(case.cause, message) else "cause not named"
    return {
        "case": case.name,
        "past": "far" if far else "just",
        "outcome": outcome,
        "seconds": round(time.perf_counter() - started, 1),
        "cpu_seconds": round(usage.ru_utime + usage.ru_stime, 1),
        "peak_mb": peak_mb(usage),
        "message": message.rpartition("\n")[2],
    }


def main() -> None:
    parser = arguments(__doc__)
    parser.add_argument("--only", default="", help="the cases whose names match this pattern")
    given = parser.parse_args()
    cases = [c for c in CASES if re.search(given.only, c.name) and not (given.quick and c.is_slow)]
    results = []
    with tempfile.TemporaryDirectory() as home:
        for case in cases:
            for far in (False,) if given.quick else (False, True):
                results.append(result := attempt(case, Path(home), far=far))
                if not given.json:
                    line = "{case:<30}{past:<6}{outcome:<17}{seconds:>6} s{cpu_seconds:>6} CPU s"
                    print(f"{line}{{peak_mb:>6}} MB  {{message:.100}}".format(**result), flush=True)
    refused = sum(result["outcome"] == "refused" for result in results)
    summary = {"tried": len(results), "refused": refused, "results": results}
    print(json.dumps(summary) if given.json else f"{refused} of {len(results)} were refused.")
    sys.exit(refused < len(results))


if __name__ == "__main__":
    main()
