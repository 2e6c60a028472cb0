"""Faster kernels for the same arithmetic. The weights, and so the saved model, are untouched."""

import platform
from functools import partial
from typing import Any, NamedTuple
from weakref import WeakKeyDictionary

import torch
from torch import Tensor, nn
from transformers.activations import NewGELUActivation
from transformers.pytorch_utils import Conv1D

from models_ml import hardware

type Dense = nn.Linear | Conv1D

_HAS_ONEDNN = (
    platform.machine().lower() in ("x86_64", "amd64")
    and torch.backends.mkldnn.is_available()
    and hasattr(torch.ops.mkldnn, "_linear_pointwise")
)
# With AVX2 alone, torch's own products are faster than oneDNN's, by about a third in training.
_ONEDNN_IS_FASTER = torch.backends.cpu.get_cpu_capability() == "AVX512"
_ROOM_TO_PACK = 3  # times the copies' size, which leaves room for the work itself


class _Packed(NamedTuple):
    matrix: Tensor
    state: tuple[int, int]  # of the weight that it is a copy of


_packed: WeakKeyDictionary[nn.Module, _Packed] = WeakKeyDictionary()


def use_fast_kernels(network: nn.Module) -> None:
    # cuDNN compiles its bf16 attention anew for each shape, and nearly every pass has a new one.
    torch.backends.cuda.enable_cudnn_sdp(False)
    for parent in list(network.modules()):
        for name, module in parent.named_children():
            if type(module) is NewGELUActivation:  # eight passes over memory for one formula
                setattr(parent, name, nn.GELU(approximate="tanh"))
    for layer in _dense_layers(network) if _ONEDNN_IS_FASTER else ():
        layer.forward = partial(_linear, layer)  # type: ignore[method-assign]


@torch.no_grad()
def pack_weights(network: nn.Module) -> None:
    """Keep a copy of each fp32 matrix in oneDNN's own layout, until its weights change.

    Otherwise each product lays its matrix out afresh, which for a few rows is half of the work.
    """
    layers = [layer for layer in _dense_layers(network) if _is_plain(layer.weight)]
    layers = [layer for layer in layers if layer not in _packed]
    if hardware.free_main_bytes() > _ROOM_TO_PACK * sum(layer.weight.nbytes for layer in layers):
        for layer in layers:
            matrix = torch.ops.mkldnn._reorder_linear_weight(_matrix(layer).contiguous())
            _packed[layer] = _Packed(matrix, _state(layer))
            layer.forward = partial(_linear, layer)  # type: ignore[method-assign]


def _dense_layers(network: nn.Module) -> list[Dense]:
    layers = (each for each in network.modules() if type(each) is nn.Linear or type(each) is Conv1D)
    return list(layers) if _HAS_ONEDNN else []


def _is_plain(tensor: Tensor) -> bool:
    return tensor.is_cpu and tensor.dtype == torch.float32


def _matrix(layer: Dense) -> Tensor:
    """(out, in)"""
    return layer.weight.t() if isinstance(layer, Conv1D) else layer.weight


def _state(layer: Dense) -> tuple[int, int]:
    return layer.weight.data_ptr(), layer.weight._version


def _linear(layer: Dense, inputs: Tensor) -> Tensor:
    learns, packed = torch.is_grad_enabled(), _packed.get(layer)
    if packed and (learns or packed.state != _state(layer)):  # a fused optimizer leaves no trace
        del _packed[layer]
        packed = None
    # torch sends fp32 products to MKL, which leaves AVX-512 unused on AMD. oneDNN uses it on both.
    is_faster = _ONEDNN_IS_FASTER or packed is not None
    if not (is_faster and _is_plain(inputs)) or torch.is_autocast_enabled("cpu"):
        stock: Tensor = type(layer).forward(layer, inputs)  # type: ignore[arg-type]
        return stock
    weight = _matrix(layer) if packed is None else packed.matrix
    product = _Linear.apply if learns else _product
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
