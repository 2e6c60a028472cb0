"""API tokens. Only a token's hash is kept, so it is shown once."""

from datetime import timedelta

from django.db import transaction
from django.db.models import QuerySet
from django.utils import timezone

from accounts.access import audit, current_actor, current_project
from accounts.models import ApiToken, Membership, Role
from accounts.sign_in import new_secret
from accounts.stored import check_name
from tacomet.errors import InputError
from tacomet.hashing import hash_value

MOST_TOKENS = 100
LONGEST_DAYS = 365
_USE_IS_NOTED_EVERY = timedelta(minutes=5)  # not on each call, which would be a write


@transaction.atomic
def make_token(member: Membership, name: str, role: Role, days: int = LONGEST_DAYS) -> str:
    check_name(name)
    if not 1 <= days <= LONGEST_DAYS:
        raise InputError(f"days: a token lasts from 1 to {LONGEST_DAYS} days")
    if role > member.role:
        raise InputError(f"role: you are a {member.get_role_display()}, and a token cannot do more")
    if member.tokens.count() >= MOST_TOKENS:
        raise InputError(f"You have {MOST_TOKENS} tokens. Revoke one first.")
    secret, token_hash = new_secret("tacomet_")
    until = timezone.now() + timedelta(days=days)
    member.tokens.create(name=name, role=role, token_hash=token_hash, expires_at=until)
    audit("token.made", member.project, f"As {role.label}, for {member.user}.", name=name)
    return secret


def revocable() -> QuerySet[ApiToken]:
    """The actor's own or, for an owner, all of the project's."""
    actor, project = current_actor(), current_project()
    every = ApiToken.objects.filter(membership__project=project).select_related("membership__user")
    is_owner = actor.role_in(project.pk) == Role.OWNER
    return every if is_owner else every.filter(membership=actor.membership)


@transaction.atomic
def revoke(token: ApiToken) -> None:
    audit("token.revoked", token.membership.project, name=token.name)
    token.delete()


def token_with(secret: str) -> ApiToken | None:
    tokens = ApiToken.objects.select_related("membership__project", "membership__user")
    now = timezone.now()
    live = tokens.filter(expires_at__gt=now, membership__user__is_active=True)
    token = live.filter(token_hash=hash_value(secret)).first()
    if token and (token.last_used_at is None or now - token.last_used_at > _USE_IS_NOTED_EVERY):
        tokens.filter(pk=token.pk).update(last_used_at=now)
    return token
