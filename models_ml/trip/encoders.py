"""Pretrained networks that turn a text, or a pair of texts, into one vector."""

from abc import ABC, abstractmethod
from collections.abc import Callable, Iterable, Iterator, Sequence
from pathlib import Path
from typing import Literal

import torch
from torch import Tensor, nn
from transformers import AutoModel, PreTrainedModel

from models_ml.pretrained import load_pretrained
from models_ml.probes import agree
from models_ml.unpadded import EncoderPass, Tokenised
from tacomet.errors import InputError, quoted
from tacomet.progress import Progress

type Text = tuple[str, ...]  # one segment, or two
type Pooling = Literal["first", "max", "average"]

TOKENS_IN_A_PASS = 3000  # about 2 GB of activations in a base-sized encoder


class Encoder(nn.Module, ABC):
    network: PreTrainedModel

    def __init__(self, most_tokens: int) -> None:
        super().__init__()
        self.most_tokens = most_tokens
        self._remembered: dict[Text, Tensor] = {}

    @abstractmethod
    def _tokenise(self, text: Text) -> Tokenised: ...

    @abstractmethod
    def encode(self, rows: Sequence[Tokenised]) -> Tensor:
        """(rows, hidden)"""

    @abstractmethod
    def save(self, folder: Path) -> None: ...

    def tokenise(self, text: Text) -> Tokenised:
        row = self._tokenise(text)
        if (length := len(row["input_ids"])) > self.most_tokens:
            raise InputError(
                f"{quoted(max(text, key=len))} needs {length:,} tokens, "
                f"but the encoder reads at most {self.most_tokens:,}"
            )
        return row

    def forward(self, texts: Sequence[Text]) -> Tensor:
        if self._remembered:
            return torch.stack([self._remembered[text] for text in texts])
        return self.encode([self.tokenise(text) for text in texts])

    @torch.no_grad()
    def remember(self, texts: Iterable[Text], progress: Progress, phase: str) -> None:
        """For weights that stay as they are: encode these now, and from then on only look up."""
        rows = {text: self.tokenise(text) for text in dict.fromkeys(texts)}
        self.eval()
        self._remembered = {}
        # By sentence, so that rows of like length, and rows that share a prefix, stay together.
        ordered = sorted(rows, key=lambda text: (len(text[-1]), text[::-1]))
        for part in passes(ordered, lambda text: len(rows[text]["input_ids"])):
            progress.advance(phase, len(self._remembered), len(rows))
            vectors = self.encode([rows[text] for text in part])
            self._remembered.update(zip(part, vectors, strict=True))


def passes[Item](items: Iterable[Item], tokens_of: Callable[[Item], int]) -> Iterator[list[Item]]:
    """Runs of items that are small enough for one forward pass."""
    part: list[Item] = []
    tokens = 0
    for item in items:
        if part and tokens + tokens_of(item) > TOKENS_IN_A_PASS:
            yield part
            part, tokens = [], 0
        part.append(item)
        tokens += tokens_of(item)
    yield part


class BidirectionalEncoder(Encoder):
    """BERT, RoBERTa and their like."""

    def __init__(self, source: str, pooling: Pooling = "first") -> None:
        network, tokenizer = load_pretrained(AutoModel, source)
        positions = getattr(network.config, "max_position_embeddings", 514)
        super().__init__(min(tokenizer.model_max_length, positions - 2))  # RoBERTa keeps two
        self.network, self.tokenizer, self._pooling = network, tokenizer, pooling
        if getattr(network, "pooler", None) is not None:
            network.pooler = None  # type: ignore[assignment]
        if network.config.is_encoder_decoder or not self._reads_ahead():
            raise InputError(
                f"{source} is not an encoder such as BERT or RoBERTa. For a causal model, use the "
                "comet variant."
            )
        probe = [self._tokenise(("cup", "X drops it.")), self._tokenise(("X",))]
        self.one_pass = EncoderPass(network, tokenizer.pad_token_id, probe)

    def _tokenise(self, text: Text, **cutting: object) -> Tokenised:
        # A user's "</s>" is text, and no separator.
        row: Tokenised = self.tokenizer(
            *text, split_special_tokens=True, return_attention_mask=True, **cutting
        )
        return row

    def cut_off(self, text: Text, tokens: int) -> Tokenised:
        return self._tokenise(text, truncation=True, max_length=min(tokens, self.most_tokens))

    def encode(self, rows: Sequence[Tokenised]) -> Tensor:
        states, real = self.one_pass.states(rows, first_only=self._pooling == "first")
        return pooled(states, real, self._pooling)

    def save(self, folder: Path) -> None:
        self.network.save_pretrained(folder)
        self.tokenizer.save_pretrained(folder)

    @torch.no_grad()
    def _reads_ahead(self) -> bool:
        """A causal model's first token, which is the one that is read, would be the same always."""
        firsts = self.network(input_ids=torch.tensor([[11, 23, 5], [11, 47, 19]]))[0][:, 0]
        return not agree(lambda: firsts[0], firsts[1])


def pooled(states: Tensor, real: Tensor, pooling: Pooling) -> Tensor:
    """(rows, width, hidden) to (rows, hidden), over the real tokens alone."""
    if pooling == "first":
        return states[:, 0].contiguous()
    if pooling == "max":
        return states.masked_fill(~real[..., None], -torch.inf).amax(1)
    return (states * real[..., None]).sum(1) / real.sum(1, keepdim=True)
