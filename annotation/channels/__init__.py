"""The ways in which annotators arrive, and the marketplaces among them."""

import re

from django.conf import settings
from django.utils.module_loading import import_string

from annotation.channels.marketplace import Marketplace
from annotation.models import Campaign
from tacomet.errors import InputError

# Imported when asked for, since their client libraries are slow to load.
MARKETPLACES = {
    "prolific": "annotation.channels.prolific.Prolific",
    "mturk": "annotation.channels.mturk.MTurk",
}
DEFAULT_MARKETPLACE = "prolific"
CHANNELS = ("link", *MARKETPLACES, "file")


def marketplace_named(channel: str) -> type[Marketplace]:
    kind: type[Marketplace] = import_string(MARKETPLACES[channel])
    return kind


def endpoint_for(channel: str, environment: str) -> str:
    """As the settings have it now."""
    if environment == "practice":
        return _practice_address()
    rules = marketplace_named(channel).rules
    if environment not in rules.endpoints:
        raise InputError(f"{rules.title} has no {environment}. Use practice mode instead.")
    endpoint: str = settings.ENDPOINTS.get((channel, environment)) or rules.endpoints[environment]
    if environment != "live" and endpoint.rstrip("/") == rules.endpoints["live"]:
        raise InputError(f"The {environment} endpoint is set to {rules.title}'s live one.")
    return endpoint


def practice_port() -> int:
    """That TACOMET_PRACTICE_URL names, or 0 for any."""
    if not settings.PRACTICE_URL:
        return 0
    found = re.fullmatch(r"http://127\.0\.0\.1:([0-9]{1,5})/?", settings.PRACTICE_URL)
    if not found or not 0 < int(found[1]) < 2**16:
        raise InputError(
            "TACOMET_PRACTICE_URL must look like http://127.0.0.1:8001. The practice marketplaces "
            "ask for no password, so another host reaches them through a forwarded port."
        )
    return int(found[1])


def _practice_address() -> str:
    if port := practice_port():
        return f"http://127.0.0.1:{port}"
    try:
        return str(settings.PRACTICE_ADDRESS_FILE.read_text())
    except FileNotFoundError:
        raise InputError(
            "Practice mode needs `make run` or `tacomet serve` to be running."
        ) from None


def connect(campaign: Campaign) -> Marketplace:
    """In the environment that the campaign was launched in. Nothing is sent yet."""
    endpoint = campaign.endpoint or _practice_address()
    kind = marketplace_named(campaign.channel)
    return kind(campaign.environment, endpoint, campaign.key, campaign.setup)
