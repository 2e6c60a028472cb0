"""The settings of each step, with their defaults and limits.

Commands, forms and experiment files all validate through these classes.
"""

import difflib
from collections.abc import Iterator, Mapping
from operator import not_
from types import NoneType
from typing import Annotated, Any, Literal, NamedTuple, Self, get_args, get_origin

from pydantic import BaseModel, ConfigDict, Field, ValidationError, model_validator

from tacomet.errors import InputError, quoted, visible
from tacomet.prompts import FormatName

Precision = Literal["auto", "fp32", "bf16"]
Seed = Annotated[int, Field(ge=0, lt=2**31)]
NeedsGpu = Annotated[
    bool,
    Field(
        description="Wait for a worker with a GPU. By default a CPU will do while none is running.",
        exclude_if=not_,
    ),
]

_FORMAT_HELP = "Prompt format. By default the model's own, or paper if it carries none."


class Setting(NamedTuple):
    """One option, as a command line or a form needs to know it."""

    name: str
    kind: type
    choices: tuple[str, ...]
    default: Any
    help: str
    long: bool  # paragraphs of text


class Options(BaseModel):
    model_config = ConfigDict(extra="forbid", frozen=True, allow_inf_nan=False, defer_build=True)

    @model_validator(mode="before")
    @classmethod
    def _refuse_slips(cls, given: Any) -> Any:
        for key in given if isinstance(given, Mapping) else ():
            if key not in cls.model_fields:
                near = difflib.get_close_matches(key.casefold(), cls.model_fields, n=1)
                hint = f"did you mean {near[0]}?" if near else f"use {', '.join(cls.model_fields)}"
                raise ValueError(f"there is no setting {quoted(key)}; {hint}")
            if isinstance(given[key], bool) and cls.model_fields[key].annotation is not bool:
                raise ValueError(f"{key} cannot be true or false")  # pydantic would read 1 or 0
        return given

    def changed(self) -> dict[str, Any]:
        """For fingerprints: a setting added in a later release must not make old work look new."""
        return self.model_dump(exclude_defaults=True, exclude={"needs_gpu"})

    @classmethod
    def settings(cls) -> Iterator[Setting]:
        for name, field in cls.model_fields.items():
            kind: Any = field.annotation
            if NoneType in get_args(kind):
                kind = get_args(kind)[0]
            if get_origin(kind) is Annotated:  # an amount of money, which is read from its text
                kind = str
            choices = get_args(kind)
            long = any(getattr(limit, "max_length", 0) > 1000 for limit in field.metadata)
            kind = str if choices else kind
            yield Setting(name, kind, choices, field.default, field.description or "", long)

    @classmethod
    def checked(cls, given: Mapping[str, Any]) -> Self:
        """Validate, with one line for each problem. None means "not given"."""
        try:
            return cls.model_validate({k: v for k, v in given.items() if v is not None})
        except ValidationError as error:
            lines = []
            for problem in error.errors():
                path = "".join(
                    f"[{step + 1}]" if isinstance(step, int) else f".{step}"
                    for step in problem["loc"]
                ).lstrip(".")
                cause = problem["msg"].removeprefix("Value error, ")
                lines.append(visible(f"{path}: {cause}" if path else cause))
            raise InputError("\n".join(lines)) from None


class TrainOptions(Options):
    epochs: int = Field(2, ge=1, le=1000, description="Passes over the train split.")
    batch_size: int = Field(32, ge=1, le=4096, description="Rows in each optimizer step.")
    learning_rate: float = Field(
        1e-4, gt=0, le=1, description="AdamW's first rate. It falls linearly to zero."
    )
    weight_decay: float = Field(0.0, ge=0, le=1, description="AdamW's decay, on matrices only.")
    precision: Precision = Field("auto", description="auto is bf16 where the hardware has it.")
    format: FormatName | None = Field(None, description=_FORMAT_HELP)
    seed: Seed = Field(0, description="On a CPU, the same seed gives the same model.")
    objective: Literal["tails", "judge"] = Field(
        "tails", description="A judge also learns to name the interval after reading the tail."
    )
    relations: str | None = Field(
        None, max_length=500, description="Train only on these, such as xNeed,xEffect."
    )
    sample: int | None = Field(None, ge=1, description="Train on only this many heads.")
    holdout: float = Field(
        0.0, ge=0, le=0.5, description="The share of heads kept out, for a validation loss."
    )
    micro_batch: int | None = Field(
        None,
        ge=1,
        le=4096,
        description="The most rows in memory at once. Gradients accumulate up to the batch size.",
    )
    gradient_checkpointing: bool = Field(
        False, description="Compute activations twice in place of keeping them."
    )
    lora_rank: int | None = Field(
        None, ge=1, le=1024, description="Train LoRA adapters of this rank, and merge them in."
    )
    devices: int = Field(1, ge=1, le=16, description="GPUs of this machine that share each batch.")
    needs_gpu: NeedsGpu = False


TRAIN_PRESETS = {
    "authors": {"epochs": 3, "batch_size": 32, "learning_rate": 2e-5, "weight_decay": 0.01},
}

# The decodings that read each setting. With another one it would be ignored in silence.
_READ_BY = {
    "samples": ("beam", "nucleus"),
    "beams": ("beam",),
    "top_p": ("nucleus",),
    "temperature": ("nucleus",),
    "contrast": ("contrastive",),
    "plausible": ("contrastive",),
}


class GenerateOptions(Options):
    max_new_tokens: int = Field(32, ge=1, le=1024, description="A longer tail is cut off.")
    decoding: Literal["greedy", "beam", "nucleus", "contrastive"] = Field(
        "greedy", description="contrastive prefers tokens that suit the given interval."
    )
    samples: int = Field(1, ge=1, le=100, description="Tails for each row, with beam or nucleus.")
    beams: int = Field(5, ge=2, le=100, description="beam: how many tails are kept in the search.")
    top_p: float = Field(0.9, gt=0, le=1, description="nucleus: the probability that is kept.")
    temperature: float = Field(1.0, ge=0.01, le=10, description="nucleus: lower is more cautious.")
    contrast: float = Field(
        8.0, ge=0, le=100, description="contrastive: the weight against other intervals."
    )
    plausible: float = Field(
        0.1,
        gt=0,
        le=1,
        description="contrastive: a token needs this share of the likeliest one's probability.",
    )
    seed: Seed = Field(0, description="nucleus: with the prompt, it decides each sample.")
    precision: Precision = Field(
        "auto", description="auto is fp32, since bf16 would change some texts."
    )
    format: FormatName | None = Field(None, description=_FORMAT_HELP)
    needs_gpu: NeedsGpu = False

    @model_validator(mode="after")
    def _fits_the_decoding(self) -> Self:
        for name in self.changed().keys() & _READ_BY.keys():
            if self.decoding not in _READ_BY[name]:
                raise ValueError(f"{name}: this needs {' or '.join(_READ_BY[name])} decoding")
        if self.decoding == "beam" and self.samples > self.beams:
            raise ValueError(f"samples: {self.beams} beams give at most {self.beams} tails")
        return self


class EvaluateOptions(Options):
    encoder: str | None = Field(
        None, description="By default roberta-base, or multilingual BERT for Japanese."
    )
    layer: int | None = Field(
        None, ge=1, le=200, description="By default the layer that BERTScore's authors chose."
    )


class StudyOptions(Options):
    answers: int = Field(5, ge=1, le=100, description="How many people answer each item.")
    sample: int | None = Field(
        None, ge=1, description="Judge only this many heads, the same for every system."
    )
    references: bool = Field(
        False, description="Add the dataset's own tails as a system, to show what is reachable."
    )
    per_annotator: int | None = Field(
        None, ge=1, description="The most items one person may answer. By default no limit."
    )
    lease_minutes: float = Field(
        10, gt=0, le=1440, description="An item left unanswered this long goes back to the pool."
    )
    consent: str | None = Field(
        None, max_length=20_000, description="Your own consent text, in place of the standard one."
    )
    contact: str | None = Field(
        None, max_length=200, description="Whom annotators can ask, shown with the consent text."
    )
    seed: Seed = Field(0, description="Chooses the sample of heads, and the overlap.")
    adaptive: Literal["exact", "strong"] | None = Field(
        None,
        description="Stop early on an item: exact once its majority cannot change, strong once "
        "what is known of its annotators settles it. By default every item gets all its answers.",
    )
    reuse: str | None = Field(
        None,
        max_length=200,
        description="An earlier study's name. Its systems join, and its answers carry over.",
    )
    overlap: float = Field(
        0.2,
        ge=0.05,
        le=1,
        description="reuse: the share of old items that is asked again, to measure the crowd's "
        "drift. Each system gets at least 50.",
    )

    @model_validator(mode="after")
    def _overlap_is_of_a_reuse(self) -> Self:
        if "overlap" in self.changed() and not self.reuse:
            raise ValueError("overlap: this needs reuse")
        return self
