"""COMET embeddings: the tiered network, with a commonsense generator as its encoder."""

from collections.abc import Sequence
from functools import partial
from pathlib import Path

import torch.nn.functional as F
from torch import Tensor

from models_ml.causal import CausalModel
from models_ml.padding import padded
from models_ml.prefix_tree import forest_inputs, pack
from models_ml.trip import pipeline
from models_ml.trip.encoders import Encoder, Pooling, Text, pooled
from models_ml.trip.tiers import AttributeHeads
from models_ml.unpadded import Tokenised
from tacomet.trip.options import CometOptions


class CometEncoder(Encoder):
    """Reads `sentence <OBJ> entity`. In a prefix tree, a sentence is read once for all entities."""

    def __init__(self, source: str, pooling: Pooling) -> None:
        model = CausalModel(source)
        super().__init__(model.context)
        self._model, self._pooling = model, pooling
        self.network = model.network.base_model  # type: ignore[assignment]

    def _tokenise(self, text: Text) -> Tokenised:
        entity, sentence = text
        row: Tokenised = self._model.tokenizer(
            f"{sentence} <OBJ> {entity}", split_special_tokens=True
        )
        return row

    def encode(self, rows: Sequence[Tokenised]) -> Tensor:
        sequences, device = [tuple(row["input_ids"]) for row in rows], self.network.device
        real = padded([[1] * len(sequence) for sequence in sequences]).bool().to(device)
        if self._model.can_pack(real.shape[1]):
            forest = pack(sequences, self._model.row_tokens)
            nodes = self.network(**forest_inputs(self.network, forest), use_cache=False)[0]
            states = F.embedding(padded(forest.paths).to(device), nodes.flatten(0, 1))
        else:  # padding comes last, where no real token can see it
            states = self.network(input_ids=padded(sequences).to(device), use_cache=False)[0]
        # GPT-2's last states are large enough to saturate the heads' tanh from the first step.
        return F.layer_norm(pooled(states, real, self._pooling), states.shape[-1:])

    def save(self, folder: Path) -> None:
        self._model.save(folder)


def design(options: CometOptions) -> pipeline.Design:
    return pipeline.Design(options, partial(CometEncoder, pooling=options.pooling), AttributeHeads)


train, load = partial(pipeline.train, design), partial(pipeline.load, design)
