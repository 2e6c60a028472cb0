"""Projects, their members, and invitations."""

import logging
from datetime import timedelta
from typing import NamedTuple

from django.conf import settings
from django.core.exceptions import ValidationError
from django.core.mail import send_mail
from django.core.validators import validate_email
from django.db import transaction
from django.db.models import QuerySet
from django.urls import reverse
from django.utils import timezone

from accounts.access import Forbidden, audit, current_actor, require
from accounts.models import Invitation, Membership, Project, Role, User
from accounts.sign_in import end_links, new_secret
from accounts.stored import check_name, lock_names
from tacomet.errors import InputError, quoted
from tacomet.hashing import hash_value

logger = logging.getLogger(__name__)

INVITATION_LIFETIME = timedelta(days=7)
_LONGEST_EMAIL = 150


class Invited(NamedTuple):
    link: str
    emailed: bool


def is_shared() -> bool:
    """Until it is, pages say nothing of roles, projects or the audit log."""
    return Invitation.objects.exists() or User.objects.count() > 1


@transaction.atomic
def make_project(user: User, name: str) -> Project:
    # An owner can spend from the server's marketplace accounts, so not everyone may become one.
    if not user.is_superuser:
        raise Forbidden("Only whoever runs the server may make a project.")
    _check_project_name(name)
    project = Project.objects.create(name=name)
    project.memberships.create(user=user, role=Role.OWNER)
    audit("project.made", project)
    return project


@transaction.atomic
def rename_project(project: Project, name: str) -> None:
    require(Role.OWNER, project, "rename it")
    if name != project.name:
        _check_project_name(name)
        was, project.name = project.name, name
        project.save(update_fields=["name"])
        audit("project.renamed", project, f"It was {was}.")


def _check_project_name(name: str) -> None:
    check_name(name)
    if Project.objects.filter(name=name).exists():
        raise InputError(f"name: there is already a project named {quoted(name)}")


def invite(project: Project, email: str, role: Role) -> Invited:
    """Inviting someone again replaces their earlier link."""
    require(Role.OWNER, project, "invite people")
    email = email.strip().lower()
    try:
        validate_email(email if len(email) <= _LONGEST_EMAIL else "")
    except ValidationError:
        raise InputError(f"email: {quoted(email)} is not an email address") from None
    if project.memberships.filter(user__username=email).exists():
        raise InputError(f"email: {email} is a member already")
    token, token_hash = new_secret()
    inviter = current_actor().memberships.get(project.pk)
    facts = {"role": role, "token_hash": token_hash, "invited_by": inviter and inviter.user}
    facts["expires_at"] = timezone.now() + INVITATION_LIFETIME
    with transaction.atomic():
        project.invitations.update_or_create(email=email, defaults=facts)
        audit("member.invited", project, f"As {role.label}.", name=email)
    link = settings.PUBLIC_URL + reverse("join", args=[token])
    return Invited(link, _mail_invitation(project, email, role, link))


def _mail_invitation(project: Project, email: str, role: Role, link: str) -> bool:
    if not settings.SENDS_EMAIL:
        return False
    text = (
        f"You are invited to the project {project} on TaCOMET Lab, in the role of {role.label}.\n\n"
        f"{link}\n\nThe link works once, within {INVITATION_LIFETIME.days} days."
    )
    try:
        send_mail(f"Join {project} on TaCOMET Lab", text, None, [email])
    except OSError as error:
        logger.warning("An invitation could not be mailed: %s", type(error).__name__)
        return False
    return True


@transaction.atomic
def withdraw_invitation(invitation: Invitation) -> None:
    require(Role.OWNER, invitation.project, "withdraw an invitation")
    audit("member.uninvited", invitation.project, name=invitation.email)
    invitation.delete()


@transaction.atomic
def revoke_links(project: Project, name: str) -> None:
    """Someone's invitation or, if they are a member, their unused sign-in and password links."""
    require(Role.OWNER, project, "revoke links")
    name = name.strip().lower()
    known = name if name.isprintable() else ""
    if invitation := project.invitations.filter(email=known).first():
        withdraw_invitation(invitation)
    elif member := project.memberships.filter(user__username=known).first():
        end_links(member.user)
        audit("member.links_revoked", project, name=name)
    else:
        raise InputError(f"user: {quoted(name)} is neither a member nor invited")


def invitation_with(token: str) -> QuerySet[Invitation]:
    return Invitation.objects.filter(token_hash=hash_value(token), expires_at__gt=timezone.now())


@transaction.atomic
def accept(token: str, user: User) -> Membership:
    """`user` is the invited address's account, which is saved here if it is new."""
    invitation = invitation_with(token).select_for_update().first()
    if invitation is None or invitation.email != user.username:
        raise InputError("This invitation has been used, has expired or is for someone else.")
    if user.pk is None:
        user.save()
    member, _ = invitation.project.memberships.get_or_create(
        user=user, defaults={"role": invitation.role}
    )
    invitation.delete()
    audit("member.joined", member.project, f"As {member.get_role_display()}.", name=user.username)
    return member


@transaction.atomic
def set_role(member: Membership, role: Role | None) -> None:
    """With no role they leave the project, and their tokens for it are revoked."""
    project = member.project
    require(Role.OWNER, project, "change roles")
    lock_names(project)  # or two owners could each step down, thinking that the other stays
    if role != Role.OWNER:
        if not project.memberships.filter(role=Role.OWNER).exclude(pk=member.pk).exists():
            raise InputError("A project needs an owner. Make someone else one first.")
        # They have seen those links, and could come back through one.
        project.invitations.filter(invited_by=member.user).delete()
    if role is None:
        audit("member.removed", project, name=member.user.username)
        member.delete()
    elif role != member.role:
        member.role = role
        member.save(update_fields=["role"])
        audit("member.role_changed", project, f"To {role.label}.", name=member.user.username)
