"""Parts that fail: servers on loopback that are gone or silent, and a made-up GPU driver."""

import inspect
import socket
from contextlib import contextmanager

from django.db import connections

from worker import gpus

CLOSED = "127.0.0.1:9"


@contextmanager
def silent_server():
    with socket.create_server(("127.0.0.1", 0)) as listener:
        yield f"127.0.0.1:{listener.getsockname()[1]}"


def move_database(monkeypatch, **changes):
    """For connections that other threads open from now on."""
    monkeypatch.setitem(connections.settings, "default", connections.settings["default"] | changes)


def lose_database(monkeypatch, address=CLOSED):
    host, port = address.split(":")
    engine = "django.db.backends.postgresql"
    move_database(monkeypatch, ENGINE=engine, HOST=host, PORT=port, NAME="lab", OPTIONS={})


def use_bucket(settings, monkeypatch, address):
    monkeypatch.setenv("AWS_MAX_ATTEMPTS", "1")
    settings.STORAGE_URL = "s3://lab"
    settings.STORAGE_OPTIONS = settings.STORAGE_OPTIONS | {
        "endpoint_url": f"http://{address}",
        "aws_access_key_id": "someone",
        "aws_secret_access_key": "something",
    }


_DRIVER = """case $1 in
*driver_version*) printf '580.1\\n580.1\\n';;
*) printf 'GPU-aa11, Small, 8192 MiB\\nGPU-ab22, Large, 81920 MiB\\n';;
esac"""


def install_driver(monkeypatch, folder, script=_DRIVER):
    """A program in the place of nvidia-smi, by default with two GPUs."""
    (program := folder / "nvidia-smi").write_text(f"#!/bin/sh\n{script}\n")
    program.chmod(0o755)
    monkeypatch.setenv("PATH", str(folder), prepend=":")
    monkeypatch.delenv("CUDA_VISIBLE_DEVICES", raising=False)
    monkeypatch.setattr(gpus, "_installed", inspect.unwrap(gpus._installed))  # past its cache
