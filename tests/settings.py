"""The product's settings, cut off from the developer's own data, servers and network."""

import atexit
import os
import shutil
import tempfile

_home = tempfile.mkdtemp(prefix="tacomet-test-")
atexit.register(shutil.rmtree, _home, ignore_errors=True)
for _name in ("DATABASE_URL", "REDIS_URL", "TACOMET_PUBLIC_URL", "TACOMET_CHECKPOINT_SECONDS"):
    os.environ.pop(_name, None)
for _name in ("TACOMET_EMAIL_URL", "TACOMET_PROJECT", "TACOMET_URL", "TACOMET_TOKEN"):
    os.environ.pop(_name, None)
_SERVICES = ("AWS_", "PROLIFIC_", "OPENAI_", "DEEPL_", "TACOMET_LLM_", "TACOMET_WEBHOOK_")
_SERVICES += (
    "TACOMET_STORAGE_",
    "TACOMET_SECRET_KEY",
    "TACOMET_LOCAL_URL",
    "TACOMET_LOG_",
    "TACOMET_METRICS_",
)
for _name in [name for name in os.environ if name.startswith(_SERVICES)]:
    del os.environ[_name]
_NOWHERE = "http://127.0.0.1:9"
os.environ.update(
    TACOMET_HOME=_home,
    OMP_WAIT_POLICY="PASSIVE",  # two tests run at once, and idle threads must not spin
    HF_HUB_OFFLINE="1",
    HF_ENDPOINT=_NOWHERE,
    TACOMET_PROLIFIC_ENDPOINT=_NOWHERE,
    TACOMET_MTURK_ENDPOINT=_NOWHERE,
    TACOMET_MTURK_SANDBOX_ENDPOINT=_NOWHERE,
    OPENAI_BASE_URL=f"{_NOWHERE}/v1",
    DEEPL_SERVER_URL=_NOWHERE,
    AWS_CONFIG_FILE=os.devnull,
    AWS_SHARED_CREDENTIALS_FILE=os.devnull,
    AWS_EC2_METADATA_DISABLED="true",
)

ON_POSTGRES = bool(os.environ.get("TACOMET_TEST_ON_POSTGRES"))
if ON_POSTGRES:
    os.environ["DATABASE_URL"] = os.environ["TACOMET_TEST_POSTGRES"]
    os.environ["REDIS_URL"] = os.environ.get("TACOMET_TEST_REDIS", "")

from config.settings import *  # noqa: E402, F403
from config.settings import DATABASES  # noqa: E402

if not ON_POSTGRES:  # a file, so that threads lock it as processes do
    DATABASES["default"]["TEST"] = {"NAME": f"{_home}/test.sqlite3"}

PASSWORD_HASHERS = [
    "django.contrib.auth.hashers.MD5PasswordHasher"
]  # the real one is slow on purpose
