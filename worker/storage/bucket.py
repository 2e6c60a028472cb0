"""Files in an S3 bucket. Models are loaded from a folder, so a host keeps copies of those."""

from collections.abc import Iterator
from contextlib import closing, contextmanager
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import IO

import boto3
from boto3.exceptions import Boto3Error
from botocore.config import Config
from botocore.exceptions import BotoCoreError, ClientError

from tacomet.errors import OutOfReach
from worker.storage.disk import Disk, files_in

_CONFIG = Config(
    connect_timeout=5,
    retries={"mode": "standard"},
    # Most S3-compatible stores lack the newer checksums, which boto3 otherwise always sends.
    request_checksum_calculation="when_required",
    response_checksum_validation="when_required",
    ignore_configured_endpoint_urls=True,
)


class Bucket:
    def __init__(self, url: str, copies: Path, options: dict[str, str | None]) -> None:
        self._url, self._copies = url, Disk(copies)
        self._name, _, folder = url.removeprefix("s3://").partition("/")
        self._prefix = folder and f"{folder}/"
        self._client = boto3.Session().client("s3", config=_CONFIG, **options)

    def path_of(self, key: str) -> Path:
        return self._copies.path_of(key)

    def address_of(self, key: str) -> str:
        return f"{self._url}/{key}"

    def files(self, key: str = "") -> Iterator[tuple[str, int]]:
        pages = self._client.get_paginator("list_objects_v2")
        with self._asking(key):
            for page in pages.paginate(Bucket=self._name, Prefix=self._prefix + key):
                for entry in page.get("Contents", ()):
                    found = entry["Key"].removeprefix(self._prefix)
                    if not found.endswith("/") and Path(found).is_relative_to(key):
                        yield found, entry["Size"]

    @contextmanager
    def open(self, key: str) -> Iterator[IO[bytes]]:
        with self._asking(key):
            reply = self._client.get_object(Bucket=self._name, Key=self._prefix + key)
            with closing(reply["Body"]) as body:
                yield body

    def write(self, key: str, source: IO[bytes]) -> None:
        with self._asking(key):
            self._client.upload_fileobj(source, self._name, self._prefix + key)

    def keep(self, path: Path, key: str) -> None:
        with self._asking(key):
            for file in files_in(path):
                name = Path(key, file.relative_to(path)).as_posix()
                self._client.upload_file(str(file), self._name, self._prefix + name)
        self._copies.keep(path, key)

    def fetch(self, key: str) -> Path:
        if (path := self.path_of(key)).exists():
            return path
        if not (names := [name for name, _ in self.files(key)]):
            raise FileNotFoundError(f"{self.address_of(key)} is missing")
        self._copies.root.mkdir(exist_ok=True)
        with TemporaryDirectory(dir=self._copies.root, prefix=".") as drafts, self._asking(key):
            for name in names:
                (draft := Path(drafts, name)).parent.mkdir(parents=True, exist_ok=True)
                self._client.download_file(self._name, self._prefix + name, str(draft))
            self._copies.keep(Path(drafts, key), key)
        return path

    def remove(self, key: str) -> None:
        self._copies.remove(key)
        with self._asking(key):
            for name, _ in list(self.files(key)):
                self._client.delete_object(Bucket=self._name, Key=self._prefix + name)

    def drop_copies(self, key: str = "") -> None:
        if key:
            return self._copies.remove(key)
        for path in self._copies.root.glob("[!.]*/*"):
            key = path.relative_to(self._copies.root).as_posix()
            if not key.startswith("jobs/") and not any(self.files(key)):
                self._copies.remove(key)
        return None

    @contextmanager
    def _asking(self, key: str) -> Iterator[None]:
        try:
            yield
        except (Boto3Error, BotoCoreError, ClientError) as error:
            if isinstance(error, ClientError) and error.response["Error"]["Code"] == "NoSuchKey":
                raise FileNotFoundError(f"{self.address_of(key)} is missing") from None
            raise OutOfReach(f"The files in {self._url} cannot be reached: {error}") from None
