"""One pass of a frozen encoder over each whole story, and what is kept of it."""

import re
from collections import defaultdict
from collections.abc import Iterable, Iterator, Sequence
from itertools import accumulate, batched
from pathlib import Path
from typing import Any, NamedTuple

import torch
from torch import Tensor, nn

from models_ml import hardware
from models_ml.trip.encoders import BidirectionalEncoder
from tacomet.errors import InputError

type Sentences = tuple[str, ...]

TOKENS_IN_A_PASS = 700  # every layer's attention is held at once
# Shares of the encoder's depth. An entailment model finds clashes near its top, by which time it
# has lost much of what each word meant.
_CONFLICT_DEPTH, _STATE_DEPTH = 5 / 6, 1 / 2
_LEAST_ATTENTION = 1e-4


class Reading(NamedTuple):
    attention: Tensor  # (sentence, sentence, layers * heads): log of the share that goes to each
    meanings: Tensor  # (sentence, hidden), at the depth for conflicts
    tokens: Tensor  # (token, hidden), at the depth for states
    owners: Tensor  # (token,): each one's sentence, or -1
    spans: Tensor  # (token, 2): its characters in that sentence

    def conflict(self, evidence: int, breakpoint: int) -> Tensor:
        """How two sentences attend to themselves and to each other, and what they say."""
        both = [evidence, breakpoint]
        return torch.cat([self.attention[both][:, both].flatten(), self.meanings[both].flatten()])

    def mention(self, sentences: Sentences, index: int, entity: str) -> Tensor:
        """An entity's tokens beside its sentence's. If it is not named there, those stand in."""
        named = whole = self.owners == index
        name = re.escape(entity)
        for pattern in (rf"(?<!\w){name}(?!\w)", name):
            if found := re.search(pattern, sentences[index], re.IGNORECASE):
                starts, ends = self.spans.unbind(1)
                named = whole & (starts < found.end()) & (ends > found.start())
                break
        return (_averaging(torch.stack([named, whole])) @ self.tokens).flatten()


class Reader:
    def __init__(self, source: str) -> None:
        self._source, self._encoder = source, BidirectionalEncoder(source)
        self.network = self._encoder.network.to(hardware.best_device())
        self.network.set_attn_implementation("eager")  # the others do not give their weights
        skip_far_positions(self.network)

    def read(self, stories: Iterable[Sentences]) -> Iterator[dict[Sentences, Reading]]:
        """Pass by pass. Each has stories of one length, so none is padded."""
        by_length = defaultdict(list)
        for story in stories:
            by_length[len(self._encoder.tokenise((" ".join(story),))["input_ids"])].append(story)
        for length, alike in by_length.items():
            for part in batched(alike, max(1, TOKENS_IN_A_PASS // length), strict=False):
                yield dict(zip(part, self._pass(part), strict=True))

    def save(self, folder: Path) -> None:
        """In half the space if that loses nothing, as when the weights were published in fp16."""
        if all(weight.equal(weight.half().float()) for weight in self.network.parameters()):
            self.network.half()
        self._encoder.save(folder)
        self.network.float()

    @torch.no_grad()
    def _pass(self, stories: Sequence[Sentences]) -> list[Reading]:
        rows = self._encoder.tokenizer(
            [" ".join(story) for story in stories],
            split_special_tokens=True,
            return_offsets_mapping=True,
            return_tensors="pt",
        )
        ids = rows["input_ids"].to(self.network.device)
        seen = self.network(input_ids=ids, output_attentions=True, output_hidden_states=True)
        size = (ids.shape[1],) * 2
        if not seen.attentions or any(layer.shape[2:] != size for layer in seen.attentions):
            raise InputError(f"{self._source} does not show how its tokens attend to each other")
        upper, middle = (
            seen.hidden_states[round(depth * len(seen.attentions))].cpu()
            for depth in (_CONFLICT_DEPTH, _STATE_DEPTH)
        )
        readings = []
        for row, story in enumerate(stories):
            owners, spans = _placed(story, rows["offset_mapping"][row])
            members = owners == torch.arange(len(story))[:, None]  # (sentence, token)
            heads = torch.cat([layer[row] for layer in seen.attentions]).cpu()
            shares = _averaging(members) @ heads @ members.float().T
            attention = (shares + _LEAST_ATTENTION).log().permute(1, 2, 0)
            meanings = _averaging(members) @ upper[row]
            readings.append(Reading(attention, meanings, middle[row].clone(), owners, spans))
        return readings


def _placed(story: Sentences, offsets: Tensor) -> tuple[Tensor, Tensor]:
    """Tokens are placed by their last character, since the first may be the joining space."""
    starts = torch.tensor([0, *accumulate(len(sentence) + 1 for sentence in story[:-1])])
    owners = torch.searchsorted(starts, offsets[:, 1].contiguous()) - 1  # special tokens end at 0
    return owners, offsets - starts[owners, None]


def _averaging(members: Tensor) -> Tensor:
    return members / members.sum(1, keepdim=True).clamp(min=1)


def skip_far_positions(network: nn.Module) -> None:
    """DeBERTa scores 512 relative positions in every layer, though a story has only about 100."""

    def narrow(attention: Any, inputs: tuple[Tensor, ...], named: dict[str, Any]) -> Any:
        table = named["rel_embeddings"]
        centre = len(table) // 2
        attention.pos_ebd_size = reach = min(inputs[0].shape[1], centre)
        return inputs, named | {"rel_embeddings": table[centre - reach : centre + reach]}

    for module in network.modules():
        if hasattr(module, "pos_ebd_size"):
            module.register_forward_pre_hook(narrow, with_kwargs=True)
