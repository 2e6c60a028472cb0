import threading

import pytest

from tacomet.errors import InputError
from tests.support.lab import eventually
from worker import services, storage
from worker.kinds import JobKind
from worker.loss_curve import loss_chart
from worker.models import Job
from worker.running import attempt, result_of, run_to_end

pytestmark = pytest.mark.django_db(transaction=True)

KIND = JobKind("scripted", f"{__name__}.scripted", Job.Queue.DEFAULT)
QUEUES = ["default"]
published = []


def scripted(run, script):
    run.scratch.mkdir(parents=True, exist_ok=True)
    SCRIPTS[script](run)
    return lambda: published.append(script) or {"script": script}


def until_stopped(run):
    eventually(lambda: run.advance("Waiting", 0, 1), seconds=10)


def fails_at_first(run):
    if run.job.attempt == 1:
        raise InputError("row 3 is wrong")


SCRIPTS = {
    "trains": lambda run: [
        run.advance("Training", n, 300, loss=3 - n / 200) for n in range(1, 301)
    ],
    "fails at first": fails_at_first,
    "crashes": lambda run: 1 / 0,
    "is cancelled": lambda run: (services.cancel(run.job), until_stopped(run)),
    "is cancelled at the end": lambda run: services.cancel(run.job),
    "is interrupted": lambda run: (run.stopping.set(), until_stopped(run)),
    "is taken over": lambda run: Job.objects.update(attempt=9),
    "has a step": lambda run: run.step(lambda: request(run.job.project, "is cancelled")),
    "is cancelled before a step": lambda run: (
        services.cancel(run.job),
        run.step(lambda: request(run.job.project, "trains")),
    ),
}


def request(project, script):
    published.clear()
    return services.request_job(project, KIND, script, {"script": script})


def test_a_job_publishes_once_however_often_it_is_delivered(project):
    job = run_to_end(request(project, "trains"))
    attempt(job.pk, threading.Event(), QUEUES)
    assert (result_of(job), published) == ({"script": "trains"}, ["trains"])
    assert not storage.store().path_of(storage.scratch_key(job.pk)).exists()
    [curve] = loss_chart([job]).curves
    assert (curve.steps, curve.steps_averaged, curve.last) == (300, 3, pytest.approx(1.505))


def test_the_same_request_resumes_a_failed_job(project):
    job = run_to_end(request(project, "fails at first"))
    with pytest.raises(InputError, match="row 3"):
        result_of(job)
    assert storage.store().path_of(storage.scratch_key(job.pk)).exists()
    again = run_to_end(request(project, "fails at first"))
    assert (again.pk, again.state, again.error) == (job.pk, "done", "")


def test_a_crash_is_kept_in_the_log(project):
    job = run_to_end(request(project, "crashes"))
    assert job.error.startswith("ZeroDivisionError")
    assert "Traceback" in job.log.get().text


@pytest.mark.parametrize(
    "script",
    ["is cancelled", "is cancelled at the end", "has a step", "is cancelled before a step"],
)
def test_a_cancelled_job_publishes_nothing_and_keeps_no_files(project, script):
    job = run_to_end(request(project, script))
    assert ({each.state for each in Job.objects.all()}, published) == ({"cancelled"}, [])
    assert not storage.store().path_of(storage.scratch_key(job.pk)).exists()


@pytest.mark.parametrize(("queues", "state"), [(QUEUES, "queued"), ((), "stopped")])
def test_only_a_workers_interrupted_job_goes_back_in_the_queue(project, queues, state):
    assert run_to_end(request(project, "is interrupted"), queues=queues).state == state


def test_an_attempt_that_lost_its_claim_publishes_nothing(project):
    attempt(request(project, "is taken over").pk, threading.Event(), QUEUES)
    assert (Job.objects.get().state, published) == ("running", [])
