"""Faster kernels for the same arithmetic. The weights, and so the saved model, are untouched."""

import platform
from functools import partial
from typing import Any

import torch
from torch import Tensor, nn
from transformers.activations import NewGELUActivation
from transformers.pytorch_utils import Conv1D

_HAS_ONEDNN = (
    platform.machine().lower() in ("x86_64", "amd64")
    and torch.backends.mkldnn.is_available()
    and hasattr(torch.ops.mkldnn, "_linear_pointwise")
)
# With AVX2 alone, torch's own products are faster than oneDNN's, by about a third in training.
_ONEDNN_IS_FASTER = torch.backends.cpu.get_cpu_capability() == "AVX512"


def use_fast_kernels(network: nn.Module) -> None:
    # cuDNN compiles its bf16 attention anew for each shape, and nearly every pass has a new one.
    torch.backends.cuda.enable_cudnn_sdp(False)
    by_onednn = _HAS_ONEDNN and _ONEDNN_IS_FASTER
    for parent in list(network.modules()):
        for name, module in parent.named_children():
            if type(module) is NewGELUActivation:  # eight passes over memory for one formula
                setattr(parent, name, nn.GELU(approximate="tanh"))
            elif by_onednn and (type(module) is nn.Linear or type(module) is Conv1D):
                module.forward = partial(_linear, module)  # type: ignore[method-assign]


def _linear(layer: nn.Linear | Conv1D, inputs: Tensor) -> Tensor:
    # torch sends fp32 products to MKL, which leaves AVX-512 unused on AMD. oneDNN uses it on both.
    if not inputs.is_cpu or inputs.dtype != torch.float32 or torch.is_autocast_enabled("cpu"):
        stock: Tensor = type(layer).forward(layer, inputs)  # type: ignore[arg-type]
        return stock
    weight = layer.weight.t() if isinstance(layer, Conv1D) else layer.weight  # (out, in)
    product = _Linear.apply if torch.is_grad_enabled() else _product
    outputs: Tensor = product(inputs.reshape(-1, inputs.shape[-1]), weight, layer.bias)
    return outputs.view(*inputs.shape[:-1], weight.shape[0])


def _product(left: Tensor, right: Tensor, bias: Tensor | None = None) -> Tensor:
    """left @ right.T + bias"""
    result: Tensor = torch.ops.mkldnn._linear_pointwise(left, right, bias, "none", [], "")
    return result


class _Linear(torch.autograd.Function):
    @staticmethod
    def forward(context: Any, inputs: Tensor, weight: Tensor, bias: Tensor | None) -> Tensor:
        context.save_for_backward(inputs, weight)
        return _product(inputs, weight, bias)

    @staticmethod
    def backward(context: Any, upstream: Tensor) -> tuple[Tensor, Tensor | None, Tensor | None]:
        inputs, weight = context.saved_tensors
        upstream = upstream.contiguous()
        # Laid out like the weight itself, or autograd would copy it.
        if not context.needs_input_grad[1]:
            to_weight = None
        elif weight.is_contiguous():
            to_weight = _product(upstream.t(), inputs.t())
        else:
            to_weight = _product(inputs.t(), upstream.t()).t()
        to_bias = upstream.sum(0) if context.needs_input_grad[2] else None
        return _product(upstream, weight.t()), to_weight, to_bias
