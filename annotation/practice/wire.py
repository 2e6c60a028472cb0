"""What passes between the HTTP server and the two marketplaces."""

import html
import json
from collections.abc import Mapping
from dataclasses import dataclass, field
from typing import Any
from urllib.parse import parse_qsl

from tacomet.addresses import is_loopback

Json = dict[str, Any]


class Refused(Exception):
    """The marketplace says no. `code` is MTurk's name for the reason, `status` the HTTP one."""

    def __init__(self, message: str, code: str = "", *, status: int = 400) -> None:
        super().__init__(message)
        self.code, self.status = code, status


@dataclass
class Request:
    method: str
    path: str
    query: dict[str, str]
    headers: Mapping[str, str]  # by lower-case name
    body: bytes

    def json(self) -> Json:
        try:
            parsed = json.loads(self.body or b"{}")
        except ValueError:
            parsed = None
        if not isinstance(parsed, dict):
            raise Refused("The body is not a JSON object.")
        return parsed

    def form(self) -> dict[str, str]:
        """A repeated field's values are joined by bars, as MTurk does."""
        fields: dict[str, str] = {}
        for name, value in parse_qsl(self.body.decode(errors="replace"), keep_blank_values=True):
            fields[name] = f"{fields[name]}|{value}" if name in fields else value
        return fields


@dataclass
class Reply:
    status: int = 200
    body: bytes = b""
    headers: dict[str, str] = field(default_factory=dict)


def json_reply(content: Any, status: int = 200, media_type: str = "application/json") -> Reply:
    return Reply(status, json.dumps(content).encode(), {"Content-Type": media_type})


def html_reply(document: str, status: int = 200) -> Reply:
    return Reply(status, document.encode(), {"Content-Type": "text/html; charset=utf-8"})


def page(heading: str, markup: str = "", status: int = 200) -> Reply:
    heading = html.escape(heading)
    return html_reply(
        f'<!doctype html><html lang="en"><meta charset="utf-8"><title>{heading}</title>'
        '<body style="font-family: system-ui, sans-serif">'
        f"<p>Practice marketplace: nobody is paid.</p><h1>{heading}</h1>{markup}</body></html>",
        status,
    )


def is_acceptable_link(url: str) -> bool:
    """The real services want HTTPS, which a page on this machine seldom has."""
    return url.startswith("https://") or is_loopback(url)
