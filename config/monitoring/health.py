"""/healthz and /readyz. Anyone may ask, so they say little and cost next to nothing."""

import logging
from collections.abc import Callable
from typing import Any

from django.http import HttpRequest, HttpResponse, JsonResponse
from django.utils.crypto import salted_hmac

from config.monitoring import probes
from config.monitoring.attempts import Rationed

logger = logging.getLogger(__name__)

# By these, `doctor` learns whether an address leads to its own installation.
CHALLENGE, KEY_PROOF, DATABASE_PROOF = "Tacomet-Challenge", "Tacomet-Key", "Tacomet-Database"
SECONDS_TO_WAIT, SECONDS_BETWEEN_PROBES = 2.0, 3.0


def proof(challenge: str, database: str = "") -> str:
    return salted_hmac("health", f"{database}\n{challenge}", algorithm="sha256").hexdigest()


def alive(request: HttpRequest) -> HttpResponse:
    return JsonResponse({"status": "ok"})


class Readiness:
    def __init__(self) -> None:
        probes.load_clients()
        every: list[Callable[[], Any]] = [probes.database, probes.broker, probes.storage]
        self._probes = {
            probe.__name__: Rationed(probe, seconds=SECONDS_TO_WAIT, every=SECONDS_BETWEEN_PROBES)
            for probe in every
        }
        self._down: set[str] = set()

    def answers(self) -> dict[str, Any]:
        """By name, of the stores that are up. Why another is not goes to the log, once."""
        answers = {}
        for name, attempt in [(name, probe.attempt()) for name, probe in self._probes.items()]:
            try:
                answers[name] = attempt.result()
            except Exception as error:
                if name not in self._down:
                    logger.warning("The %s is down: %s", name, str(error) or "no answer in time")
                self._down.add(name)
                error.__traceback__ = None  # or it would grow with each request that shares it
            else:
                self._down.discard(name)
        return answers

    def states(self) -> dict[str, bool]:
        answers = self.answers()
        return {name: name in answers for name in self._probes}

    def __call__(self, request: HttpRequest) -> HttpResponse:
        """Annotators need only the database, so nothing else takes the server out of service."""
        answers = self.answers()
        states = {name: "ok" if name in answers else "down" for name in self._probes}
        response = JsonResponse(states, status=200 if "database" in answers else 503)
        if challenge := request.headers.get(CHALLENGE):
            response[KEY_PROOF] = proof(challenge)
            if "database" in answers:
                response[DATABASE_PROOF] = proof(challenge, answers["database"])
        return response
