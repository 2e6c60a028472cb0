"""Action rankings side by side, as a table or a chart shows them."""

from typing import NamedTuple

NO_TIME = "no time"  # the baseline, where a time's text would be


class Series(NamedTuple):
    system: str
    no_time: float
    values: list[float | None]  # None at a time that this system was not asked about


class Panel(NamedTuple):
    """One metric, for every system and time."""

    title: str
    times: list[str]
    series: list[Series]
    chance: float
    utterances: int

    @property
    def header(self) -> list[str]:
        return ["System", NO_TIME, *self.times]

    @property
    def rows(self) -> list[list[str]]:
        chance = Series("Chance", self.chance, [self.chance] * len(self.times))
        return [
            [system, *("" if value is None else f"{value:.3f}" for value in (no_time, *values))]
            for system, no_time, values in (*self.series, chance)
        ]
