"""The methods paragraph and the checklist, with this report's own statistics in them."""

from collections.abc import Iterator

from tacomet.analysis.agreeing import TITLES
from tacomet.analysis.question import Analysis
from tacomet.paper.checklist import checklist
from tacomet.paper.methods import departures, methods_paragraph
from tacomet.report.blocks import Passage
from tacomet.report.findings import testing_method
from tacomet.report.results import Results
from tacomet.stats.bootstrap import DRAWS
from tacomet.stats.figure import decimal


def paper_passages(results: Results) -> Iterator[Passage]:
    for study in results.evidence.studies:
        if not study.answers:
            continue
        analyses = [each for each in results.analyses if each.study is study]
        agreement = [clause for each in analyses if (clause := _agreement(each))]
        text = " ".join([methods_paragraph(study, agreement), *_statistics(results, analyses)])
        yield Passage(f"Methods: {study.name}", [text])
        changes = departures(study)
        none = [] if changes else ["None was recorded."]
        yield Passage(f"Departures from the plan: {study.name}", none, changes)
        answers = [f"{question} {answer}" for question, answer in checklist(study, agreement)]
        yield Passage(f"Responsible NLP checklist, section D: {study.name}", points=answers)


def _agreement(analysis: Analysis) -> str:
    key, figure = next(iter(analysis.agreement.items()))
    if figure.value is None:
        return ""
    name, level = TITLES[key].split(", ")
    ends = " to ".join(map(decimal, figure.interval or ()))
    clause = f"{name} ({level}) for {analysis.scale.name} was {decimal(figure.value)}"
    return clause + f" (95% interval {ends})" * bool(ends)


def _statistics(results: Results, analyses: list[Analysis]) -> Iterator[str]:
    figures = [s.figure(system) for each in analyses for s in each.standings for system in s.now]
    if any(figure.interval for figure in figures):
        yield f"Intervals are by cluster bootstrap over {results.groups_word} ({DRAWS:,} draws)."
    if any(figure.with_annotators for figure in figures):
        yield "Those that allow for annotators add the variance from a jackknife over them."
    if results.comparisons:
        yield testing_method(results)
    if any(each.drift for each in analyses):
        yield "Comparisons across crowds correct for the drift measured on items that both judged."
