"""Deleting a thing together with what depends on it, after saying exactly what that is.

The things vanish at once. A job then removes their rows, in transactions short enough that no
annotator waits.
"""

from collections.abc import Iterator
from dataclasses import dataclass
from functools import cached_property
from typing import TYPE_CHECKING, Any

from django.apps import apps
from django.db import transaction
from django.urls import reverse
from django.utils import timezone

from accounts import stored
from accounts.access import audit, require
from accounts.models import Role, Stored
from annotation.campaigns.books import campaign_of
from annotation.lifecycle import is_unused_link
from annotation.locking import locked
from annotation.models import Posting, Study
from experiments.keeping.holdings import dependents_of, is_used_by, own_files, referring_to, rows_of
from experiments.models import SavedExperiment
from tacomet.errors import InputError, counted
from tacomet.hashing import hash_value
from worker import services, storage, uploads
from worker.bulk import delete_rows
from worker.kinds import JobKind
from worker.models import Job, Snapshot, Upload

if TYPE_CHECKING:
    from worker.running import Publish, Run

PURGE = JobKind(
    "purge", "experiments.keeping.deleting.purge", Job.Queue.DEFAULT, quiet=True, cancellable=False
)
_ROWS_SAMPLED = 100


@dataclass(frozen=True)
class Deletion:
    """Working one out changes nothing."""

    thing: Stored

    @cached_property
    def doomed(self) -> list[Stored]:
        """Each comes before all that it depends on, so the thing itself is last."""
        order: dict[Stored, None] = {}

        def visit(thing: Stored) -> None:
            for dependent in dependents_of(thing):
                if dependent not in order:
                    visit(dependent)
            order[thing] = None

        visit(self.thing)
        return list(order)

    @property
    def dependents(self) -> list[Stored]:
        return [thing for thing in self.doomed[-2::-1] if thing.published]

    @cached_property
    def peoples_answers(self) -> int:
        study = self.thing
        return study.answers.count() if isinstance(study, Study) and not study.simulated else 0

    @cached_property
    def is_peoples_work(self) -> bool:
        return isinstance(self.thing, Study) and _holds_peoples_work(self.thing)

    @cached_property
    def left_standing(self) -> list[Stored]:
        found = (other for thing in self.doomed for other in referring_to(thing))
        return [other for other in dict.fromkeys(found) if other not in self.doomed]

    @cached_property
    def jobs(self) -> list[Job]:
        """Unfinished ones that need any of it."""
        states = Job.UNFINISHED
        unfinished = Job.objects.filter(project=self.thing.project_id, state__in=states)
        return [job for job in unfinished if any(is_used_by(job, each) for each in self.doomed)]

    @cached_property
    def objections(self) -> list[str]:
        studies = (thing for thing in self.doomed if isinstance(thing, Study))
        found = [reason for study in studies for reason in self._objections_to(study)]
        busy = (job for job in self.jobs if job.is_active)
        return found + [f"The job “{job}” needs it. Wait for that, or cancel it." for job in busy]

    def _objections_to(self, study: Study) -> Iterator[str]:
        campaign = campaign_of(study)
        is_in_use = study.published and not is_unused_link(study)
        if campaign and campaign.environment == "live" and campaign.ledger.exists():
            yield f"{study} has a ledger of real money, which is kept for good. Archive it instead."
        elif is_in_use and (reason := study.reason_to_stay_listed()):
            yield reason
        elif study.published and study != self.thing and _holds_peoples_work(study):
            yield f"People have worked on {study}. To lose their answers, delete that study first."

    @cached_property
    def size(self) -> dict[str, int]:
        """The bytes of rows are reckoned from a sample. The database keeps that room for reuse."""
        rows, row_bytes = 0, 0
        for table in (table for thing in self.doomed for table in rows_of(thing)):
            if sample := list(table.order_by().values_list()[:_ROWS_SAMPLED]):
                rows += (count := table.count())
                row_bytes += count * len(str(sample).encode()) // len(sample)
        keys = {key for thing in self.doomed for key in own_files(thing, self.doomed)}
        files = [size for key in keys for _, size in storage.store().files(key)]
        files += (upload.size for upload in _own_uploads(self.thing))
        return {"rows": rows, "row_bytes": row_bytes, "file_bytes": sum(files)}

    @property
    def digest(self) -> str:
        """Of what has been shown. If more would be lost by the time of deleting, it differs."""
        things = [(thing.page, thing.pk) for thing in (self.thing, *self.dependents)]
        return hash_value(
            [things, self.peoples_answers, self.is_peoples_work, self._jobs_cancelled]
        )[:16]

    @property
    def _jobs_cancelled(self) -> list[int]:
        """With them go their checkpoints."""
        return [job.pk for job in self.jobs if job.is_resumable]

    def as_json(self) -> dict[str, Any]:
        return self.size | {
            "dependents": list(map(stored.summary, self.dependents)),
            "peoples_answers": self.peoples_answers,
            "is_peoples_work": self.is_peoples_work,
            "jobs_cancelled": self._jobs_cancelled,
            "left_standing": list(map(stored.summary, self.left_standing)),
            "objections": self.objections,
            "digest": self.digest,
        }


@transaction.atomic
def delete(thing: Stored, digest: str) -> Job:
    """`digest` is that of the Deletion that the user has seen."""
    stored.lock_names(thing.project)
    for study in Deletion(thing).doomed:
        if isinstance(study, Study) and study.published:
            with locked(study):  # until the commit, so that no answer comes after the count
                pass
    deletion = Deletion(type(thing).objects.filter(pk=thing.pk).first() or thing)
    if deletion.objections:
        raise InputError("\n".join(deletion.objections))
    if deletion.is_peoples_work:
        require(Role.OWNER, thing.project, "delete people's answers")
    if digest != deletion.digest:
        raise InputError("What this would delete has changed. Look at it again.")
    for job in deletion.jobs:
        services.cancel(job)
    for each in deletion.doomed:
        # As new, or the sweep for abandoned drafts would take it from under the job.
        hidden: dict[str, Any] = {"published": False, "created_at": timezone.now()}
        hidden |= {"state": Study.State.CLOSED} if isinstance(each, Study) else {}
        type(each)._base_manager.filter(pk=each.pk).update(**hidden)
        if each.published:
            lost = counted(deletion.peoples_answers, "answer")
            details = f"With {lost}." if each == thing and deletion.peoples_answers else ""
            audit(f"{each.page}.deleted", thing.project, details, name=each.name)
    things = [(each._meta.label, each.pk) for each in deletion.doomed]
    return services.request_job(
        thing.project, PURGE, f"Delete {thing}", {"things": things}, routine=True
    )


def purge(run: Run, things: list[tuple[str, int]]) -> Publish:
    for done, (label, pk) in enumerate(things):
        run.advance("Deleting", done, len(things))
        if thing := apps.get_model(label)._base_manager.filter(pk=pk).first():
            for rows in rows_of(thing):
                delete_rows(rows, run.stop_if_asked)
            files = _own_uploads(thing)
            for key in own_files(thing, [thing]):
                storage.store().remove(key)
            thing.delete()
            for upload in files:
                uploads.forget(upload)
    Snapshot.objects.filter(project=run.job.project_id).delete()  # they may quote what is gone
    return lambda: {"name": "Home", "page": reverse("home")}


def _holds_peoples_work(study: Study) -> bool:
    """Tasks that went out in a file may have been answered and paid for, unknown to us."""
    went_out = Posting.objects.filter(campaign=study.pk)
    return not study.simulated and (study.answers.exists() or went_out.exists())


def _own_uploads(thing: Stored) -> list[Upload]:
    if not isinstance(thing, SavedExperiment):
        return []
    every = thing.attachments.model.objects
    held = Upload.objects.filter(pk__in=thing.attachments.values("upload"))
    return list(held.exclude(pk__in=every.exclude(experiment=thing).values("upload")))
