"""Simulated studies of two systems, made in a way that shares nothing with the planner's model.

Heads are ragged and their effects skewed, merits and noise have Student's heavy tails, and the
annotators differ in leniency, in care and in their taste for one system. One in twenty answers at
random. Ratings are rounded and clipped, and intervals are clipped to a second and a year.
"""

from dataclasses import dataclass
from functools import cached_property
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np
from numpy.random import Generator

from tacomet.analysis.comparisons import compare, tests_of
from tacomet.analysis.question import Analysis
from tacomet.judgements import FIRST, SECOND, TIE, JudgedItem, Judgement, Judgements, Row, Scale
from tacomet.planning.population import FigureName

Array = Any
SCALES = {
    "valid": Scale("validity", "yes-no", ("valid", "invalid")),
    "spearman": Scale("interval", "interval"),
    "log-pearson": Scale("interval", "interval"),
    "mean": Scale("quality", "likert", tuple("12345")),
    "preference": Scale("better", "preference"),
}
_NAMES: dict[str, dict[float, str]] = {
    "yes-no": {1: "valid", 0: "invalid"},
    "preference": {1: FIRST, 0: SECOND, 0.5: TIE},
}
_LOG_MONTHS, _LOG_YEAR = np.log(4 * 30 * 86_400), np.log(365 * 86_400)


class Outputs(NamedTuple):
    heads: Array  # (rows,)
    given: Array  # (rows,) log seconds
    merits: Array  # (2, rows)
    same: Array  # (rows,) whether both systems say the same


@dataclass(frozen=True)
class World:
    figure: FigureName
    gap: float  # the second system's lead in merit
    shared: float = 0.2
    taste: float = 0.1
    panel: int | None = None  # or else each annotator answers 60 items

    @property
    def is_interval(self) -> bool:
        return SCALES[self.figure].kind == "interval"

    def outputs(self, random: Generator, size: int) -> Outputs:
        heads = np.repeat(np.arange(size), random.integers(3, 8, size))
        rows, given = len(heads), random.uniform(0, _LOG_MONTHS, len(heads))
        both = 0.5 * (1 - random.exponential(size=size))[heads] + 0.4 * random.standard_t(5, rows)
        own = 0.35 * random.standard_t(5, (2, size))[:, heads]
        own += 0.6 * random.standard_t(5, (2, rows))
        lead = np.array([[0], [self.gap]])
        merits = both + own + ((0.55 + lead) * _standard(given) if self.is_interval else lead)
        same = random.random(rows) < self.shared * (self.figure != "preference")
        merits[:, same] = merits[random.integers(2, size=rows), np.arange(rows)][same]
        return Outputs(heads, given, merits, same)

    def answers(self, random: Generator, outputs: Outputs, who: Array) -> Array:
        """`who` and the answers are (2, rows, answers). A preference uses only the first."""
        count, same = who.max() + 1, outputs.same[:, None]
        leniency, care = 0.3 * random.standard_t(6, count), random.lognormal(0, 0.3, count)
        liking = self.taste * random.normal(size=(2, count))
        tastes = np.stack([liking[0][who[0]], liking[1][who[1]]]) * ~same
        seen = outputs.merits[..., None] + tastes * (
            _standard(outputs.given)[:, None] if self.is_interval else 1
        )
        if self.figure == "preference":
            seen = np.stack([0.7 * (seen[0] - outputs.merits[1, :, None]) + tastes[0]] * 2)
            leniency[:] = 0  # sides are shuffled
        felt = seen + leniency[who] + 0.7 * care[who] * random.standard_t(4, who.shape)
        felt = np.where((random.random(count) < 0.05)[who], random.normal(0, 1.5, who.shape), felt)
        values = {
            "yes-no": lambda: felt > -0.8,
            "likert": lambda: np.clip(np.round(3.6 + 0.9 * felt), 1, 5),
            "interval": lambda: np.clip(8 + 2 * felt, 0, _LOG_YEAR),
            "preference": lambda: 0.5 + 0.5 * np.sign(felt) * (np.abs(felt) > 0.25),
        }[SCALES[self.figure].kind]().astype(float)
        values[1] = np.where(same, values[0], values[1])
        return values

    def crowd(self, random: Generator, outputs: Outputs, answers: int) -> Array:
        """(2, rows, answers): different people for each item."""
        is_item = np.stack([outputs.same | True, ~outputs.same & (self.figure != "preference")])
        items, who = is_item.sum(), np.zeros((*is_item.shape, answers), int)
        if self.panel:
            who[is_item] = random.random((items, self.panel)).argsort()[:, :answers]
        else:
            tasks = max(round(items / 60), 1)
            rounds = [random.permutation(items) % tasks + turn * tasks for turn in range(answers)]
            who[is_item] = np.transpose(rounds)
        return np.where(is_item[..., None], who, who[0])

    def study(self, random: Generator, heads: int, answers: int) -> Judgements:
        outputs, scale = self.outputs(random, heads), SCALES[self.figure]
        who = self.crowd(random, outputs, answers)
        values, people = self.answers(random, outputs, who), who.astype(str).tolist()
        names = _NAMES.get(scale.kind, {})
        said = (np.exp(values) if self.is_interval else values).tolist()
        rival = "B" * (self.figure == "preference")
        items, given, rows = [], [], []
        for at, (head, log_seconds) in enumerate(zip(outputs.heads, outputs.given, strict=True)):
            seconds = float(np.exp(log_seconds)) if self.is_interval else None
            for side, system in enumerate("A" if rival else "AB"):
                is_new = not (side and outputs.same[at])
                key = f"{at}-{side * is_new}"
                rows.append(Row(system, key, str(head), rival, seconds))
                if is_new:
                    items.append(JudgedItem(key, {}, answers))
                    given += [
                        Judgement(key, person, scale.name, names.get(value, value))
                        for person, value in zip(people[side][at], said[side][at], strict=True)
                    ]
        return Judgements("simulated", [scale], items, given, rows)

    def levels(self, random: Generator, heads: int, answers: int) -> tuple[float, float]:
        """The two systems' true figures, from a vast study in which nobody answers twice."""
        outputs = self.outputs(random, heads)
        shape = (2, len(outputs.heads), answers)
        values = self.answers(random, outputs, np.arange(np.prod(shape)).reshape(shape))
        if self.figure == "preference":
            votes = np.stack([(values[0] == score).sum(axis=1) for score in (0, 1, 0.5)])
            leads = votes == votes.max(axis=0)
            return 0.5, float(np.mean(np.array([1, 0, 0.5]) @ leads / leads.sum(axis=0)))
        if not self.is_interval:
            labels = values.mean(axis=2)
            first, second = (labels > 0.5 if self.figure == "valid" else labels).mean(axis=1)
            return float(first), float(second)
        sides = np.vstack([outputs.given, np.log(np.exp(values).mean(axis=2))])
        if self.figure == "spearman":
            sides = sides.argsort().argsort()
        first, second = np.corrcoef(sides)[0, 1:]
        return float(first), float(second)

    def assumptions(self, random: Generator, heads: int) -> dict[str, Any]:
        """What a researcher who knew this world would state, from people who answer everything."""
        outputs, people = self.outputs(random, heads), 300
        who = np.broadcast_to(np.arange(people), (2, len(outputs.heads), people))
        values = self.answers(random, outputs, who)
        merits, variance = values.mean(axis=2), values.var(axis=(1, 2)).mean()
        found = {"rows": 5.0, "agreement": merits.var(axis=1).mean() / variance}
        weights = _standard(outputs.given) if self.is_interval else np.ones(len(outputs.heads))
        if self.figure == "preference":
            gaps, own = merits[0], values[0]
            found |= {"ties": np.mean(own == 0.5), "taste": _between(own) / variance}
        else:
            differ = ~outputs.same
            if self.is_interval:
                merits -= np.outer(merits @ weights / len(weights), weights)
            gaps = np.where(differ, merits[1] - merits[0], np.nan)
            own = ((values[1] - values[0]) * weights[:, None])[differ]
            found |= {"shared": self.shared, "taste": _between(own) / variance / 2}
            found |= {"system_correlation": np.corrcoef(merits[:, differ])[0, 1]}
            found |= {"bias": _between(values[0]) / variance}
            found |= {"spread": np.sqrt(variance)} if self.figure != "valid" else {}
        gaps = (gaps - np.nanmean(gaps)) / np.nanstd(gaps) * weights
        neighbours = (gaps[1:] * gaps[:-1])[np.diff(outputs.heads) == 0]
        found["head_correlation"] = np.nanmean(neighbours)
        return {name: max(float(value), 0) for name, value in found.items()}


@dataclass(frozen=True)
class RecordedWorld(World):
    """Each output stands for a real item, true or false by its merit, and draws on its answers."""

    folder: Path = Path()  # with rte.csv and rte_truth.csv

    @cached_property
    def _shares_of_yes(self) -> Array:
        """(2, items): of the false items, and of the true."""
        said, truths = (
            np.loadtxt(self.folder / name, str, delimiter=",", skiprows=1)
            for name in ("rte.csv", "rte_truth.csv")
        )
        shares = np.array([np.mean(said[said[:, 0] == item, 2] == "1") for item in truths[:, 0]])
        return np.array([shares[truths[:, 1] == truth] for truth in "01"])

    def answers(self, random: Generator, outputs: Outputs, who: Array) -> Array:
        items = random.integers(self._shares_of_yes.shape[1], size=outputs.merits.shape)
        chances = self._shares_of_yes[(outputs.merits > -0.5).astype(int), items]
        values = (random.random(who.shape) < chances[..., None]).astype(float)
        return np.where(outputs.same[:, None], values[0], values)


def is_detected(study: Judgements, figure: str) -> bool:
    """By the report's own test and correction."""
    standings = Analysis(study, study.scales[0]).standings
    compared = compare([test for each in standings for test in tests_of(each)], {})
    key = figure.replace("-", "_")
    return any(
        each.higher == "B" for each in compared if len(compared) == 1 or key in each.test.key
    )


def _standard(given: Array) -> Array:
    return (given - _LOG_MONTHS / 2) / (_LOG_MONTHS / np.sqrt(12))


def _between(values: Array) -> float:
    """The variance between annotators' means, less what noise alone would give."""
    return float(values.mean(axis=0).var() - values.var(axis=1).mean() / len(values))
