"""Annotators, the work that they hold, and what they said."""

from typing import Any

from django.db import models
from django.db.models import Q

from accounts.models import Project
from annotation.models.campaigns import Posting
from annotation.models.studies import Item, Study


class Person(models.Model):
    """Who a pseudonym is on a marketplace. Nothing refers to this row, so it can be erased."""

    project = models.ForeignKey(Project, models.CASCADE, related_name="+", db_index=False)
    site = models.CharField(max_length=40)
    platform_id = models.CharField(max_length=100)
    pseudonym = models.CharField(max_length=40, unique=True)

    class Meta:
        constraints = [
            models.UniqueConstraint(fields=["project", "site", "platform_id"], name="one_person")
        ]

    def __str__(self) -> str:
        return self.pseudonym


class Erased(models.Model):
    """What stands in for an erased Person, so that a sync or an import does not make one anew."""

    project = models.ForeignKey(Project, models.CASCADE, related_name="+")
    site = models.CharField(max_length=40)
    fingerprint = models.CharField(max_length=64, db_index=True)  # a keyed hash of the platform id
    pseudonym = models.CharField(max_length=40, unique=True)

    def __str__(self) -> str:
        return self.pseudonym


class Annotator(models.Model):
    """Someone who has consented. Nothing here says who they are."""

    class Stage(models.TextChoices):
        INSTRUCTIONS = "instructions"
        QUALIFYING = "qualifying"
        UNQUALIFIED = "unqualified"
        WORKING = "working"
        STOPPED = "stopped"
        WITHDRAWN = "withdrawn"
        REVOKED = "revoked"  # their address opens nothing, and their answers stand

    FINISHED = (Stage.UNQUALIFIED, Stage.WITHDRAWN, Stage.REVOKED)

    study = models.ForeignKey(Study, models.CASCADE, related_name="annotators", db_index=False)
    pseudonym = models.CharField(max_length=40)
    completion_code = models.CharField(max_length=20)
    consented_at = models.DateTimeField(auto_now_add=True)
    stage = models.CharField(max_length=20, choices=Stage, default=Stage.INSTRUCTIONS)
    answered = models.PositiveIntegerField(default=0)
    recent_groups = models.TextField(blank=True)  # of the items last answered, spaces between
    checks_answered = models.PositiveIntegerField(default=0)  # on a link; others are dealt theirs
    excluded = models.BooleanField(default=False)
    reviewed = models.BooleanField(default=False)  # a researcher's word, which no rule overrides

    class Meta:
        ordering = ["id"]
        constraints = [
            models.UniqueConstraint(fields=["study", "pseudonym"], name="one_annotator_a_pseudonym")
        ]

    def __str__(self) -> str:
        return self.pseudonym


class Lease(models.Model):
    """An item shown to an annotator and not yet answered. Until it lapses, it holds a place."""

    study = models.ForeignKey(Study, models.CASCADE, related_name="leases", db_index=False)
    annotator = models.ForeignKey(Annotator, models.CASCADE, related_name="+", db_index=False)
    item = models.ForeignKey(Item, models.CASCADE, related_name="+")
    shown_at = models.DateTimeField()
    expires_at = models.DateTimeField(null=True)  # None once its place has gone back to the pool

    class Meta:
        constraints = [
            models.UniqueConstraint(fields=["annotator", "item"], name="one_lease_of_an_item")
        ]
        indexes = [models.Index(fields=["study", "expires_at"], name="leases_by_expiry")]

    def __str__(self) -> str:
        return f"{self.item} for {self.annotator}"


class Assignment(models.Model):
    """One person's attempt at one paid task. MTurk gives an abandoned one's id to the next."""

    class State(models.TextChoices):
        WORKING = "working"
        SAVED = "saved"  # we have every answer, and the marketplace has not confirmed it
        LAPSED = "lapsed"  # by our clock
        RETURNED = "returned"  # or timed out, or never known to the marketplace
        SUBMITTED = "submitted"
        APPROVED = "approved"
        REJECTED = "rejected"

    class Decision(models.TextChoices):
        APPROVE = "approve"
        REJECT = "reject"

    LIVE = (State.WORKING, State.SAVED)  # these hold a place on each of their items
    CONFIRMED = (State.SUBMITTED, State.APPROVED, State.REJECTED)
    # We have every answer, and the marketplace has not said that the task was handed in.
    UNCONFIRMED = Q(state__in=[State.SAVED, State.LAPSED, State.RETURNED], complete=True)
    ASKS_TO_WITHDRAW = Q(withdrawn=True) & ~Q(annotator__stage=Annotator.Stage.WITHDRAWN)

    study = models.ForeignKey(Study, models.CASCADE, related_name="assignments", db_index=False)
    posting = models.ForeignKey(Posting, models.CASCADE, related_name="assignments", db_index=False)
    annotator = models.ForeignKey(Annotator, models.CASCADE, related_name="assignments")
    remote_id = models.CharField(max_length=100)
    items: models.JSONField[list[int]] = models.JSONField()  # numbers, checks too, in order
    size = models.PositiveSmallIntegerField()  # without the checks
    answered = models.PositiveSmallIntegerField(default=0)
    complete = models.BooleanField(default=False)  # by our own records, whatever code they gave
    state = models.CharField(max_length=20, choices=State)
    extra = models.BooleanField(default=False)  # approved after its place went to someone else
    # Asked for on its page, before the marketplace had said whose task this is.
    withdrawn = models.BooleanField(default=False, db_default=False)
    shown_at = models.DateTimeField()  # of the item on screen
    expires_at = models.DateTimeField(null=True)
    seconds = models.FloatField(null=True)  # as the marketplace measured it

    screened = models.BooleanField(default=False)
    # The intent, stored before the marketplace is asked and cleared once it has answered.
    decision = models.CharField(max_length=20, choices=Decision, blank=True)
    ground = models.CharField(max_length=20, blank=True)
    message = models.TextField(blank=True)
    problem = models.TextField(blank=True)  # the marketplace's refusal

    class Meta:
        ordering = ["id"]
        constraints = [
            models.UniqueConstraint(fields=["study", "remote_id", "annotator"], name="one_attempt")
        ]
        indexes = [
            models.Index(fields=["posting", "state"], name="assignments_of_a_posting"),
            models.Index(fields=["study", "state"], name="assignments_by_state"),
            models.Index(fields=["study", "decision"], name="assignments_by_decision"),
        ]

    def __str__(self) -> str:
        return f"task {self.pk}"


class Answer(models.Model):
    class State(models.TextChoices):
        COUNTED = "counted"
        UNCONFIRMED = "unconfirmed"  # its marketplace has not yet vouched for it
        SURPLUS = "surplus"  # late, repeated, or part of a task that was given up
        EXCLUDED = "excluded"
        WITHDRAWN = "withdrawn"  # by its annotator; it is never exported
        CHECK = "check"
        REPORTED = "reported"  # in place of an answer

    study = models.ForeignKey(Study, models.CASCADE, related_name="answers")
    item = models.ForeignKey(Item, models.CASCADE, related_name="answers")
    annotator = models.ForeignKey(Annotator, models.CASCADE, related_name="answers", db_index=False)
    assignment = models.ForeignKey(
        Assignment, models.CASCADE, null=True, related_name="answers", db_index=False
    )
    question = models.CharField(max_length=50)
    repeat = models.PositiveIntegerField(db_default=0)  # fixed tasks can show someone an item again
    value: models.JSONField[Any] = models.JSONField()
    entered = models.TextField()  # as the annotator put it
    state = models.CharField(max_length=20, choices=State)
    shown_at = models.DateTimeField()
    answered_at = models.DateTimeField()

    class Meta:
        constraints = [
            models.UniqueConstraint(
                fields=["annotator", "item", "question", "repeat"],
                name="one_answer_from_an_annotator",
            ),
            models.CheckConstraint(
                condition=Q(repeat=0) | ~Q(state="counted"), name="a_repeat_never_counts"
            ),
        ]
        indexes = [
            models.Index(
                fields=["assignment"],
                condition=Q(assignment__isnull=False),
                name="answers_of_an_assignment",
            ),
            models.Index(
                fields=["study", "state"], condition=~Q(state="counted"), name="answers_not_counted"
            ),
        ]

    def __str__(self) -> str:
        return self.entered


class Note(models.Model):
    """An annotator's comment, or their report of an item."""

    class Kind(models.TextChoices):
        COMMENT = "comment"
        BROKEN = "broken"
        OFFENSIVE = "offensive"

    study = models.ForeignKey(Study, models.CASCADE, related_name="notes")
    annotator = models.ForeignKey(Annotator, models.CASCADE, related_name="notes")
    item = models.ForeignKey(Item, models.CASCADE, null=True, related_name="+")
    kind = models.CharField(max_length=20, choices=Kind)
    text = models.TextField(blank=True)
    at = models.DateTimeField(auto_now_add=True)

    class Meta:
        ordering = ["-id"]

    def __str__(self) -> str:
        return self.text or self.kind
