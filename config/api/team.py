"""The token's own project."""

from typing import Literal

from django.http import HttpRequest
from ninja import Query

from accounts.access import current_actor, current_project
from accounts.models import AuditEntry
from accounts.pages import in_project
from accounts.team_pages import AUDIT_COLUMNS
from config.api.app import api
from config.api.calls import (
    Page,
    Paging,
    paged,
)
from config.api.shapes import (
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
    """Invitations, roles and tokens are changed on the dashboard, never with a token."""
    every = current_project().memberships.select_related("user")
    return paged(every, paging, lambda m: {"user": m.user.username, "role": m.get_role_display()})


@api.get("/audit", response=Page[Facts])
def audit_log(request: HttpRequest, paging: Query[Paging]) -> Facts:
    """Who did what, the latest first."""
    return paged(in_project(AuditEntry).values(*AUDIT_COLUMNS), paging, dict)
