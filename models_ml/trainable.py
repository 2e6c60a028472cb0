"""Which weights a finetune changes, and what it keeps in memory meanwhile."""

import warnings
from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any

import torch
from transformers import PreTrainedModel

from models_ml.descent import trained_weights
from tacomet.errors import InputError
from tacomet.options import TrainOptions

_LORA_SCALE = 2  # alpha / rank


@contextmanager
def trainable(
    network: PreTrainedModel, options: TrainOptions, *, bf16: bool
) -> Iterator[dict[str, torch.nn.Parameter]]:
    """Yield the weights to train. Afterwards the network is an ordinary one again, in fp32."""
    if options.gradient_checkpointing:
        if not network.supports_gradient_checkpointing:
            raise InputError("gradient_checkpointing: this architecture does not have it")
        network.activation_checkpointing_enable()
    adapted = options.lora_rank and _with_lora(network, options.lora_rank, options.seed, bf16=bf16)
    yield trained_weights(network)
    if options.gradient_checkpointing:
        network.activation_checkpointing_disable()
    if adapted:
        # Merged in bf16, most of the small changes would be rounded away.
        adapted.cpu().float().merge_and_unload().requires_grad_()


def _with_lora(network: PreTrainedModel, rank: int, seed: int, *, bf16: bool) -> Any:
    import peft  # deferred: slow to import

    torch.manual_seed(seed)
    config = peft.LoraConfig(r=rank, lora_alpha=_LORA_SCALE * rank, target_modules="all-linear")
    try:
        with warnings.catch_warnings():
            warnings.filterwarnings("ignore", "fan_in_fan_out")  # peft corrects that itself
            adapted = peft.get_peft_model(network, config)
    except ValueError as error:
        raise InputError(f"lora_rank: peft cannot adapt this architecture ({error})") from None
    if bf16:
        for module in network.modules():
            if isinstance(module, peft.tuners.lora.LoraLayer):
                module.get_base_layer().bfloat16()  # frozen, so they need no exact copy
    return adapted
