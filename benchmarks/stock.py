"""transformers as its own documentation uses it."""

from typing import Any


def stock_model(source: str, padding_side: str = "right") -> tuple[Any, Any]:
    """The network, in fp32 on the best device, and its tokenizer."""
    import torch
    import transformers

    transformers.logging.set_verbosity_error()
    transformers.logging.disable_progress_bar()
    tokenizer: Any = transformers.AutoTokenizer.from_pretrained(source, padding_side=padding_side)
    tokenizer.pad_token = tokenizer.eos_token
    network: Any = transformers.AutoModelForCausalLM.from_pretrained(source, dtype="float32")
    return network.to("cuda" if torch.cuda.is_available() else "cpu"), tokenizer


def summed_log_probs(network: Any, tokenizer: Any, texts: list[str], starts: list[int]) -> Any:
    """One padded pass. For each text, the sum and the count of its tokens from `starts` on."""
    import torch

    inputs = tokenizer(texts, padding=True, return_tensors="pt").to(network.device)
    first = min(starts)
    with torch.inference_mode():
        log_probs = network(**inputs, use_cache=False).logits[:, first - 1 : -1].log_softmax(-1)
    chosen = log_probs.gather(2, inputs["input_ids"][:, first:, None])[..., 0].cpu()
    column = torch.arange(first, inputs["input_ids"].shape[1])
    counts = inputs["attention_mask"][:, first:].cpu() * (column >= torch.tensor(starts)[:, None])
    return (chosen * counts).sum(1), counts.sum(1)
