from copy import deepcopy

import torch
from torch import nn
from transformers.pytorch_utils import Conv1D

from models_ml import kernels


def test_onednns_products_give_the_stock_outputs_and_gradients(monkeypatch):
    monkeypatch.setattr(kernels, "_ONEDNN_IS_FASTER", True)  # whatever this processor is
    torch.manual_seed(0)
    stock = nn.Sequential(nn.Linear(6, 5), Conv1D(4, 5), nn.Linear(4, 3, bias=False))
    fast, inputs, results = deepcopy(stock), torch.randn(2, 7, 6), []
    kernels.use_fast_kernels(fast)
    for network in (stock, fast):
        outputs = network(inputs)
        results.append((outputs, torch.autograd.grad(outputs.sum(), [*network.parameters()])))
    torch.testing.assert_close(*results)


def test_packed_weights_give_the_stock_outputs_and_never_outlive_a_change(monkeypatch):
    torch.manual_seed(0)
    stock = nn.Sequential(nn.Linear(6, 5), Conv1D(4, 5), nn.Linear(4, 3, bias=False))
    fast, inputs = deepcopy(stock), torch.randn(2, 7, 6)
    kernels.pack_weights(fast)
    assert all(layer in kernels._packed for layer in fast)
    for _ in range(2):
        with torch.no_grad():
            torch.testing.assert_close(fast(inputs), stock(inputs))
        for network in (stock, fast):
            network(inputs).sum().backward()
            torch.optim.AdamW(network.parameters(), 0.1, fused=True).step()

    kernels.pack_weights(fast)
    with torch.no_grad():
        for network in (stock, fast):
            network[1].weight.mul_(3)
        torch.testing.assert_close(fast(inputs), stock(inputs))

    monkeypatch.setattr("models_ml.hardware.free_main_bytes", lambda: 100)
    kernels.pack_weights(stock)
    assert not any(layer in kernels._packed for layer in stock)
