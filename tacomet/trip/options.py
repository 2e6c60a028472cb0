"""The settings of each variant: a class each, with its own defaults, which refuses the rest.

The command line and the form show all of them together, so a name that two variants share must
have the same type in both.
"""

from collections.abc import Mapping
from typing import Any, ClassVar

from pydantic import Field

from tacomet.errors import InputError, quoted
from tacomet.options import Options, Precision, Seed


class TripOptions(Options):
    """What every variant reads."""

    variant: ClassVar[str]
    takes_base: ClassVar[bool] = True  # whether it starts from a pretrained model
    default_base: ClassVar[str | None] = None

    seed: Seed = Field(0, description="On a CPU, the same seed gives the same model.")
    precision: Precision = Field("auto", description="auto is bf16 where the hardware has it.")


class JointOptions(TripOptions):
    variant = "joint"
    default_base = "FacebookAI/roberta-base"

    hide_difference: bool = Field(
        False, description="Do not tell the model which sentence differs between the stories."
    )


# The published systems.


class TieredOptions(TripOptions):
    variant = "tiered"
    default_base = "FacebookAI/roberta-base"


class CometOptions(TripOptions):
    variant = "comet"


class WikihowOptions(TieredOptions):
    variant = "wikihow"


class EntNetOptions(TripOptions):
    variant = "entnet"
    takes_base = False


class SharedEntNetOptions(TripOptions):
    variant = "entnet-shared"
    takes_base = False


# All of them together.

VARIANTS: dict[str, type[TripOptions]] = {
    kind.variant: kind
    for kind in (
        JointOptions,
        TieredOptions,
        CometOptions,
        WikihowOptions,
        EntNetOptions,
        SharedEntNetOptions,
    )
}
DEFAULT_VARIANT = JointOptions.variant


def trip_options(variant: str, given: Mapping[str, Any]) -> TripOptions:
    """The variant's settings. None means "not given"."""
    if variant not in VARIANTS:
        raise InputError(f"there is no variant {quoted(variant)}; use {', '.join(VARIANTS)}")
    for key, value in given.items():
        readers = [name for name, kind in VARIANTS.items() if key in kind.model_fields]
        if value is not None and readers and variant not in readers:
            raise InputError(f"{key}: {variant} does not read this; it is for {', '.join(readers)}")
    return VARIANTS[variant].checked(given)
