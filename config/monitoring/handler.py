"""Django's WSGI handler, with the operator's addresses in front and each request on record."""

import logging
import os
import time
from collections.abc import Callable
from http import HTTPMethod
from typing import Any

from django.conf import settings
from django.core.handlers.wsgi import WSGIHandler, WSGIRequest
from django.http import (
    HttpRequest,
    HttpResponse,
    HttpResponseBase,
    HttpResponseNotAllowed,
    HttpResponseNotFound,
)

from config.monitoring import health, logs

logger = logging.getLogger(logs.REQUESTS)

_METHODS = frozenset(map(str, HTTPMethod))


class WatchedHandler(WSGIHandler):
    def __init__(self) -> None:
        super().__init__()
        readiness = health.Readiness()
        self._own: dict[str, Callable[[HttpRequest], HttpResponse]] = {
            "/healthz": health.alive,
            "/readyz": readiness,
            "/metrics": lambda request: HttpResponseNotFound(),
        }
        self._traffic = None
        if settings.METRICS_TOKEN:
            from config.monitoring.metrics import Metrics  # deferred: most servers count nothing

            self._own["/metrics"] = metrics = Metrics(readiness)
            self._traffic = metrics.traffic

    def __call__(self, environ: Any, start_response: Any) -> Any:
        """A proxy or a container asks by any host name and without TLS, which Django refuses."""
        if (view := self._own.get(environ.get("PATH_INFO"))) is None:
            return super().__call__(environ, start_response)
        request, reading = WSGIRequest(environ), ("GET", "HEAD")
        response = view(request) if request.method in reading else HttpResponseNotAllowed(reading)
        response["Cache-Control"], response["Content-Length"] = "no-store", len(response.content)
        start_response(f"{response.status_code} {response.reason_phrase}", [*response.items()])
        return [] if request.method == "HEAD" else [response.content]

    def get_response(self, request: HttpRequest) -> HttpResponseBase:
        began, own_id = time.perf_counter(), os.urandom(8).hex()
        outer = logs.request_id.set(own_id)
        try:
            response = super().get_response(request)
        finally:
            logs.request_id.reset(outer)
        seconds, status = time.perf_counter() - began, response.status_code
        response["X-Request-ID"] = own_id
        # Only our own words: an address can be a secret, and a stranger's labels have no end.
        route, method = _route(request), request.method if request.method in _METHODS else "other"
        if self._traffic:
            self._traffic.count(route, method, status, seconds)
        if logger.isEnabledFor(logging.INFO):
            facts = {"method": method, "route": route, "status": status}
            facts |= {"ms": round(seconds * 1000, 1), "request_id": own_id}
            logger.info("%(method)s %(route)s %(status)s %(ms)s ms", facts, extra=facts)
        return response


def _route(request: HttpRequest) -> str:
    if request.resolver_match:
        return f"/{request.resolver_match.route}"
    return "static" if request.path.startswith(settings.STATIC_URL) else "other"
