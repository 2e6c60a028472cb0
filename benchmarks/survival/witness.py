"""The annotators' side of the wire: it loses replies, reloads as people do, and takes notes."""

import random
import re
import threading
import time
from collections import Counter
from typing import NamedTuple
from urllib.parse import parse_qsl

import httpx

from annotation.practice.pages import Page, new_browser
from annotation.practice.people import ID_PREFIX

_PATIENCE_SECONDS, _RELOAD_SECONDS = 60, 0.3


class Acknowledged(NamedTuple):
    """An answer that was sent, and met with the next page."""

    study: str  # its invite token
    annotator: str  # the marketplace's id for them or, by link, the pseudonym
    item: frozenset[str]  # the texts that they were shown
    entered: str

    @property
    def is_paid(self) -> bool:
        return self.annotator.startswith(ID_PREFIX)


class Witness:
    def __init__(self, seed: int) -> None:
        self.drop = 0.0
        self.acknowledged: list[Acknowledged] = []
        self.troubles: Counter[str] = Counter()
        self.chance = random.Random(seed)
        self.lock = threading.Lock()

    def browser(self) -> httpx.Client:
        return new_browser(_Wire(self))


class _Wire(httpx.HTTPTransport):
    def __init__(self, witness: Witness) -> None:
        super().__init__()
        self._witness, self._person = witness, ""
        self._shown: frozenset[str] = frozenset()

    def handle_request(self, request: httpx.Request) -> httpx.Response:
        query, deadline = request.url.params, time.monotonic() + _PATIENCE_SECONDS
        self._person = query.get("PROLIFIC_PID") or query.get("workerId") or self._person
        while isinstance(outcome := self._try(request), str):
            with self._witness.lock:
                self._witness.troubles[outcome] += 1
            if time.monotonic() > deadline:
                raise httpx.ConnectError(outcome)
            time.sleep(_RELOAD_SECONDS)
        self._note(request, outcome)
        return outcome

    def _try(self, request: httpx.Request) -> httpx.Response | str:
        try:
            response = super().handle_request(request)
            response.read()
        except httpx.TransportError:
            return "no connection"
        if response.is_server_error:
            return f"status {response.status_code}"
        return "reply dropped" if self._witness.chance.random() < self._witness.drop else response

    def _note(self, request: httpx.Request, response: httpx.Response) -> None:
        sent, answered = dict(parse_qsl(request.content.decode())), self._shown
        form = Page(str(request.url), response.text).forms.get("task")
        self._shown = frozenset(form.items[0].texts if form and form.items else ())
        if response.is_client_error:
            self._witness.troubles[f"status {response.status_code}"] += 1
        elif sent.get("step") == "answer" and self._shown != answered:
            _, _, study, signed, *_ = request.url.path.split("/")
            entered = sent.get("answer") or f"{float(sent['amount']):.10g} {sent['unit']}"
            annotator = self._person or re.split(r"\W", signed)[0]
            self._witness.acknowledged.append(Acknowledged(study, annotator, answered, entered))
