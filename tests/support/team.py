"""Members of projects, as browsers and as API clients in this process."""

import httpx
from django.core.wsgi import get_wsgi_application
from django.test import Client

from accounts.models import Project, Role, User
from accounts.tokens import make_token
from tacomet.client import Lab
from worker.models import Job
from worker.running import run_to_end

BACKEND = "django.contrib.auth.backends.ModelBackend"


def member(project, role, name=None):
    name = name or f"{role.label}@{project.name}.example"
    user, _ = User.objects.get_or_create(username=name, email=name)
    return project.memberships.create(user=user, role=role)


def outsider():
    """The owner of another project."""
    return member(Project.objects.create(name="elsewhere"), Role.OWNER)


def browser_of(membership):
    client = Client()
    client.force_login(membership.user, BACKEND)
    return client


def token_of(membership, role=None):
    return make_token(membership, "test", role or Role(membership.role))


def work():
    """What the workers would do."""
    while job := Job.objects.filter(state="queued").last():
        run_to_end(job)


class InProcess(httpx.WSGITransport):
    """Whoever waits for a job finds it done."""

    def __init__(self):
        super().__init__(get_wsgi_application())

    def handle_request(self, request):
        if request.method == "GET" and request.url.path.startswith("/api/jobs/"):
            work()
        return super().handle_request(request)


def lab_of(membership, role=None, transport=None):
    return Lab("http://localhost", token_of(membership, role), transport=transport or InProcess())
