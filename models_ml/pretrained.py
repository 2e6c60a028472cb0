"""Loading a network and its tokenizer from a hub name or a folder."""

import logging
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any

import torch
import transformers
from huggingface_hub import try_to_load_from_cache
from safetensors import SafetensorError
from transformers import (
    AutoConfig,
    AutoModel,
    AutoTokenizer,
    PreTrainedModel,
    PreTrainedTokenizerBase,
)

from models_ml.kernels import use_fast_kernels
from models_ml.weights import safe_revision
from tacomet.errors import InputError

# In place of a checkpoint's choice, which may name a kernel on the hub.
_OWN_KERNELS: dict[str, Any] = {"attn_implementation": None, "experts_implementation": None}


def load_pretrained(
    auto_class: Any, source: str, **overrides: Any
) -> tuple[PreTrainedModel, PreTrainedTokenizerBase]:
    """In fp32 on the CPU, ready for inference. A model's own code is never run."""
    with _loading(source):
        network, loading = auto_class.from_pretrained(
            source,
            revision=safe_revision(source),
            use_safetensors=True,
            dtype=torch.float32,
            trust_remote_code=False,
            use_kernels=False,  # or, on a GPU, it would fetch code from the hub and run it
            output_loading_info=True,
            **_OWN_KERNELS | overrides,
        )
        tokenizer = AutoTokenizer.from_pretrained(source, trust_remote_code=False)
    if missing := sorted(key for key in loading["missing_keys"] if "pooler" not in key):
        raise InputError(f"{source} lacks weights that this use needs, such as {missing[0]}")
    if not tokenizer.encode("X walks", add_special_tokens=False):
        raise InputError(f"{source} has no tokenizer files")
    if len(tokenizer) > network.get_input_embeddings().weight.shape[0]:
        raise InputError(f"{source} has a tokenizer with more tokens than the model knows")
    use_fast_kernels(network)
    return network.eval(), tokenizer


def load_outline(source: str) -> PreTrainedModel:
    """The network's shapes and settings, for which no weights are fetched or held."""
    with _loading(source), torch.device("meta"):
        config = AutoConfig.from_pretrained(source, trust_remote_code=False)
        outline: PreTrainedModel = AutoModel.from_config(
            config, trust_remote_code=False, **_OWN_KERNELS
        )
    return outline


@contextmanager
def _loading(source: str) -> Iterator[None]:
    _quieten_libraries()
    try:
        yield
    except (OSError, ValueError, ImportError, SafetensorError) as error:
        cause = str(error).strip().partition("\n")[0]
        raise InputError(
            f"{source} cannot be loaded. It must be a stored model, a Hugging Face hub name or a "
            f"model folder. ({cause})"
        ) from None


def _quieten_libraries() -> None:
    """What they still say goes to the program's own log, not straight to standard error."""
    transformers.logging.set_verbosity_error()
    transformers.logging.disable_progress_bar()
    transformers.logging.disable_default_handler()
    transformers.logging.enable_propagation()
    hub = logging.getLogger("huggingface_hub")
    hub.handlers = [each for each in hub.handlers if type(each) is not logging.StreamHandler]


def provenance(network: PreTrainedModel) -> dict[str, Any]:
    """What, besides its inputs and settings, a result of this network depends on."""
    source = str(network.name_or_path)
    cached = None if Path(source).is_dir() else try_to_load_from_cache(source, "config.json")
    return {
        "hub_revision": Path(cached).parent.name if isinstance(cached, str) else None,
        "device": network.device.type,
        "torch": torch.__version__,
        "transformers": transformers.__version__,
    }
