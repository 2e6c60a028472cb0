"""What is logged and counted, and how."""

from config.settings.place import env
from tacomet.errors import InputError

_FORMATTERS = {"text": "config.monitoring.logs.Text", "json": "config.monitoring.json_logs.Json"}
_LEVELS = ("debug", "info", "warning", "error")
_OURS = ("accounts", "annotation", "config", "experiments", "generation", "reasoning", "worker")
_SHORTEST_TOKEN = 16

_format = env.str("TACOMET_LOG_FORMAT", default="").strip().lower() or "text"
if _format not in _FORMATTERS:
    raise InputError("TACOMET_LOG_FORMAT must be text or json")
# At a terminal, a line for each request would bury the sign-in link and a command's results.
_level = env.str("TACOMET_LOG_LEVEL", default="").strip().lower()
_level = _level or ("info" if _format == "json" else "warning")
if _level not in _LEVELS:
    raise InputError(f"TACOMET_LOG_LEVEL must be one of {', '.join(_LEVELS)}")

LOGGING_CONFIG = "config.monitoring.logs.configure"
LOGGING = {
    "version": 1,
    "disable_existing_loggers": False,
    "filters": {"clean": {"()": "config.monitoring.logs.Clean"}},
    "formatters": {"line": {"()": _FORMATTERS[_format]}},
    "handlers": {
        "stderr": {
            "class": "logging.StreamHandler",
            "level": _level.upper(),
            "filters": ["clean"],
            "formatter": "line",
        }
    },
    # Below warnings, libraries tell whole requests, with their headers and their bodies.
    "root": {"handlers": ["stderr"], "level": "WARNING"},
    "loggers": {
        **{name: {"level": _level.upper()} for name in _OURS},
        "django": {"level": "WARNING"},
        "django.request": {"level": "ERROR"},
        # The filter here too, since gunicorn adds a handler of its own again when it reloads.
        "gunicorn.error": {"propagate": True, "filters": ["clean"]},
    },
}

METRICS_TOKEN = env.str("TACOMET_METRICS_TOKEN", default="").strip()
if 0 < len(METRICS_TOKEN) < _SHORTEST_TOKEN:
    raise InputError(
        f"TACOMET_METRICS_TOKEN needs {_SHORTEST_TOKEN} characters or more. "
        "`openssl rand -hex 24` makes one."
    )
