"""A stored report's evidence, over the prompts that all of its systems share."""

import math
from collections import defaultdict
from collections.abc import Iterable, Mapping
from dataclasses import replace

from annotation.judgements import judgements_of
from annotation.models import Study
from annotation.systems import generation_rows
from experiments.models import Report
from experiments.report.choosing import (
    Chosen,
    choose_estimates,
    choose_evaluations,
    choose_studies,
)
from generation.models import Evaluation, GenerationSet, IntervalEstimate
from generation.systems import Output, outputs_of
from reasoning import comparing
from tacomet.analysis.figures import CORRELATIONS
from tacomet.errors import InputError
from tacomet.judgements import Judgements, Row
from tacomet.quadruples import PromptKey
from tacomet.report.evidence import Evidence, Guess, System
from tacomet.stats.automatic import by_row, copies_head, values_of
from tacomet.stats.figure import Measure
from tacomet.time_scale import typical_seconds

_AUTOMATIC = ("gen_ref", "inner", "identical_pairs", "copy_head_gen_ref")
_FIGURES_OF = {"interval": tuple(CORRELATIONS), "validity": ("valid",)}

Prompts = dict[int, PromptKey]  # by generation id
Metrics = dict[int, dict[str, float]]  # the same


def prompts_of(outputs: Mapping[int, Output], language: str) -> Prompts:
    return {pk: output.row.prompt_key(language) for pk, output in outputs.items()}


def shared_among(systems: Iterable[Iterable[PromptKey]]) -> set[PromptKey]:
    each = list(map(set, systems))
    return set.intersection(*each) if each else set()


def studies_behind(report: Report) -> list[Study]:
    """Those whose answers, or whose rehearsals, the report shows."""
    if not (systems := report.systems_in_order()):
        return list(report.studies.order_by("id"))
    chosen = choose_studies(report, systems, rehearsal=False)
    return list(
        dict.fromkeys(study for by_system in chosen.values() for study in by_system.values())
    )


def evidence_of(report: Report, *, rehearsal: bool = False) -> Evidence:
    """From people's answers or, with `rehearsal`, from simulated ones. Never from both."""
    if not (named := report.systems_in_order()):
        return _evidence_of_tables(report, rehearsal=rehearsal)
    language = named[0].language
    chosen = choose_studies(report, named, rehearsal=rehearsal)
    if rehearsal and not any(chosen.values()):
        raise InputError("No study of these systems has been rehearsed.")
    ceilings = (s for by in chosen.values() for s in by if s.origin == s.Origin.REFERENCES)
    outputs = {system: outputs_of(system) for system in dict.fromkeys([*named, *ceilings])}
    every = {system: prompts_of(rows, language) for system, rows in outputs.items()}
    shared = shared_among(every[system].values() for system in named)
    kept = {s: {pk: key for pk, key in keys.items() if key in shared} for s, keys in every.items()}

    evaluations = choose_evaluations(report, list(outputs))
    estimates = choose_estimates(report, list(outputs))
    scored_with = next(iter(evaluations.values()), None)
    unscored = Measure(reason=f"not scored with {scored_with}" if scored_with else "not scored yet")
    metrics: Metrics = defaultdict(dict)
    systems, baselines = {}, [unscored]
    for system, rows in outputs.items():
        measures = dict.fromkeys(_AUTOMATIC, unscored) | _broken(rows, kept[system])
        if evaluation := evaluations.get(system.pk):
            measures |= _scores(evaluation, rows, kept[system], metrics)
        baselines.append(measures.pop("copy_head_gen_ref"))
        if system.origin == system.Origin.REFERENCES:
            measures["gen_ref"] = Measure(reason="these are the references")
            for pk in rows:
                metrics[pk].pop("GEN-REF", None)
        for task, studies in chosen.items():
            apart = Measure(reason=f"the {task} studies share no prompt")
            measures |= dict.fromkeys(_FIGURES_OF[task] if system in studies else (), apart)
        estimate = estimates.get(system.pk)
        systems[system] = System(
            name=system.name,
            rows=len(kept[system]),
            unshared_rows=system.row_count - len(kept[system]),
            measures=measures,
            guesses=_guesses(estimate, rows, kept[system], metrics) if estimate else None,
            lineage=system.lineage | {"generations": system.content_hash},
        )
    evidence = Evidence(
        title=report.name,
        systems=list(systems.values()),
        studies=_judgements(chosen, kept, metrics),
        simulated=rehearsal,
        language=language,
        copy_head=max(baselines, key=lambda measure: len(measure.values)),
        encoder=scored_with.encoder if scored_with else None,
        layer=scored_with.layer if scored_with else None,
        judge=next((estimate.judge for estimate in estimates.values()), None),
        beside_published=report.beside_published,
    )
    if not (rankings := list(report.rankings.order_by("id"))):
        return evidence
    return replace(
        evidence,
        rankings=comparing.panels(rankings),
        ranking_note=f"{rankings[0].task}: {comparing.caption(rankings[0])}",
        ranking_rows=comparing.result_rows(rankings),
    )


def _evidence_of_tables(report: Report, *, rehearsal: bool) -> Evidence:
    studies = studies_behind(report)
    if rehearsal and not (studies := [copy for s in studies if (copy := s.rehearsals.first())]):
        raise InputError("This study has not been rehearsed.")
    return Evidence(report.name, [], list(map(judgements_of, studies)), simulated=rehearsal)


def _broken(outputs: Mapping[int, Output], kept: Prompts) -> dict[str, Measure]:
    rows = [outputs[pk] for pk in kept]
    flags: dict[str, list[bool | None]] = {
        "blank": [not output.row.tail for output in rows],
        "cut_off": [output.cut_off for output in rows],
        "copied_head": [copies_head(output.row) for output in rows],
    }
    return {
        name: Measure.of(
            [(o.row.head, float(f)) for o, f in zip(rows, each, strict=True) if f is not None],
            "known only for generations made here" if rows else "no rows",
        )
        for name, each in flags.items()
    }


def _scores(
    evaluation: Evaluation, outputs: Mapping[int, Output], kept: Prompts, metrics: Metrics
) -> dict[str, Measure]:
    scores, ids = evaluation.scores, list(outputs)
    for pk, own in zip(ids, by_row(scores), strict=True):
        metrics[pk] |= own
    rows = [output.row for output in outputs.values()]
    return values_of(rows, scores, [pk in kept for pk in ids])


def _guesses(
    estimate: IntervalEstimate, outputs: Mapping[int, Output], kept: Prompts, metrics: Metrics
) -> list[Guess]:
    guesses = []
    for (pk, output), chances in zip(outputs.items(), estimate.chances, strict=True):
        if pk in kept and chances and (given := output.row.seconds):
            guesses.append(Guess(output.row.head, given, guessed := typical_seconds(chances)))
            metrics[pk]["nearness, as the judge estimates it"] = -abs(math.log(guessed / given))
    return guesses


def _judgements(
    chosen: Chosen, kept: Mapping[GenerationSet, Prompts], metrics: Metrics
) -> list[Judgements]:
    """Systems may have been judged in different studies, on different samples."""
    found = []
    for studies in chosen.values():
        studies = {system: studies[system] for system in kept if system in studies}
        rows = {study: generation_rows(study) for study in dict.fromkeys(studies.values())}
        whole = {study: judgements_of(study, rows=()) for study in rows}
        judged = {
            system: {
                pk: kept[system][pk] for pk in sorted(kept[system].keys() & rows[study].keys())
            }
            for system, study in studies.items()
        }
        # A study that nobody has answered must not narrow the others' figures.
        answered = [system for system, study in studies.items() if whole[study].answers]
        shared = shared_among(judged[system].values() for system in answered or studies)
        in_report: dict[Study, list[Row]] = {study: [] for study in rows}
        for system, study in studies.items():
            own = rows[study]
            in_report[study] += (
                own[pk]._replace(metrics=metrics.get(pk, {}))
                for pk, key in judged[system].items()
                if key in shared
            )
        for study, shown in in_report.items():
            found.append(_with_anchors(whole[study], shown, rows[study].values()))
    return found


def _with_anchors(study: Judgements, shown: list[Row], every: Iterable[Row]) -> Judgements:
    """A later crowd's drift is measured on the old systems, also where they are not shown."""
    systems, heads = {row.system for row in shown}, {row.group for row in shown}
    unshown = [system for system in study.earlier_systems if system not in systems]
    anchors = [row for row in every if row.system in unshown and row.group in heads]
    return replace(study, rows=shown + anchors, unshown_systems=unshown)
