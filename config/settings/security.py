"""Keys, hosts, cookies, passwords and what a browser may load."""

from datetime import timedelta

from config import home
from config.settings.place import LOCAL_URL, PUBLIC_URL, TACOMET_HOME, env, public
from tacomet.errors import InputError

# Hosts that share no disk must be given one key, since it signs annotators' addresses.
SECRET_KEY = env.str("TACOMET_SECRET_KEY", default="") or home.secret_key(TACOMET_HOME)
if len(SECRET_KEY) < 50 or len(set(SECRET_KEY)) < 5:
    raise InputError(
        "TACOMET_SECRET_KEY must be 50 or more random characters. `openssl rand -hex 32` makes one."
    )
DEBUG = False

ALLOWED_HOSTS = ["localhost", "127.0.0.1", "[::1]", public.hostname]
CSRF_TRUSTED_ORIGINS = [PUBLIC_URL, LOCAL_URL, LOCAL_URL.replace("127.0.0.1", "localhost")]
_has_tls = public.scheme == "https"
SESSION_COOKIE_SECURE = CSRF_COOKIE_SECURE = SECURE_SSL_REDIRECT = _has_tls
SECURE_PROXY_SSL_HEADER = ("HTTP_X_FORWARDED_PROTO", "https") if _has_tls else None
SECURE_SSL_HOST = public.netloc
SECURE_HSTS_SECONDS, SECURE_HSTS_INCLUDE_SUBDOMAINS = 365 * 86_400 * _has_tls, True
# The server has no TLS of its own, so an https address means that one proxy stands in front.
if not (_proxies := env.str("TACOMET_PROXIES", default="") or str(int(_has_tls))).isdecimal():
    raise InputError("TACOMET_PROXIES must be the number of proxies in front of the server")
PROXIES = int(_proxies)
# Addresses are credentials, so no other site may be told them.
SECURE_REFERRER_POLICY = "same-origin"
# Cookies ignore ports, and other servers on localhost use Django's default names.
SESSION_COOKIE_NAME = "tacomet_session"
CSRF_COOKIE_NAME = "tacomet_csrf"
SECURE_CSP = {
    "default-src": ["'self'"],
    "img-src": ["'self'", "data:"],
    "object-src": ["'none'"],
    "base-uri": ["'none'"],
    "form-action": ["'self'"],
    "frame-ancestors": ["'none'"],
}
DATA_UPLOAD_MAX_MEMORY_SIZE = 5 * 2**19
DATA_UPLOAD_MAX_NUMBER_FIELDS, DATA_UPLOAD_MAX_NUMBER_FILES = 1000, 20

MIDDLEWARE = [
    "config.guards.assume_tls",
    "django.middleware.security.SecurityMiddleware",
    "django.middleware.csp.ContentSecurityPolicyMiddleware",
    "whitenoise.middleware.WhiteNoiseMiddleware",
    "config.api.routing.route_api_calls",
    "django.contrib.sessions.middleware.SessionMiddleware",
    "django.middleware.common.CommonMiddleware",
    "django.middleware.csrf.CsrfViewMiddleware",
    "django.contrib.auth.middleware.AuthenticationMiddleware",
    "django.contrib.auth.middleware.LoginRequiredMiddleware",
    "django.contrib.messages.middleware.MessageMiddleware",
    "django.middleware.clickjacking.XFrameOptionsMiddleware",
    "config.guards.LimitsMiddleware",
    "accounts.middleware.ActorMiddleware",
    "axes.middleware.AxesMiddleware",
]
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
# Not by address, of which a guesser can have many. accounts/rates.py limits those.
AXES_LOCKOUT_PARAMETERS = ["username"]
AXES_USERNAME_CALLABLE = "accounts.browsers.guesser"
AXES_FAILURE_LIMIT, AXES_COOLOFF_TIME = 10, timedelta(minutes=15)
AXES_RESET_ON_SUCCESS = AXES_DISABLE_ACCESS_LOG = AXES_ENABLE_RETRY_AFTER_HEADER = True
AXES_RESET_COOL_OFF_ON_FAILURE_DURING_LOCKOUT = False
AXES_LOCKOUT_TEMPLATE = "accounts/locked_out.html"
SILENCED_SYSTEM_CHECKS = [
    "axes.W006",  # lock-outs by address, as above
    "security.W021",  # browsers' HSTS preload list binds a whole domain, which is its owner's call
]
