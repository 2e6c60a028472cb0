"""Which workers a job goes to, and one job a GPU.

The models queue has a lane for each number of GPUs. A worker takes from the queue itself, and
from every lane that it has the GPUs for.
"""

from collections.abc import Collection, Sequence

from django.db import IntegrityError, transaction

from worker import gpus
from worker.kinds import kind_named
from worker.models import HeldGpu, Job
from worker.presence import live_workers


def _lane(count: int) -> str:
    return "gpu" if count == 1 else f"{count}-gpus"


def with_lanes(queues: Sequence[str]) -> list[str]:
    """All that a worker on this host takes from, if it is given these queues."""
    counts = range(1, len(gpus.visible()) + 1) if Job.Queue.MODELS in queues else ()
    return [*queues, *map(_lane, counts)]


def served_queues() -> set[str]:
    return {queue for worker in live_workers() for queue in worker.queues}


def queue_for(job: Job, served: Collection[str]) -> str:
    """Waiting for a busy GPU beats starting on a CPU, which may be fifty times as slow."""
    if job.gpus and (job.needs_gpu or _lane(job.gpus) in served):
        return _lane(job.gpus)
    # One that has begun on a GPU stays in its lane while that host restarts.
    return job.queue if job.attempt else kind_named(job.kind).queue


def hold_gpus(job: Job) -> bool:
    """Within the transaction that claims the job. False if another job runs on one of them."""
    if not job.gpus:
        return True
    HeldGpu.objects.filter(job=job).delete()  # of an earlier attempt, perhaps on another host
    if not (wanted := [gpu.uuid for gpu in gpus.visible()[: job.gpus]]):
        return True
    HeldGpu.objects.filter(uuid__in=wanted).exclude(job__state=Job.State.RUNNING).delete()
    # A step runs on the GPUs of the job that it is part of.
    own = HeldGpu.objects.filter(job=job.parent_id, job__host=job.host, job__pid=job.pid)
    missing = sorted(set(wanted) - set(own.values_list("uuid", flat=True)))
    try:
        with transaction.atomic():
            HeldGpu.objects.bulk_create(HeldGpu(uuid=uuid, job=job) for uuid in missing)
    except IntegrityError:
        return False
    return True
