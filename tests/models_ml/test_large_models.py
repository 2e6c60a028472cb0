"""The ways to train a model that does not fit, shown on ones that do."""

import json
from pathlib import Path

import pytest
import torch
import transformers

from models_ml import hardware
from models_ml.causal import CausalModel
from models_ml.checkpoints import Checkpoint
from models_ml.finetune import finetune
from models_ml.scoring import log_likelihoods
from models_ml.training import train_into
from tacomet.errors import TacometError
from tacomet.options import TrainOptions
from tacomet.progress import Interrupted, Unwatched
from tests.models_ml.test_training import ROWS, StopsAt, weights
from tests.support.tiny_models import save_causal

EXACT = {"epochs": 2, "batch_size": 16, "learning_rate": 1e-3, "precision": "fp32"}


@pytest.fixture(scope="module", params=["gpt2", "llama"])
def base(request, tmp_path_factory):
    """With no dropout, so that only rounding can tell two ways of training apart."""
    folder = save_causal(request.param, tmp_path_factory.mktemp(request.param))
    config = json.loads(Path(folder, "config.json").read_text())
    config |= {name: 0.0 for name in config if name.endswith("pdrop")}
    Path(folder, "config.json").write_text(json.dumps(config))
    return folder


def flat(folder):
    network = transformers.AutoModelForCausalLM.from_pretrained(folder)
    return torch.cat([parameter.flatten() for parameter in network.parameters()])


def assert_same_training(base, one, other):
    assert (one.cpu() - other.cpu()).norm() < 0.01 * (other.cpu() - flat(base)).norm()


@pytest.mark.parametrize("saving", [{"micro_batch": 3}, {"gradient_checkpointing": True}])
def test_saving_memory_trains_the_same_model_and_keeps_fewer_activations(base, saving):
    def train(options):
        held, most = [0], [0]

        def keep(tensor):
            held[0] += tensor.numel()
            most[0] = max(most[0], held[0])
            return tensor

        def use(tensor):
            held[0] = 0
            return tensor

        with torch.autograd.graph.saved_tensors_hooks(keep, use):
            return weights(base, TrainOptions(**EXACT, **options)), most[0]

    (plain, plain_peak), (lean, lean_peak) = train({}), train(saving)
    assert_same_training(base, lean, plain)
    assert lean_peak < 0.7 * plain_peak


@pytest.mark.parametrize("precision", ["fp32", "bf16"])
def test_lora_gives_an_ordinary_folder_changed_at_low_rank(base, precision, tmp_path):
    model = CausalModel(base)
    before = sum(log_likelihoods(model, model.examples(ROWS)))
    options = TrainOptions(
        epochs=6, learning_rate=2e-2, lora_rank=2, gradient_checkpointing=True, precision=precision
    )
    finetune(model, ROWS, options)
    model.save(tmp_path)
    loaded = CausalModel(str(tmp_path))
    assert sum(log_likelihoods(loaded, loaded.examples(ROWS))) > 0.98 * before
    original = CausalModel(base).network.state_dict()
    ranks = set()
    for name, weight in loaded.network.state_dict().items():
        if "mlp" in name and weight.ndim == 2:
            ranks.add(torch.linalg.matrix_rank(weight - original[name], atol=2e-3).item())
        elif "attn" not in name:
            assert torch.equal(weight, original[name]), name
    assert ranks == {2}


def test_a_lora_checkpoint_holds_only_adapters_and_resumes_exactly(base, tmp_path, monkeypatch):
    monkeypatch.setattr("models_ml.hardware.best_device", lambda: torch.device("cpu"))
    options, checkpoint = TrainOptions(**EXACT, lora_rank=2), Checkpoint(tmp_path / "saved.pt")
    with pytest.raises(Interrupted):
        weights(base, options, progress=StopsAt(5), checkpoint=checkpoint)
    assert all("lora_" in name for name in checkpoint.load()["network"])
    resumed = weights(base, options, progress=StopsAt(2), checkpoint=checkpoint)
    assert torch.equal(resumed, weights(base, options))


@pytest.mark.parametrize("base", ["llama"], indirect=True)
def test_two_processes_train_what_one_does_across_an_interruption(base, tmp_path, monkeypatch):
    if torch.cuda.device_count() == 1:
        monkeypatch.setenv("CUDA_VISIBLE_DEVICES", "")
        monkeypatch.setattr("models_ml.hardware.best_device", lambda: torch.device("cpu"))
    rows = ROWS[:49]  # the last batch has one row, so one process has nothing to do
    checkpoint, two = Checkpoint(tmp_path / "saved.pt"), TrainOptions(**EXACT, devices=2)
    with pytest.raises(Interrupted):
        train_into(tmp_path / "two", base, rows, two, StopsAt(5), checkpoint)
    shared = train_into(tmp_path / "two", base, rows, two, StopsAt(2), checkpoint)
    one = train_into(tmp_path / "one", base, rows, TrainOptions(**EXACT), Unwatched(), Checkpoint())
    assert shared.outcome.last_loss == pytest.approx(one.outcome.last_loss, rel=1e-3)
    assert_same_training(base, flat(tmp_path / "two"), flat(tmp_path / "one"))


def test_a_pass_that_does_not_fit_is_halved_and_trains_the_same_model(base):
    def refuse_many_rows(_, __, logits):
        passes.append(logits[..., 0].numel())
        if passes[-1] > 40 and len(passes) > 1:
            raise torch.OutOfMemoryError

    model, passes = CausalModel(base), []
    model.can_pack(1)
    model.network.lm_head.register_forward_hook(refuse_many_rows)
    finetune(model, ROWS, TrainOptions(**EXACT, micro_batch=10))
    halved = torch.cat([parameter.flatten() for parameter in model.network.parameters()])
    assert passes[1] > 40  # so the step had half of its gradient when it was begun again
    assert_same_training(base, halved, weights(base, TrainOptions(**EXACT)))


def test_running_out_of_memory_gives_advice():
    with (
        pytest.raises(TacometError, match=r"machine ran out of memory.*micro_batch"),
        hardware.model_memory(),
    ):
        torch.empty(2**60, dtype=torch.uint8)
    with pytest.raises(TacometError, match="GPU ran out"), hardware.model_memory():
        raise torch.OutOfMemoryError
    with pytest.raises(RuntimeError, match="size"), hardware.model_memory():
        torch.ones(2) + torch.ones(3)


@pytest.mark.cuda
def test_a_real_lack_of_gpu_memory_gives_advice():
    with pytest.raises(TacometError, match="GPU ran out"), hardware.model_memory():
        torch.empty(2**50, dtype=torch.uint8, device="cuda")
