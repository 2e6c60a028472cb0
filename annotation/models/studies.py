from functools import cached_property
from typing import Any, Self

from django.conf import settings
from django.db import models
from django.db.models import F, Q
from django.urls import reverse
from django.utils import timezone

from accounts.models import Stored
from tacomet.languages import LANGUAGES


class Study(Stored):
    page = "study"

    class State(models.TextChoices):
        DRAFT = "draft"
        OPEN = "open"
        PAUSED = "paused"
        CLOSED = "closed"

    task = models.CharField(max_length=50)
    language = models.CharField(max_length=8, choices=list(LANGUAGES.items()))
    # Its options, its checks, and the words that annotators are asked in. No release changes them.
    plan: models.JSONField[dict[str, Any]] = models.JSONField()
    systems = models.ManyToManyField("generation.GenerationSet", related_name="studies")
    item_count = models.PositiveIntegerField()

    state = models.CharField(max_length=20, choices=State, default=State.DRAFT)
    channel = models.CharField(max_length=20, blank=True)
    invite_token = models.CharField(max_length=40, unique=True)
    invite_key = models.CharField(max_length=40, default="", db_default="")  # once replaced
    invite_expires_at = models.DateTimeField(null=True)
    addresses_expire_at = models.DateTimeField(null=True)  # annotators' own; set on closing
    launched_at = models.DateTimeField(null=True)
    rehearsal_of = models.ForeignKey("self", models.CASCADE, null=True, related_name="rehearsals")
    reuses = models.ForeignKey("self", models.RESTRICT, null=True, related_name="reused_by")

    class Meta(Stored.Meta):
        verbose_name_plural = "studies"

    def reason_to_stay_listed(self) -> str:
        is_running = self.state in (self.State.OPEN, self.State.PAUSED)
        return f"{self.name} is {self.state}. Close it first." if is_running else ""

    @property
    def simulated(self) -> bool:
        return self.rehearsal_of_id is not None

    @property
    def on_marketplace(self) -> bool:
        return self.channel not in ("", "link", "file")

    @property
    def original(self) -> Study:
        """A rehearsal has items of its own, but its systems and sources are the original's."""
        return self.rehearsal_of or self

    @cached_property
    def items_to_ask(self) -> int:
        """Without those that are carried over."""
        return self.items.to_buy().count() if self.reuses_id else self.item_count

    @property
    def invite_path(self) -> str:
        return reverse("invite", args=[self.invite_token])

    @property
    def invite_url(self) -> str | None:
        query = f"?key={self.invite_key}" if self.invite_key else ""
        return settings.PUBLIC_URL + self.invite_path + query if self.channel == "link" else None

    @property
    def invite_has_expired(self) -> bool:
        return self.invite_expires_at is not None and self.invite_expires_at <= timezone.now()


class ItemQuerySet(models.QuerySet["Item"]):
    def with_room(self) -> Self:
        return self.filter(role=Item.Role.ASKED, taken__lt=F("quota"))

    def lacking(self) -> Self:
        """Those that are being asked, and are short of answers."""
        return self.filter(role=Item.Role.ASKED, counted__lt=F("quota"))

    def to_buy(self) -> Self:
        """Those that this study's own crowd answers, now or later."""
        return self.filter(role__in=[Item.Role.ASKED, Item.Role.LATER, Item.Role.HELD])


class Item(models.Model):
    """What an annotator sees. Generations that look the same share one."""

    class Role(models.TextChoices):
        ASKED = "asked"
        LATER = "later"  # after the pilot
        HELD = "held"  # reported twice, so no more is spent on it until the researcher says
        WITHDRAWN = "withdrawn"
        CARRIED = "carried"  # not asked here: an earlier study's answers stand for it
        # Checks. They have no quota and stand for no generation, so no figure can include them.
        GOLD = "gold"
        ATTENTION = "attention"
        QUALIFICATION = "qualification"

    study = models.ForeignKey(Study, models.CASCADE, related_name="items", db_index=False)
    number = models.PositiveIntegerField()  # from 1, in an order that tells nothing of the system
    content: models.JSONField[dict[str, str]] = models.JSONField()
    content_hash = models.CharField(max_length=64)
    group = models.PositiveIntegerField()  # equal for items of one head
    # Under adaptive collection, only the answers that are sure to be needed so far.
    quota = models.PositiveSmallIntegerField()
    taken = models.PositiveSmallIntegerField(db_default=0)  # counted answers and held places
    counted = models.PositiveSmallIntegerField(db_default=0)
    role = models.CharField(max_length=20, choices=Role, db_default=Role.ASKED.value)
    cleared = models.BooleanField(db_default=False)  # by the researcher, in spite of reports
    expected: models.JSONField[dict[str, Any] | None] = models.JSONField(null=True)  # of a check
    # The study whose answers to the same content it carries. In the overlap it is asked as well.
    carried_from = models.ForeignKey(
        Study, models.RESTRICT, null=True, related_name="+", db_index=False
    )
    in_overlap = models.BooleanField(db_default=False)
    # By question, the labels on which adaptive collection's stronger form stopped.
    settled_as: models.JSONField[dict[str, str] | None] = models.JSONField(null=True)

    objects = ItemQuerySet.as_manager()

    class Meta:
        ordering = ["number"]
        constraints = [
            models.UniqueConstraint(fields=["study", "number"], name="one_item_a_number"),
            models.CheckConstraint(
                condition=Q(counted__lte=F("taken"), taken__lte=F("quota")), name="within_quota"
            ),
        ]
        indexes = [
            models.Index(
                fields=["study", "number"],
                condition=Q(role="asked", taken__lt=F("quota")),
                name="items_with_room",
            )
        ]

    def __str__(self) -> str:
        return f"item {self.number}"


class ItemSource(models.Model):
    """A generation in a study, and the item that stands for it. A blank one has none."""

    study = models.ForeignKey(Study, models.CASCADE, related_name="sources")
    generation = models.ForeignKey("generation.Generation", models.PROTECT, related_name="+")
    item_number = models.PositiveIntegerField(null=True)

    def __str__(self) -> str:
        return f"generation {self.generation_id} as item {self.item_number}"


class CrowdFit(models.Model):
    """What adaptive collection's stronger form knows of a study's annotators."""

    study = models.OneToOneField(Study, models.CASCADE, primary_key=True, related_name="+")
    stamp = models.CharField(max_length=16)  # new with each fit, so that processes can keep a copy
    answers = models.PositiveIntegerField()  # that counted at the time
    crowds: models.JSONField[dict[str, Any]] = models.JSONField()  # by question

    def __str__(self) -> str:
        return f"fit on {self.answers} answers"


class Event(models.Model):
    """A dated line in a study's log: an amendment, a decision, or someone who was turned away."""

    study = models.ForeignKey(Study, models.CASCADE, related_name="events", db_index=False)
    at = models.DateTimeField(auto_now_add=True)
    kind = models.CharField(max_length=30)
    subject = models.CharField(max_length=100, blank=True)
    text = models.TextField()

    class Meta:
        ordering = ["-id"]
        indexes = [models.Index(fields=["study", "subject"], name="events_by_subject")]

    def __str__(self) -> str:
        return f"{self.kind}: {self.text}"
