"""Django's WSGI handler, with the operator's addresses in front of its middleware."""

from collections.abc import Callable
from typing import Any

from django.core.handlers.wsgi import WSGIHandler, WSGIRequest
from django.http import HttpRequest, HttpResponse, HttpResponseNotAllowed

from config.monitoring import health


class WatchedHandler(WSGIHandler):
    def __init__(self) -> None:
        super().__init__()
        self._own: dict[str, Callable[[HttpRequest], HttpResponse]] = {
            "/healthz": health.alive,
            "/readyz": health.Readiness(),
        }

    def __call__(self, environ: Any, start_response: Any) -> Any:
        """A proxy or a container asks by any host name and without TLS, which Django refuses."""
        if (view := self._own.get(environ.get("PATH_INFO"))) is None:
            return super().__call__(environ, start_response)
        request, reading = WSGIRequest(environ), ("GET", "HEAD")
        response = view(request) if request.method in reading else HttpResponseNotAllowed(reading)
        response["Cache-Control"], response["Content-Length"] = "no-store", len(response.content)
        start_response(f"{response.status_code} {response.reason_phrase}", [*response.items()])
        return [] if request.method == "HEAD" else [response.content]
