import os
import threading

import pytest
from django.utils import timezone

from tacomet.errors import InputError
from tacomet.progress import Interrupted
from tests.support.gpus import pretend_gpus
from worker import gpus, recovery, routing, services
from worker.kinds import JobKind
from worker.models import HeldGpu, Job, Worker
from worker.running import attempt, run_to_end

pytestmark = pytest.mark.django_db(transaction=True)

KIND = JobKind("on a device", f"{__name__}.on_a_device", Job.Queue.MODELS)
WHILE_RUNNING = {}


def on_a_device(run, name):
    WHILE_RUNNING.pop(name, lambda run: None)(run)
    return lambda: {"page": "/"}


def interrupt(run):
    raise Interrupted


def request(project, name="a", **needs):
    return services.request_job(project, KIND, name, {"name": name}, **needs)


def try_on(job, devices, queues=("models", "gpu")):
    os.environ["CUDA_VISIBLE_DEVICES"] = devices
    attempt(job.pk, threading.Event(), queues)
    return Job.objects.get(pk=job.pk)


def worker_with(*queues):
    facts = {"host": "elsewhere", "devices": [], "seen_at": timezone.now()}
    Worker.objects.create(pid=Worker.objects.count(), queues=queues, **facts)


@pytest.fixture(autouse=True)
def three_gpus(tmp_path, monkeypatch):
    monkeypatch.setenv("PATH", pretend_gpus(tmp_path, 3))
    monkeypatch.setenv("CUDA_VISIBLE_DEVICES", "0,1,2")
    gpus._installed.cache_clear()
    yield
    gpus._installed.cache_clear()


@pytest.mark.parametrize(
    ("setting", "seen"),
    [("2, 0", "20"), ("GPU-111,2", "12"), ("", ""), ("-1", ""), ("1,7,2", "1")],
)
def test_gpus_are_seen_as_cuda_sees_them(monkeypatch, setting, seen):
    monkeypatch.setenv("CUDA_VISIBLE_DEVICES", setting)
    assert "".join(gpu.uuid[4] for gpu in gpus.visible()) == seen


def test_a_worker_puts_its_own_gpu_first():
    gpus.work_on(1)
    assert os.environ["CUDA_VISIBLE_DEVICES"] == "GPU-111-abc,GPU-222-abc,GPU-000-abc"
    assert routing.with_lanes(["models"]) == ["models", "gpu", "2-gpus", "3-gpus"]
    assert routing.with_lanes(["default"]) == ["default"]
    with pytest.raises(InputError, match="shows 3 GPUs"):
        gpus.work_on(3)


@pytest.mark.parametrize(
    ("needs", "alone", "beside_a_gpu"),
    [
        ({}, "models", "gpu"),
        ({"gpus": 0}, "models", "models"),
        ({"needs_gpu": True}, "gpu", "gpu"),
        ({"gpus": 2, "needs_gpu": True}, "2-gpus", "2-gpus"),
    ],
)
def test_a_job_goes_to_the_device_that_it_needs(project, needs, alone, beside_a_gpu):
    worker_with("models")
    job = services.send(request(project, **needs))
    assert Job.objects.get().queue == alone
    worker_with("models", "gpu")
    services.send(job)
    assert Job.objects.get().queue == beside_a_gpu


def test_a_cpu_worker_takes_a_gpus_job_only_once_that_worker_is_gone(project):
    worker_with("models", "gpu")
    for needs_gpu in (False, True):
        services.send(request(project, str(needs_gpu), needs_gpu=needs_gpu))
    Job.objects.update(sent_at=None)
    recovery.resend_waiting_jobs(["models"])
    assert not Job.objects.exclude(sent_at=None).exists()
    Worker.objects.all().delete()
    recovery.resend_waiting_jobs(["models"])
    assert dict(Job.objects.values_list("needs_gpu", "queue")) == {False: "models", True: "gpu"}


def test_a_gpu_has_one_job_at_a_time(project):
    first, same, other = (request(project, name) for name in "abc")
    both, states = request(project, "d", gpus=2), []
    WHILE_RUNNING["a"] = lambda run: states.extend(
        try_on(job, devices).state for job, devices in [(same, "0"), (other, "1"), (both, "1,0")]
    )
    assert try_on(first, "0").state == "done"
    assert states == ["queued", "done", "queued"]
    assert same.log.get().text.startswith("Waiting for a GPU")
    assert [try_on(same, "0").state, try_on(both, "1,0").state] == ["done", "done"]


def test_a_step_shares_the_gpu_of_its_job(project):
    held = []
    WHILE_RUNNING["a"] = lambda run: run.step(lambda: request(project, "b"))
    WHILE_RUNNING["b"] = lambda run: held.extend(HeldGpu.objects.values_list("job__title"))
    assert (run_to_end(request(project)).state, held) == ("done", [("a",)])


def test_a_step_that_needs_more_gpus_takes_its_job_to_them(project):
    def take_a_step(run):
        run.step(lambda: request(project, "b", gpus=2, needs_gpu=True))

    WHILE_RUNNING["a"] = take_a_step
    job = try_on(request(project), "")
    assert (job.state, routing.queue_for(job, ())) == ("queued", "2-gpus")
    WHILE_RUNNING["a"] = take_a_step
    try_on(job, "0,1")
    assert set(Job.objects.values_list("state", flat=True)) == {"done"}


def test_a_job_that_has_begun_on_a_gpu_waits_for_that_host(project):
    worker_with("models", "gpu")
    WHILE_RUNNING["a"] = interrupt
    job = try_on(services.send(request(project)), "0")
    assert (job.state, routing.queue_for(job, ["models"])) == ("queued", "gpu")


def test_a_job_that_goes_on_without_a_gpu_lets_go_of_it(project):
    WHILE_RUNNING["a"] = interrupt
    job, states = try_on(request(project), "0"), []
    WHILE_RUNNING["a"] = lambda run: states.append(try_on(request(project, "b"), "0").state)
    try_on(job, "")
    assert states == ["done"]


def test_a_command_that_is_stopped_while_it_waits_leaves_nothing_queued(project):
    (stopped := threading.Event()).set()
    states = []
    WHILE_RUNNING["a"] = lambda run: states.append(run_to_end(request(project, "b"), stopped).state)
    try_on(request(project), "0")
    assert states == ["stopped"]
