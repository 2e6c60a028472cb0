"""All that is worked out for one question. Each part is made when it is first asked for."""

import math
from dataclasses import replace
from functools import cached_property

from tacomet.analysis import labelling
from tacomet.analysis.agreeing import Dispute, agreement_of, ceilings_of, disputes_of
from tacomet.analysis.breakdowns import Breakdown, breakdowns_of
from tacomet.analysis.coded import Coded, Coverage
from tacomet.analysis.figures import statistics_of
from tacomet.analysis.measuring import Measured, labels_of
from tacomet.analysis.samples import Sample, overlap
from tacomet.analysis.standings import Standings, standings_of
from tacomet.analysis.tracking import Tracking, tracking_of
from tacomet.judgements import Judgements, Scale
from tacomet.stats.figure import Figure

WITH_EXCLUDED = "excluded answers kept"


class Analysis:
    def __init__(self, study: Judgements, scale: Scale) -> None:
        self.study, self.scale, self.coded = study, scale, Coded(study, scale)
        self.statistics = statistics_of(self.coded)
        self.labels = labelling.headline(self.coded)

    @cached_property
    def standings(self) -> list[Standings]:
        return [standings_of(self.coded, each, self.labels) for each in self.statistics]

    @cached_property
    def other_standings(self) -> dict[str, list[Standings]]:
        """By another way to aggregate, and with the exclusions undone."""
        found = {}
        if self.coded.sizes.max(initial=0) > 1:
            for name, make in labelling.alternatives(self.coded).items():
                labels = make()
                found[name] = [
                    standings_of(self.coded, usual.statistic, labels).with_pulls_of(usual)
                    for usual in self.standings
                ]
        if self.coded.excluded_answers:
            coded = Coded(self.study, self.scale, with_excluded=True)
            labels = labelling.headline(coded)
            found[WITH_EXCLUDED] = [standings_of(coded, each, labels) for each in self.statistics]
        return found

    @cached_property
    def coverage(self) -> dict[str, Coverage]:
        tied = labelling.tied_panels(self.coded)
        return {s: self.coded.coverage(rows, tied) for s, rows in self.coded.rows_by_system.items()}

    @cached_property
    def agreement(self) -> dict[str, Figure]:
        return agreement_of(self.coded)

    @cached_property
    def ceilings(self) -> dict[str, dict[str, Figure]]:
        """By system. One whose intervals vary more has more reliable labels."""
        systems = self.coded.rows_by_system
        if self.statistics[0].shape != "correlation" or len(systems) < 2 or not self.is_answered:
            return {}
        return {system: ceilings_of(self.coded, rows) for system, rows in systems.items()}

    @cached_property
    def disputes(self) -> list[Dispute]:
        return disputes_of(self.coded)

    @cached_property
    def breakdowns(self) -> list[Breakdown]:
        return list(breakdowns_of(self.coded, self.labels)) if self.is_answered else []

    @cached_property
    def tracking(self) -> list[Tracking]:
        return list(tracking_of(self.coded, self.labels)) if self.is_answered else []

    @cached_property
    def drift(self) -> dict[str, Figure]:
        """By figure, where answers were carried over from another crowd."""
        found, (asked_again, _) = {}, overlap(self.coded)
        for standings in self.standings:
            if isinstance(drift := standings.drift, Measured):
                low, high = standings.statistic.span or (-math.inf, math.inf)
                reach = high - low
                plain = replace(standings.statistic, shape="plain", span=(-reach, reach))
                found[plain.key] = plain.figure(drift._replace(n=asked_again), standings.crowd)
        return found

    @property
    def carried_answers(self) -> int:
        return int((self.coded.reported & (self.coded.panels % 2 == 1)).sum())

    @property
    def is_answered(self) -> bool:
        return bool(self.coded.reported.any())

    def points(self, system: str) -> list[tuple[float, float]]:
        """Given and perceived seconds, for each row that has both."""
        if self.scale.kind != "interval":
            return []
        rows = self.coded.rows_by_system[system]
        given = self.coded.given[rows]
        perceived = labels_of(Sample(rows, self.coded.row_panels[rows], given), self.labels)
        return [
            (x, y) for x, y in zip(given.tolist(), perceived.tolist(), strict=True) if x * y > 0
        ]
