"""API tokens. Only a token's hash is kept, so it is shown once."""

from datetime import timedelta

from django.db import transaction
from django.utils import timezone

from accounts.access import audit
from accounts.models import ApiToken, Membership, Role
from accounts.sign_in import new_secret
from accounts.stored import check_name
from tacomet.errors import InputError
from tacomet.hashing import hash_value

MOST_TOKENS = 100
_USE_IS_NOTED_EVERY = timedelta(minutes=5)  # not on each call, which would be a write


@transaction.atomic
def make_token(member: Membership, name: str, role: Role) -> str:
    check_name(name)
    if role > member.role:
        raise InputError(f"role: you are a {member.get_role_display()}, and a token cannot do more")
    if member.tokens.count() >= MOST_TOKENS:
        raise InputError(f"You have {MOST_TOKENS} tokens. Revoke one first.")
    secret, token_hash = new_secret("tacomet_")
    member.tokens.create(name=name, role=role, token_hash=token_hash)
    audit("token.made", member.project, f"As {role.label}, for {member.user}.", name=name)
    return secret


@transaction.atomic
def revoke(token: ApiToken) -> None:
    audit("token.revoked", token.membership.project, name=token.name)
    token.delete()


def token_with(secret: str) -> ApiToken | None:
    tokens = ApiToken.objects.select_related("membership__project", "membership__user")
    token = tokens.filter(token_hash=hash_value(secret), membership__user__is_active=True).first()
    now = timezone.now()
    if token and (token.last_used_at is None or now - token.last_used_at > _USE_IS_NOTED_EVERY):
        tokens.filter(pk=token.pk).update(last_used_at=now)
    return token
