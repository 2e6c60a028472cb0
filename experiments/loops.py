"""An experiment as its loop: the state of each step, and what to do next."""

from collections import Counter, defaultdict
from collections.abc import Sequence
from typing import NamedTuple

from annotation.models import Study
from annotation.selectors import answer_sums
from experiments.definition import Experiment
from experiments.files import files_named
from experiments.models import Attachment, Report, SavedExperiment
from tacomet.errors import counted
from worker.models import Job

State = Job.State
# Each stage's kinds of job, and its round. A round starts only when the one before it is over.
_STAGES = {
    "Data": (("fetch", "build", "translate"), 0),
    "Finetune": (("train",), 1),
    "Generate": (("generate",), 1),
    "Score": (("evaluate", "estimate"), 2),
    "Rank": (("rank",), 3),
    "Ask people": (("rehearse",), 4),
    "Report": ((), 5),
    "TRIP": (("trip-train", "trip-predict"), 6),
}


class Stage(NamedTuple):
    name: str
    state: str  # a job's state, "waiting", or that of a study
    note: str = ""


class Action(NamedTuple):
    label: str
    page: str
    is_post: bool = False


class Loop(NamedTuple):
    experiment: SavedExperiment
    stages: list[Stage]
    action: Action
    studies: list[Study]
    results_page: str


def loops_of(experiments: Sequence[SavedExperiment]) -> list[Loop]:
    """In a fixed number of queries. The experiments come with their jobs."""
    steps, attached = defaultdict(list), defaultdict(set)
    for step in Job.objects.filter(parent__in=[e.job_id for e in experiments if e.job_id]):
        steps[step.parent_id].append(step)
    for pk, key in Attachment.objects.filter(experiment__in=experiments).values_list(
        "experiment", "key"
    ):
        attached[pk].add(key)
    ids = {
        e.pk: e.job.result.get("id") for e in experiments if e.job and "rehearsed" in e.job.result
    }
    reports = Report.objects.prefetch_related("studies").in_bulk(list(ids.values()))
    sums = answer_sums(study for report in reports.values() for study in report.studies.all())
    loops = []
    for saved in experiments:
        experiment, job = saved.definition, saved.job
        report = reports.get(ids.get(saved.pk))
        studies = sorted(report.studies.all(), key=lambda study: study.pk) if report else []
        is_deleted = saved.pk in ids and not report  # all that it made, perhaps
        run = None if saved.changed_since_run or is_deleted else job
        stages = [
            _stage(name, size, run, steps[saved.job_id])
            for name, size in _sizes(experiment).items()
        ]
        short = [study for study in studies if sums[study.pk][0] < sums[study.pk][1]]
        if run and studies:
            given, wanted = map(sum, zip(*(sums[study.pk] for study in studies), strict=True))
            state = short[0].state if short else State.DONE
            own = {
                "Ask people": Stage(
                    "Ask people", state, f"{given:,} of {counted(wanted, 'answer')}"
                ),
                "Report": Stage("Report", "provisional" if short else State.DONE),
            }
            stages = [own.get(stage.name, stage) for stage in stages]
        lacks_files = any(named.key not in attached[saved.pk] for named in files_named(experiment))
        start = Action("Run", f"{saved.get_absolute_url()}run/", is_post=True)
        if lacks_files or experiment.endpoints_asked:
            label = "Add its files" if lacks_files else "See what it may cost"
            start = Action(label, saved.get_absolute_url())
        action = start if run is None or run.state == State.CANCELLED else _next(run, short)
        loops.append(
            Loop(saved, stages, action, studies, run.result.get("page", "") if run else "")
        )
    return loops


def _sizes(experiment: Experiment) -> dict[str, int]:
    """The stages that it has, with how many jobs each one takes where that is known."""
    systems = experiment.systems
    trained, run = sum(bool(s.base) for s in systems), sum(not s.file for s in systems)
    sizes = {"Finetune": trained, "Generate": run}
    has = sizes | {
        "Data": True,
        "Score": systems,
        "Rank": experiment.rank,
        "Ask people": experiment.studies.tasks,
        "Report": systems,
        "TRIP": experiment.trip,
    }
    return {name: sizes.get(name, 0) for name in _STAGES if has[name]}


def _stage(name: str, size: int, run: Job | None, steps: list[Job]) -> Stage:
    kinds, own_round = _STAGES[name]
    if run is None or run.state == State.DONE:
        return Stage(name, State.DONE if run else "waiting")
    own = [step for step in steps if step.kind in kinds]
    finished = Counter(step.state for step in own)[State.DONE]
    note = f"{finished} of {size}" if size > 1 and finished <= size else ""
    if unfinished := next((step for step in own if step.state != State.DONE), None):
        return Stage(name, unfinished.state, note)
    reached = [at for kinds, at in _STAGES.values() if any(step.kind in kinds for step in steps)]
    is_read = name == "Data" and not any(
        run.arguments["definition"].get("data", {}).get(k) for k in kinds
    )
    if is_read or 0 < size <= finished or own_round < max(reached, default=0):
        return Stage(name, State.DONE)
    return Stage(name, "waiting", note)


def _next(run: Job, short: list[Study]) -> Action:
    if run.state != State.DONE:
        return Action(
            "Watch it run" if run.is_active else "See why it stopped", run.get_absolute_url()
        )
    for study in short:
        if study.state != Study.State.CLOSED:
            verb = "Launch" if study.state == Study.State.DRAFT else "Get answers to"
            return Action(f"{verb} the {study.task} study", study.get_absolute_url())
    return Action("Read the results", run.result["page"])
