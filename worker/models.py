from typing import Any

from django.db import models
from django.urls import reverse

from accounts.models import Project


class Job(models.Model):
    class Queue(models.TextChoices):
        MODELS = "models"  # hours of work, which must not hold up anything else
        INTERACTIVE = "interactive"  # seconds of work, while someone waits
        DEFAULT = "default"

    class State(models.TextChoices):
        QUEUED = "queued"
        RUNNING = "running"
        STOPPED = "stopped"  # by Ctrl-C; it keeps its checkpoint, as a failed job does
        FAILED = "failed"
        CANCELLED = "cancelled"
        DONE = "done"

    ACTIVE = (State.QUEUED, State.RUNNING)
    RESUMABLE = (State.STOPPED, State.FAILED)
    UNFINISHED = (*ACTIVE, *RESUMABLE)

    project = models.ForeignKey(Project, models.PROTECT, related_name="+")
    parent = models.ForeignKey("self", models.SET_NULL, null=True, related_name="steps")
    kind = models.CharField(max_length=50)
    title = models.TextField()
    arguments: models.JSONField[dict[str, Any]] = models.JSONField()
    key = models.CharField(max_length=64)  # equal for jobs that would do the same work
    queue = models.CharField(max_length=20)  # its kind's, or one of that queue's GPU lanes
    gpus = models.PositiveSmallIntegerField(default=0, db_default=0)  # how many it would use
    needs_gpu = models.BooleanField(default=False, db_default=False)  # so a CPU will not do
    state = models.CharField(max_length=20, choices=State, default=State.QUEUED, db_index=True)
    cancel_requested = models.BooleanField(default=False)
    spends = models.BooleanField(default=False, db_default=False)  # so only an owner may resume it

    # Each claim takes the next attempt number, and only its holder may write or publish.
    attempt = models.PositiveIntegerField(default=0)
    times_lost = models.PositiveIntegerField(default=0)  # since it last got further than before
    furthest = models.PositiveBigIntegerField(default=0, db_default=0)
    host = models.CharField(max_length=255, blank=True)
    pid = models.PositiveIntegerField(null=True)

    created_at = models.DateTimeField(auto_now_add=True)
    sent_at = models.DateTimeField(null=True)
    started_at = models.DateTimeField(null=True)
    heartbeat_at = models.DateTimeField(null=True)
    finished_at = models.DateTimeField(null=True)

    phase = models.TextField(blank=True)
    done = models.PositiveBigIntegerField(default=0)
    total = models.PositiveBigIntegerField(default=0)
    seconds_left = models.FloatField(null=True)

    result: models.JSONField[dict[str, Any]] = models.JSONField(default=dict)
    error = models.TextField(blank=True)
    input_at_fault = models.BooleanField(default=False)

    class Meta:
        ordering = ["-id"]
        constraints = [
            models.UniqueConstraint(
                fields=["project", "key"],
                condition=~models.Q(state__in=["done", "cancelled"]),
                name="one_unfinished_job_for_the_same_work",
            )
        ]

    def __str__(self) -> str:
        return self.title

    def get_absolute_url(self) -> str:
        return reverse("job", args=[self.pk])

    @property
    def is_active(self) -> bool:
        return self.state in self.ACTIVE

    @property
    def is_resumable(self) -> bool:
        return self.state in self.RESUMABLE

    @property
    def seconds_taken(self) -> float | None:
        if self.started_at is None or self.finished_at is None:
            return None
        return (self.finished_at - self.started_at).total_seconds()


class HeldGpu(models.Model):
    """It is free again as soon as its job is not running."""

    uuid = models.CharField(max_length=100, unique=True)
    job = models.ForeignKey(Job, models.CASCADE, related_name="+")

    def __str__(self) -> str:
        return self.uuid


class Part(models.Model):
    """A piece of a job's work that any worker may do. It lasts as long as the job's scratch."""

    job = models.ForeignKey(Job, models.CASCADE, related_name="parts", db_index=False)
    number = models.PositiveIntegerField()
    setup = models.CharField(max_length=64)  # what, besides the job, its result depends on
    holder = models.ForeignKey(Job, models.SET_NULL, null=True, related_name="+")
    result: models.JSONField[Any] = models.JSONField(null=True)

    class Meta:
        ordering = ["number"]
        constraints = [models.UniqueConstraint(fields=["job", "number"], name="one_row_a_part")]

    def __str__(self) -> str:
        return f"part {self.number + 1}"


class LogLine(models.Model):
    job = models.ForeignKey(Job, models.CASCADE, related_name="log")
    at = models.DateTimeField(auto_now_add=True)
    text = models.TextField()

    class Meta:
        ordering = ["id"]

    def __str__(self) -> str:
        return self.text


class LossPoint(models.Model):
    job = models.ForeignKey(Job, models.CASCADE, related_name="losses", db_index=False)
    step = models.PositiveIntegerField()
    loss = models.FloatField()

    class Meta:
        constraints = [models.UniqueConstraint(fields=["job", "step"], name="one_loss_a_step")]

    def __str__(self) -> str:
        return f"step {self.step}: {self.loss}"


class Snapshot(models.Model):
    """What a page showed when it was last worked out. Any of them may be thrown away."""

    project = models.ForeignKey(Project, models.CASCADE, related_name="+")
    key = models.CharField(max_length=64, unique=True)
    stamp = models.CharField(max_length=64)
    content: models.JSONField[Any] = models.JSONField()
    taken_at = models.DateTimeField()

    def __str__(self) -> str:
        return f"snapshot of {self.taken_at}"


class Worker(models.Model):
    """A process that takes jobs from queues, as it last reported itself."""

    host = models.CharField(max_length=255)
    pid = models.PositiveIntegerField()
    queues: models.JSONField[list[str]] = models.JSONField()
    devices: models.JSONField[list[str]] = models.JSONField()
    seen_at = models.DateTimeField()

    class Meta:
        ordering = ["host", "pid"]
        constraints = [models.UniqueConstraint(fields=["host", "pid"], name="one_row_a_worker")]

    def __str__(self) -> str:
        return f"{self.host}, process {self.pid}"


class Upload(models.Model):
    """A file that was sent to a page or the API. It expires unless another row holds on to it."""

    project = models.ForeignKey(Project, models.CASCADE, related_name="+")
    sender = models.CharField(max_length=150, default="")
    name = models.CharField(max_length=255)
    sha256 = models.CharField(max_length=64)
    size = models.PositiveBigIntegerField()
    storage_key = models.CharField(max_length=100)
    used_at = models.DateTimeField(db_index=True)

    def __str__(self) -> str:
        return self.name


class Hook(models.Model):
    """A project's choice of one of the webhooks that the server's settings name."""

    project = models.ForeignKey(Project, models.CASCADE, related_name="+")
    name = models.CharField(max_length=100)

    class Meta:
        constraints = [models.UniqueConstraint(fields=["project", "name"], name="hooked_once")]

    def __str__(self) -> str:
        return self.name


class Notice(models.Model):
    """Something that one recipient is to be told, once."""

    class Way(models.TextChoices):
        EMAIL = "email"
        WEBHOOK = "webhook"

    project = models.ForeignKey(Project, models.CASCADE, related_name="+", db_index=False)
    key = models.CharField(max_length=100)  # equal for notices of the same occurrence
    way = models.CharField(max_length=10, choices=Way)
    recipient = models.CharField(max_length=254)  # an email address, or a webhook's name
    event = models.CharField(max_length=30)
    text = models.TextField()
    page = models.CharField(max_length=100)
    created_at = models.DateTimeField(auto_now_add=True)
    due_at = models.DateTimeField(null=True, db_index=True)  # None once sent or given up
    tries = models.PositiveSmallIntegerField(default=0)
    problem = models.TextField(blank=True)  # of the last try

    class Meta:
        ordering = ["-id"]
        constraints = [
            models.UniqueConstraint(fields=["project", "key", "way", "recipient"], name="told_once")
        ]

    def __str__(self) -> str:
        return self.text
