"""A lab's whole set-up from real parts, on free loopback ports and in a scratch folder.

with stack() as lab:
    lab.call("data", "import", "rows.csv", "--name", "rows")
    lab.postgres.kill()
    lab.postgres.start()
"""

import os
import secrets
import ssl
import tempfile
from collections.abc import Callable, Iterator
from contextlib import ExitStack, contextmanager
from pathlib import Path

from stack.hosts import Desk, Host, Web, Worker
from stack.part import MissingProgram, Part
from stack.servers import Nginx, Postgres, Redis, Seaweed

__all__ = ["MissingProgram", "Part", "Stack", "scratch_folder", "stack"]

# The user's own installation and keys stay out of it, and no outside service can be reached.
_NOT_INHERITED = ("TACOMET_", "AWS_", "PROLIFIC_", "OPENAI_", "DEEPL_", "DJANGO_")
_NOWHERE = "http://127.0.0.1:9"
_CUT_OFF = {
    "TACOMET_PROLIFIC_ENDPOINT": _NOWHERE,
    "TACOMET_MTURK_ENDPOINT": _NOWHERE,
    "TACOMET_MTURK_SANDBOX_ENDPOINT": _NOWHERE,
    "OPENAI_BASE_URL": f"{_NOWHERE}/v1",
    "DEEPL_SERVER_URL": _NOWHERE,
    "HF_ENDPOINT": _NOWHERE,
    "HF_HUB_OFFLINE": "1",
    "AWS_EC2_METADATA_DISABLED": "true",
}


class Stack:
    """`env` is what every `tacomet` process is given. Both workers take every queue."""

    def __init__(self, folder: Path, *, nginx: bool, s3: bool) -> None:
        self.folder = folder
        self.env = {k: v for k, v in os.environ.items() if not k.startswith(_NOT_INHERITED)}
        self.postgres, self.redis = Postgres(folder), Redis(folder)
        self.s3 = Seaweed(folder) if s3 else None
        self.web = Web("web", folder, self.env, "web")
        self.nginx = Nginx(folder, self.web.port) if nginx else None
        self.practice = Host("practice", folder, self.env, "practice")
        self.workers = [Worker(f"worker-{n}", folder, self.env, "worker") for n in (1, 2)]
        self.desk = Desk("desk", folder, self.env)
        self.run, self.call = self.desk.run, self.desk.call
        self.url = (self.nginx or self.web).url
        self.env |= _CUT_OFF | {
            "DATABASE_URL": self.postgres.url,
            "REDIS_URL": self.redis.url,
            "TACOMET_SECRET_KEY": secrets.token_urlsafe(48),
            "TACOMET_PUBLIC_URL": self.url,
            "TACOMET_LOCAL_URL": self.web.url,
            "TACOMET_PRACTICE_URL": self.practice.url,
            "TACOMET_PROXIES": "1" if nginx else "0",
        }
        if self.s3:
            self.env |= {
                "TACOMET_STORAGE_URL": f"s3://{self.s3.bucket}/lab",
                "TACOMET_STORAGE_ENDPOINT": self.s3.url,
                "TACOMET_STORAGE_KEY_ID": self.s3.key_id,
                "TACOMET_STORAGE_SECRET": self.s3.secret,
            }

    @property
    def parts(self) -> list[Part]:
        """In the order in which they start."""
        servers = (self.postgres, self.redis, self.s3, self.nginx)
        return [*filter(None, servers), self.web, self.practice, *self.workers]

    @property
    def hosts(self) -> list[Host]:
        return [self.web, self.practice, *self.workers, self.desk]

    def tls(self) -> ssl.SSLContext:
        """For a client, which then trusts nginx's certificate."""
        return ssl.create_default_context(cafile=self.nginx.certificate if self.nginx else None)

    def start(self) -> None:
        for host in self.hosts:
            host.data.mkdir(parents=True, exist_ok=True)
            if not self.s3:
                (self.folder / "files").mkdir(exist_ok=True)
                (host.data / "files").symlink_to(self.folder / "files")
        if self.s3:
            self.s3.start(wait=False)  # it takes seconds to elect itself
        self.postgres.start()
        self.redis.start()
        self.web.start()  # it migrates
        for wait in (False, True):
            for part in self.parts:
                part.start(wait=wait)


@contextmanager
def scratch_folder() -> Iterator[Path]:
    with tempfile.TemporaryDirectory(prefix="tacomet-stack-") as name:
        if os.geteuid() == 0:
            Path(name).chmod(0o711)  # PostgreSQL and nginx then run as users of their own
        yield Path(name)


@contextmanager
def stack(
    *, nginx: bool = True, s3: bool = True, adjust: Callable[[Stack], object] | None = None
) -> Iterator[Stack]:
    """Without S3, the homes share one folder of files. Raises `MissingProgram`.

    `adjust` runs before anything starts, and may set a part's `env`, `data` or `arguments`.
    """
    with scratch_folder() as folder, ExitStack() as ending:
        lab = Stack(folder, nginx=nginx, s3=s3)
        if adjust:
            adjust(lab)
        for part in lab.parts:
            ending.callback(part.kill)
        ending.callback(lab.postgres.stop)  # killed, it would leave its shared memory behind
        lab.start()
        yield lab
