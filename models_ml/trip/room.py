"""Refusing an encoder that will not fit, before its weights are even fetched."""

from transformers import PreTrainedModel

from models_ml import hardware

_FLOAT = 4
_KEPT_IN_A_LAYER = 22  # vectors of the hidden size that backpropagation keeps for each token
_SLACK = 1.15  # for the allocator, and for what is held only briefly
_GB = 10**9


def check_room(
    source: str,
    outline: PreTrainedModel,
    *,
    new_weights: int,
    tokens: int,
    copies: int,
    frozen: bool,
) -> None:
    """`tokens` is the most in one pass. Training holds `copies` of each weight that it changes."""
    config = outline.config.get_text_config()
    weights = outline.num_parameters()
    floats = new_weights * copies + weights * (1 if frozen else copies)
    floats += (
        tokens * config.hidden_size * _KEPT_IN_A_LAYER * (1 if frozen else config.num_hidden_layers)
    )
    needed, (free, place) = floats * _FLOAT * _SLACK, free_bytes()
    if needed > free:
        ways = "" if frozen else ", or freeze this one with a learning_rate of 0 (wikihow cannot)"
        raise hardware.OutOfMemory(
            f"{source} has {weights / 1e6:,.0f} million weights, and training on it needs about "
            f"{needed / _GB:.1f} GB, but {place} has {free / _GB:.1f} GB free. Stop other programs "
            f"that hold memory, or take a smaller base{ways}."
        )


def free_bytes() -> tuple[int, str]:
    """And whose they are."""
    if (device := hardware.best_device()).type == "cuda":
        return hardware.free_gpu_bytes(device), "the GPU"
    return hardware.free_main_bytes(), "this machine"
