"""The Django site round Turkle, which ships as an app. It runs in the peers' environment.

python turkle_site.py ROWS.csv PEOPLE    # makes the batch, and prints a session key for each person
"""

import os
import sys
from pathlib import Path

SECRET_KEY = "a throwaway site on loopback"
ALLOWED_HOSTS = ["127.0.0.1"]
ROOT_URLCONF, STATIC_URL, USE_TZ = "turkle_urls", "/static/", True
DEFAULT_AUTO_FIELD = "django.db.models.AutoField"
TURKLE_AUTO_ACCEPT_DEFAULT = True  # the next task follows an answer, with no list between
DATABASES = {
    "default": {"ENGINE": "django.db.backends.sqlite3", "NAME": "turkle.db", "CONN_MAX_AGE": None}
}
_CONTRIBUTED = ("admin", "auth", "contenttypes", "sessions", "messages", "staticfiles")
INSTALLED_APPS = [
    *("turkle", "guardian", "rest_framework", "rest_framework.authtoken"),
    *(f"django.contrib.{name}" for name in _CONTRIBUTED),
]
AUTHENTICATION_BACKENDS = [
    "django.contrib.auth.backends.ModelBackend",
    "guardian.backends.ObjectPermissionBackend",
]
MIDDLEWARE = [
    "django.contrib.sessions.middleware.SessionMiddleware",
    "django.middleware.common.CommonMiddleware",
    "django.middleware.csrf.CsrfViewMiddleware",
    "django.contrib.auth.middleware.AuthenticationMiddleware",
    "django.contrib.messages.middleware.MessageMiddleware",
]
TEMPLATES = [
    {
        "BACKEND": "django.template.backends.django.DjangoTemplates",
        "APP_DIRS": True,
        "OPTIONS": {
            "context_processors": [
                "django.template.context_processors.request",
                "django.contrib.auth.context_processors.auth",
                "django.contrib.messages.context_processors.messages",
                "turkle.utils.turkle_vars",
            ]
        },
    }
]
_PAGE = '<p>${head} ${relation} ${tail}</p><input name="amount"><input name="unit">'


def main(rows: Path, people: int) -> None:
    import django
    from django.contrib.auth import get_user_model
    from django.core.management import call_command
    from django.db import connection, transaction
    from django.test import Client

    os.environ["DJANGO_SETTINGS_MODULE"] = "turkle_site"
    django.setup()
    from turkle.models import Batch, Project

    connection.cursor().execute("PRAGMA journal_mode=WAL")
    call_command("migrate", verbosity=0, skip_checks=True)
    with transaction.atomic(), rows.open() as file:
        project = Project.objects.create(name="intervals", html_template=_PAGE)
        batch = Batch.objects.create(project=project, name="all", assignments_per_task=5)
        batch.create_tasks_from_csv(file)
        for number in range(people):
            client = Client()
            client.force_login(get_user_model().objects.create(username=f"person{number}"))
            print(client.session.session_key)


if __name__ == "__main__":
    main(Path(sys.argv[1]), int(sys.argv[2]))
