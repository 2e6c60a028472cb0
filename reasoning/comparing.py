"""Rankings of the same utterances side by side: as plain rows, as tables to read, and as files."""

import io
from collections.abc import Sequence

from reasoning.models import Ranking
from tacomet.errors import InputError, counted
from tacomet.intervals import parse_interval
from tacomet.ranking_panels import Panel, Series
from tacomet.tables import TABLE_SUFFIXES, Cell, write_table

METRICS = {
    "accuracy": "Accuracy",
    "recall_at_5": "Recall@5",
    "lenient_accuracy": "Lenient accuracy",
    "lenient_recall_at_5": "Lenient recall@5",
}
CHART_SUFFIXES = (".svg", ".pdf", ".png")
SUFFIXES = (*TABLE_SUFFIXES, *CHART_SUFFIXES)


def check_comparable(rankings: Sequence[Ranking]) -> None:
    if not rankings:
        raise InputError("Choose the rankings to compare.")
    first = rankings[0]
    for other in rankings:
        if other.sample_hash != first.sample_hash:
            why = "tasks" if other.task_id != first.task_id else "samples of the utterances"
            raise InputError(f"{first} and {other} cannot be compared: they rank different {why}.")


def result_rows(rankings: Sequence[Ranking]) -> list[dict[str, Cell]]:
    """A row for each system and time, with that system's baselines beside its figures."""
    check_comparable(rankings)
    return [
        {"system": ranking.name, "time": result["time"]}
        | {metric: result[metric] for metric in _metrics(ranking)}
        | {
            f"{baseline}_{metric}": ranking.figures[baseline][metric]
            for baseline in ("no_time", "chance")
            for metric in _metrics(ranking)
        }
        | {"utterances": ranking.utterance_count, "actions": len(ranking.task.actions)}
        for ranking in rankings
        for result in ranking.figures["results"]
    ]


def panels(rankings: Sequence[Ranking]) -> list[Panel]:
    """Times go from short to long, and those of the same length share a column."""
    check_comparable(rankings)
    names = {parse_interval(t).seconds: t for ranking in reversed(rankings) for t in ranking.times}
    lengths = sorted(names)

    def series(ranking: Ranking, metric: str) -> Series:
        values = {parse_interval(r["time"]).seconds: r[metric] for r in ranking.figures["results"]}
        no_time = ranking.figures["no_time"][metric]
        return Series(ranking.name, no_time, [values.get(length) for length in lengths])

    return [
        Panel(
            METRICS[metric],
            [names[length] for length in lengths],
            [series(ranking, metric) for ranking in rankings],
            rankings[0].figures["chance"][metric],
            rankings[0].utterance_count,
        )
        for metric in _metrics(rankings[0])
    ]


def caption(ranking: Ranking) -> str:
    """What the figures count. It is the same for all rankings that can be compared."""
    task = ranking.task
    of_all = f", sampled from {task.row_count:,}," * (ranking.utterance_count < task.row_count)
    sizes = f"{counted(ranking.utterance_count, 'utterance')}{of_all} and {len(task.actions):,}"
    lenient = " Lenient figures also count the further acceptable actions."
    return f"{sizes} actions. A tie counts against the model." + lenient * (
        "lenient_accuracy" in _metrics(ranking)
    )


def chart(rankings: Sequence[Ranking], file_format: str) -> bytes:
    """As `svg`, `pdf` or `png`."""
    from tacomet.ranking_chart import plot  # deferred: matplotlib is slow to import

    return plot(panels(rankings), caption(rankings[0]), file_format)


def render(rankings: Sequence[Ranking], suffix: str) -> bytes:
    """The table or the chart, by one of SUFFIXES."""
    if suffix in CHART_SUFFIXES:
        return chart(rankings, suffix[1:])
    rows, file = result_rows(rankings), io.BytesIO()
    write_table(file, suffix, list(rows[0]), (list(row.values()) for row in rows))
    return file.getvalue()


def _metrics(ranking: Ranking) -> list[str]:
    """The lenient ones exist only where some utterance has further acceptable actions."""
    return [metric for metric in METRICS if ranking.figures["chance"][metric] is not None]
