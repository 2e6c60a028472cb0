"""The token's own project."""

from typing import Literal

from django.http import HttpRequest
from django.shortcuts import get_object_or_404
from ninja import Query
from pydantic import Field

from accounts import teams, tokens
from accounts.access import current_actor, current_project
from accounts.models import ApiToken, AuditEntry
from accounts.pages import in_project
from accounts.team_pages import AUDIT_COLUMNS
from config.api.app import api
from config.api.calls import (
    Page,
    Paging,
    paged,
)
from config.api.shapes import (
    Body,
    Facts,
    Reply,
)


class Me(Reply):
    user: str
    project: str
    role: Literal["viewer", "researcher", "owner"]


@api.get("/me", response=Me)
def me(request: HttpRequest) -> Facts:
    """Whom the token stands for, and what it may do."""
    actor, project = current_actor(), current_project()
    role = actor.role_in(project.pk)
    return {"user": actor.name, "project": project.name, "role": role and role.label}


@api.get("/members", response=Page[Facts])
def members(request: HttpRequest, paging: Query[Paging]) -> Facts:
    """A token can revoke access, but only the dashboard grants it."""
    every = current_project().memberships.select_related("user")
    return paged(every, paging, lambda m: {"user": m.user.username, "role": m.get_role_display()})


@api.get("/audit", response=Page[Facts])
def audit_log(request: HttpRequest, paging: Query[Paging]) -> Facts:
    """Who did what, the latest first."""
    return paged(in_project(AuditEntry).values(*AUDIT_COLUMNS), paging, dict)


def _token_facts(token: ApiToken) -> Facts:
    who = {"user": token.membership.user.username, "role": token.get_role_display()}
    times = {"expires_at": token.expires_at, "last_used_at": token.last_used_at}
    return {"id": token.pk, "name": token.name} | who | times


@api.get("/tokens", response=Page[Facts])
def list_tokens(request: HttpRequest, paging: Query[Paging]) -> Facts:
    """Your own or, for an owner, all of the project's."""
    return paged(tokens.revocable(), paging, _token_facts)


@api.delete("/tokens/{int:pk}", response=Reply)
def revoke_token(request: HttpRequest, pk: int) -> Facts:
    """It stops working at once."""
    tokens.revoke(get_object_or_404(tokens.revocable(), pk=pk))
    return {"revoked": pk}


class Someone(Body):
    user: str = Field(description="Their email address.")


@api.post("/members/revoke-links", response=Reply)
def revoke_links(request: HttpRequest, body: Someone) -> Facts:
    """End someone's invitation, or a member's unused sign-in and password links."""
    teams.revoke_links(current_project(), body.user)
    return {"revoked": body.user}
