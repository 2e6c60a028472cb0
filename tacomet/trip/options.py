"""The settings of each variant: a class each, with its own defaults, which refuses the rest.

The command line and the form show all of them together, so a name that two variants share must
have the same type in both.
"""

from collections import defaultdict
from collections.abc import Iterator, Mapping
from typing import Annotated, Any, ClassVar, Literal

from pydantic import Field, field_validator

from tacomet.errors import InputError, quoted
from tacomet.options import NeedsGpu, Options, Precision, Seed, Setting


class TripOptions(Options):
    """What every variant reads."""

    variant: ClassVar[str]
    default_base: ClassVar[str | None] = None

    seed: Seed = Field(0, description="On a CPU, the same seed gives the same model.")
    precision: Precision = Field("auto", description="auto is bf16 where the hardware has it.")
    needs_gpu: NeedsGpu = False


class JointOptions(TripOptions):
    variant = "joint"
    default_base = "MoritzLaurer/DeBERTa-v3-large-mnli-fever-anli-ling-wanli"

    hide_difference: bool = Field(
        False, description="Do not tell the model which sentence differs between the stories."
    )
    epochs: int = Field(20, ge=1, le=1000, description="Passes over the training pairs.")
    penalty: float = Field(
        0.015, ge=0, le=10, description="On the squared weights that score a conflict."
    )
    state_threshold: float = Field(
        1.0,
        ge=0,
        le=1,
        description="Besides the surest state, give each whose probability is above this.",
    )


# The published systems.


LOSSES = ("preconditions", "effects", "conflict", "story")

Epochs = Annotated[int, Field(ge=1, le=1000, description="Passes over the training pairs.")]
EncoderRate = Annotated[
    float, Field(ge=0, le=1, description="The pretrained encoder's peak rate. 0 freezes it.")
]
HeadRate = Annotated[float, Field(gt=0, le=1, description="The peak rate of the new layers.")]
Omitted = Annotated[
    str,
    Field(
        max_length=100,
        description=f"Losses to switch off, with commas: any of {', '.join(LOSSES)}; or none.",
    ),
]
BaseStories = Annotated[
    int, Field(ge=1, le=256, description="Base stories in each step, each with all its pairs.")
]
DetectorLayers = Annotated[int, Field(ge=1, le=24, description="Layers of the conflict detector.")]
CellSize = Annotated[int, Field(ge=4, le=512, description="The size of each memory cell.")]


class TieredOptions(TripOptions):
    variant = "tiered"
    default_base: ClassVar[str | None] = "FacebookAI/roberta-base"

    epochs: Epochs = 4
    batch_size: BaseStories = 1
    learning_rate: EncoderRate = 2e-5
    head_rate: HeadRate = 1e-4
    omit_loss: Omitted = "none"
    detector_layers: DetectorLayers = 6
    conflict_rule: Literal["best-two", "threshold"] = Field(
        "best-two",
        description="threshold is the original's rule: no conflict unless just two sentences "
        "reach 0.5.",
    )

    @field_validator("omit_loss")
    @classmethod
    def _names_losses(cls, given: str) -> str:
        names = set(given.casefold().replace(",", " ").split()) - {"none"}
        if unknown := sorted(names - set(LOSSES)):
            raise ValueError(f"there is no loss {quoted(unknown[0])}; use {', '.join(LOSSES)}")
        if len(names) == len(LOSSES):
            raise ValueError("with every loss switched off there is nothing to learn")
        return ",".join(name for name in LOSSES if name in names) or "none"

    @property
    def loss_weights(self) -> dict[str, float]:
        """A rule that gives all four of the published weightings."""
        kept = [name for name in LOSSES if name not in self.omit_loss.split(",")]
        upper = [name for name in kept if name in ("conflict", "story")]
        weights = {name: 0.2 / len(upper) if name in upper else 0.4 for name in kept}
        return {name: weight / sum(weights.values()) for name, weight in weights.items()}


class CometOptions(TieredOptions):
    variant = "comet"
    default_base = None

    pooling: Literal["max", "average"] = Field(
        "max", description="How the tokens' vectors become one."
    )


class WikihowOptions(TieredOptions):
    variant = "wikihow"

    learning_rate: float = Field(2e-5, gt=0, le=1, description="The encoder's peak rate on TRIP.")
    wikihow_epochs: int = Field(3, ge=1, le=100, description="Passes over the wikiHow questions.")
    wikihow_rate: float = Field(5e-5, gt=0, le=1, description="The peak rate on wikiHow.")
    wikihow_batch_size: int = Field(16, ge=1, le=1024, description="Questions in each step.")
    wikihow_tokens: int = Field(
        200, ge=16, le=500, description="A longer step and goal are cut off."
    )
    wikihow_sample: int | None = Field(None, ge=1, description="Use only this many questions.")


class EntNetOptions(TieredOptions):
    variant = "entnet"

    epochs: Epochs = 2
    learning_rate: EncoderRate = 1e-5
    head_rate: HeadRate = 1e-5
    omit_loss: Omitted = "story"
    cells: int = Field(4, ge=1, le=64, description="Memory cells in each head.")
    cell_size: CellSize = 32


class SharedEntNetOptions(TieredOptions):
    variant = "entnet-shared"
    default_base = "sentence-transformers/all-MiniLM-L6-v2"

    epochs: Epochs = 16
    batch_size: BaseStories = 2
    learning_rate: EncoderRate = 0.0
    head_rate: HeadRate = 2e-3
    detector_layers: DetectorLayers = 2
    cell_size: CellSize = 128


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


def base_name(options: TripOptions, given: str | None) -> str:
    """The pretrained model that the variant starts from."""
    if name := given or options.default_base:
        return name
    raise InputError(f"base: {options.variant} needs a model, such as a stored COMET")


def settings_of_all() -> Iterator[Setting]:
    """Every variant's settings, each once. Its help says who reads it, and with what default."""
    by_name: dict[str, dict[str, Setting]] = defaultdict(dict)
    for variant, kind in VARIANTS.items():
        for setting in kind.settings():
            by_name[setting.name][variant] = setting
    for readers in by_name.values():
        first, *others = readers.values()
        if len(readers) == len(VARIANTS) and all(other == first for other in others):
            yield first
            continue
        by_default = defaultdict(list)
        for variant, setting in readers.items():
            by_default[setting.default].append(variant)
        notes = "; ".join(
            ", ".join(variants) + ("" if default is None or default is False else f": {default}")
            for default, variants in by_default.items()
        )
        choices = tuple(dict.fromkeys(c for setting in readers.values() for c in setting.choices))
        default = True if any(setting.default is True for setting in readers.values()) else None
        yield first._replace(choices=choices, default=default, help=f"{first.help}  [{notes}]")
