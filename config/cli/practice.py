import errno
import threading

import click
from django.conf import settings
from filelock import FileLock, Timeout

from annotation.channels import practice_port
from annotation.practice.crowd import Crowd
from annotation.practice.server import PracticeServer
from annotation.practice_key import AnswerKey
from config.home import practice_state
from config.startup import migrate
from tacomet.errors import InputError
from tacomet.files import replacing
from worker.stopping import on_stop_signal

_SHARE = click.FloatRange(0, 0.9)


@click.command()
@click.option("--dropout", type=_SHARE, default=0.2, help="The share of tasks that are abandoned.")
@click.option("--careless", type=_SHARE, default=0.05, help="The share of people who do not read.")
@click.option("--throttle", type=_SHARE, default=0.0, help="The share of requests turned away.")
@click.option("--drop", type=_SHARE, default=0.0, help="The share of replies that are lost.")
@click.option("--pause", type=click.FloatRange(0, 60), default=0.02, help="Seconds between pages.")
@click.option("--standby", is_flag=True, hidden=True)
def practice(
    dropout: float, careless: float, throttle: float, drop: float, pause: float, standby: bool
) -> None:
    """Run the practice marketplaces and their simulated annotators, on loopback.

    `serve` runs them with these defaults. For other settings, start this first. Beside `web`,
    run it on the web host, with TACOMET_PRACTICE_URL set for every process.
    """
    migrate()
    stopping, home = threading.Event(), settings.TACOMET_HOME
    on_stop_signal(stopping.set)
    lock = FileLock(home / "practice.lock")
    while not _acquired(lock):
        if not standby:
            raise InputError("The practice marketplaces are running. Start this before `serve`.")
        if stopping.wait(1):
            return
    with _listening() as server:
        server.faults.throttle, server.faults.drop = throttle, drop
        crowd = Crowd(server, dropout=dropout, careless=careless, answer_key=AnswerKey())
        with replacing(settings.PRACTICE_ADDRESS_FILE) as file:
            file.write(server.url.encode())
        try:
            if not standby:
                click.echo(f"The practice marketplaces are at {server.url}. Ctrl-C stops them.")
            with crowd.running(pause=pause):
                stopping.wait()
        finally:
            settings.PRACTICE_ADDRESS_FILE.unlink(missing_ok=True)


def _listening() -> PracticeServer:
    port = practice_port()
    try:
        return PracticeServer(port=port, state_file=practice_state(settings.TACOMET_HOME))
    except OSError as error:
        if error.errno not in (errno.EADDRINUSE, errno.EACCES):
            raise
        raise InputError(
            f"TACOMET_PRACTICE_URL: cannot listen on port {port} ({error.strerror})."
        ) from None


def _acquired(lock: FileLock) -> bool:
    try:
        lock.acquire(blocking=False)
    except Timeout:
        return False
    return True
