"""Sets the actor of each page, and keeps viewers to reading."""

from collections.abc import Callable
from typing import Any

from django.http import HttpRequest, HttpResponse
from django.shortcuts import render

from accounts import browsers
from accounts.access import Actor, Forbidden, acting, current_actor, current_project
from accounts.models import Membership, Role

PROJECT = "project"  # in the session, and in a form that must go where it was opened
REFUSED = "refused"  # in the session, from a refusal until the next page
_READING = ("GET", "HEAD", "OPTIONS")


def open_to_viewers[View: Callable[..., Any]](view: View) -> View:
    """For a form that changes nothing of the project's."""
    vars(view)["least_role"] = Role.VIEWER
    return view


def outside_projects[View: Callable[..., Any]](view: View) -> View:
    vars(view)["least_role"] = None
    return view


class ActorMiddleware:
    def __init__(self, get_response: Callable[[HttpRequest], HttpResponse]) -> None:
        self._get_response = get_response

    def __call__(self, request: HttpRequest) -> HttpResponse:
        with acting(actor := Actor("nobody", "dashboard")):  # who may do nothing
            response = self._get_response(request)
        # Not for a page that refreshes itself, which may be in a tab that nobody is looking at.
        if actor.project and len(actor.memberships) > 1 and "HX-Request" not in request.headers:
            request.session[PROJECT] = actor.project.pk
        browsers.remember(request, response)
        return response

    def process_view(self, request: HttpRequest, view: Any, *_: Any) -> HttpResponse | None:
        if not getattr(view, "login_required", True):
            return None
        actor = current_actor()
        actor.name = request.user.get_username()
        own = Membership.objects.filter(user=request.user.pk).select_related("project")
        actor.memberships = {member.project_id: member for member in own}
        wanted = str(
            request.POST.get(PROJECT)
            or request.headers.get("X-Project")
            or request.session.get(PROJECT)
        )
        projects = {str(pk): member.project for pk, member in actor.memberships.items()}
        actor.project = projects.get(wanted) or next(iter(projects.values()), None)
        usual = Role.VIEWER if request.method in _READING else Role.RESEARCHER
        if (needs := getattr(view, "least_role", usual)) is None:
            return None
        try:
            if PROJECT in request.POST and wanted not in projects:
                raise Forbidden("You are not a member of the project that this form is for.")
            actor.needs = needs
            actor.enter(current_project().pk)
        except Forbidden as refusal:
            return self.process_exception(request, refusal)
        return None

    def process_exception(self, request: HttpRequest, error: Exception) -> HttpResponse | None:
        if isinstance(error, Forbidden):
            return render(request, "403.html", {"reason": error}, status=403)
        return None


def about_the_actor(request: HttpRequest) -> dict[str, Any]:
    """A context processor."""
    actor = current_actor()
    if actor.project is None:
        return {}
    role = actor.role_in(actor.project.pk)
    return {
        "project": actor.project,
        "refused": "HX-Request" not in request.headers and request.session.pop(REFUSED, None),
        "other_projects": [
            m.project for m in actor.memberships.values() if m.project != actor.project
        ],
        "is_viewer": role == Role.VIEWER,
        "is_owner": role == Role.OWNER,
    }
