"""Signing in and out, joining a project, and passwords."""

import unicodedata
from typing import Any

from django.conf import settings
from django.contrib import auth, messages
from django.contrib.auth import views as stock
from django.contrib.auth.decorators import login_not_required
from django.contrib.auth.forms import AuthenticationForm, PasswordChangeForm, SetPasswordForm
from django.contrib.auth.hashers import UNUSABLE_PASSWORD_PREFIX
from django.http import HttpRequest, HttpResponse
from django.shortcuts import redirect, render
from django.utils.decorators import method_decorator
from django.views.decorators.cache import never_cache
from django.views.decorators.http import require_GET, require_POST

from accounts import browsers, rates, teams
from accounts.access import Actor, Forbidden, acting
from accounts.middleware import PROJECT, outside_projects
from accounts.models import User
from accounts.sign_in import PasswordLinks, redeem_link
from tacomet.errors import InputError

_BACKEND = "django.contrib.auth.backends.ModelBackend"
_CAME_BY_LINK = "came_by_link"


@login_not_required
@never_cache
@require_GET
def sign_in(request: HttpRequest, token: str) -> HttpResponse:
    if user := redeem_link(token):
        auth.login(request, user, _BACKEND)
        request.session[_CAME_BY_LINK] = True
    if request.user.is_authenticated:
        return redirect("home")
    return render(request, "accounts/signed_out.html", {"link_is_spent": True}, status=403)


class _SignInForm(AuthenticationForm):
    error_messages = AuthenticationForm.error_messages | {
        "invalid_login": "That email and password do not match."
    }

    def __init__(self, *args: Any, **kwargs: Any) -> None:
        super().__init__(*args, label_suffix="", **kwargs)
        self.fields["username"].label = "Email"

    def clean_username(self) -> str:
        return str(self.cleaned_data["username"]).lower()


@method_decorator(login_not_required, "dispatch")
class SignedOut(stock.LoginView):
    template_name = "accounts/signed_out.html"
    form_class = _SignInForm
    redirect_authenticated_user = True
    next_page = "home"

    def post(self, request: HttpRequest, *args: Any, **kwargs: Any) -> HttpResponse:
        if not browsers.mark_of(request, browsers.typed_name(request.POST)):
            rates.SIGN_INS.count(rates.network_of(request))
        return super().post(request, *args, **kwargs)

    def get_context_data(self, **given: Any) -> dict[str, Any]:
        with_password = User.objects.exclude(password__startswith=UNUSABLE_PASSWORD_PREFIX)
        return super().get_context_data(**given) | {"has_passwords": with_password.exists()}


@outside_projects
@require_POST
def sign_out(request: HttpRequest) -> HttpResponse:
    auth.logout(request)
    return redirect("signed-out")


@login_not_required
@never_cache
def join(request: HttpRequest, token: str) -> HttpResponse:
    if (invitation := teams.invitation_with(token).first()) is None:
        return render(request, "accounts/join.html", status=404)
    known = User.objects.filter(username=invitation.email).first()
    user = known or User(username=invitation.email, email=invitation.email)
    sent = request.POST if request.method == "POST" else None
    form = None if known else SetPasswordForm(user, sent, label_suffix="")
    may_join = form.is_valid() if form else request.user == known
    if sent is not None and may_join:
        if form:
            form.save(commit=False)
        try:
            with acting(Actor(user.username, "dashboard")):
                member = teams.accept(token, user)
        except InputError:
            return render(request, "accounts/join.html", status=404)
        auth.login(request, user, _BACKEND)
        request.session[PROJECT] = member.project_id
        return redirect("home")
    context = {"invitation": invitation, "form": form, "is_signed_in": request.user == known}
    return render(request, "accounts/join.html", context)


@outside_projects
def password_page(request: HttpRequest) -> HttpResponse:
    """A one-time link stands in for the old password, so it is also a way to reset one."""
    if not isinstance(user := request.user, User):
        raise Forbidden("Sign in first.")
    is_vouched = request.session.get(_CAME_BY_LINK) or not user.has_usable_password()
    kind = SetPasswordForm if is_vouched else PasswordChangeForm
    form = kind(user, request.POST if request.method == "POST" else None, label_suffix="")
    if form.is_bound and not is_vouched:  # a browser that was left open could guess the old one
        rates.PASSWORD_CHANGES.count(user.pk)
    if form.is_valid():
        auth.update_session_auth_hash(request, form.save())
        request.session.pop(_CAME_BY_LINK, None)
        messages.success(request, "Your password is set, and other browsers are signed out.")
        return redirect("home")
    return render(request, "accounts/password.html", {"form": form})


@method_decorator(login_not_required, "dispatch")
class AskForReset(stock.PasswordResetView):
    template_name = "accounts/reset.html"
    subject_template_name = "accounts/reset_subject.txt"
    email_template_name = "accounts/reset_email.txt"
    token_generator = PasswordLinks()

    def get_context_data(self, **given: Any) -> dict[str, Any]:
        return super().get_context_data(**given) | {"can_reset": settings.SENDS_EMAIL}

    def get_form_kwargs(self) -> dict[str, Any]:
        return super().get_form_kwargs() | {"label_suffix": ""}

    def form_valid(self, form: Any) -> HttpResponse:
        if settings.SENDS_EMAIL:
            rates.RESETS_ASKED.count(rates.network_of(self.request))
            address = unicodedata.normalize("NFKC", form.cleaned_data["email"]).casefold()
            rates.RESETS_MAILED.count(address)  # with or without an account, or it would tell
            # Not the request's own host, which whoever asks can choose.
            self.extra_email_context = {"address": settings.PUBLIC_URL}
            self.success_url = f"{self.request.path}?sent=1"
            return super().form_valid(form)
        return self.form_invalid(form)


@method_decorator(login_not_required, "dispatch")
class Reset(stock.PasswordResetConfirmView):
    template_name = "accounts/password.html"
    token_generator = PasswordLinks()
    success_url = "/"
    post_reset_login = True
    post_reset_login_backend = _BACKEND

    def get_context_data(self, **given: Any) -> dict[str, Any]:
        if not self.validlink:
            rates.MISSES.count(rates.network_of(self.request))
        return super().get_context_data(**given)
