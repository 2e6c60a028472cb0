"""A model's estimate of the interval study: free, early, and never a substitute for people."""

from collections.abc import Iterator, Sequence
from typing import TYPE_CHECKING

from generation.models import GenerationSet, IntervalEstimate, TrainedModel
from generation.sources import ModelSource, source_lineage, stored_model
from generation.systems import Output, outputs_of
from tacomet.errors import InputError
from tacomet.quadruple_files import EXPORT_COLUMNS, export_rows
from tacomet.tables import Cell
from tacomet.time_scale import BANDS, typical_seconds, written
from worker.kinds import JobKind
from worker.models import Job
from worker.services import request_job

if TYPE_CHECKING:
    from tacomet.stats.correlation import Correlations

ESTIMATE = JobKind("estimate", "generation.jobs.estimate", Job.Queue.MODELS)
ESTIMATE_COLUMNS = (
    *EXPORT_COLUMNS,
    *("estimated_by_model", "estimated_seconds"),
    *(f"chance of {written(band)}" for band in BANDS),
)


def can_be_judged(output: Output) -> bool:
    return bool(output.row.tail and output.row.seconds)


def _is_own_judge(system: GenerationSet, judge: ModelSource) -> bool:
    """Whether the judge wrote these generations, or shares a finetune with the model that did."""
    if not (writer := system.lineage.get("model")):
        return False
    own = source_lineage(judge)
    if (own["hash"] or own["name"]) == (writer["hash"] or writer["name"]):
        return True
    return bool(_timed_finetunes(system.model) & _timed_finetunes(stored_model(judge)))


def _timed_finetunes(model: TrainedModel | None) -> set[str]:
    """It and its stored ancestors, less those like COMET that have never seen an interval."""
    hashes = set()
    while model and model.content_hash not in hashes:
        if not model.split.rows.filter(seconds__isnull=False).exists():
            break
        hashes.add(model.content_hash)
        base = model.lineage["base"]["hash"] or ""
        model = TrainedModel.objects.filter(project=model.project, content_hash=base).first()
    return hashes


def estimated_before(system: GenerationSet, judge: ModelSource) -> IntervalEstimate | None:
    return system.estimates.filter(judge_identity=judge["identity"]).first()


def objection_to(system: GenerationSet, judge: ModelSource) -> str:
    """Why this judge cannot estimate these generations, if it cannot."""
    if _is_own_judge(system, judge):
        return (
            f"judge: {judge['label']} would judge its own training in {system.name}, and flatter "
            "it. Train a judge apart, with the objective judge."
        )
    if not system.rows.exclude(tail="").filter(seconds__isnull=False).exists():
        return f"generations: {system.name} has no tail with an interval"
    trained = stored_model(judge)
    if trained and not _timed_finetunes(trained):
        return f"judge: {judge['label']} was finetuned on rows with no interval, so it knows none"
    if trained and (dataset := trained.split.dataset) and dataset.language != system.language:
        return (
            f"judge: {judge['label']} has learnt {dataset.get_language_display()}, "
            f"but {system.name} is in {system.get_language_display()}"
        )
    return ""


def request_estimate(system: GenerationSet, judge: ModelSource) -> Job:
    if objection := objection_to(system, judge):
        raise InputError(objection)
    arguments = {"system_id": system.pk, "judge": judge}
    return request_job(system.project, ESTIMATE, f"Estimate intervals of {system.name}", arguments)


def correlations_of(
    outputs: Sequence[Output], chances: Sequence[list[float] | None]
) -> Correlations:
    from tacomet.stats.correlation import correlate  # deferred: it imports numpy

    pairs = [
        (output.row.seconds, typical_seconds(guess))
        for output, guess in zip(outputs, chances, strict=True)
        if guess and output.row.seconds
    ]
    return correlate([given for given, _ in pairs], [guessed for _, guessed in pairs])


def estimate_table(estimate: IntervalEstimate) -> Iterator[tuple[Cell, ...]]:
    system = estimate.system
    rows = (output.row for output in outputs_of(system).values())
    exported = export_rows(rows, system.split.name if system.split else "")
    for cells, guess in zip(exported, estimate.chances, strict=True):
        figures = (typical_seconds(guess), *guess) if guess else (None,) * (1 + len(BANDS))
        yield *cells, estimate.judge, *figures
