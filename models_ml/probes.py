"""Finding out, by trying, what a network computes correctly.

Packing is exact for GPT-2 and Llama, silently wrong for MPT and RWKV, and crashes BLOOM and Mamba.
No list of architectures would stay true, so each fast path is compared with a plain pass.
"""

from collections.abc import Callable

import torch
from torch import Tensor
from transformers import PreTrainedModel

from models_ml.prefix_tree import ROW_TOKENS, Tokens, forest_logits, pack
from models_ml.slots import SlotBatch

# The longer row sorts first, so the shorter one sits far from its ancestors when packed.
_LONG: Tokens = (11, 23, 5, 31, 17, 42, 8, 29, 13, 37)
_SHORT: Tokens = (11, 23, 47, 19)


class Probe:
    def __init__(self, network: PreTrainedModel) -> None:
        self._network = network
        self._long, self._short = self._plain(_LONG), self._plain(_SHORT)

    def is_causal(self) -> bool:
        """An encoder such as BERT loads as a language model, but reads the tokens to predict."""
        return agree(lambda: self._long[:2], self._short[:2])

    def packs(self) -> bool:
        def packed() -> Tensor:
            forest = pack([_LONG, _SHORT], ROW_TOKENS)
            logits, rows = forest_logits(self._network, forest, forest.paths[0] + forest.paths[1])
            return logits[rows]

        return agree(packed, torch.cat([self._long, self._short]))

    def decodes_in_slots(self) -> bool:
        def stepped() -> Tensor:
            batch = SlotBatch(self._network, 2, ROW_TOKENS)
            first = batch.add([_LONG[:-1], _SHORT[:-1]])
            return torch.cat([first, batch.step([_LONG[-1], _SHORT[-1]])])

        long, short = self._long, self._short
        return agree(stepped, torch.stack([long[-2], short[-2], long[-1], short[-1]]))

    def decodes_in_batches(self) -> bool:
        """Whether stock `generate` keeps a batch's rows apart. For RWKV it mixes them."""

        def second_logits(*prompts: Tokens) -> Tensor:
            inputs = torch.tensor(prompts, device=self._network.device)
            outputs = self._network.generate(  # type: ignore[operator]
                inputs,
                attention_mask=torch.ones_like(inputs),
                min_new_tokens=2,
                max_new_tokens=2,
                output_logits=True,
                return_dict_in_generate=True,
            )
            logits: Tensor = outputs.logits[1][-1]
            return logits

        return agree(lambda: second_logits(_LONG[-4:], _SHORT), second_logits(_SHORT))

    @torch.no_grad()
    def _plain(self, tokens: Tokens) -> Tensor:
        inputs = torch.tensor([tokens], device=self._network.device)
        logits: Tensor = self._network(input_ids=inputs, use_cache=False).logits[0]
        return logits


@torch.no_grad()
def agree(attempt: Callable[[], Tensor], expected: Tensor) -> bool:
    try:
        difference = (attempt() - expected).abs().max()
    except Exception:  # whatever an architecture raises, the answer is "no"
        return False
    return bool(difference <= 1e-4 * expected.abs().max())
