"""One fault of each kind, on the whole set-up."""

import json
import os
import subprocess
import sys
from pathlib import Path

import pytest

pytestmark = [pytest.mark.any_database, pytest.mark.xdist_group("stack")]
COMMAND = [sys.executable, Path(__file__).parents[2] / "benchmarks" / "faults.py"]


def test_no_promise_is_broken_by_one_fault_of_each_kind():
    if os.geteuid() != 0:
        pytest.skip("only root can mount the small disks that are filled")
    done = subprocess.run([*COMMAND, "--quick", "--json"], capture_output=True, text=True)
    if "is not installed" in done.stderr:
        pytest.skip(done.stderr)
    assert done.returncode == 0, done.stdout + done.stderr
    figures = json.loads(done.stdout)
    assert (figures["Faults"]["all"], figures["Broken promises"]) == (10, {"count": 0})
    work = figures["Work, with simulated annotators"]
    assert min(work["answers_acknowledged"], work["tasks_paid"], work["finetunes"]) > 0
