"""The tiered baseline: BERT or RoBERTa encodes each entity with each sentence."""

from functools import partial

from models_ml.trip import pipeline
from models_ml.trip.encoders import BidirectionalEncoder
from models_ml.trip.tiers import AttributeHeads
from tacomet.trip.options import TieredOptions


def design(options: TieredOptions) -> pipeline.Design:
    return pipeline.Design(options, BidirectionalEncoder, AttributeHeads)


train, load = partial(pipeline.train, design), partial(pipeline.load, design)
