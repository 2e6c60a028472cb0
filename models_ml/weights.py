"""Making sure that a checkpoint is plain numbers, before transformers is given it.

Asking transformers for safetensors is not enough. An index, a setting or an adapter can each name
another file, which it would unpickle, and an adapter can name any folder as its base.
"""

import json
from contextlib import suppress
from pathlib import Path

from httpx import HTTPError
from huggingface_hub import HfApi
from transformers import PreTrainedConfig
from transformers.safetensors_conversion import previous_pr
from transformers.utils.hub import cached_file

from tacomet.errors import InputError

_WHOLE, _INDEX = "model.safetensors", "model.safetensors.index.json"
_CONVERTER, _CONVERSION = "SFconvertbot", "Adding `safetensors` variant of this model"


def safe_revision(source: str) -> str:
    """The revision to load: the latest or, if that is pickled, the hub's own conversion of it."""
    if _file(source, "adapter_config.json"):
        raise InputError(f"{source} is an adapter. Merge it into its base model, and give that.")
    settings, _ = PreTrainedConfig.get_config_dict(source)
    if settings.get("quantization_config"):  # some methods fetch code from the hub
        raise InputError(f"{source} is quantised. Give the model that it was made from.")
    if not settings.get("transformers_weights"):
        if _has_safetensors(source, "main"):
            return "main"
        if (converted := _conversion_of(source)) and _has_safetensors(source, converted):
            return converted
    raise InputError(
        f"{source} cannot be loaded: no safetensors weights were found. Other kinds can run "
        "code, so if you trust the model, convert it as docs/security.md shows."
    )


def _has_safetensors(source: str, revision: str) -> bool:
    if _file(source, _WHOLE, revision):
        return True
    if not (index := _file(source, _INDEX, revision)):
        return False
    shards = json.loads(Path(index).read_bytes()).get("weight_map", {}).values()
    return all(name == Path(name).name and name.endswith(".safetensors") for name in shards)


def _conversion_of(source: str) -> str | None:
    """Only one that is there already. Left to itself, transformers would take anyone's."""
    if not Path(source).is_dir():
        with suppress(OSError, HTTPError):
            request = previous_pr(HfApi(), source, _CONVERSION, token=None)  # type: ignore[arg-type]
            if request and request.author == _CONVERTER:
                return request.git_reference
    return None


def _file(source: str, name: str, revision: str = "main") -> str | None:
    return cached_file(
        *(source, name),
        revision=revision,
        _raise_exceptions_for_missing_entries=False,
        _raise_exceptions_for_connection_errors=False,
    )
