"""How often a thing may be tried.

A guess that could come right is counted in the database, which every process shares. The rest
only sheds load, so each process counts by itself and writes nothing. Neither needs Redis.
"""

import ipaddress
import math
import time
from dataclasses import dataclass
from functools import cache
from typing import TYPE_CHECKING

from django.conf import settings
from django.http import HttpRequest
from django.utils.crypto import salted_hmac

if TYPE_CHECKING:
    from limits.strategies import RateLimiter

_NETWORK_OF_ONE_HOST = 64  # an IPv6 host can choose the rest of its address


class TooOften(Exception):
    def __init__(self, what: str, seconds: int) -> None:
        wait = f"{math.ceil(seconds / 60)} minutes" if seconds > 60 else "a minute"
        super().__init__(f"There have been too many {what}. Try again in {wait}.")
        self.seconds = seconds


@dataclass
class Rate:
    what: str
    most: int
    minutes: int
    is_shared: bool = True

    def count(self, *who: object) -> None:
        """Raises TooOften. Call it outside any transaction."""
        from limits import RateLimitItemPerMinute  # deferred: commands load the views too

        limit, limiter = RateLimitItemPerMinute(self.most, self.minutes), _limiter(self.is_shared)
        # Hashed, so that no address is stored.
        key = salted_hmac(self.what, repr(who), algorithm="sha256").hexdigest()
        # Looking first keeps a flood from becoming a flood of writes.
        if not (limiter.test(limit, key) and limiter.hit(limit, key)):
            left = limiter.get_window_stats(limit, key).reset_time - time.time()
            raise TooOften(self.what, max(math.ceil(left), 1))


SIGN_INS = Rate("tries to sign in from your network", 100, 15)
PASSWORD_CHANGES = Rate("tries to change your password", 10, 15)
RESETS_ASKED = Rate("requests for a new password from your network", 20, 60)
RESETS_MAILED = Rate("requests for a new password for that address", 3, 60)
NEWCOMERS = Rate("new annotators from your network", 2000, 10)
MISSES = Rate("wrong links or tokens from your network", 1000, 1, is_shared=False)
API_CALLS = Rate("calls with this token", 6000, 1, is_shared=False)


def network_of(request: HttpRequest) -> str:
    """Each proxy appends whom it heard from, so anything before that is the sender's own word."""
    hops = [*request.headers.get("X-Forwarded-For", "").split(","), request.META.get("REMOTE_ADDR")]
    try:
        address = ipaddress.ip_address(str(hops[-1 - settings.PROXIES]).strip())
    except IndexError, ValueError:
        return str(hops[-1])
    if isinstance(address, ipaddress.IPv6Address):
        network = ipaddress.IPv6Network((int(address), _NETWORK_OF_ONE_HOST), strict=False)
        return str(address.ipv4_mapped or network)
    return str(address)


@cache
def _limiter(is_shared: bool) -> RateLimiter:
    from limits.storage import MemoryStorage
    from limits.strategies import FixedWindowRateLimiter

    from accounts.rate_storage import DatabaseStorage

    return FixedWindowRateLimiter(DatabaseStorage() if is_shared else MemoryStorage())
