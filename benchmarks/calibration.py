"""How often the report's intervals cover the truth, and its tests find what is not there."""

from collections import defaultdict
from collections.abc import Iterator
from dataclasses import replace
from itertools import chain
from statistics import fmean
from typing import Any

import numpy as np
from harness import arguments, show
from simulated_studies import ANSWERS, SCALES, Outputs, People, study, study_with_reuse

from tacomet.analysis.question import Analysis
from tacomet.judgements import Judgements
from tacomet.report.evidence import Evidence
from tacomet.report.results import Results
from tacomet.stats.figure import Figure
from tacomet.stats.significance import LEVEL

_ONE_SYSTEM = {"system": 0.8}
_EVERYONE = 100_000


def _figures(judged: Judgements) -> dict[str, Figure]:
    analysis = Analysis(judged, judged.scales[0])
    figures = {each.statistic.key: each.figure("system") for each in analysis.standings}
    return figures | {k: f for k, f in analysis.agreement.items() if not k.startswith("ceiling")}


def coverage(
    question: str, *, heads: int, annotators: int, runs: int, same_crowd: bool, truth_heads: int
) -> dict[str, float]:
    """Of the interval over heads for one crowd, or of the one with annotators for any crowd."""
    rng = np.random.default_rng([heads, annotators, same_crowd])
    crowd = People.drawn(rng, annotators if same_crowd else _EVERYONE, 1)
    truth = _figures(study(rng, question, Outputs.drawn(rng, truth_heads, _ONE_SYSTEM), crowd))
    hits = defaultdict(list)
    for _ in range(runs):
        people = crowd if same_crowd else People.drawn(rng, annotators, 1)
        judged = study(rng, question, Outputs.drawn(rng, heads, _ONE_SYSTEM), people)
        for key, figure in _figures(judged).items():
            ends, true = figure.interval if same_crowd else figure.with_annotators, truth[key].value
            hits[key].append(bool(ends and true is not None and ends.low <= true <= ends.high))
    return {key: round(fmean(each), 3) for key, each in hits.items()}


def false_findings(
    question: str,
    *,
    systems: int,
    heads: int,
    annotators: int,
    runs: int,
    kinder: float | None = None,
    lone: bool = False,
) -> dict[str, float]:
    """Among equal systems: each figure's share of tests under 5%, and of reports with a finding.

    With `kinder`, a kinder crowd judges the last system in a study that reuses the others' answers.
    With `lone`, each item keeps one answer.
    """
    rng = np.random.default_rng([systems, heads, annotators])
    found = defaultdict(list)
    for _ in range(runs):
        outputs = Outputs.drawn(rng, heads, {f"s{at}": 0.5 for at in range(systems)})
        first, second = (People.drawn(rng, annotators, systems) for _ in range(2))
        if kinder is None:
            judged = study(rng, question, outputs, first)
        else:
            judged = study_with_reuse(rng, question, outputs, (first, second.kinder(kinder)))
        judged = replace(judged, answers=judged.answers[:: ANSWERS if lone else 1])
        comparisons = Results(Evidence("", [], [judged])).comparisons
        for each in comparisons:
            found[each.test.statistic.key].append(each.test.p <= LEVEL)
        found["any, after Holm"].append(any(each.higher for each in comparisons))
        if kinder is not None:
            found["any, had the crowds been mixed"].append(_finds_when_mixed(judged))
    return {key: round(fmean(each), 3) for key, each in found.items()}


def _finds_when_mixed(judged: Judgements) -> bool:
    """With old answers for old systems, new ones for the new, and only heads resampled."""
    old = {answer.item for answer in judged.answers if answer.carried_from}
    answers = [
        answer._replace(carried_from="", annotator=str(at))
        for at, answer in enumerate(judged.answers)
        if answer.carried_from or answer.item not in old
    ]
    mixed = replace(judged, answers=answers, earlier_systems=())
    return any(each.higher for each in Results(Evidence("", [], [mixed])).comparisons)


def coverages(runs: int) -> Iterator[tuple[str, dict[str, float]]]:
    for question in SCALES:
        for heads, annotators, same_crowd in ((200, 50, True), (200, 50, False), (50, 15, False)):
            over = "heads" if same_crowd else "heads and annotators"
            sizes = {
                "heads": heads,
                "annotators": annotators,
                "runs": runs,
                "truth_heads": 30 * runs,
            }
            title = f"Coverage: {question}, {heads} heads, {annotators} annotators, over {over}"
            yield title, coverage(question, same_crowd=same_crowd, **sizes)


def findings(runs: int) -> Iterator[tuple[str, dict[str, float]]]:
    sizes: dict[str, Any] = {"systems": 3, "heads": 100, "annotators": 30, "runs": runs}
    for question in ("validity", "rating", "interval"):
        yield f"False findings: {question}", false_findings(question, **sizes)
    yield "False findings: rating, one answer an item", false_findings("rating", **sizes, lone=True)
    title = "False findings: validity, reused, with a kinder crowd"
    yield title, false_findings("validity", **sizes, kinder=0.5)


def main() -> None:
    given = arguments(__doc__).parse_args()
    runs = 50 if given.quick else 1000
    show(dict(chain(coverages(runs), findings(runs))), as_json=given.json)


if __name__ == "__main__":
    main()
