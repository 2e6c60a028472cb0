"""A report as people read it: its blocks, in order. Every format is made from this."""

from collections.abc import Iterator

from tacomet.report import figure_tables, findings, question_tables
from tacomet.report.blocks import Block, Document, Passage, Picture, Table
from tacomet.report.evidence import System
from tacomet.report.for_the_paper import paper_passages
from tacomet.report.next_study import next_study_table
from tacomet.report.results import Results

SIMULATED = "Simulated: a rehearsal gave these answers. No person has judged anything here."
_PROVISIONAL = "Provisional: the studies do not have all their answers."

PLOT = Picture("plot", "Given against perceived interval, both on log scales")
INTERVALS = Picture("intervals", "Each figure with its 95% intervals")
RANKING = Picture("ranking", "Accuracy and recall@5 of each model at each time")


def document_of(results: Results, *, brief: bool = False) -> Document:
    """A brief one has no details."""
    return Document(
        title=results.evidence.title + " (simulated)" * results.simulated,
        stamps=[SIMULATED] * results.simulated + [_PROVISIONAL] * results.provisional,
        summary=[block for block in _summary(results) if _has_content(block, results)],
        details=[] if brief else [b for b in _details(results) if _has_content(b, results)],
        simulated=results.simulated,
    )


def pictures_of(results: Results) -> list[str]:
    """The names of those that there is something to draw in."""
    figures = (result.figures[c.key] for result in results.systems for c in results.columns)
    wanted = {
        INTERVALS: any(figure.interval for figure in figures),
        PLOT: any(result.points for result in results.systems),
        RANKING: bool(results.evidence.rankings),
    }
    return [picture.name for picture, is_wanted in wanted.items() if is_wanted]


def _has_content(block: Block, results: Results) -> bool:
    if isinstance(block, Table):
        return bool(block.rows)
    if isinstance(block, Picture):
        return block.name in pictures_of(results)
    return bool(block.paragraphs or block.points)


def _marked(results: Results, *tables: Table) -> Iterator[Table]:
    """Tables that rest on answers say in their titles what kind of answers those are."""
    marks = ["simulated"] * results.simulated + ["provisional"] * results.provisional
    for table in tables:
        table.title += f" ({', '.join(marks)})" * bool(marks)
        yield table


def _summary(results: Results) -> Iterator[Block]:
    yield from _marked(results, *figure_tables.main_tables(results))
    yield from (INTERVALS, findings.conclusions(results))
    yield from _marked(
        results,
        *figure_tables.main_tables(results, with_annotators=True),
        question_tables.agreement_table(results),
        question_tables.ceilings_table(results),
        question_tables.reuse_table(results),
        next_study_table(results),
    )
    yield from (
        PLOT,
        figure_tables.published_table(results),
        figure_tables.estimates_table(results),
    )
    yield from figure_tables.ranking_tables(results)
    yield RANKING
    yield from _marked(results, figure_tables.answers_table(results))
    yield figure_tables.generations_table(results)


def _details(results: Results) -> Iterator[Block]:
    yield from _marked(results, findings.comparison_table(results))
    for analysis in results.analyses:
        name = question_tables.named(analysis, results)
        yield from _marked(
            results,
            question_tables.alternatives_table(analysis, name),
            *question_tables.breakdown_tables(analysis),
            question_tables.disputes_table(analysis, name),
        )
    yield from _marked(results, question_tables.tracking_table(results))
    yield from paper_passages(results)
    sources = filter(None, (_source(each.system, results) for each in results.systems))
    yield Passage("Made from", points=list(sources))


def _source(system: System, results: Results) -> str:
    lineage, parts = system.lineage, []
    if own := lineage.get("generations"):
        parts.append(f"generations {own[:12]}")
    if model := lineage.get("model"):
        parts.append(f"model {model['name']} {(model['hash'] or '')[:12]}".strip())
    if split := lineage.get("test_split"):
        parts.append(f"test split {split[:12]}")
    asked = (
        each.study.name for each in results.analyses if system.name in each.coded.rows_by_system
    )
    parts += (f"study {name}" for name in dict.fromkeys(asked))
    return f"{system.name}: {', '.join(parts)}" if parts else ""
