"""The settings of an action ranking, and the texts that they make for a model."""

import re
from typing import Any, NamedTuple

from pydantic import Field, ValidationInfo, field_validator

from tacomet.errors import InputError, quoted
from tacomet.intervals import SECONDS_IN, parse_interval, write_amount, write_interval
from tacomet.languages import guess_language
from tacomet.options import NeedsGpu, Options, Precision, Seed
from tacomet.prompts import FormatName
from tacomet.quadruples import make_quadruple

RELATION = "xEffect"
MOST_TIMES = 24


class Templates(NamedTuple):
    utterance: str
    action: str

    def head(self, utterance: str) -> str:
        return self.utterance.replace("[utterance]", utterance)

    def tail(self, action: str) -> str:
        return self.action.replace("[action]", action)


DEFAULT_TEMPLATES = {
    "en": Templates("X says [utterance]", "X [action]"),
    "ja": Templates("Xが「[utterance]」と言う", "Xが[action]"),
}


def _template_field(part: str, meaning: str) -> Any:
    english, japanese = (getattr(DEFAULT_TEMPLATES[language], part) for language in ("en", "ja"))
    description = f'{meaning} By default "{english}", or "{japanese}" in Japanese.'
    return Field(None, max_length=500, description=description)


class RankOptions(Options):
    times: str = Field(
        "1 second, 5 seconds, 1 minute, 1 hour, 1 day, 1 month",
        description="How long after the utterance the action comes, separated by commas.",
    )
    sample: int | None = Field(
        None, ge=1, description="Rank only this many utterances, the same for every model."
    )
    seed: Seed = Field(0, description="Chooses the sample.")
    needs_gpu: NeedsGpu = False
    utterance_template: str | None = _template_field("utterance", "The prompt's head.")
    action_template: str | None = _template_field("action", "The text that is scored.")
    precision: Precision = Field(
        "auto", description="auto is fp32, since bf16 would change some ranks."
    )
    format: FormatName | None = Field(
        None, description="Prompt format. By default the model's own, or paper if it carries none."
    )

    @field_validator("times", mode="before")
    @classmethod
    def _read_times(cls, given: Any) -> str:
        """An experiment file may give a list."""
        text = ",".join(map(str, given)) if isinstance(given, list) else str(given)
        times = [" ".join(part.split()) for part in re.split("[,、，]", text) if part.strip()]
        if not 1 <= len(times) <= MOST_TIMES:
            raise ValueError(f"give 1 to {MOST_TIMES} times, such as '1 second, 1 hour'")
        seen: dict[float | None, str] = {}
        for time in times:
            try:
                seconds = make_quadruple("X", RELATION, time, "").seconds
            except InputError as error:
                raise ValueError(str(error)) from None
            if seconds in seen:
                raise ValueError(f"{quoted(time)} is as long as {quoted(seen[seconds])}; give one")
            seen[seconds] = time
        return ", ".join(times)

    @field_validator("utterance_template", "action_template")
    @classmethod
    def _check_template(cls, template: str | None, about: ValidationInfo) -> str | None:
        if template is None:
            return None
        place = f"[{str(about.field_name).removesuffix('_template')}]"
        if place not in template:
            raise ValueError(f"{quoted(template)} must contain {place}")
        for other in ("[utterance]", "[action]", "[time]"):
            if other != place and other in template:
                raise ValueError(f"only {place} is filled in here, so leave out {other}")
        return template.strip()

    @property
    def each_time(self) -> list[str]:
        return self.times.split(", ")

    def templates(self, language: str) -> Templates:
        default = DEFAULT_TEMPLATES[language]
        return Templates(
            self.utterance_template or default.utterance, self.action_template or default.action
        )


def written_in(language: str, time: str) -> str:
    """`1 hour` as `1時間`, or back. A time that is already in the language stays as it is."""
    length, seconds, _ = parse_interval(time)
    if guess_language([length]) == language:
        return length
    # Keep the unit that was given, so that 60 seconds do not become 1分.
    given = re.match(r"\d+(\.\d+)?", length)
    for unit, size in SECONDS_IN.items():
        if given and float(given[0]) * size == seconds:
            return write_amount(float(given[0]), unit, language)
    return write_interval(seconds, language)
