"""A checkpoint gives numbers and nothing else."""

import json
import re
import shutil
from pathlib import Path
from types import SimpleNamespace

import pytest
import torch
from safetensors.torch import load_file
from transformers import AutoModelForCausalLM

from models_ml.pretrained import load_outline, load_pretrained
from tacomet.errors import InputError

pytestmark = pytest.mark.any_database


@pytest.fixture
def folder(tiny_gpt2, tmp_path):
    return Path(shutil.copytree(tiny_gpt2, tmp_path / "model"))


def load(source):
    return load_pretrained(AutoModelForCausalLM, str(source))[0]


def amend(path, **settings):
    path.write_text(json.dumps(json.loads(path.read_text()) | settings))


def pickled(folder, name="pytorch_model.bin"):
    weights = load_file(folder / "model.safetensors")
    torch.save(weights, folder / name)
    (folder / "model.safetensors").unlink()
    return weights


def behind_an_index(folder):
    index = {"metadata": {}, "weight_map": dict.fromkeys(pickled(folder), "pytorch_model.bin")}
    (folder / "model.safetensors.index.json").write_text(json.dumps(index))


def named_in_the_settings(folder):
    torch.save(load_file(folder / "model.safetensors"), folder / "adapter_model.bin")
    amend(folder / "config.json", transformers_weights="adapter_model.bin")


@pytest.mark.parametrize("spoil", [pickled, behind_an_index, named_in_the_settings])
def test_pickled_weights_are_never_opened(folder, spoil, monkeypatch):
    spoil(folder)
    monkeypatch.setattr(torch, "load", lambda *_, **__: pytest.fail("It was unpickled."))
    with pytest.raises(InputError, match="no safetensors weights"):
        load(folder)


def test_shards_load_and_adapters_and_quantised_models_do_not(folder, tiny_gpt2):
    network = load(folder)
    (folder / "model.safetensors").unlink()
    network.save_pretrained(folder, max_shard_size="50KB")
    assert len(list(folder.glob("*.safetensors"))) > 1
    assert torch.equal(load(folder).lm_head.weight, network.lm_head.weight)
    amend(folder / "config.json", quantization_config={"quant_method": "mxfp4"})
    with pytest.raises(InputError, match="is quantised"):
        load(folder)
    (folder / "adapter_config.json").write_text(json.dumps({"base_model_name_or_path": tiny_gpt2}))
    with pytest.raises(InputError, match="is an adapter"):
        load(folder)


def test_a_models_own_code_and_kernels_are_left_alone(folder, tmp_path):
    (folder / "own.py").write_text(f"open({str(tmp_path / 'ran')!r}, 'w')")
    own = dict.fromkeys(("AutoConfig", "AutoModel", "AutoModelForCausalLM"), "own.Thing")
    amend(folder / "config.json", auto_map=own, attn_implementation="kernels-community/made-up")
    amend(folder / "tokenizer_config.json", auto_map={"AutoTokenizer": ["own.Thing", None]})
    assert load(folder).config._attn_implementation == "sdpa"
    assert load_outline(str(folder)).config._attn_implementation == "sdpa"
    amend(folder / "config.json", model_type="their-own")
    with pytest.raises(InputError, match="cannot be loaded"):
        load(folder)
    assert not (tmp_path / "ran").exists()


def test_a_pickled_hub_model_loads_from_the_hubs_own_conversion_only(folder, tmp_path, monkeypatch):
    repo = tmp_path / "hub" / "models--tiny--old"
    (repo / "refs" / "refs" / "pr").mkdir(parents=True)
    for ref, commit in (("main", "a" * 40), ("refs/pr/1", "b" * 40)):
        shutil.copytree(folder, repo / "snapshots" / commit)
        (repo / "refs" / ref).write_text(commit)
    weights = pickled(repo / "snapshots" / ("a" * 40))
    monkeypatch.setattr("huggingface_hub.constants.HF_HUB_CACHE", str(repo.parent))
    with pytest.raises(InputError, match="no safetensors weights"):
        load("tiny/old")
    request = SimpleNamespace(author="someone", git_reference="refs/pr/1")
    monkeypatch.setattr("models_ml.weights.previous_pr", lambda *_, **__: request)
    with pytest.raises(InputError, match="no safetensors weights"):
        load("tiny/old")
    request.author = "SFconvertbot"
    assert torch.equal(load("tiny/old").lm_head.weight, weights["transformer.wte.weight"])


def test_the_manuals_conversion_gives_a_folder_that_loads(folder, tmp_path):
    weights = pickled(folder)
    manual = (Path(__file__).parents[2] / "docs" / "security.md").read_text()
    steps = re.search(r"```python\n(from transformers.*?)```", manual, re.DOTALL)[1]
    exec(re.sub("name, folder = .*", f"name, folder = {str(folder)!r}, {str(tmp_path)!r}", steps))
    assert torch.equal(load(tmp_path).lm_head.weight, weights["transformer.wte.weight"])
