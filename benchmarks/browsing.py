"""A crowd of annotators who answer as fast as a site lets them."""

import asyncio
import re
import statistics
import time
from collections.abc import AsyncGenerator, Callable
from typing import Any

ANNOTATORS = 50
FORM = "Content-Type: application/x-www-form-urlencoded\r\n"
_LENGTH = re.compile(r"^content-length: (\d+)", re.IGNORECASE | re.MULTILINE)
_COOKIE = re.compile(r"^set-cookie: ([^=]+)=([^;\r]*)", re.IGNORECASE | re.MULTILINE)
_LOCATION = re.compile(r"^location: (\S+)", re.IGNORECASE | re.MULTILINE)


class Browser:
    """Bare HTTP/1.1: a client library would take as much of two cores as the server does.

    It keeps cookies and follows redirects. Scripts, styles and images count as cached.
    """

    def __init__(self, reader: asyncio.StreamReader, writer: asyncio.StreamWriter) -> None:
        self._reader, self._writer = reader, writer
        self.cookies: dict[str, str] = {}

    async def send(self, path: str, body: str = "", headers: str = FORM) -> str:
        cookies = "; ".join(f"{name}={value}" for name, value in self.cookies.items())
        self._writer.write(
            f"{'POST' if body else 'GET'} {path} HTTP/1.1\r\nHost: 127.0.0.1\r\n{headers}"
            f"Cookie: {cookies}\r\nContent-Length: {len(body)}\r\n\r\n{body}".encode()
        )
        head = (await self._reader.readuntil(b"\r\n\r\n")).decode()
        if not head.startswith(("HTTP/1.1 200", "HTTP/1.1 302")):
            raise RuntimeError(f"{path}: {head}")
        page = await self._reader.readexactly(int(_LENGTH.findall(head)[0]))
        self.cookies.update(_COOKIE.findall(head))
        moved = _LOCATION.search(head)
        return await self.send(moved[1]) if moved else page.decode()

    def close(self) -> None:
        self._writer.close()


def found_in(pattern: str, page: str) -> str:
    if found := re.search(pattern, page):
        return found[1]
    raise RuntimeError(f"The page has no {pattern}: {page[-2000:]}")


# Given a browser and a number for the person, it pauses whenever it has a new item on screen.
type Annotating = Callable[[Browser, int], AsyncGenerator[None]]


async def crowd(port: int, annotating: Annotating, answers: int, seconds: float) -> dict[str, Any]:
    """All sign in first. Each then answers until they have given `answers`, or time is up."""
    browsers, people, waits = [], [], list[float]()
    for number in range(ANNOTATORS):
        browsers.append(Browser(*await asyncio.open_connection("127.0.0.1", port)))
        people.append(annotating(browsers[-1], number))
        await anext(people[-1])

    async def answer(person: AsyncGenerator[None]) -> None:
        for _ in range(answers):
            if (sent := time.perf_counter()) > started + seconds:
                return
            await anext(person)
            waits.append(time.perf_counter() - sent)

    started = time.perf_counter()
    await asyncio.gather(*map(answer, people))
    elapsed = time.perf_counter() - started
    for browser in browsers:
        browser.close()
    return {
        "answers": len(waits),
        "seconds": elapsed,
        "p95_ms": round(1000 * statistics.quantiles(waits, n=20)[-1]),
    }
