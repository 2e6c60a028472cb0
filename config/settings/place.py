"""Where this installation is: its data folder and its addresses."""

import re
from urllib.parse import urlsplit

import environ

from config import home
from tacomet.errors import InputError

env = environ.Env()

TACOMET_HOME = home.open_home()
LOCAL_URL = env.str("TACOMET_LOCAL_URL", default="").rstrip("/") or home.last_address(TACOMET_HOME)
PUBLIC_URL = (env.str("TACOMET_PUBLIC_URL", default="") or LOCAL_URL).rstrip("/")
public = urlsplit(PUBLIC_URL)
if public.scheme not in ("http", "https") or not public.hostname or public.path:
    raise InputError("TACOMET_PUBLIC_URL must look like https://lab.example.org, with no path")


def seconds_in(variable: str, default: float) -> float:
    text = env.str(variable, default="").strip() or str(default)
    if not re.fullmatch(r"[0-9]*\.?[0-9]+", text):
        raise InputError(f"{variable} must be a number of seconds, such as {default}")
    return float(text)
