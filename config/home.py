"""The data folder, and the few facts that an installation keeps in it."""

import os
import secrets
from pathlib import Path

from filelock import FileLock
from platformdirs import user_data_path

from tacomet.errors import InputError
from tacomet.files import replacing

DEFAULT_PORT = 8000


def open_home() -> Path:
    home = Path(os.environ.get("TACOMET_HOME") or user_data_path("tacomet-lab")).expanduser()
    try:
        home.mkdir(mode=0o700, parents=True, exist_ok=True)
    except OSError as error:
        raise InputError(f"TACOMET_HOME: {home} cannot be made ({error.strerror})") from None
    return home.resolve()


def secret_key(home: Path) -> str:
    """Made once and kept, so that annotators' links outlive a restart."""
    path = home / "secret-key"
    with FileLock(home / "secret-key.lock"):
        if not path.exists():
            keep_secret_key(home, secrets.token_urlsafe(48))
    return path.read_text()


def keep_secret_key(home: Path, key: str) -> None:
    with replacing(home / "secret-key") as file:
        os.fchmod(file.fileno(), 0o600)
        file.write(key.encode())


def practice_state(home: Path) -> Path:
    return home / "practice.sqlite3"


def restore_note(home: Path) -> Path:
    """It lists the files that a restore is writing, and is gone once that has ended."""
    return home / "restoring.json"


def last_address(home: Path) -> str:
    """Where the server last listened, so that a command prints links that work."""
    path = home / "address"
    return path.read_text() if path.exists() else f"http://127.0.0.1:{DEFAULT_PORT}"


def remember_address(home: Path, address: str) -> None:
    with replacing(home / "address") as file:
        file.write(address.encode())
