"""Asking for a sync."""

from typing import Literal

from annotation.models import Study
from worker.kinds import JobKind
from worker.models import Job
from worker.services import request_job

SYNC = JobKind(
    "sync",
    "annotation.campaigns.syncing.sync_job",
    Job.Queue.DEFAULT,
    due="annotation.campaigns.syncing.due_syncs",
    quiet=True,
)


def request_sync(study: Study, kind: Literal["routine", "now", "thorough", "reconcile"]) -> Job:
    """`now` does not join a routine sync, which may be past the step that is wanted."""
    verb = "Reconcile" if kind == "reconcile" else "Sync"
    arguments = {"study_id": study.pk, "kind": kind}
    return request_job(
        study.project, SYNC, f"{verb} {study.name}", arguments, routine=kind == "routine"
    )
