"""A stand-in for the NVIDIA driver's listing, for a machine that has no GPU."""

import os


def pretend_gpus(folder, count):
    """The PATH on which `nvidia-smi` lists that many."""
    lines = "".join(f"GPU-{n}{n}{n}-abc, NVIDIA Test, 8192 MiB\n" for n in range(count))
    (program := folder / "nvidia-smi").write_text(f"#!/bin/sh\nprintf '%s' '{lines}'\n")
    program.chmod(0o755)
    return f"{folder}{os.pathsep}{os.environ['PATH']}"
