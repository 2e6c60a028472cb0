"""Who is acting, in which project, and what they may do there.

A page, an API call or a command sets the actor, and services ask for it. So a rule about money
stands once, in the service, whichever way the call came. A job has no actor: it was allowed, and
entered in the audit log, when it was asked for.
"""

from collections.abc import Iterator
from contextlib import contextmanager
from contextvars import ContextVar
from dataclasses import dataclass, field

from accounts.models import AuditEntry, Membership, Project, Role, Stored
from tacomet.errors import InputError


class Forbidden(InputError):
    """The actor's role does not allow this."""


@dataclass
class Actor:
    name: str
    via: str
    memberships: dict[int, Membership] = field(default_factory=dict)  # by project
    project: Project | None = None  # the one that lists and forms are of
    ceiling: Role = Role.OWNER  # of a token
    needs: Role = Role.VIEWER  # in whichever project the request turns out to be about
    is_local: bool = False  # whoever can run a command can also open the database

    def role_in(self, project_id: int) -> Role | None:
        if self.is_local:
            return Role.OWNER
        member = self.memberships.get(project_id)
        return min(Role(member.role), self.ceiling) if member else None

    def enter(self, project_id: int) -> None:
        self.project = self.memberships[project_id].project
        require(self.needs, self.project, "change anything")

    @property
    def membership(self) -> Membership:
        return self.memberships[current_project().pk]


_actor: ContextVar[Actor | None] = ContextVar("actor", default=None)


@contextmanager
def acting(actor: Actor | None) -> Iterator[None]:
    before = _actor.set(actor)
    try:
        yield
    finally:
        _actor.reset(before)


def current_actor() -> Actor:
    return _actor.get() or Actor("nobody", "")


def current_project() -> Project:
    if (project := current_actor().project) is None:
        raise Forbidden("You are not a member of any project. Ask an owner for an invitation.")
    return project


def require(role: Role, project: Project, to: str) -> None:
    if (actor := _actor.get()) and (actor.role_in(project.pk) or 0) < role:
        who = "an owner" if role == Role.OWNER else f"a {role.label} or an owner"
        raise Forbidden(f"Only {who} of the project may {to}.")


def audit(action: str, subject: Stored | Project, details: str = "", *, name: str = "") -> None:
    """Call it in the transaction that makes the change. `name` stands in for the subject's."""
    if actor := _actor.get():
        AuditEntry.objects.create(
            project_id=subject.project_id if isinstance(subject, Stored) else subject.pk,
            who=actor.name,
            via=actor.via,
            action=action,
            subject=name or subject.name,
            page=subject.get_absolute_url() if isinstance(subject, Stored) else "",
            details=details,
        )
