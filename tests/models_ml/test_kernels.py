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
