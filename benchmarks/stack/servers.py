"""The servers that the product stands on, each on loopback, and nginx in front of it."""

import os
import secrets
import shutil
import signal
import subprocess
from collections.abc import Sequence
from pathlib import Path
from typing import Any

import boto3
import psycopg
import redis
from botocore.config import Config
from botocore.exceptions import BotoCoreError, ClientError

from stack.part import HOST, Part, free_port, program

ROOT = Path(__file__).resolve().parents[2]


class Postgres(Part):
    """With its default settings, so every commit reaches the disk."""

    stop_signal = signal.SIGINT  # its fast shutdown

    def __init__(self, scratch: Path) -> None:
        super().__init__("postgres", scratch)
        versions = Path("/usr/lib/postgresql").glob("*/bin")
        newest_first = sorted(versions, key=lambda path: -float(path.parent.name))
        self._server = Path(program("postgres", *newest_first)).resolve()
        self._password = secrets.token_hex(12)
        self.url = f"postgres://tacomet:{self._password}@{HOST}:{self.port}/postgres"

    def account(self) -> dict[str, Any]:
        as_postgres = {"user": "postgres", "group": "postgres", "extra_groups": []}
        return as_postgres if os.geteuid() == 0 else {}  # it refuses to run as root

    def prepare(self) -> None:
        if (self.data / "db").exists():
            return
        if self.account():
            shutil.chown(self.data, "postgres")
        (self.data / "password").write_text(self._password)
        (self.data / "password").chmod(0o644)
        options = "--username=tacomet --pwfile=password --auth=scram-sha-256 --no-sync"
        options += " --encoding=UTF8 --locale=C.UTF-8 --pgdata=db"
        command = [str(self._server.with_name("initdb")), *options.split()]
        try:
            subprocess.run(
                command, cwd=self.data, stdout=subprocess.DEVNULL, check=True, **self.account()
            )
        finally:
            (self.data / "password").unlink()

    def command(self) -> Sequence[object]:
        return [self._server, "-D", "db", "-h", HOST, "-p", self.port, "-k", ""]

    def connect(self) -> psycopg.Connection[Any]:
        return psycopg.connect(self.url, autocommit=True, connect_timeout=10)

    def is_ready(self) -> bool:
        try:
            self.connect().close()
        except psycopg.OperationalError:
            return False
        return True


class Redis(Part):
    """It saves nothing, so a restart loses every message."""

    def __init__(self, scratch: Path) -> None:
        super().__init__("redis", scratch)
        self._server, self._password = program("redis-server"), secrets.token_hex(12)
        self.url = f"redis://:{self._password}@{HOST}:{self.port}/0"

    def command(self) -> Sequence[object]:
        options = ["--bind", HOST, "--port", self.port, "--requirepass", self._password]
        return [self._server, *options, "--save", ""]

    def is_ready(self) -> bool:
        try:
            with redis.Redis.from_url(self.url) as client:
                return bool(client.ping())
        except redis.RedisError:
            return False


class Seaweed(Part):
    """SeaweedFS, with one bucket and one key."""

    def __init__(self, scratch: Path) -> None:
        super().__init__("s3", scratch)
        self._server = program("weed", ROOT / ".tools" / "bin")
        self.bucket, self.key_id, self.secret = "tacomet", "tacomet", secrets.token_hex(16)
        self.url = f"http://{HOST}:{self.port}"
        services = ("master", "volume", "filer")
        self._ports = {f"{each}.port": free_port() for each in services}
        self._ports |= {f"{each}.port.grpc": free_port() for each in (*services, "s3")}
        self._ports |= {"s3.port": self.port, "s3.port.iceberg": 0}
        self.client = boto3.Session().client(
            "s3",
            endpoint_url=self.url,
            region_name="us-east-1",
            aws_access_key_id=self.key_id,
            aws_secret_access_key=self.secret,
            config=Config(retries={"total_max_attempts": 1}, proxies={}),
        )

    def environment(self) -> dict[str, str]:
        return {"AWS_ACCESS_KEY_ID": self.key_id, "AWS_SECRET_ACCESS_KEY": self.secret}

    def command(self) -> Sequence[object]:
        return [
            *(self._server, "-logtostderr", "server", f"-dir={self.data}", f"-ip={HOST}"),
            *(f"-ip.bind={HOST}", "-master.telemetry=false", "-master.electionTimeout=1s"),
            *("-master.volumeSizeLimitMB=1024", "-volume.max=64", "-volume.preStopSeconds=0"),
            *("-s3", "-s3.localSocket=s3.sock", "-filer.localSocket=filer.sock"),
            *(f"-{name}={port}" for name, port in self._ports.items()),
        ]

    def is_ready(self) -> bool:
        """It listens some time before it can store anything."""
        try:
            if not self.client.list_buckets().get("Buckets"):
                self.client.create_bucket(Bucket=self.bucket)
            self.client.put_object(Bucket=self.bucket, Key="ready", Body=b"?" * 4096)
            self.client.delete_object(Bucket=self.bucket, Key="ready")
        except BotoCoreError, ClientError:
            return False
        return True


class Nginx(Part):
    """The shipped deploy/nginx.conf, with other names, ports and paths."""

    def __init__(self, scratch: Path, web_port: int) -> None:
        super().__init__("nginx", scratch)
        self._server, self._openssl = program("nginx", Path("/usr/sbin")), program("openssl")
        self._web_port, self.plain_port = web_port, free_port()
        self.url = f"https://{HOST}:{self.port}"
        self.certificate = scratch / "fullchain.pem"

    @property
    def access_log(self) -> Path:
        return self.data / "access.log"

    def prepare(self) -> None:
        if not self.certificate.exists():
            request = "req -x509 -newkey ec -pkeyopt ec_paramgen_curve:P-256 -nodes -days 3650"
            request += f" -subj /CN={HOST} -addext subjectAltName=IP:{HOST}"
            request += " -keyout privkey.pem -out fullchain.pem"
            command = [self._openssl, *request.split()]
            subprocess.run(command, cwd=self.certificate.parent, capture_output=True, check=True)
        (self.data / "nginx.conf").write_text(self._configuration())

    def _configuration(self) -> str:
        kinds = ("client_body", "proxy", "fastcgi", "scgi", "uwsgi")
        drafts = "".join(f"    {kind}_temp_path {self.data / kind};\n" for kind in kinds)
        text = (ROOT / "deploy" / "nginx.conf").read_text()
        for shipped, ours in {
            "http {\n": f"http {{\n{drafts}",
            "/run/": f"{self.data}/",
            "/var/log/nginx/error.log": "stderr",
            "/var/log/nginx/": f"{self.data}/",
            "/var/www/html": str(self.data),
            "/etc/tacomet/tls/": f"{self.certificate.parent}/",
            "127.0.0.1:8000": f"{HOST}:{self._web_port}",
            "listen 80": f"listen {HOST}:{self.plain_port}",
            "listen 443": f"listen {HOST}:{self.port}",
            "listen [::]": "# listen [::]",
            "server_name lab.example.org": f"server_name {HOST}",
            "lab.example.org": f"{HOST}:{self.port}",
        }.items():
            if shipped not in text:
                raise RuntimeError(f"deploy/nginx.conf no longer has {shipped!r}")
            text = text.replace(shipped, ours)
        return text

    def command(self) -> Sequence[object]:
        return [self._server, "-e", "stderr", "-c", self.data / "nginx.conf", "-g", "daemon off;"]
