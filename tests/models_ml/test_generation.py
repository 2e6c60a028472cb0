import pytest
import torch
import transformers

from models_ml.causal import CausalModel
from models_ml.checkpoints import Checkpoint
from models_ml.finetune import finetune
from models_ml.generate import generate
from tacomet.options import GenerateOptions, TrainOptions
from tacomet.progress import Interrupted
from tacomet.prompts import FORMATS
from tests.models_ml.test_training import StopsAt
from tests.support.real_models import need_real_models
from tests.support.samples import TRAIN_FILE, rows_in
from tests.support.tiny_models import ARCHITECTURES, save_causal

ROWS = rows_in(TRAIN_FILE)[:96]
OPTIONS = GenerateOptions(max_new_tokens=10, precision="fp32")


def stock_greedy(source, rows):
    network = transformers.AutoModelForCausalLM.from_pretrained(source, use_kernels=False)
    tokenizer = transformers.AutoTokenizer.from_pretrained(source)
    for row in rows:
        inputs = torch.tensor([tokenizer.encode(FORMATS["paper"].prompt(row))])
        new = network.generate(inputs, do_sample=False, max_new_tokens=10)[0, inputs.shape[1] :]
        text = tokenizer.decode(new, skip_special_tokens=True).strip()
        yield text, new[-1].item() != tokenizer.eos_token_id


@pytest.mark.parametrize("architecture", ARCHITECTURES)
def test_any_architecture_learns_and_writes_what_stock_writes(architecture, tmp_path):
    model = CausalModel(save_causal(architecture, tmp_path / "base"))
    options = TrainOptions(epochs=12, learning_rate=2e-2, precision="fp32")
    assert finetune(model, ROWS, options).last_loss < 4.5  # chance is 6.4
    assert model.can_decode_in_slots(64) == (architecture in ("gpt2", "llama"))
    model.save(tmp_path / "trained")

    result = generate(CausalModel(str(tmp_path / "trained")), ROWS, OPTIONS)
    ours = list(zip(result.tails, result.cut_off, strict=True))
    assert ours == list(stock_greedy(tmp_path / "trained", ROWS))


def test_a_real_model_writes_what_stock_writes():
    need_real_models()
    result = generate(CausalModel("distilbert/distilgpt2"), ROWS[:9], OPTIONS)
    assert result.tails == [text for text, _ in stock_greedy("distilbert/distilgpt2", ROWS[:9])]


def test_resuming_gives_the_same_texts(tiny_gpt2, tmp_path):
    checkpoint = Checkpoint(tmp_path / "checkpoint.pt")
    with pytest.raises(Interrupted):
        generate(CausalModel(tiny_gpt2), ROWS, OPTIONS, StopsAt(40), checkpoint)
    resumed = generate(CausalModel(tiny_gpt2), ROWS, OPTIONS, StopsAt(10), checkpoint)
    assert resumed.tails == generate(CausalModel(tiny_gpt2), ROWS, OPTIONS).tails


@pytest.mark.parametrize("device", ["cpu", pytest.param("cuda", marks=pytest.mark.cuda)])
def test_bf16_training_and_generation(tiny_gpt2, device, monkeypatch):
    monkeypatch.setattr("models_ml.hardware.best_device", lambda: torch.device(device))
    model = CausalModel(tiny_gpt2)
    finetune(model, ROWS, TrainOptions(epochs=12, learning_rate=2e-2, precision="bf16"))
    result = generate(model, ROWS, GenerateOptions(precision="bf16"))
    assert (model.network.device.type, result.precision) == (device, "bf16")
    assert sum(tail.startswith("X") for tail in result.tails) > 80


def test_by_default_a_model_fetches_no_kernels_and_generates_in_fp32(tiny_gpt2):
    model = CausalModel(tiny_gpt2)
    assert not model.network.use_kernels
    assert generate(model, ROWS[:2], GenerateOptions(max_new_tokens=2)).precision == "fp32"


@pytest.mark.cuda
def test_a_nearly_full_gpu_writes_the_same_in_smaller_batches(tiny_gpt2, monkeypatch):
    def run():
        model, sizes = CausalModel(tiny_gpt2), []
        model.network.lm_head.register_forward_hook(lambda _, __, out: sizes.append(len(out)))
        return generate(model, ROWS, OPTIONS).tails, max(sizes)

    roomy, large = run()
    monkeypatch.setattr("models_ml.hardware.free_gpu_bytes", lambda _: 10**6)
    cramped, small = run()
    assert cramped == roomy
    assert small < large / 4
