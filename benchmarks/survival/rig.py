"""Small disks that can be filled, and clocks that can be shifted."""

import errno
import os
import subprocess
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager
from pathlib import Path

from stack import MissingProgram, Part, Stack, scratch_folder
from stack.hosts import Host

# libfaketime refuses the call behind time.sleep, unless it also shifts the monotonic clock.
# And with one name between them, hosts could see that each other's processes have died.
_AT_START_UP = """import os, select, socket, time
time.sleep = lambda seconds: select.select([], [], [], seconds) and None
socket.gethostname = lambda: os.environ["HOSTNAME"]
"""


class _Absent(Host):
    """The trial runs the practice marketplaces itself, so that it can read their own accounts."""

    def start(self, *, wait: bool = True) -> None:
        pass


class Rig:
    def __init__(self, ending: ExitStack) -> None:
        self._ending, self.folder = ending, ending.enter_context(scratch_folder())
        self._faketime = next(Path("/usr/lib").glob("**/faketime/libfaketimeMT.so.1"), None)
        if self._faketime is None:
            raise MissingProgram("faketime is not installed")

    def fit(self, lab: Stack) -> None:
        port, lab.practice = lab.practice.port, _Absent("practice", lab.folder, lab.env)
        lab.practice.port = port
        lab.env |= {"TACOMET_CHECKPOINT_SECONDS": "1", "TACOMET_SYNC_SECONDS": "2"}
        lab.env["OMP_NUM_THREADS"] = "1"
        (self.folder / "sitecustomize.py").write_text(_AT_START_UP)
        paths = [str(self.folder), *filter(None, [lab.env.get("PYTHONPATH")])]
        for part in (lab.postgres, lab.web, *lab.workers):
            part.data = self.folder / part.name
            part.data.mkdir()
            subprocess.run(
                ["mount", "-t", "tmpfs", "-o", "size=600m,mode=700", "tmpfs", part.data], check=True
            )
            self._ending.callback(subprocess.call, ["umount", "--lazy", str(part.data)])
            self._set_clock(part, 0)
            part.env |= {
                "HOSTNAME": part.name,
                "LD_PRELOAD": str(self._faketime),
                "FAKETIME_TIMESTAMP_FILE": str(self._clock_of(part)),
                "FAKETIME_CACHE_DURATION": "1",
                "FAKETIME_DONT_FAKE_MONOTONIC": "1",
                "NO_FAKE_STAT": "1",
                "PYTHONPATH": os.pathsep.join(paths),
            }

    @contextmanager
    def disk_full(self, part: Part) -> Iterator[None]:
        filler = part.data / "filler"
        try:
            with filler.open("wb", buffering=0) as file:
                while file.write(bytes(2**20)):
                    pass
        except OSError as error:
            if error.errno != errno.ENOSPC:
                raise
        try:
            yield
        finally:
            filler.unlink()

    @contextmanager
    def clock_shifted(self, part: Part, seconds: int) -> Iterator[None]:
        self._set_clock(part, seconds)
        try:
            yield
        finally:
            self._set_clock(part, 0)

    def _clock_of(self, part: Part) -> Path:
        return self.folder / f"{part.name}.clock"

    def _set_clock(self, part: Part, seconds: int) -> None:
        (draft := self.folder / "clock").write_text(f"{seconds:+d}\n")
        draft.chmod(0o644)
        draft.replace(self._clock_of(part))
