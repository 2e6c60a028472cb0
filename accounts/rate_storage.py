"""The `limits` library's counters, kept in the database."""

import time
from datetime import timedelta

from django.db import DatabaseError, connection
from django.db.models import QuerySet
from django.utils import timezone
from limits.storage import Storage

from accounts.models import RateCount

_COUNT = (
    "INSERT INTO accounts_ratecount (key, hits, expires_at) VALUES (%s, %s, %s) ON CONFLICT (key)"
    " DO UPDATE SET hits = accounts_ratecount.hits + excluded.hits RETURNING hits"
)


class DatabaseStorage(Storage):
    @property
    def base_exceptions(self) -> type[Exception]:
        return DatabaseError

    def incr(self, key: str, expiry: int, amount: int = 1) -> int:
        now = timezone.now()
        if (expired := RateCount.objects.filter(expires_at__lte=now)).exists():
            expired.delete()
        until = connection.ops.adapt_datetimefield_value(now + timedelta(seconds=expiry))
        with connection.cursor() as cursor:
            cursor.execute(_COUNT, [key, amount, until])
            [(hits,)] = cursor.fetchall()
        return int(hits)

    def get(self, key: str) -> int:
        return _live(key).values_list("hits", flat=True).first() or 0

    def get_expiry(self, key: str) -> float:
        count = _live(key).first()
        return count.expires_at.timestamp() if count else time.time()

    def check(self) -> bool:
        return bool(connection.is_usable())

    def reset(self) -> int:
        return RateCount.objects.all().delete()[0]

    def clear(self, key: str) -> None:
        RateCount.objects.filter(key=key).delete()


def _live(key: str) -> QuerySet[RateCount]:
    return RateCount.objects.filter(key=key, expires_at__gt=timezone.now())
