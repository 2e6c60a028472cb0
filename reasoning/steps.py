"""Asking for a ranking. It is checked first, then made a job."""

from accounts import stored
from generation.sources import ModelSource
from reasoning.action_tasks import as_name
from reasoning.models import ActionTask, Ranking
from tacomet.action_prompts import RankOptions
from tacomet.hashing import hash_value
from worker.kinds import JobKind
from worker.models import Job
from worker.services import request_job

RANK = JobKind("rank", "reasoning.jobs.rank", Job.Queue.MODELS)


def default_name(task: ActionTask, model: ModelSource) -> str:
    return as_name(f"{model['label']} on {task.name}")


def ranking_fingerprint(
    task: ActionTask, model: ModelSource, options: RankOptions, label: str
) -> str:
    return hash_value(["rank", label, task.fingerprint, model["identity"], options.changed()])


def request_ranking(
    task: ActionTask, model: ModelSource, options: RankOptions, *, name: str = "", label: str = ""
) -> Job:
    """`label` is the name that was wanted, where `name` had to take a number.

    With no name, it is named after its model and task, and takes a number when it is published.
    """
    if name:
        stored.check_new_name(Ranking, task.project, name)
    name = name or default_name(task, model)
    arguments = {
        "name": name,
        "task_id": task.pk,
        "model": model,
        "options": options.model_dump(),
        "fingerprint": ranking_fingerprint(task, model, options, label or name),
    }
    return request_job(task.project, RANK, f"Rank {name}", arguments, needs_gpu=options.needs_gpu)
