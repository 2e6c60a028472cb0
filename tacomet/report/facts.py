"""A report as JSON, and as one table row for each system."""

from collections.abc import Iterator
from dataclasses import asdict
from typing import Any

from tacomet.analysis.comparisons import Comparison
from tacomet.analysis.labelling import headline_name
from tacomet.analysis.question import Analysis
from tacomet.analysis.samples import overlap
from tacomet.analysis.standings import Standings
from tacomet.report.conclusions import sentence
from tacomet.report.evidence import MODEL_ESTIMATE
from tacomet.report.next_study import shortfalls_of
from tacomet.report.results import Results, SystemResult
from tacomet.stats.figure import Figure
from tacomet.tables import Cell

BASELINE = "Baseline: copy the head"
_QUADRUPLE_COLUMNS = (
    *("name", "gen_ref", "gen_ref_sd", "inner", "inner_sd", "pearson", "spearman", "log_pearson"),
    *("valid", "identical_pairs", "blank", "cut_off", "copied_head", "rows", "gen_ref_n"),
    *("inner_n", "interval_n", "interval_incomplete", "interval_missing"),
    *("validity_n", "validity_tied", "validity_incomplete", "validity_missing"),
    *("encoder", "layer", "provisional", "simulated", "undefined"),
    *("model_estimate_judge", "model_estimate_spearman", "model_estimate_log_pearson"),
)
_ENDS = ("low", "high", "low_with_annotators", "high_with_annotators")


def facts_of(results: Results) -> dict[str, Any]:
    evidence, copy_head = results.evidence, results.copy_head
    return {
        "name": evidence.title,
        "simulated": results.simulated,
        "provisional": results.provisional,
        "systems": [_system(each, results) for each in results.systems],
        "comparisons": list(map(_comparison, results.comparisons)),
        "questions": list(map(_question, results.analyses)),
        "next_study": [each.as_json() for each in shortfalls_of(results)],
        "baseline": {"name": "copy the head", "gen_ref": _with_sd(copy_head), "n": copy_head.n},
        "encoder": evidence.encoder,
        "layer": evidence.layer,
        "judge": evidence.judge,
        "rankings": list(evidence.ranking_rows),
    }


def _with_sd(figure: Figure) -> dict[str, Any]:
    return {"mean": figure.value, "sd": figure.sd}


def _all(figures: dict[str, Figure]) -> dict[str, Any]:
    return {key: figure.as_json() for key, figure in figures.items()}


def _system(result: SystemResult, results: Results) -> dict[str, Any]:
    figures, estimate = result.figures, result.estimate
    values: dict[str, Any] = {key: figure.value for key, figure in figures.items()}
    if results.is_of_quadruples:
        values |= {key: _with_sd(figures[key]) for key in ("gen_ref", "inner")}
    # A question may have the name of another key. Its figure is then only under `figures`.
    return (
        {"name": result.name}
        | values
        | {
            "name": result.name,
            "rows": result.system.rows,
            "figures": _all(figures),
            "n": {key: figure.n for key, figure in figures.items()},
            "undefined": {key: f.reason for key, f in figures.items() if f.value is None},
            "studies": {
                each.scale.name: {"name": each.study.name} | asdict(each.coverage[result.name])
                for each in result.analyses
            },
            "provisional": result.provisional,
            "simulated": results.simulated,
            "model_estimate": estimate
            and {key: figure.value for key, figure in estimate.items()}
            | {"n": estimate["spearman"].n, "label": MODEL_ESTIMATE, "figures": _all(estimate)},
        }
    )


def _comparison(comparison: Comparison) -> dict[str, Any]:
    test = comparison.test
    return {
        "figure": test.statistic.key,
        "systems": [test.first, test.second],
        "difference": test.difference,
        "interval": list(test.interval),
        "approximate": test.approximate,
        "effect": test.effect and test.effect._asdict(),
        "p": test.p,
        "p_holm": comparison.p_holm,
        "significant": comparison.higher is not None,
        "higher": comparison.higher,
        "higher_under": dict(comparison.under),
        "depends_on": comparison.depends_on,
        "allows_for_drift": test.allows_for_drift,
        "without_blanks": test.without_blanks,
        "sentence": sentence(comparison),
    }


def _question(analysis: Analysis) -> dict[str, Any]:
    def by_figure(each: list[Standings]) -> dict[str, Any]:
        return {s.statistic.key: _all({name: s.figure(name) for name in s.now}) for s in each}

    coded, (asked_again, carried) = analysis.coded, overlap(analysis.coded)
    return {
        "study": analysis.study.name,
        "question": analysis.scale.name,
        "kind": analysis.scale.kind,
        "answers": int(coded.reported.sum()),
        "excluded_answers": coded.excluded_answers,
        "carried_answers": analysis.carried_answers,
        "carried_items": carried,
        "items_asked_again": asked_again,
        "drift": _all(analysis.drift),
        "agreement": _all(analysis.agreement),
        "ceilings": {system: _all(each) for system, each in analysis.ceilings.items()},
        "aggregation": headline_name(coded),
        "alternatives": {name: by_figure(each) for name, each in analysis.other_standings.items()},
        "breakdowns": [
            {"by": each.facet, "figure": each.statistic.key}
            | {"parts": {name: _all(part) for name, part in each.parts.items()}}
            for each in analysis.breakdowns
        ],
        "metrics": [
            {"metric": each.metric, "against": each.target}
            | _all({"over_rows": each.over_rows, "over_systems": each.over_systems})
            for each in analysis.tracking
        ],
        "disputed": [each._asdict() | {"shown": dict(each.shown)} for each in analysis.disputes],
    }


def flat_table(results: Results) -> tuple[list[str], list[list[Cell]]]:
    """A header, and each system's unrounded figures."""
    keys = [_column(column.key) for column in results.columns]
    header = ["name", *keys, "rows", *(f"{key}_n" for key in keys), "provisional", "simulated"]
    header = list(_QUADRUPLE_COLUMNS) if results.is_of_quadruples else [*header, "undefined"]
    header = list(dict.fromkeys(header + [f"{key}_{end}" for key in keys for end in _ENDS]))
    return header, [[row.get(name) for name in header] for row in _flat_rows(results)]


def _column(key: str) -> str:
    """A question may have the name of another column."""
    taken = ("name", "rows", "provisional", "simulated", "undefined", "encoder", "layer")
    return f"{key}_figure" if key in taken else key


def _flat_rows(results: Results) -> Iterator[dict[str, Cell]]:
    evidence = results.evidence
    common: dict[str, Cell] = {"simulated": results.simulated}
    common |= {"encoder": evidence.encoder, "layer": evidence.layer}
    for result in results.systems:
        row: dict[str, Cell] = {}
        for key, figure in result.figures.items():
            row |= _flat_figure(_column(key), figure)
        for question, coverage in result.coverage.items():
            row |= {f"{question}_{name}": count for name, count in vars(coverage).items()}
        if results.is_of_quadruples:
            row |= {"interval_n": row["pearson_n"], "validity_n": row["valid_n"]}
        if result.estimate:
            row |= {f"model_estimate_{key}": f.value for key, f in result.estimate.items()}
            row["model_estimate_judge"] = evidence.judge
        reasons = (f"{key}: {f.reason}" for key, f in result.figures.items() if f.value is None)
        yield (
            row
            | common
            | {
                "name": result.name,
                "rows": result.system.rows,
                "provisional": result.provisional,
                "undefined": "; ".join(reasons),
            }
        )
    if results.copy_head.value is not None:
        yield common | _flat_figure("gen_ref", results.copy_head) | {"name": BASELINE}


def _flat_figure(key: str, figure: Figure) -> dict[str, Cell]:
    ends = *(figure.interval or (None, None)), *(figure.with_annotators or (None, None))
    cells: dict[str, Cell] = {key: figure.value, f"{key}_sd": figure.sd, f"{key}_n": figure.n}
    return cells | {f"{key}_{name}": end for name, end in zip(_ENDS, ends, strict=True)}
