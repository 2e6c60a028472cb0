"""Simulated studies whose true figures are known, for checking intervals and tests.

They are as awkward as real ones. Rows of one head are alike. A few annotators do most of the work,
and each has a bias, a taste for some systems, a noise and a way of stretching time. Interval
answers have Student's t tails on a log scale, and one in thirty is in a wildly wrong unit.
"""

from collections.abc import Callable, Mapping
from dataclasses import dataclass, replace

import numpy as np

from tacomet.analysis.figures import VALIDITY
from tacomet.judgements import FIRST, SECOND, JudgedItem, Judgement, Judgements, Row, Scale
from tacomet.stats.arrays import Floats, Ints
from tacomet.time_scale import LADDER, seconds_of

SCALES = {
    "interval": Scale("interval", "interval"),
    "validity": VALIDITY,
    "rating": Scale("rating", "likert", tuple("12345")),
    "number": Scale("number", "number"),
    "preference": Scale("preference", "preference"),
}
ANSWERS = 5
_GIVEN = np.array([seconds_of(step) for step in LADDER])
_ROWS_OF_A_HEAD = 6


@dataclass(frozen=True)
class People:
    share: Floats  # of the work
    bias: Floats
    stretch: Floats
    noise: Floats
    taste: Floats  # (annotators, systems)
    prefix: str = "a"

    @classmethod
    def drawn(cls, rng: np.random.Generator, size: int, systems: int) -> People:
        share = rng.lognormal(0, 0.8, size)
        bias, stretch, noise = rng.normal(0, [[0.5], [0.25], [0.3]], (3, size))
        taste = rng.normal(0, 0.15, (size, systems))
        return cls(share / share.sum(), bias, 1 + stretch, np.exp(noise), taste)

    def kinder(self, by: float) -> People:
        return replace(self, bias=self.bias + by, prefix="b")

    def panels(self, rng: np.random.Generator, items: int) -> Ints:
        """(items, ANSWERS) different annotators, each as often as their share."""
        if len(self.share) > 1000:
            return np.asarray(rng.integers(len(self.share), size=(items, ANSWERS)), np.intp)
        keys = rng.exponential(size=(items, len(self.share))) / self.share
        return np.argpartition(keys, ANSWERS - 1)[:, :ANSWERS]


@dataclass(frozen=True)
class Outputs:
    """One row for each system and prompt, and what people would make of it on average."""

    names: list[str]
    system: Ints
    head: Ints
    given: Floats
    merit: Floats
    log_seconds: Floats

    @classmethod
    def drawn(cls, rng: np.random.Generator, heads: int, quality: Mapping[str, float]) -> Outputs:
        prompts, systems = heads * _ROWS_OF_A_HEAD, len(quality)
        system = np.repeat(np.arange(systems), prompts)
        head = np.tile(np.arange(prompts) // _ROWS_OF_A_HEAD, systems)
        given = np.tile(rng.choice(_GIVEN, prompts), systems)

        def by_head(shared: float, own: float) -> Floats:
            each = rng.normal(0, shared, heads) + rng.normal(0, own, (systems, heads))
            return np.asarray(each[system, head])

        level = np.array(list(quality.values()))[system]
        merit = level + by_head(0.5, 0.4) + rng.normal(0, 0.7, len(head))
        slope = 0.15 + 0.15 * level + by_head(0.12, 0.08)
        log_seconds = 6 + slope * (np.log(given) - 7) + by_head(1.2, 0.5)
        return cls(
            list(quality), system, head, given, merit, log_seconds + rng.normal(size=len(head))
        )

    def rows(self, question: str) -> list[Row]:
        rival = "rival" * (question == "preference")
        each = zip(self.system.tolist(), self.head.tolist(), self.given.tolist(), strict=True)
        return [
            Row(self.names[system], str(at), str(head), rival, given)
            for at, (system, head, given) in enumerate(each)
        ]


def answers_of(
    rng: np.random.Generator, question: str, outputs: Outputs, people: People, items: Ints
) -> list[Judgement]:
    who = people.panels(rng, len(items))
    lean = people.bias[who] + people.taste[who, outputs.system[items, None]]
    noise = people.noise[who] * rng.standard_t(3, who.shape)
    felt = outputs.merit[items, None] + lean + 0.6 * noise
    logs = 6 + people.stretch[who] * (outputs.log_seconds[items, None] - 6) + 1.5 * lean + noise
    logs = np.where(rng.random(who.shape) < 1 / 30, rng.uniform(0, 16, who.shape), logs)
    forms: dict[str, Callable[[], np.ndarray]] = {
        "interval": lambda: np.exp(np.clip(logs, 0, np.log(3e9))).round(),
        "validity": lambda: np.where(felt > 0, "valid", "invalid"),
        "rating": lambda: np.clip((3 + felt).round(), 1, 5),
        "number": lambda: np.exp(np.clip(felt, -6, 6) / 2),
        "preference": lambda: np.where(felt - people.bias[who] > 0.5, FIRST, SECOND),
    }
    values = forms[question]().tolist()
    return [
        Judgement(str(item), f"{people.prefix}{annotator}", question, value)
        for item, panel, given in zip(items.tolist(), who.tolist(), values, strict=True)
        for annotator, value in zip(panel, given, strict=True)
    ]


def study(rng: np.random.Generator, question: str, outputs: Outputs, people: People) -> Judgements:
    items = np.arange(len(outputs.head))
    return Judgements(
        name=question,
        scales=[SCALES[question]],
        items=[JudgedItem(str(item), {}, ANSWERS) for item in items],
        answers=answers_of(rng, question, outputs, people, items),
        rows=outputs.rows(question),
    )


def study_with_reuse(
    rng: np.random.Generator,
    question: str,
    outputs: Outputs,
    crowds: tuple[People, People],
    overlap: float = 0.2,
) -> Judgements:
    """The second crowd judges the last system, and a share of what the first crowd judged."""
    is_old = outputs.system < len(outputs.names) - 1
    old = np.flatnonzero(is_old)
    again = rng.choice(old, round(overlap * len(old)), replace=False)
    asked = np.concatenate([again, np.flatnonzero(~is_old)])
    carried = answers_of(rng, question, outputs, crowds[0], old)
    quotas = ANSWERS * np.isin(np.arange(len(is_old)), asked)
    return Judgements(
        name=question,
        scales=[SCALES[question]],
        items=[JudgedItem(str(item), {}, quota) for item, quota in enumerate(quotas.tolist())],
        answers=[answer._replace(carried_from="earlier") for answer in carried]
        + answers_of(rng, question, outputs, crowds[1], asked),
        rows=outputs.rows(question),
        earlier_systems=outputs.names[:-1],
    )
