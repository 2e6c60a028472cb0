"""Calling the API: its errors, its pages, and trying again where that is safe."""

import json
import warnings
from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from decimal import Decimal
from itertools import count
from os import PathLike
from pathlib import Path
from typing import TYPE_CHECKING, Any
from uuid import uuid4

import httpx
from tenacity import Retrying, retry_if_exception, stop_after_attempt, wait_exponential

from tacomet.errors import TacometError
from tacomet.files import replacing

if TYPE_CHECKING:
    from pandas import DataFrame

type Facts = dict[str, Any]
type Source = str | PathLike[str] | DataFrame  # a file's path, or a table

_TRIES = 6
_PASSING = (409, 429, 502, 503, 504)  # a repeat under way, too many calls, or a restart
_PAGE = 500


class ApiError(TacometError):
    """The server refused the call. `fields` says what is wrong with each one that is at fault."""

    def __init__(self, status: int, code: str, message: str, fields: Mapping[str, str]) -> None:
        super().__init__(message)
        self.status, self.code, self.fields = status, code, dict(fields)


class Unreachable(TacometError):
    """No whole reply came. What was asked for may or may not have been done."""


class Connection:
    def __init__(self, url: str, token: str, transport: httpx.BaseTransport | None) -> None:
        self.url = url.rstrip("/")
        self.http = httpx.Client(
            base_url=f"{self.url}/api",
            headers={"Authorization": f"Bearer {token.strip()}"},
            timeout=httpx.Timeout(600, connect=10),
            transport=transport,
        )

    def call(self, method: str, path: str, body: Any = None, **query: Any) -> Any:
        """Only what is safe to repeat is tried again."""
        return self._json(method == "GET", method, path, body, query, {})

    def spend(self, path: str, body: Any = None, key: str | None = None) -> Any:
        """Every try has the same idempotency key, so the server acts on one of them."""
        return self._json(True, "POST", path, body, {}, {"Idempotency-Key": key or str(uuid4())})

    def every(self, path: str, **query: Any) -> Iterator[Facts]:
        for offset in count(step=_PAGE):
            page = self.call("GET", path, limit=_PAGE, offset=offset, **query)
            yield from page["items"]
            if offset + _PAGE >= page["count"]:
                return

    def upload(self, source: Source) -> int:
        if isinstance(source, str | PathLike):
            with Path(source).expanduser().open("rb") as file:
                return self._upload(Path(source).name, file)
        lines = source.to_json(orient="records", lines=True, force_ascii=False, double_precision=15)
        return self._upload("table.jsonl", lines.encode())

    def save(self, path: str, target: str | PathLike[str], **query: Any) -> Path:
        """The file appears only once all of it has come."""
        with self.reading("GET", path, params=query) as reply, replacing(Path(target)) as file:
            file.writelines(reply.iter_bytes())
        return Path(target)

    @contextmanager
    def reading(self, method: str, path: str, **given: Any) -> Iterator[httpx.Response]:
        try:
            with self.http.stream(method, path, **given) as reply:
                if not reply.is_success:
                    raise _error_in(reply)
                yield reply
        except httpx.TransportError as error:
            raise Unreachable(f"{self.url} did not answer ({type(error).__name__}).") from None

    def _upload(self, name: str, content: Any) -> int:
        with self.reading("POST", "/uploads", files={"file": (name, content)}) as reply:
            return int(json.loads(reply.read())["id"])

    def _json(
        self, repeats: bool, method: str, path: str, body: Any, query: Facts, headers: Facts
    ) -> Any:
        content = None if body is None else json.dumps(body, default=_plain, allow_nan=False)
        given: Facts = {
            "content": content,
            "headers": headers | {"Content-Type": "application/json"},
        }
        given["params"] = {k: v for k, v in query.items() if v is not None} or None

        def attempt() -> Any:
            with self.reading(method, path, **given) as reply:
                return json.loads(reply.read())

        tries = stop_after_attempt(_TRIES if repeats else 1)
        waits = wait_exponential(0.25)
        facts = Retrying(stop=tries, wait=waits, retry=retry_if_exception(_may_pass), reraise=True)(
            attempt
        )
        if method != "GET" and isinstance(facts, dict):
            warn_of(facts)
        return facts


def warn_of(facts: Facts) -> None:
    for warning in facts.get("warnings", ()):
        warnings.warn(warning, skip_file_prefixes=(str(Path(__file__).parent),), stacklevel=2)


def _plain(value: Any) -> Any:
    """A stored thing goes by its id, and an amount as exact text."""
    if isinstance(value, Decimal):
        return str(value)
    if hasattr(value, "item"):  # a number from numpy
        return value.item()
    if isinstance(getattr(value, "id", None), int):
        return value.id
    raise TypeError(f"A {type(value).__name__} cannot be sent.")


def _may_pass(error: BaseException) -> bool:
    return isinstance(error, Unreachable) or (
        isinstance(error, ApiError) and error.status in _PASSING
    )


def _error_in(reply: httpx.Response) -> ApiError:
    try:
        error = json.loads(reply.read())["error"]
        return ApiError(reply.status_code, error["code"], error["message"], error["fields"])
    except ValueError, KeyError, TypeError:  # from a proxy, or from some other server
        message = f"{reply.url.host} answered {reply.status_code} {reply.reason_phrase}."
        return ApiError(reply.status_code, "unknown", message, {})
