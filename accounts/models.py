from typing import Any, ClassVar, Self

from django.contrib.auth.models import AbstractUser
from django.db import models
from django.urls import reverse

NAME_LENGTH = 100


class User(AbstractUser):
    """An invited user's name is their email address. A superuser may make projects."""

    # Part of what a password link signs, so raising it ends those that are out.
    times_revoked = models.PositiveIntegerField(default=0, db_default=0)


class Role(models.IntegerChoices):
    """Each may do all that the one before it may."""

    VIEWER = 1, "viewer"
    RESEARCHER = 2, "researcher"
    OWNER = 3, "owner"


class Project(models.Model):
    name = models.CharField(max_length=NAME_LENGTH, unique=True)
    created_at = models.DateTimeField(auto_now_add=True)

    def __str__(self) -> str:
        return self.name


class Membership(models.Model):
    project = models.ForeignKey(Project, models.CASCADE, related_name="memberships")
    user = models.ForeignKey(User, models.CASCADE, related_name="memberships")
    role = models.PositiveSmallIntegerField(choices=Role)
    wants_email = models.BooleanField(default=False)

    class Meta:
        ordering = ["id"]
        constraints = [models.UniqueConstraint(fields=["project", "user"], name="one_role")]

    def __str__(self) -> str:
        return f"{self.user} in {self.project}"


class Invitation(models.Model):
    """Deleted when accepted or withdrawn."""

    project = models.ForeignKey(Project, models.CASCADE, related_name="invitations")
    email = models.EmailField(max_length=150)
    role = models.PositiveSmallIntegerField(choices=Role)
    invited_by = models.ForeignKey(User, models.CASCADE, null=True, related_name="+")
    token_hash = models.CharField(max_length=64, unique=True)
    expires_at = models.DateTimeField()

    class Meta:
        ordering = ["id"]
        constraints = [models.UniqueConstraint(fields=["project", "email"], name="invited_once")]

    def __str__(self) -> str:
        return self.email


class ApiToken(models.Model):
    """It acts as its user in one project, with their role or `role`, whichever is less."""

    membership = models.ForeignKey(Membership, models.CASCADE, related_name="tokens")
    name = models.CharField(max_length=NAME_LENGTH)
    role = models.PositiveSmallIntegerField(choices=Role)
    token_hash = models.CharField(max_length=64, unique=True)
    created_at = models.DateTimeField(auto_now_add=True)
    last_used_at = models.DateTimeField(null=True)
    expires_at = models.DateTimeField()

    class Meta:
        ordering = ["id"]

    def __str__(self) -> str:
        return self.name


class KeyedCall(models.Model):
    """An API call that came with an idempotency key. It has no reply while it is under way."""

    membership = models.ForeignKey(Membership, models.CASCADE, related_name="+", db_index=False)
    key = models.CharField(max_length=200)
    request_hash = models.CharField(max_length=64)
    began_at = models.DateTimeField()
    reply: models.JSONField[Any] = models.JSONField(null=True)

    class Meta:
        constraints = [models.UniqueConstraint(fields=["membership", "key"], name="one_call_a_key")]

    def __str__(self) -> str:
        return self.key


class AuditEntry(models.Model):
    """Plain text throughout, so that it outlives the people and things that it names."""

    project = models.ForeignKey(Project, models.CASCADE, related_name="+", db_index=False)
    at = models.DateTimeField(auto_now_add=True)
    who = models.CharField(max_length=150)
    via = models.CharField(max_length=150)
    action = models.CharField(max_length=50)
    subject = models.TextField()
    page = models.CharField(max_length=100, blank=True)
    details = models.TextField(blank=True)

    class Meta:
        ordering = ["-id"]
        verbose_name_plural = "audit entries"
        indexes = [models.Index(fields=["project", "id"], name="audit_of_a_project")]

    def __str__(self) -> str:
        return f"{self.who}: {self.action} {self.subject}"


class SignInLink(models.Model):
    """Deleted when used. Only the token's hash is kept, so the database holds no way in."""

    user = models.ForeignKey(User, models.CASCADE)
    token_hash = models.CharField(max_length=64, unique=True)
    expires_at = models.DateTimeField()

    def __str__(self) -> str:
        return f"sign-in link for {self.user}"


class RateCount(models.Model):
    """How often something has been tried lately. The key holds only a keyed hash of by whom."""

    key = models.CharField(max_length=150, primary_key=True)
    hits = models.PositiveIntegerField()
    expires_at = models.DateTimeField(db_index=True)

    def __str__(self) -> str:
        return self.key


class PublishedManager[M: models.Model](models.Manager[M]):
    def get_queryset(self) -> models.QuerySet[M]:
        return super().get_queryset().filter(published=True)


class Stored(models.Model):
    """A named thing in a project. It stays hidden until all of its rows are written."""

    page: ClassVar[str]  # the name of its URL

    project = models.ForeignKey(Project, models.PROTECT, related_name="+")
    name = models.CharField(max_length=NAME_LENGTH)
    published = models.BooleanField(default=False)
    archived = models.BooleanField(db_default=False, default=False)  # out of lists and choices
    created_at = models.DateTimeField(auto_now_add=True)
    lineage: models.JSONField[dict[str, Any]] = models.JSONField(default=dict)
    # A hash of its inputs and settings, by which an experiment knows that a step is done.
    fingerprint = models.CharField(max_length=64, blank=True, db_index=True)

    objects: ClassVar[PublishedManager[Self]] = PublishedManager()

    class Meta:
        abstract = True
        ordering = ["-id"]
        constraints = [
            models.UniqueConstraint(
                fields=["project", "name"],
                condition=models.Q(published=True),
                name="%(app_label)s_%(class)s_name",
            )
        ]

    def __str__(self) -> str:
        return self.name

    def get_absolute_url(self) -> str:
        return reverse(self.page, args=[self.pk])

    def reason_to_stay_listed(self) -> str:
        """Why it may not be archived yet, if so."""
        return ""

    @property
    def kind_name(self) -> str:
        return str(self._meta.verbose_name)
