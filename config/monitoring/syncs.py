"""The campaigns that are being kept in step with a marketplace."""

from django.db.models import QuerySet
from django.db.models.functions import Coalesce, Now

from annotation.models import Campaign

SYNC_AGE = Now() - Coalesce("synced_at", "next_sync_at")  # or, with none yet, since it was due


def syncing() -> QuerySet[Campaign]:
    return Campaign.objects.filter(next_sync_at__isnull=False, study__published=True)
