"""A study's dealings with a marketplace. Every amount is in cents of the campaign's currency."""

from typing import Any

from django.conf import settings
from django.db import models

from annotation.models.studies import Study
from tacomet.terms import Terms


class Campaign(models.Model):
    """How a study recruits, on any channel but a link."""

    study = models.OneToOneField(Study, models.CASCADE, primary_key=True, related_name="campaign")
    key = models.CharField(max_length=20, unique=True)  # how the marketplace's records name it
    channel = models.CharField(max_length=20)
    # Kept from the launch, so that a later change of settings cannot orphan live tasks.
    environment = models.CharField(max_length=20)
    endpoint = models.CharField(max_length=500, blank=True)
    given: models.JSONField[dict[str, Any]] = models.JSONField()
    eligibility: models.JSONField[dict[str, Any]] = models.JSONField()
    apart_from = models.ManyToManyField("self", symmetrical=False, related_name="+")
    batched = models.BooleanField()  # tasks hold fixed items, and are answered away from our pages
    per_annotator = models.PositiveIntegerField()
    most_places = models.PositiveIntegerField()

    # The task that is offered now. It changes after a pilot.
    size = models.PositiveSmallIntegerField()
    seconds = models.PositiveIntegerField()
    reward = models.PositiveIntegerField()
    cost = models.PositiveIntegerField()  # with fees
    overhead = models.FloatField(default=0)  # instructions and practice, as a number of items

    currency = models.CharField(max_length=3, blank=True)
    fee_rate = models.DecimalField(max_digits=6, decimal_places=4)
    cap = models.PositiveBigIntegerField()
    # The sums of the ledger.
    promised = models.BigIntegerField(default=0)
    paid = models.BigIntegerField(default=0)

    setup: models.JSONField[dict[str, Any]] = models.JSONField(default=dict)  # the channel's own
    prepared = models.BooleanField(default=False)
    barred: models.JSONField[list[str]] = models.JSONField(default=list)  # pseudonyms told to it
    next_sync_at = models.DateTimeField(null=True)
    synced_at = models.DateTimeField(null=True)
    problems: models.JSONField[list[str]] = models.JSONField(default=list)  # of the last sync
    shortfall = models.TextField(blank=True)  # which limit keeps it from buying what it needs
    # Set by a restore, until all that was bought and paid after the backup is in the books.
    restored_at = models.DateTimeField(null=True)
    caught_up = models.BooleanField(default=False, db_default=False)  # but for bonuses on their way
    reconciliation: models.JSONField[dict[str, Any]] = models.JSONField(default=dict)

    def __str__(self) -> str:
        return f"{self.study} on {self.channel}"

    @property
    def terms(self) -> Terms:
        return Terms.model_validate(self.given)

    @property
    def pays(self) -> bool:
        return self.channel != "file"

    @property
    def enforces_share(self) -> bool:
        """We hear of a fixed task once it is owed for. Only a chosen limit then discards it."""
        is_chosen = "share" in self.given or self.study.plan["options"]["per_annotator"]
        return not self.batched or bool(is_chosen)

    @property
    def left(self) -> int:
        return self.cap - self.promised - self.paid

    @property
    def our_address(self) -> str:
        """Where the marketplace and its people find us. Simulated ones stay on this machine."""
        return str(settings.LOCAL_URL if self.environment == "practice" else settings.PUBLIC_URL)

    @property
    def site(self) -> str:
        """Among whom a platform id is unique."""
        name = self.channel if self.pays else self.terms.layout
        return name if self.environment == "live" else f"{name} {self.environment}"


class Posting(models.Model):
    """Places on offer: a HIT, a Prolific study, or a row of a task file."""

    class State(models.TextChoices):
        OPEN = "open"
        PAUSED = "paused"
        ENDED = "ended"

    campaign = models.ForeignKey(Campaign, models.CASCADE, related_name="postings", db_index=False)
    key = models.CharField(max_length=20, unique=True)
    items: models.JSONField[list[int]] = models.JSONField(default=list)  # if batched
    held = models.PositiveSmallIntegerField(default=0)  # places that it holds on each of those
    size = models.PositiveSmallIntegerField()  # items in a task
    shown = models.PositiveSmallIntegerField()  # with its checks
    seconds = models.PositiveIntegerField()
    reward = models.PositiveIntegerField()
    cost = models.PositiveIntegerField()
    promised = models.BigIntegerField(default=0)
    created_at = models.DateTimeField()

    # What we want, stored before the marketplace is asked.
    places = models.PositiveIntegerField()
    state = models.CharField(max_length=20, choices=State, default=State.OPEN)
    tried_at = models.DateTimeField(null=True)  # the first attempt to create it
    opening_since = models.DateTimeField(null=True)  # a request to open it may be on its way

    # What the marketplace has confirmed. The state is blank while a change is under way.
    remote_id = models.CharField(max_length=100, blank=True)
    remote_places = models.PositiveIntegerField(default=0)
    remote_state = models.CharField(max_length=20, choices=State, blank=True)
    waiting = models.PositiveIntegerField(default=0)  # places that may yet be submitted
    was_full = models.BooleanField(default=False)  # and has not been seen recruiting since
    over = models.BooleanField(default=False)  # nobody else can begin
    settled = models.BooleanField(default=False)  # nothing more is expected, so nobody looks
    looked_at = models.DateTimeField()

    class Meta:
        ordering = ["id"]
        indexes = [
            models.Index(fields=["campaign", "settled", "looked_at"], name="postings_to_look_at"),
            models.Index(fields=["campaign", "remote_id"], name="postings_by_remote_id"),
        ]

    def __str__(self) -> str:
        return self.remote_id or self.key
