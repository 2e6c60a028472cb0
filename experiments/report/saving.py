"""Keeping a comparison, so that it has a page on the dashboard."""

from collections.abc import Sequence

from django.db import transaction

from accounts import stored
from accounts.models import NAME_LENGTH
from annotation.models import Study
from experiments.models import Report, ReportLine
from experiments.report.gathering import prompts_of, shared_among
from generation.models import GenerationSet
from generation.systems import check_comparable, outputs_of
from reasoning import comparing
from reasoning.models import Ranking
from tacomet.errors import InputError
from tacomet.hashing import hash_value


def report_for(
    systems: Sequence[GenerationSet],
    studies: Sequence[Study] = (),
    rankings: Sequence[Ranking] = (),
    *,
    name: str = "",
    encoder_identity: str = "",
    layer: int | None = None,
    judge_identity: str = "",
    beside_published: bool = False,
) -> Report:
    """The report on just these things, made if there is none yet.

    With no systems it is on those of the studies, or on the one study that was made from a table.
    """
    studies = list(dict.fromkeys(studies))
    systems = list(dict.fromkeys(systems or _systems_judged_in(studies)))
    project = (systems[0] if systems else studies[0]).project
    ids = [system.pk for system in systems], sorted({study.pk for study in studies})
    extras = [ranking.pk for ranking in rankings], judge_identity, beside_published
    fingerprint = hash_value([name, *ids, encoder_identity, layer, *extras])
    if report := stored.made_before(Report, project, fingerprint):
        return report
    name = name or " vs ".join(each.name for each in (*systems,) or studies)[:NAME_LENGTH].strip()
    stored.check_name(name)
    if systems:
        check_comparable(systems)
    if rankings:
        comparing.check_comparable(rankings)
    prompts = (prompts_of(outputs_of(s), s.language).values() for s in systems)
    if len(systems) > 1 and not shared_among(prompts):
        raise InputError(
            "These systems share no head, relation and interval, so they cannot be compared."
        )
    for study in studies:
        if study.simulated:
            raise InputError(f"{study.name} is a rehearsal. Name {study.original.name} instead.")
        if systems and not study.systems.filter(pk__in=ids[0]).exists():
            raise InputError(f"The study {study.name} judges none of these systems.")
    report = Report(
        project=project,
        name=name,
        encoder_identity=encoder_identity,
        layer=layer,
        judge_identity=judge_identity,
        beside_published=beside_published,
        fingerprint=fingerprint,
        lineage=stored.lineage(),
    )
    with transaction.atomic():
        stored.publish(report).studies.set(studies)
        report.rankings.set(rankings)
        ReportLine.objects.bulk_create(ReportLine(report=report, system=s) for s in systems)
    return report


def _systems_judged_in(studies: Sequence[Study]) -> list[GenerationSet]:
    if not studies:
        raise InputError("Name the generations to compare, or a study.")
    judged = [list(study.original.systems.order_by("id")) for study in studies]
    if len(studies) > 1 and not all(judged):
        raise InputError("A study that was made from a table has a report of its own.")
    return [system for each in judged for system in each]
