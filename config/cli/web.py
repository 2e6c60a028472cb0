import logging

import click

from config import home, server
from tacomet.errors import TacometError

logger = logging.getLogger(__name__)


@click.command()
@click.option("--port", type=click.IntRange(1, 65535), default=home.DEFAULT_PORT)
@click.option("--host", default="127.0.0.1", help="Any other needs TACOMET_PUBLIC_URL to be set.")
@click.option(
    "--workers",
    type=click.IntRange(1),
    help="Processes, each with four threads. By default one a core, and four at most.",
)
def web(port: int, host: str, workers: int | None) -> None:
    """Serve the dashboard, the task pages and the API, for a proxy that holds the certificate.

    Jobs wait for `tacomet worker`, and `tacomet sign-in` prints the first link.
    """
    from worker.celery import open_broker  # deferred: slow to import

    listener = server.open_site(host, port)
    try:
        open_broker()
    except TacometError as error:  # annotators need no broker, so they are not kept waiting
        logger.warning("%s Jobs wait for it.", error)
    server.become_web_server(listener, workers)
