"""Settings: members, projects, API tokens and the audit log."""

from collections.abc import Callable
from typing import Any

from django import forms
from django.conf import settings
from django.contrib import messages
from django.http import Http404, HttpRequest, HttpResponse, HttpResponseBase
from django.shortcuts import get_object_or_404, redirect, render
from django.views.decorators.cache import never_cache
from django.views.decorators.http import require_POST

from accounts import teams, tokens
from accounts.access import current_actor, current_project, require
from accounts.forms import StepForm, name_field
from accounts.middleware import PROJECT, open_to_viewers
from accounts.models import AuditEntry, Project, Role
from accounts.pages import act, in_project, page_of, started, table_download

AUDIT_COLUMNS = ("at", "who", "via", "action", "subject", "details")
_ROLES = {
    Role.VIEWER: "Viewer: reads and downloads",
    Role.RESEARCHER: "Researcher: also runs everything that costs no money",
    Role.OWNER: "Owner: also launches paid work, pays, and manages the team",
}


def _role_field() -> forms.TypedChoiceField:
    return forms.TypedChoiceField(
        choices=list(_ROLES.items()),
        coerce=lambda value: Role(int(value)),
        initial=Role.RESEARCHER,
        widget=forms.RadioSelect,
    )


class InviteForm(StepForm):
    email = forms.EmailField()
    role = _role_field()

    def start(self) -> teams.Invited:
        return teams.invite(self.project, self.cleaned_data["email"], self.cleaned_data["role"])


class TokenForm(StepForm):
    name = name_field("Where it will be used, such as my laptop.")
    role = _role_field()
    days = forms.IntegerField(
        label="Days until it expires", initial=tokens.LONGEST_DAYS, required=False
    )

    def __init__(self, project: Project, *args: Any, **kwargs: Any) -> None:
        super().__init__(project, *args, **kwargs)
        own, field = current_actor().membership.role, self.fields["role"]
        assert isinstance(field, forms.TypedChoiceField)
        field.choices = [(role, text) for role, text in _ROLES.items() if role <= own]
        field.initial, field.label = min(own, Role.RESEARCHER), "What it may do"

    def start(self) -> str:
        given = self.cleaned_data
        days = tokens.LONGEST_DAYS if given["days"] is None else given["days"]
        return tokens.make_token(current_actor().membership, given["name"], given["role"], days)


def _secret_page(request: HttpRequest, kind: type[StepForm]) -> dict[str, Any]:
    """The secret goes straight into the reply, so that no session holds it."""
    form = kind(current_project(), request.POST if request.method == "POST" else None)
    made = started(form)
    return {"form": kind(current_project()) if made else form, "made": made}


@never_cache
def team_page(request: HttpRequest) -> HttpResponse:
    project = current_project()
    if request.method == "POST":
        require(Role.OWNER, project, "invite people")
    context = _secret_page(request, InviteForm) | {
        "members": project.memberships.select_related("user"),
        "invitations": project.invitations.all(),
        "roles": Role.choices,
        "is_shared": teams.is_shared(),
        "is_local": settings.PUBLIC_URL == settings.LOCAL_URL,
    }
    return render(request, "accounts/team.html", context)


@require_POST
def team_action(request: HttpRequest, action: str, pk: int = 0) -> HttpResponse:
    project, name = current_project(), request.POST.get("name", "").strip()
    require(Role.OWNER, project, "manage the team")

    def set_role(role: Role | None) -> None:
        teams.set_role(get_object_or_404(project.memberships, pk=pk), role)

    def chosen_role() -> Role:
        if (text := request.POST.get("role", "")) not in list(map(str, Role.values)):
            raise Http404
        return Role(int(text))

    def revoke_links() -> None:
        user = get_object_or_404(project.memberships, pk=pk).user
        teams.revoke_links(project, user.username)
        messages.success(request, f"No link that was made for {user} works any more.")

    def make_project() -> str:
        made = teams.make_project(current_actor().membership.user, name)
        current_actor().project, request.session[PROJECT] = made, made.pk
        return "home"

    actions: dict[str, Callable[[], Any]] = {
        "role": lambda: set_role(chosen_role()),
        "remove": lambda: set_role(None),
        "withdraw": lambda: teams.withdraw_invitation(
            get_object_or_404(project.invitations, pk=pk)
        ),
        "revoke-links": revoke_links,
        "rename": lambda: teams.rename_project(project, name),
        "new-project": make_project,
    }
    if action not in actions:
        raise Http404
    return act(request, "team", actions[action])


@open_to_viewers
@require_POST
def switch_project(request: HttpRequest) -> HttpResponse:
    """The form names the project, which the middleware has entered."""
    return redirect("home")


@never_cache
@open_to_viewers
def tokens_page(request: HttpRequest) -> HttpResponse:
    context = _secret_page(request, TokenForm) | {
        "tokens": tokens.revocable(),
        "address": settings.PUBLIC_URL,
        "is_shared": teams.is_shared(),
    }
    return render(request, "accounts/tokens.html", context)


@open_to_viewers
@require_POST
def revoke_token(request: HttpRequest, pk: int) -> HttpResponse:
    tokens.revoke(get_object_or_404(tokens.revocable(), pk=pk))
    return redirect("tokens")


def audit_page(request: HttpRequest) -> HttpResponse:
    entries = in_project(AuditEntry)
    if (who := request.GET.get("who", "")) and who.isprintable():
        entries = entries.filter(who=who)
    context = {"page": page_of(request, entries), "who": who, "is_shared": True}
    return render(request, "accounts/audit.html", context)


def audit_download(request: HttpRequest, suffix: str) -> HttpResponseBase:
    entries = in_project(AuditEntry).order_by("id").values_list(*AUDIT_COLUMNS).iterator(10_000)
    rows = ((at.isoformat(timespec="seconds"), *rest) for at, *rest in entries)
    return table_download(f"{current_project()} audit log", suffix, AUDIT_COLUMNS, rows)
