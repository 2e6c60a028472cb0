"""One set of settings. What differs between installations comes from the environment."""

import os
import re
from datetime import timedelta
from pathlib import Path
from typing import Any
from urllib.parse import quote, urlsplit

import environ

from config import home
from tacomet.errors import InputError

env = environ.Env()
ROOT = Path(__file__).resolve().parent.parent

TACOMET_HOME = home.open_home()
CHECKPOINT_SECONDS = env.float("TACOMET_CHECKPOINT_SECONDS", default=60)
SYNC_SECONDS = env.float("TACOMET_SYNC_SECONDS", default=30)
ENDPOINTS = {
    ("prolific", "live"): env.str("TACOMET_PROLIFIC_ENDPOINT", default=""),
    ("mturk", "live"): env.str("TACOMET_MTURK_ENDPOINT", default=""),
    ("mturk", "sandbox"): env.str("TACOMET_MTURK_SANDBOX_ENDPOINT", default=""),
}
PRACTICE_ADDRESS_FILE = TACOMET_HOME / "practice-address"
PROLIFIC_TOKEN = os.environ.get("PROLIFIC_TOKEN", "").strip()
PROLIFIC_WORKSPACE = os.environ.get("PROLIFIC_WORKSPACE", "").strip()
# Each name's address and key. A key is only ever sent to the address that stands beside it.
TEXT_ENDPOINTS = {
    found[1].lower(): (address.strip(), os.environ.get(f"TACOMET_LLM_{found[1]}_KEY", "").strip())
    for name, address in sorted(os.environ.items())
    if (found := re.fullmatch(r"TACOMET_LLM_(\w+)_URL", name)) and address.strip()
}
TEXT_ENDPOINTS["openai"] = (
    os.environ.get("OPENAI_BASE_URL", "").strip() or "https://api.openai.com/v1",
    os.environ.get("OPENAI_API_KEY", "").strip(),
)
TEXT_ENDPOINTS["deepl"] = (  # with no address, the key tells DeepL's free and paid hosts apart
    os.environ.get("DEEPL_SERVER_URL", "").strip(),
    os.environ.get("DEEPL_AUTH_KEY", "").strip(),
)
# Each name's address and signing secret. A project chooses among them, and never names an address.
WEBHOOKS = {
    found[1].lower(): (address.strip(), os.environ.get(f"TACOMET_WEBHOOK_{found[1]}_SECRET", ""))
    for name, address in sorted(os.environ.items())
    if (found := re.fullmatch(r"TACOMET_WEBHOOK_(\w+)_URL", name)) and address.strip()
}
SENDS_EMAIL = bool(_smtp_url := env.str("TACOMET_EMAIL_URL", default=""))
if SENDS_EMAIL and not _smtp_url.startswith(("smtp://", "smtp+tls://", "smtp+ssl://")):
    raise InputError("TACOMET_EMAIL_URL must look like smtp+tls://user:password@host:587")
_smtp = env.email_url_config(_smtp_url or "smtp://localhost")
MAILERS = {
    "default": {
        "BACKEND": "django.core.mail.backends.smtp.EmailBackend",
        "OPTIONS": {
            "host": _smtp["EMAIL_HOST"],
            "port": _smtp["EMAIL_PORT"],
            "username": _smtp["EMAIL_HOST_USER"],
            "password": _smtp["EMAIL_HOST_PASSWORD"],
            "use_tls": _smtp.get("EMAIL_USE_TLS", False),
            "use_ssl": _smtp.get("EMAIL_USE_SSL", False),
            "timeout": 10,
        },
    }
}
SECRET_KEY = home.secret_key(TACOMET_HOME)
DEBUG = False

LOCAL_URL = home.last_address(TACOMET_HOME)
PUBLIC_URL = (env.str("TACOMET_PUBLIC_URL", default="") or LOCAL_URL).rstrip("/")
_public = urlsplit(PUBLIC_URL)
if _public.scheme not in ("http", "https") or not _public.hostname or _public.path:
    raise InputError("TACOMET_PUBLIC_URL must look like https://lab.example.org, with no path")
DEFAULT_FROM_EMAIL = env.str("TACOMET_EMAIL_FROM", default="") or f"tacomet@{_public.hostname}"
ALLOWED_HOSTS = ["localhost", "127.0.0.1", "[::1]", _public.hostname]
CSRF_TRUSTED_ORIGINS = [PUBLIC_URL]
SESSION_COOKIE_SECURE = CSRF_COOKIE_SECURE = _public.scheme == "https"
# Cookies ignore ports, and other servers on localhost use Django's default names.
SESSION_COOKIE_NAME = "tacomet_session"
CSRF_COOKIE_NAME = "tacomet_csrf"
SECURE_CSP = {
    "default-src": ["'self'"],
    "img-src": ["'self'", "data:"],
    "base-uri": ["'none'"],
    "form-action": ["'self'"],
}

_database: dict[str, Any] = {"ENGINE": "sqlite3", "NAME": TACOMET_HOME / "tacomet.sqlite3"}
if _url := env.str("DATABASE_URL", default=""):
    _database = env.db_url_config(_url) if _url.startswith(("postgres", "sqlite")) else {}
if _database.get("ENGINE", "").endswith("sqlite3"):
    _database["ENGINE"] = "django.db.backends.sqlite3"
    _database["NAME"] = TACOMET_HOME / _database["NAME"]  # the same file from any folder
    _database["OPTIONS"] = {
        "transaction_mode": "IMMEDIATE",
        "timeout": 60,
        "init_command": "PRAGMA journal_mode=WAL; PRAGMA synchronous=FULL",
    }
elif not _database.get("ENGINE", "").endswith("postgresql"):
    raise InputError("DATABASE_URL must look like postgres://user:password@host/database")
else:
    # Only the item pool's statements are prepared. Django's own never are.
    _database["OPTIONS"] = {"prepare_threshold": 0} | _database.get("OPTIONS", {})
DATABASES = {"default": _database | {"CONN_MAX_AGE": None, "CONN_HEALTH_CHECKS": True}}
DEFAULT_AUTO_FIELD = "django.db.models.BigAutoField"

if CELERY_BROKER_URL := env.str("REDIS_URL", default=""):
    CELERY_BROKER_TRANSPORT_OPTIONS: dict[str, Any] = {"socket_connect_timeout": 5}
else:
    CELERY_BROKER_URL = f"sqla+sqlite:///{quote(str(TACOMET_HOME))}/broker.sqlite3"
    CELERY_BROKER_TRANSPORT_OPTIONS = {"connect_args": {"timeout": 60}}

INSTALLED_APPS = [
    "django.contrib.auth",
    "django.contrib.contenttypes",
    "django.contrib.humanize",
    "django.contrib.messages",
    "django.contrib.sessions",
    "django.contrib.staticfiles",
    "axes",
    "django_htmx",
    "accounts",
    "worker",
    "generation",
    "annotation",
    "reasoning",
    "experiments",
]
MIDDLEWARE = [
    "django.middleware.security.SecurityMiddleware",
    "whitenoise.middleware.WhiteNoiseMiddleware",
    "django.middleware.csp.ContentSecurityPolicyMiddleware",
    "config.api.routing.route_api_calls",
    "django.contrib.sessions.middleware.SessionMiddleware",
    "django.middleware.common.CommonMiddleware",
    "django.middleware.csrf.CsrfViewMiddleware",
    "django.contrib.auth.middleware.AuthenticationMiddleware",
    "django.contrib.auth.middleware.LoginRequiredMiddleware",
    "django.contrib.messages.middleware.MessageMiddleware",
    "django.middleware.clickjacking.XFrameOptionsMiddleware",
    "accounts.middleware.ActorMiddleware",
    "axes.middleware.AxesMiddleware",
]
TEMPLATES = [
    {
        "BACKEND": "django.template.backends.django.DjangoTemplates",
        "DIRS": [ROOT / "templates"],
        "OPTIONS": {
            "context_processors": [
                "django.template.context_processors.request",
                "django.contrib.messages.context_processors.messages",
                "accounts.middleware.about_the_actor",
            ]
        },
    }
]
ROOT_URLCONF = "config.urls"
AUTH_USER_MODEL = "accounts.User"
LOGIN_URL = "signed-out"
AUTHENTICATION_BACKENDS = [
    "axes.backends.AxesStandaloneBackend",
    "django.contrib.auth.backends.ModelBackend",
]
_VALIDATORS = "django.contrib.auth.password_validation"
AUTH_PASSWORD_VALIDATORS = [
    {"NAME": f"{_VALIDATORS}.MinimumLengthValidator", "OPTIONS": {"min_length": 12}},
    {"NAME": f"{_VALIDATORS}.CommonPasswordValidator"},
]
PASSWORD_RESET_TIMEOUT = 3600
# By name alone: behind a proxy everyone has one address, and a guesser can have many.
AXES_LOCKOUT_PARAMETERS = ["username"]
AXES_USERNAME_CALLABLE = "accounts.views.attempted_name"
AXES_FAILURE_LIMIT, AXES_COOLOFF_TIME = 10, timedelta(minutes=15)
AXES_RESET_ON_SUCCESS = AXES_DISABLE_ACCESS_LOG = True
AXES_RESET_COOL_OFF_ON_FAILURE_DURING_LOCKOUT = False
AXES_LOCKOUT_TEMPLATE = "accounts/locked_out.html"
SILENCED_SYSTEM_CHECKS = ["axes.W006"]
MESSAGE_STORAGE = "django.contrib.messages.storage.session.SessionStorage"

STATIC_URL = "/static/"
STATICFILES_DIRS = [ROOT / "templates" / "static"]
WHITENOISE_USE_FINDERS = True  # no build step

USE_I18N = False  # annotators' wording is part of a study's plan, not a translation of the site
TIME_ZONE = "UTC"

LOGGING = {
    "version": 1,
    "disable_existing_loggers": False,
    "handlers": {"stderr": {"class": "logging.StreamHandler", "level": "WARNING"}},
    "root": {"handlers": ["stderr"], "level": "WARNING"},
    "loggers": {"django.request": {"level": "ERROR"}},
}
