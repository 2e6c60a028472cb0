import pytest

from tests.support.outages import install_driver

pytestmark = pytest.mark.any_database
_TORCH = """
from types import SimpleNamespace as Part
__version__, version = "9.9", Part(cuda={cuda!r})
cuda = Part(
    is_available=lambda: {count} > 0,
    device_count=lambda: {count},
    get_device_name=lambda n: f"Card {{n}}",
    get_device_capability=lambda n: (8, 9),
    get_arch_list=lambda: {kernels!r},
)
"""


def torch(cuda="13.0", count=2, kernels=("sm_80", "sm_90a")):
    return _TORCH.format(cuda=cuda, count=count, kernels=kernels)


@pytest.mark.parametrize(
    ("module", "said"),
    [
        (torch(), "ok: torch 9.9 can use Card 0, with driver 580.1."),
        (torch(kernels=["compute_75"]), "ok: torch 9.9 can use Card 0"),
        (torch(kernels=["sm_75", "sm_120"]), "failure: torch 9.9 has no code for Card 0"),
        (torch(cuda=None, count=0), "failure: torch 9.9 is built for the CPU only."),
        (torch(count=0), "failure: torch 9.9, built for CUDA 13.0, sees 0 of the 2"),
        ("raise OSError('no libcudnn')", "failure: torch cannot be loaded: OSError: no libcudnn"),
    ],
    ids=range(6),
)
def test_what_torch_makes_of_the_driver(examine, monkeypatch, tmp_path, module, said):
    install_driver(monkeypatch, tmp_path)
    (tmp_path / "torch.py").write_text(module)
    monkeypatch.setenv("PYTHONPATH", str(tmp_path))
    assert examine("gpu").startswith(said)


def test_the_real_torch_misses_a_gpu_that_is_not_there(examine, monkeypatch, tmp_path):
    install_driver(monkeypatch, tmp_path)
    monkeypatch.setenv("CUDA_VISIBLE_DEVICES", "GPU-aa11")
    said = examine("gpu")
    assert "sees 0 of the 1" in said or "is built for the CPU only" in said


def test_a_broken_driver_and_hidden_gpus(examine, monkeypatch, tmp_path):
    install_driver(monkeypatch, tmp_path, "echo Driver/library version mismatch; exit 18")
    assert examine("gpu").startswith("failure: The NVIDIA driver does not work: Driver/library")
    install_driver(monkeypatch, tmp_path)
    monkeypatch.setenv("CUDA_VISIBLE_DEVICES", "2")
    assert examine("gpu").startswith("warning: CUDA_VISIBLE_DEVICES=2 hides every GPU.")
