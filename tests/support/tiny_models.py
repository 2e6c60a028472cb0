"""Real architectures at a toy size, with random weights and a tokenizer made on the spot."""

import json
from functools import partial

import torch
import transformers
from tokenizers import ByteLevelBPETokenizer

from tests.support.samples import TRAIN_FILE

_SPECIAL = ["<s>", "<pad>", "</s>", "<unk>", "<mask>"]
_SIZE = {"hidden_size": 32, "num_hidden_layers": 2, "num_attention_heads": 2}
ARCHITECTURES = {
    "gpt2": _SIZE | {"n_positions": 256},
    "llama": _SIZE | {"intermediate_size": 64, "num_key_value_heads": 1},
    "bloom": _SIZE,
    "mpt": _SIZE,
    "mamba": {"hidden_size": 32, "num_hidden_layers": 2},
    "rwkv": {"hidden_size": 32, "num_hidden_layers": 2},
}


def _pieces():
    tokenizer = ByteLevelBPETokenizer()
    lines = TRAIN_FILE.read_text().splitlines()
    tokenizer.train_from_iterator(lines, 600, special_tokens=_SPECIAL, show_progress=False)
    model = json.loads(tokenizer.to_str())["model"]
    return {"vocab": model["vocab"], "merges": [tuple(pair) for pair in model["merges"]]}


def _save(auto_class, architecture, tokenizer, folder, **settings):
    ids = {"bos_token_id": 0, "pad_token_id": 1, "eos_token_id": 2, "vocab_size": len(tokenizer)}
    torch.manual_seed(0)
    config = transformers.AutoConfig.for_model(architecture, **ids, **settings)
    auto_class.from_config(config).save_pretrained(folder)
    tokenizer.save_pretrained(folder)
    return str(folder)


def save_causal(architecture, folder):
    marks = {"bos_token": "<s>", "eos_token": "</s>", "unk_token": "<unk>"}
    tokenizer = transformers.GPT2Tokenizer(**_pieces(), **marks)
    settings = ARCHITECTURES[architecture]
    return _save(transformers.AutoModelForCausalLM, architecture, tokenizer, folder, **settings)


def save_encoder(folder, layers=2):
    tokenizer = transformers.RobertaTokenizer(**_pieces(), model_max_length=500)
    auto_class = transformers.AutoModelForMaskedLM
    size = _SIZE | {"num_hidden_layers": layers}
    return _save(auto_class, "roberta", tokenizer, folder, intermediate_size=64, **size)


def save_as_hub_cache(folder):
    """A cache in which hub names lead to tiny models, those that the manual uses among them."""
    for name, save in {
        "tiny/gpt2": partial(save_causal, "gpt2"),
        "tiny/llama": partial(save_causal, "llama"),
        "distilbert/distilgpt2": partial(save_causal, "gpt2"),
        "openai-community/gpt2": partial(save_causal, "gpt2"),
        "FacebookAI/roberta-base": partial(save_encoder, layers=10),
    }.items():
        model, revision = folder / f"models--{name.replace('/', '--')}", "0" * 40
        save(model / "snapshots" / revision)
        (model / "refs").mkdir()
        (model / "refs" / "main").write_text(revision)
    return str(folder)
