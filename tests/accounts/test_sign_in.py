from datetime import timedelta

import pytest
from django.test import Client
from django.utils import timezone

from accounts.models import SignInLink, User
from accounts.sign_in import issue_link

pytestmark = pytest.mark.django_db


def test_a_link_signs_in_once_and_there_is_no_password(client):
    link = issue_link()
    assert client.get(link, follow=True).redirect_chain == [("/", 302)]
    assert Client().get(link).status_code == 403
    assert not User.objects.get().has_usable_password()
    client.post("/sign-out/")
    assert client.get("/").status_code == 302


def test_a_link_expires(client):
    link = issue_link()
    SignInLink.objects.update(expires_at=timezone.now() - timedelta(seconds=1))
    assert client.get(link).status_code == 403
