"""One-time sign-in links. Whoever can run a command on this machine may have one."""

import secrets
from datetime import timedelta
from typing import Any

from django.conf import settings
from django.contrib.auth.hashers import make_password
from django.contrib.auth.tokens import PasswordResetTokenGenerator
from django.db import transaction
from django.db.models import F
from django.urls import reverse
from django.utils import timezone

from accounts.models import Role, SignInLink, User
from accounts.stored import default_project
from tacomet.errors import InputError, quoted
from tacomet.hashing import hash_value

FIRST_USER = "owner"
LINK_LIFETIME = timedelta(hours=24)


def new_secret(prefix: str = "") -> tuple[str, str]:
    """A secret to hand out once, and the hash that is all we keep of it."""
    secret = prefix + secrets.token_urlsafe(24)
    return secret, hash_value(secret)


@transaction.atomic
def first_user() -> User:
    """Whoever runs the server. They own the first project, until its other owners say otherwise."""
    defaults = {"password": make_password(None), "is_superuser": True}
    user, is_new = User.objects.get_or_create(username=FIRST_USER, defaults=defaults)
    if is_new:
        default_project().memberships.create(user=user, role=Role.OWNER)
    return user


def user_named(name: str) -> User:
    if name == FIRST_USER:
        return first_user()
    if name.isprintable() and (user := User.objects.filter(username=name.lower()).first()):
        return user
    raise InputError(f"There is no user {quoted(name)}. An invited user's name is their email.")


def issue_link(address: str | None = None, user: User | None = None) -> str:
    token, token_hash = new_secret()
    SignInLink.objects.filter(expires_at__lte=timezone.now()).delete()
    SignInLink.objects.create(
        user=user or first_user(), token_hash=token_hash, expires_at=timezone.now() + LINK_LIFETIME
    )
    return (address or settings.PUBLIC_URL) + reverse("sign-in", args=[token])


@transaction.atomic
def redeem_link(token: str) -> User | None:
    links = SignInLink.objects.select_for_update().filter(expires_at__gt=timezone.now())
    link = links.filter(token_hash=hash_value(token)).first()
    if link is None:
        return None
    link.delete()
    return link.user


class PasswordLinks(PasswordResetTokenGenerator):
    def _make_hash_value(self, user: Any, timestamp: int) -> str:
        return f"{super()._make_hash_value(user, timestamp)}{user.times_revoked or ''}"


def end_links(user: User) -> None:
    """Those to sign in, and those to set a password."""
    SignInLink.objects.filter(user=user).delete()
    User.objects.filter(pk=user.pk).update(times_revoked=F("times_revoked") + 1)
