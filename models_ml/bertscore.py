"""BERTScore F1 (Zhang et al., 2020), with no idf weighting and no baseline rescaling.

Each token is matched with the most similar token of the other text, by cosine. Precision and recall
average those similarities over the candidate and the reference; F1 is their harmonic mean. The
start and separator tokens can be matched, but are not averaged over.
"""

import re
from collections.abc import Iterator, Sequence
from itertools import groupby, islice
from typing import NamedTuple

import torch
from torch import Tensor
from transformers import AutoModel

from models_ml import hardware
from models_ml.checkpoints import Checkpoint
from models_ml.padding import padded
from models_ml.pretrained import load_pretrained
from models_ml.unpadded import EncoderPass
from tacomet.errors import InputError
from tacomet.japanese import split_words
from tacomet.languages import Language, has_japanese
from tacomet.progress import Progress, Unwatched
from tacomet.stats.automatic import TextPair

_CHARACTERS_HELD = 200_000  # bounds the embeddings in memory, whatever the number of pairs
_TOKENS_IN_A_PASS = {"cpu": 1024, "cuda": 16_384}
_LONGEST_TEXT_TOKENS = 512
# Encoders trained on the output of Juman++, by the end of a hub name or a folder's path.
_WORD_SPLIT = re.compile(
    r"(?:^|/)(?:roberta|bigbird|deberta-v2)-(?:tiny|base|large)-japanese(?:-seq512)?/?$"
)


class _Embedded(NamedTuple):
    vectors: Tensor  # (tokens, size), of unit length
    weights: Tensor  # (tokens,), adding up to 1, or to 0 if the text has no tokens of its own


class Encoder:
    def __init__(self, source: str, layer: int, language: Language = "en") -> None:
        # Layers past the one that is used are never built.
        try:
            self.network, self.tokenizer = load_pretrained(
                AutoModel, source, num_hidden_layers=layer
            )
        except InputError as error:
            raise InputError(f"Layer {layer} of the encoder: {error}") from None
        self.network.to(hardware.best_device())
        probe = self.tokenizer(["X", "X drops the cup."])["input_ids"]
        rows = [{"input_ids": tokens} for tokens in probe]
        self._passes = EncoderPass(self.network, self.tokenizer.pad_token_id, rows)
        # With byte-level BPE, a first word is another token unless a space comes before it.
        spaced = type(self.tokenizer).__name__.startswith(("Roberta", "GPT2"))
        self._prefix = " " if spaced else ""
        self._markers = {self.tokenizer.cls_token_id, self.tokenizer.sep_token_id}
        self._japanese = language == "ja"
        self._word_split = bool(_WORD_SPLIT.search(source))

    @torch.no_grad()
    def f1(
        self,
        pairs: Sequence[TextPair],
        progress: Progress | None = None,
        checkpoint: Checkpoint | None = None,
    ) -> list[float]:
        progress, checkpoint = progress or Unwatched(), checkpoint or Checkpoint()
        hardware.reuse_freed_memory()
        scores: list[float] = (checkpoint.load() or {"scores": []})["scores"]
        with checkpoint.saving(lambda: {"scores": scores}) as save_if_due:
            for chunk, texts in _chunks(pairs[len(scores) :]):
                embedded: dict[str, _Embedded] = {}
                for batch in self._embed(texts):
                    embedded |= batch
                    done = len(scores) + len(chunk) * len(embedded) // len(texts)
                    progress.advance("Scoring", done, len(pairs))
                scores += [_f1(embedded[first], embedded[second]) for first, second in chunk]
                save_if_due()
        return scores

    def _as_trained(self, text: str) -> str:
        """Japanese is spaced as the encoder knows it, so its own spacing never changes a score."""
        if not (self._japanese and has_japanese(text)):
            return text.strip()
        joined = "".join(text.split())
        return split_words(joined) if self._word_split else joined

    def _embed(self, texts: list[str]) -> Iterator[dict[str, _Embedded]]:
        """No padding is computed: the network skips it, or texts of equal length go together."""
        longest = min(self.tokenizer.model_max_length, _LONGEST_TEXT_TOKENS)
        inputs = [self._prefix + self._as_trained(text) for text in texts]
        encoded = self.tokenizer(inputs, truncation=True, max_length=longest)["input_ids"]
        budget = _TOKENS_IN_A_PASS[self.network.device.type]
        by_length = sorted(zip(texts, encoded, strict=True), key=lambda pair: -len(pair[1]))
        mixes = self._passes.skips_padding
        for _, alike in groupby(by_length, key=lambda pair: mixes or len(pair[1])):
            for first in alike:  # the longest of its pass
                batch = dict([first, *islice(alike, budget // len(first[1]))])  # noqa: B031
                yield dict(zip(batch, self._pass([*batch.values()]), strict=True))

    def _pass(self, rows: list[list[int]]) -> Iterator[_Embedded]:
        states, _ = self._passes.states([{"input_ids": tokens} for tokens in rows])
        vectors = torch.nn.functional.normalize(states, dim=-1).cpu()
        own = padded([[token not in self._markers for token in row] for row in rows])
        weights = own / own.sum(1, keepdim=True).clamp(min=1)
        return (_Embedded(vectors[i, : len(r)], weights[i, : len(r)]) for i, r in enumerate(rows))


def _chunks(pairs: Sequence[TextPair]) -> Iterator[tuple[list[TextPair], list[str]]]:
    """Runs of pairs, each with its distinct texts."""
    chunk: list[TextPair] = []
    texts: dict[str, None] = {}
    characters = 0
    for pair in pairs:
        chunk.append(pair)
        characters += sum(len(text) for text in pair if text not in texts)
        texts |= dict.fromkeys(pair)
        if characters >= _CHARACTERS_HELD:
            yield chunk, list(texts)
            chunk, texts, characters = [], {}, 0
    if chunk:
        yield chunk, list(texts)


def _f1(candidate: _Embedded, reference: _Embedded) -> float:
    similarity = candidate.vectors @ reference.vectors.T
    precision = float(similarity.amax(1) @ candidate.weights)
    recall = float(similarity.amax(0) @ reference.weights)
    return 2 * precision * recall / (precision + recall) if precision + recall else 0.0
