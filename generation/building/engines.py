"""Who is asked: a local model, an OpenAI-compatible endpoint, or DeepL.

An engine is stored in job rows, so it holds an endpoint's name and address, and never its key.
"""

from pathlib import Path
from typing import Any, Literal, TypedDict
from urllib.parse import urlsplit

from django.conf import settings

from accounts.access import require
from accounts.models import Project, Role
from generation.sources import ModelSource, resolve_model, source_lineage
from tacomet.addresses import is_loopback
from tacomet.building.options import AskingOptions
from tacomet.errors import InputError, quoted
from tacomet.hashing import hash_value

_LONGEST_MODEL_NAME = 200
_KEY_VARIABLES = {"openai": "OPENAI_API_KEY", "deepl": "DEEPL_AUTH_KEY"}


class Engine(TypedDict):
    kind: Literal["local", "chat", "deepl"]
    label: str
    endpoint: str  # a name in the settings, or empty for a bare address
    address: str
    source: ModelSource | None  # a local model's


def resolve_engine(
    project: Project,
    model: str | None,
    endpoint: str | None = None,
    *,
    folders_in: Path | None = None,
) -> Engine:
    """With no endpoint, the model is a local one.

    Only the command line passes `folders_in`: a web user may name neither a path nor an address.
    """
    if endpoint == "deepl":
        if model:
            raise InputError("model: DeepL takes none, so leave it out")
        address = _address_of("deepl")
        return Engine(kind="deepl", label="DeepL", endpoint="deepl", address=address, source=None)
    if not model:
        raise InputError("model: name the model to ask")
    if not endpoint:
        source = resolve_model(project, model, folders_in=folders_in)
        return Engine(kind="local", label=source["label"], endpoint="", address="", source=source)
    if len(model) > _LONGEST_MODEL_NAME or not model.isprintable():
        raise InputError(f"model: {quoted(model)} cannot be a model's name")
    if endpoint in settings.TEXT_ENDPOINTS:
        name, address = endpoint, _address_of(endpoint)
    elif folders_in and "://" in endpoint:
        address = _checked(endpoint, "endpoint: the address")
        name = next((name for name in chat_endpoints() if _stands_at(name, address)), "")
    else:
        # What was given is not repeated, since it could be a key or hold one.
        others = "or an address like http://localhost:8000/v1" if folders_in else "not an address"
        raise InputError(f"endpoint: use one of {', '.join(settings.TEXT_ENDPOINTS)}, {others}")
    return Engine(kind="chat", label=model, endpoint=name, address=address, source=None)


def chat_endpoints() -> list[str]:
    return [name for name in settings.TEXT_ENDPOINTS if name != "deepl"]


def identity_of(engine: Engine) -> str:
    """With the address, since two servers may give one name to different models."""
    model = engine["source"]["identity"] if engine["source"] else engine["label"]
    return hash_value([engine["kind"], engine["address"], model])


def engine_lineage(engine: Engine) -> dict[str, Any]:
    if engine["source"]:
        return source_lineage(engine["source"])
    return {"name": engine["label"], "from": urlsplit(engine["address"]).hostname}


def key_for(engine: Engine) -> str:
    """The key in this process's settings, if they pair it with the engine's own address."""
    name = engine["endpoint"]
    if not name:
        return ""
    if name not in settings.TEXT_ENDPOINTS or not _stands_at(name, engine["address"]):
        raise InputError(
            f"endpoint: {name} has another address here than where the job was made, so its key "
            "is not sent. Give this process the same settings, or ask for the work again."
        )
    key: str = settings.TEXT_ENDPOINTS[name][1]
    if not (key.isascii() and key.isprintable()):  # an HTTP library would quote it in its error
        raise InputError(f"endpoint: {key_variable(engine)} holds characters that no key has")
    if not key and (name == "deepl" or urlsplit(engine["address"]).hostname == "api.openai.com"):
        raise InputError(f"endpoint: set {key_variable(engine)} in the environment")
    return key


def key_variable(engine: Engine) -> str:
    name = engine["endpoint"]
    if not name:
        return "TACOMET_LLM_<NAME>_KEY, beside TACOMET_LLM_<NAME>_URL"
    return _KEY_VARIABLES.get(name, f"TACOMET_LLM_{name.upper()}_KEY")


def missing_prices(engine: Engine, options: AskingOptions) -> list[str]:
    """Only what is surely free needs none: a server on this machine may be a paid one's proxy."""
    key = settings.TEXT_ENDPOINTS.get(engine["endpoint"], ("", ""))[1]
    if engine["kind"] == "deepl":
        needed = [] if key.endswith(":fx") else ["input_price"]
    else:
        is_free = engine["kind"] == "local" or (is_loopback(engine["address"]) and not key)
        priced = options.input_price or options.output_price or options.cap
        needed = [] if is_free and not priced else ["input_price", "output_price"]
    return [name for name in needed if getattr(options, name) is None]


def check_settings(engine: Engine, options: AskingOptions) -> None:
    """Refuse a setting that this engine would silently ignore."""
    unused = {
        "local": ("temperature", "input_price", "output_price", "cap"),
        "deepl": ("temperature", "output_price"),
        "chat": (),
    }[engine["kind"]]
    who = "a local model" if engine["kind"] == "local" else engine["label"]
    if given := [name for name in unused if getattr(options, name)]:
        raise InputError("\n".join(f"{name}: {who} takes none, so leave it out" for name in given))


def is_paid(engine: Engine, options: AskingOptions) -> bool:
    """By its key too, since a price is only the asker's word."""
    return bool(key_for(engine) or options.input_price or options.output_price)


def check_spending(project: Project, engine: Engine, options: AskingOptions) -> None:
    if is_paid(engine, options):
        require(Role.OWNER, project, "use a paid endpoint")
    lines = [
        f"{name}: this endpoint may charge, so give its price, or 0 if it is free"
        for name in missing_prices(engine, options)
    ]
    if options.cap is None and (options.input_price or options.output_price):
        lines.append("cap: a paid endpoint needs one. The estimate shows what the work may cost")
    if lines:
        raise InputError("\n".join(lines))


def _address_of(name: str) -> str:
    address: str = settings.TEXT_ENDPOINTS[name][0]
    return address and _checked(address, f"endpoint: the address of {name} in the environment")


def _stands_at(name: str, address: str) -> bool:
    return bool(settings.TEXT_ENDPOINTS[name][0].rstrip("/") == address)


def _checked(address: str, what: str) -> str:
    try:
        parts = urlsplit(address)
        sound = parts.scheme in ("http", "https") and bool(parts.hostname) and parts.port != 0
    except ValueError:
        sound = False
    if not sound or not address.isprintable() or any(mark in address for mark in " @?#"):
        raise InputError(
            f"{what} must look like https://host/v1, with no password or query: "
            "keys come from the environment"
        )
    return address.rstrip("/")
