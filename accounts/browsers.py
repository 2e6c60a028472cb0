"""Browsers in which someone has signed in before.

Each has its own allowance of wrong passwords, so a stranger's guesses cannot lock its user out.
"""

import unicodedata
from datetime import timedelta
from typing import Any

from django.conf import settings
from django.contrib.auth.signals import user_logged_in
from django.dispatch import receiver
from django.http import HttpRequest, HttpResponse
from django.utils.crypto import get_random_string

from tacomet.hashing import hash_value
from tacomet.tables import UNSTORABLE

_KNOWN_FOR = timedelta(days=365)
_SIGNED_IN_AS = "signed_in_as"
_LONGEST_NAME = 200  # with a browser's mark, it fits django-axes's column


def _cookie(name: str) -> str:
    """Its name is part of what is signed, so one user's cookie says nothing of another."""
    return f"tacomet_known_{hash_value(name)[:24]}"


def mark_of(request: HttpRequest, name: str) -> str:
    """Empty unless that user has signed in with this browser."""
    return request.get_signed_cookie(_cookie(name), default="", max_age=_KNOWN_FOR) or ""


def typed_name(given: Any) -> str:
    """In one spelling, so that a change of letter case gives no further guesses."""
    name = unicodedata.normalize("NFKC", str(given.get("username", ""))[:_LONGEST_NAME])
    return UNSTORABLE.sub("", name).strip().lower()[:_LONGEST_NAME]


def guesser(request: HttpRequest, credentials: dict[str, Any] | None) -> str:
    """Whose wrong passwords django-axes counts together."""
    name = typed_name(credentials or request.POST)
    return f"{name} {mark_of(request, name)}".strip()


@receiver(user_logged_in)
def _note_sign_in(request: HttpRequest, user: Any, **_: Any) -> None:
    vars(request)[_SIGNED_IN_AS] = user.get_username()


def remember(request: HttpRequest, response: HttpResponse) -> None:
    """If this request has signed someone in."""
    if name := vars(request).get(_SIGNED_IN_AS):
        response.set_signed_cookie(
            _cookie(name),
            get_random_string(16),
            max_age=_KNOWN_FOR,
            path="/sign-in/",
            secure=settings.SESSION_COOKIE_SECURE,
            httponly=True,
            samesite="Lax",
        )
