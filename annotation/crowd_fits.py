"""What adaptive collection's stronger form has learnt of a study's annotators.

On a link a worker fits it again as answers come in, so no annotator waits for that.
"""

import secrets
from collections.abc import Iterator, Mapping
from functools import lru_cache
from typing import TYPE_CHECKING, Any

from django.db.models import Sum

from annotation.models import Answer, Study
from annotation.models.studies import CrowdFit
from annotation.questions import scales_of, task_of, values_by_question
from worker.kinds import JobKind
from worker.models import Job
from worker.services import request_job

if TYPE_CHECKING:
    from tacomet.stats.adaptive import Crowd
    from worker.running import Publish, Run

FIT = JobKind(
    "fit-crowd",
    "annotation.crowd_fits.fit_job",
    Job.Queue.DEFAULT,
    due="annotation.crowd_fits.due_fits",
    quiet=True,
)
CATEGORICAL = ("yes-no", "choice", "preference")


def classes_of(study: Study) -> dict[str, tuple[str, ...]]:
    """By question, what an answer can be. Only for those that can stop early."""
    return {q.name: q.stored_values for q in task_of(study).questions if q.kind in CATEGORICAL}


def crowds_of(study: Study, stamp: str | None) -> Mapping[str, Crowd]:
    """By question. `stamp` is that of the study's stored fit, if it has one."""
    if stamp and (crowds := _stored(study.pk, stamp)):
        return crowds
    most = study.plan["options"]["answers"]
    return {name: _unknown(len(classes), most) for name, classes in classes_of(study).items()}


@lru_cache(maxsize=32)
def _stored(study_id: int, stamp: str) -> dict[str, Crowd]:
    """The stamp only tells one fit from the next."""
    from tacomet.stats.adaptive import Crowd  # deferred: numpy is slow to import

    fit = CrowdFit.objects.get(study=study_id)
    return {name: Crowd.from_json(crowd) for name, crowd in fit.crowds.items()}


@lru_cache(maxsize=32)
def _unknown(n_classes: int, most: int) -> Crowd:
    from tacomet.stats.adaptive import fit_crowd

    return fit_crowd([], [], [], n_classes=n_classes, most=most)


def _is_stale(study: Study) -> bool:
    fit = CrowdFit.objects.filter(study=study).values_list("stamp", "answers").first()
    stamp, fitted_on = fit or (None, 0)
    more = study.items.aggregate(n=Sum("counted", default=0))["n"] - fitted_on
    # A question that may be skipped has fewer answers than the study, so each adds to its own.
    crowds = crowds_of(study, stamp).values()
    return bool(more) and all(crowd.is_stale(crowd.fitted_on + more) for crowd in crowds)


def refit_if_stale(study: Study) -> None:
    if not _is_stale(study):
        return
    from tacomet.stats.adaptive import fit_crowd

    scales, most = scales_of(study), study.plan["options"]["answers"]
    counted = study.answers.filter(state=Answer.State.COUNTED).order_by("id")
    rows = [
        (item, annotator, values_by_question(scales, value))
        for item, annotator, value in counted.values_list("item", "annotator", "value")
    ]
    unsettled = study.items.to_buy().filter(settled_as__isnull=True).exclude(counted=most)
    open_items = list(unsettled.values_list("pk", flat=True))
    crowds: dict[str, Any] = {}
    for name, classes in classes_of(study).items():
        given = [row for row in rows if name in row[2]]
        crowds[name] = fit_crowd(
            [item for item, _, _ in given],
            [annotator for _, annotator, _ in given],
            [classes.index(str(values[name])) for _, _, values in given],
            n_classes=len(classes),
            most=most,
            open_items=open_items,
        ).as_json()
    fit = {"stamp": secrets.token_hex(8), "answers": len(rows), "crowds": crowds}
    CrowdFit.objects.update_or_create(study=study, defaults=fit)


def due_fits() -> Iterator[Job]:
    by_link = Study.objects.filter(state=Study.State.OPEN, channel="link")
    for study in filter(_is_stale, by_link.filter(plan__options__adaptive="strong")):
        title = f"Weigh the annotators of {study.name}"
        yield request_job(study.project, FIT, title, {"study_id": study.pk}, routine=True)


def fit_job(run: Run, study_id: int) -> Publish:
    refit_if_stale(study := Study.objects.get(pk=study_id))
    return lambda: {"id": study.pk, "page": study.get_absolute_url()}
