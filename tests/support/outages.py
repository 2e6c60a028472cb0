"""Servers on loopback that are not there, or never answer."""

import socket
from contextlib import contextmanager

from django.db import connections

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
