"""Marketplaces, language services, webhooks and mail."""

import os
import re
from contextlib import suppress
from typing import Any
from urllib.parse import urlsplit

from config.settings.place import TACOMET_HOME, env, public, seconds_in
from tacomet.errors import InputError

SYNC_SECONDS = seconds_in("TACOMET_SYNC_SECONDS", 30)
ENDPOINTS = {
    ("prolific", "live"): env.str("TACOMET_PROLIFIC_ENDPOINT", default=""),
    ("mturk", "live"): env.str("TACOMET_MTURK_ENDPOINT", default=""),
    ("mturk", "sandbox"): env.str("TACOMET_MTURK_SANDBOX_ENDPOINT", default=""),
}
PRACTICE_ADDRESS_FILE = TACOMET_HOME / "practice-address"
PRACTICE_URL = env.str("TACOMET_PRACTICE_URL", default="")
PROLIFIC_TOKEN = os.environ.get("PROLIFIC_TOKEN", "").strip()
PROLIFIC_WORKSPACE = os.environ.get("PROLIFIC_WORKSPACE", "").strip()
# Each name's address and key. A key is only ever sent to the address that stands beside it.
TEXT_ENDPOINTS = {
    found[1].lower(): (address.strip(), os.environ.get(f"TACOMET_LLM_{found[1]}_KEY", "").strip())
    for name, address in sorted(os.environ.items())
    if (found := re.fullmatch(r"TACOMET_LLM_(\w+)_URL", name)) and address.strip()
}
TEXT_ENDPOINTS["openai"] = (
    os.environ.get("OPENAI_BASE_URL", "").strip() or "https://api.openai.com/v1",
    os.environ.get("OPENAI_API_KEY", "").strip(),
)
TEXT_ENDPOINTS["deepl"] = (  # with no address, the key tells DeepL's free and paid hosts apart
    os.environ.get("DEEPL_SERVER_URL", "").strip(),
    os.environ.get("DEEPL_AUTH_KEY", "").strip(),
)
# Each name's address and signing secret. A project chooses among them, and never names an address.
WEBHOOKS = {
    found[1].lower(): (address.strip(), os.environ.get(f"TACOMET_WEBHOOK_{found[1]}_SECRET", ""))
    for name, address in sorted(os.environ.items())
    if (found := re.fullmatch(r"TACOMET_WEBHOOK_(\w+)_URL", name)) and address.strip()
}


def _mail_server(url: str) -> dict[str, Any]:
    if not url.startswith(("smtp://", "smtp+tls://", "smtp+ssl://")):
        raise InputError("TACOMET_EMAIL_URL must look like smtp+tls://user:password@host:587")
    with suppress(ValueError):  # its text would quote a piece of the password
        if "@" not in url or "@" in urlsplit(url).netloc:  # or the user would pass for the host
            return dict(env.email_url_config(url))
    raise InputError(
        "TACOMET_EMAIL_URL: percent-encode any @, /, ?, # or bracket in its password, and give "
        "its port as a number"
    )


SENDS_EMAIL = bool(_smtp_url := env.str("TACOMET_EMAIL_URL", default=""))
_smtp = _mail_server(_smtp_url or "smtp://localhost")
MAILERS = {
    "default": {
        "BACKEND": "django.core.mail.backends.smtp.EmailBackend",
        "OPTIONS": {
            "host": _smtp["EMAIL_HOST"],
            "port": _smtp["EMAIL_PORT"],
            "username": _smtp["EMAIL_HOST_USER"],
            "password": _smtp["EMAIL_HOST_PASSWORD"],
            "use_tls": _smtp.get("EMAIL_USE_TLS", False),
            "use_ssl": _smtp.get("EMAIL_USE_SSL", False),
            "timeout": 10,
        },
    }
}
DEFAULT_FROM_EMAIL = env.str("TACOMET_EMAIL_FROM", default="") or f"tacomet@{public.hostname}"
