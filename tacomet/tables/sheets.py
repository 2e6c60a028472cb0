"""An Excel or OpenDocument workbook's cells, which `tacomet.sheet_cells` reads for us."""

import json
import signal
import subprocess
import sys
from collections.abc import Iterable, Iterator
from contextlib import suppress
from itertools import chain
from pathlib import Path
from typing import NamedTuple

from tacomet.errors import InputError
from tacomet.tables import limits

SIGNATURES = (b"PK\x03\x04", b"\xd0\xcf\x11\xe0")


class ErrorCell(str):
    """Such as `#NAME?`, which is what Excel makes of a text that starts with a dash."""


_decode = json.JSONDecoder(object_hook=lambda cell: ErrorCell(cell["error"])).decode


class Sheet(NamedTuple):
    name: str
    lines: list[bytes]  # left as JSON, which takes far less memory

    def rows(self) -> Iterator[list[str]]:
        return chain.from_iterable(_decode(line.decode()) for line in self.lines)


def open_sheets(data: bytes) -> list[Sheet]:
    """Those that hold anything."""
    memory, seconds = limits.WORKBOOK_MEMORY_BYTES, limits.WORKBOOK_CPU_SECONDS
    allowed = memory, seconds, limits.UNPACKED_WORKBOOK_BYTES, limits.CELLS
    with subprocess.Popen(
        [sys.executable, "-m", "tacomet.sheet_cells", *map(str, allowed)],
        bufsize=2**16,
        cwd=Path(__file__).parents[2],  # so that no module in the user's folder is imported
        stdin=subprocess.PIPE,
        stdout=subprocess.PIPE,
        stderr=subprocess.DEVNULL,
    ) as process:
        assert process.stdin
        assert process.stdout
        with suppress(BrokenPipeError), process.stdin:  # its exit status says why
            process.stdin.write(data)
        sheets = _gathered(process.stdout)
    if process.returncode == -signal.SIGXCPU:
        raise InputError(f"the workbook takes over {seconds} seconds to open; save it as CSV")
    if process.returncode:
        raise InputError(
            f"the workbook is damaged, or needs more than the limit of "
            f"{limits.in_megabytes(memory)} of memory. Delete any cell that is far from the "
            "table, or save the table as CSV"
        )
    if not sheets:
        raise InputError("the workbook is empty")
    return sheets


def _gathered(lines: Iterable[bytes]) -> list[Sheet]:
    sheets: list[Sheet] = []
    size = 0
    for line in lines:
        if (size := size + len(line)) > limits.FILE_BYTES:
            limit = limits.in_megabytes(limits.FILE_BYTES)
            raise InputError(f"the workbook's cells hold more text than the limit of {limit}")
        if line.startswith(b"["):
            sheets[-1].lines.append(line)
        elif line.endswith(b"\n"):  # or else the process was stopped as it wrote
            if "refusal" in (said := json.loads(line)):
                raise InputError(said["refusal"])
            sheets.append(Sheet(said["sheet"], []))
    return sheets
