"""Which studies and which scores a report draws on, where there are several."""

from collections import Counter
from collections.abc import Sequence

from django.db.models import Sum

from annotation.models import Study
from experiments.models import Report
from generation.models import Evaluation, GenerationSet, IntervalEstimate

Chosen = dict[str, dict[GenerationSet, Study]]  # by task, then by system


def choose_studies(report: Report, systems: Sequence[GenerationSet], *, rehearsal: bool) -> Chosen:
    """A study for each system and task. Different plans' answers are not pooled."""
    studies = list(report.studies.all()) or Study.objects.filter(systems__in=systems).distinct()
    sources = filter(None, (study.rehearsals.first() if rehearsal else study for study in studies))
    judged = {study: list(study.original.systems.order_by("id")) for study in sources}

    def merit(study: Study) -> tuple[int, ...]:
        """Systems are best compared in one study, but not in one that has barely begun."""
        sums = study.items.to_buy().aggregate(
            answers=Sum("counted", default=0), wanted=Sum("quota", default=0)
        )
        answers, named = sums["answers"], len({*judged[study]} & {*systems})
        if 2 * answers >= sums["wanted"]:
            return 1, named, -_reuses_behind(study), answers, study.pk
        return 0, answers, named, study.pk

    chosen: Chosen = {"interval": {}, "validity": {}}
    for study in sorted(judged, key=merit, reverse=True):
        if any(system in systems and system not in chosen[study.task] for system in judged[study]):
            chosen[study.task] = dict.fromkeys(judged[study], study) | chosen[study.task]
    return chosen


def _reuses_behind(study: Study) -> int:
    return 1 + _reuses_behind(study.reuses) if study.reuses else 0


def choose_evaluations(report: Report, systems: Sequence[GenerationSet]) -> dict[int, Evaluation]:
    """By system id. All are from one encoder and layer, or they could not be compared."""
    evaluations = Evaluation.objects.filter(system__in=systems)
    if report.layer:
        evaluations = evaluations.filter(
            encoder_identity=report.encoder_identity, layer=report.layer
        )
    scored = dict.fromkeys(evaluations.values_list("encoder_identity", "layer", "system"))
    if not scored:
        return {}
    # In a tie, the latest comes first.
    [((identity, layer), _)] = Counter(key[:2] for key in scored).most_common(1)
    chosen = evaluations.filter(encoder_identity=identity, layer=layer).order_by("id")
    chosen = chosen.defer("row_scores")  # megabytes each, and only the latest of a system is read
    return {evaluation.system_id: evaluation for evaluation in chosen}


def choose_estimates(
    report: Report, systems: Sequence[GenerationSet]
) -> dict[int, IntervalEstimate]:
    """By system id, and all from one judge."""
    estimates = IntervalEstimate.objects.filter(system__in=systems)
    judged = dict.fromkeys(estimates.values_list("judge_identity", "system"))
    counts = Counter(identity for identity, _ in judged)
    identity = report.judge_identity or max(counts, key=counts.__getitem__, default="")
    return {e.system_id: e for e in estimates.filter(judge_identity=identity).order_by("id")}
