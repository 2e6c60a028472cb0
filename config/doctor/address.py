"""The public address: that it leads to this installation, and safely."""

import os
import secrets
import ssl
import time
from contextlib import suppress

import httpx
from django.conf import settings
from django.core.exceptions import ObjectDoesNotExist
from django.db import DatabaseError
from django.urls import reverse

from annotation.channels.marketplace import is_loopback
from config.doctor import database
from config.doctor.findings import Finding, Findings, cause, failure, ok, warning
from config.monitoring import health, probes
from tacomet.errors import counted

_SECONDS_TO_ANSWER = 8
_FEW_DAYS = 14
_RENEW = "Renew it, as with `certbot renew`, and reload the proxy."


def check() -> Findings:
    url, challenge = settings.PUBLIC_URL, secrets.token_hex(16)
    if url.startswith("http:") and not is_loopback(url):
        yield warning(
            f"{url} has no TLS: passwords and links can be read on the way, and marketplaces "
            "refuse it.",
            "Put a proxy with a certificate in front, and name it in TACOMET_PUBLIC_URL.",
        )
    with httpx.Client(
        base_url=url,
        timeout=_SECONDS_TO_ANSWER,
        verify=ssl.create_default_context(),
        trust_env=not is_loopback(url),
    ) as client:
        try:
            with client.stream("GET", "/readyz", headers={health.CHALLENGE: challenge}) as reply:
                if tls := reply.extensions["network_stream"].get_extra_info("ssl_object"):
                    yield _expiry(ssl.cert_time_to_seconds(tls.getpeercert()["notAfter"]))
                if stranger := _stranger(reply, challenge):
                    yield stranger
                    return
                reply.read()
            down = [name for name, state in reply.json().items() if state != "ok"]
            page = client.get(reverse(settings.LOGIN_URL))
        except httpx.TransportError as error:
            yield _unreached(url, error)
            return
    if down:
        yield failure(
            f"The web server at {url} cannot use its {' or '.join(down)}.",
            "Run `tacomet doctor` on its host, with its settings.",
        )
    elif page.status_code != 200:
        yield failure(
            f"{url} is this installation, but its sign-in page gives HTTP {page.status_code}.",
            "Have the proxy send Host and X-Forwarded-Proto, and give the web server the same "
            "TACOMET_PUBLIC_URL.",
        )
    elif is_loopback(url):
        yield ok(f"{url} answers as this installation, on this machine only.")
    else:
        yield ok(f"{url} answers as this installation.")


def _expiry(ends: float) -> Finding:
    days = int((ends - time.time()) // 86_400)
    text = f"Its certificate is trusted, and good for {counted(days, 'more day')}."
    return warning(text, _RENEW) if days < _FEW_DAYS else ok(text)


def _stranger(reply: httpx.Response, challenge: str) -> Finding | None:
    url, proofs = settings.PUBLIC_URL, reply.headers
    if health.KEY_PROOF not in proofs:
        return failure(
            f"What answers at {url}/readyz is not TaCOMET Lab (HTTP {reply.status_code}).",
            "Start the web server, and have the proxy pass every path to it.",
        )
    if proofs[health.KEY_PROOF] != health.proof(challenge):
        return failure(
            f"The server at {url} has another secret key, so it refuses links signed here.",
            "Give every host the same TACOMET_SECRET_KEY, or correct TACOMET_PUBLIC_URL.",
        )
    if theirs := proofs.get(health.DATABASE_PROOF):
        with suppress(DatabaseError, ObjectDoesNotExist):  # the database's own check names it
            if not database.exists() or theirs != health.proof(challenge, probes.database()):
                return failure(
                    f"The server at {url} uses another database.",
                    "Give every host the same DATABASE_URL, or correct TACOMET_PUBLIC_URL.",
                )
    return None


def _unreached(url: str, error: httpx.TransportError) -> Finding:
    beneath: BaseException | None = error
    while beneath and not isinstance(beneath, ssl.SSLCertVerificationError):
        beneath = beneath.__cause__ or beneath.__context__
    if isinstance(beneath, ssl.SSLCertVerificationError):
        return failure(
            f"Browsers will refuse the certificate of {url}: {beneath.verify_message.rstrip('.')}.",
            "Give the proxy a current one for this name, with its whole chain, as certbot does.",
        )
    if not os.environ.get("TACOMET_PUBLIC_URL"):
        return warning(
            f"No server is running at {url}, and there is no public address.",
            "Run `tacomet serve`. For annotators elsewhere, set TACOMET_PUBLIC_URL first.",
        )
    return failure(
        f"{url} does not answer: {cause(error)}",
        "Start the web server and the proxy, and check the name's DNS record and the firewall.",
    )
