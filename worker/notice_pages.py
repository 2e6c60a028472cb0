"""Choosing how to be told."""

import secrets
from typing import Any

from django import forms
from django.conf import settings
from django.contrib import messages
from django.db import transaction
from django.http import HttpRequest, HttpResponse
from django.shortcuts import redirect, render

from accounts import teams
from accounts.access import audit, current_actor
from accounts.forms import StepForm
from accounts.middleware import open_to_viewers
from accounts.models import Project, Role
from accounts.pages import form_of, in_project, started
from accounts.sign_in import FIRST_USER
from tacomet.errors import InputError
from worker import notices
from worker.models import Hook, Notice

_LATEST = 20


class NoticeForm(StepForm):
    """It has only the fields that the server's settings and the member's role allow."""

    wants_email = forms.BooleanField(required=False, label="Send me email")
    email = forms.EmailField(required=False, label="My address")
    hooks = forms.MultipleChoiceField(
        required=False, label="Call these webhooks", widget=forms.CheckboxSelectMultiple
    )

    def __init__(self, project: Project, *args: Any, **kwargs: Any) -> None:
        super().__init__(project, *args, **kwargs)
        self._member = member = current_actor().membership
        self._hooked = set(in_project(Hook).values_list("name", flat=True))
        self.initial = {"wants_email": member.wants_email, "email": member.user.email}
        self.initial["hooks"] = sorted(self._hooked)
        hooks = self.fields["hooks"]
        assert isinstance(hooks, forms.MultipleChoiceField)
        hooks.choices = [(name, name) for name in settings.WEBHOOKS]
        shown = {
            "wants_email": settings.SENDS_EMAIL,
            "email": settings.SENDS_EMAIL and member.user.username == FIRST_USER,
            "hooks": settings.WEBHOOKS and member.role == Role.OWNER,
        }
        self.fields = {name: field for name, field in self.fields.items() if shown[name]}

    @transaction.atomic
    def start(self) -> bool:
        given, member = self.cleaned_data, self._member
        member.wants_email = given.get("wants_email", member.wants_email)
        member.user.email = given.get("email", member.user.email)
        if member.wants_email and not member.user.email:
            raise InputError("email: give the address to send to")
        member.save(update_fields=["wants_email"])
        member.user.save(update_fields=["email"])
        if (chosen := set(given.get("hooks", self._hooked))) != self._hooked:
            in_project(Hook).delete()
            Hook.objects.bulk_create(Hook(project=self.project, name=name) for name in chosen)
            audit("project.webhooks_set", self.project, ", ".join(sorted(chosen)) or "None.")
        return True


@open_to_viewers
def notices_page(request: HttpRequest) -> HttpResponse:
    if started(form := form_of(request, NoticeForm)):
        if "test" in request.POST and current_actor().membership.role == Role.OWNER:
            key = f"test {secrets.token_hex(8)}"
            notices.post(form.project.pk, "test", key, "This is a test.", request.path)
        messages.success(request, "Saved.")
        return redirect("notices")
    context = {
        "form": form,
        "latest": in_project(Notice)[:_LATEST],
        "sends_email": settings.SENDS_EMAIL,
        "has_webhooks": bool(settings.WEBHOOKS),
        "is_shared": teams.is_shared(),
    }
    return render(request, "worker/notices.html", context)
