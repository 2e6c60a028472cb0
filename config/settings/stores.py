"""The database, the broker and the files."""

from typing import Any
from urllib.parse import quote

from config.settings.place import TACOMET_HOME, env, seconds_in
from tacomet.errors import InputError

# Within a minute. The system's own limits are a quarter of an hour to two hours.
_NOTICE_A_LOST_HOST = {
    "connect_timeout": 10,
    "keepalives_idle": 30,
    "keepalives_interval": 10,
    "tcp_user_timeout": 60_000,
}

_database: dict[str, Any] = {"ENGINE": "sqlite3", "NAME": TACOMET_HOME / "tacomet.sqlite3"}
if _url := env.str("DATABASE_URL", default=""):
    try:
        _database = env.db_url_config(_url) if _url.startswith(("postgres", "sqlite")) else {}
    except ValueError:  # its text would quote a piece of the password
        raise InputError("DATABASE_URL: percent-encode any @, / or # in its password") from None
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
    _database["OPTIONS"] = (
        {"prepare_threshold": 0} | _NOTICE_A_LOST_HOST | _database.get("OPTIONS", {})
    )
DATABASES = {"default": _database | {"CONN_MAX_AGE": None, "CONN_HEALTH_CHECKS": True}}
DEFAULT_AUTO_FIELD = "django.db.models.BigAutoField"

if CELERY_BROKER_URL := env.str("REDIS_URL", default=""):
    CELERY_BROKER_TRANSPORT_OPTIONS: dict[str, Any] = {
        "socket_connect_timeout": 5,
        "socket_timeout": 10,
    }
else:
    CELERY_BROKER_URL = f"sqla+sqlite:///{quote(str(TACOMET_HOME))}/broker.sqlite3"
    CELERY_BROKER_TRANSPORT_OPTIONS = {"connect_args": {"timeout": 60}}

STORAGE_URL = env.str("TACOMET_STORAGE_URL", default="").rstrip("/")
if STORAGE_URL and not STORAGE_URL.startswith("s3://"):
    raise InputError("TACOMET_STORAGE_URL must look like s3://bucket or s3://bucket/folder")
# Not the AWS_ variables, which hold MTurk's keys.
STORAGE_OPTIONS = {
    "endpoint_url": env.str("TACOMET_STORAGE_ENDPOINT", default="") or None,
    "region_name": env.str("TACOMET_STORAGE_REGION", default="") or "us-east-1",
    "aws_access_key_id": env.str("TACOMET_STORAGE_KEY_ID", default="") or None,
    "aws_secret_access_key": env.str("TACOMET_STORAGE_SECRET", default="") or None,
}
CHECKPOINT_SECONDS = seconds_in("TACOMET_CHECKPOINT_SECONDS", 60)
