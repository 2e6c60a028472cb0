"""/metrics, for whoever holds TACOMET_METRICS_TOKEN. An API token sees one project, so not that."""

import logging
import shutil
from collections.abc import Iterator

from django.conf import settings
from django.http import HttpRequest, HttpResponse
from django.utils.crypto import constant_time_compare
from prometheus_client import Metric
from prometheus_client.exposition import choose_encoder

from config.monitoring.attempts import Rationed
from config.monitoring.figures import gauge, stored_figures
from config.monitoring.health import Readiness
from config.monitoring.traffic import Traffic

logger = logging.getLogger(__name__)

SECONDS_TO_WAIT, SECONDS_BETWEEN_READINGS = 5.0, 5.0


class Metrics:
    def __init__(self, readiness: Readiness) -> None:
        self.traffic, self._readiness = Traffic(), readiness
        self._stored = Rationed(
            stored_figures, seconds=SECONDS_TO_WAIT, every=SECONDS_BETWEEN_READINGS
        )

    def __call__(self, request: HttpRequest) -> HttpResponse:
        sent = request.headers.get("Authorization", "")
        if not constant_time_compare(sent, f"Bearer {settings.METRICS_TOKEN}"):
            return HttpResponse(status=401, headers={"WWW-Authenticate": "Bearer"})
        encode, content_type = choose_encoder(request.headers.get("Accept", ""))
        return HttpResponse(encode(self), content_type=content_type)

    def collect(self) -> Iterator[Metric]:
        """In an outage, what needs no database is still told."""
        yield from self.traffic.collect()
        disk = shutil.disk_usage(settings.TACOMET_HOME)
        yield gauge("disk_free_bytes", "Room on the disk of this host's home.", [], [[disk.free]])
        yield gauge("disk_size_bytes", "Size of the disk of this host's home.", [], [[disk.total]])
        is_up = self._readiness.states()
        if is_up["database"]:
            try:
                yield from self._stored.attempt().result()
            except Exception as error:
                logger.warning("The database gave no figures for /metrics: %r", error)
                is_up["database"] = False
        yield gauge("store_up", "1 if the store answers.", ["store"], is_up.items())
