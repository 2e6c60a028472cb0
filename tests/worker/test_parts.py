import threading

import pytest
from django.db import connection
from django.utils import timezone

from tests.support.lab import eventually
from worker import services
from worker.kinds import JobKind
from worker.models import Job, Part, Worker
from worker.parts import Work, lend_a_hand, share
from worker.running import attempt

pytestmark = pytest.mark.django_db(transaction=True)

SQUARES = JobKind("squares", f"{__name__}.squares", Job.Queue.DEFAULT)
HELP = JobKind("help with squares", f"{__name__}.help_with", Job.Queue.DEFAULT)
PARTS = 6
scene = {}


def work_for(run):
    who = "helper" if run.job.parent_id else "job"

    def do(number, progress):
        scene.get(who, lambda number: None)(number)
        scene["done"].append((number, who))
        return number * number

    return Work([1] * PARTS, scene.get(f"{who}'s setup", "usual"), do)


def squares(run):
    results = share(run, work_for(run), HELP)
    return lambda: {"page": "/", "squares": results}


def help_with(run, job_id, **_):
    return lend_a_hand(run, job_id, lambda job: work_for(run))


def run_in_a_worker(job):
    attempt(job.pk, threading.Event(), ["default"])
    return Job.objects.get(pk=job.pk)


def let_a_helper_run(number):
    if number == 0:
        run_in_a_worker(Job.objects.get(kind=HELP.name))


@pytest.fixture
def job(project):
    scene.clear()
    scene["done"] = []
    for pid in (1, 2):
        facts = {"queues": ["default"], "devices": [], "seen_at": timezone.now()}
        Worker.objects.create(host="elsewhere", pid=pid, **facts)
    return services.request_job(project, SQUARES, "Squares", {})


def check(job, by_helper):
    assert job.result["squares"] == [0, 1, 4, 9, 16, 25]
    who = [(n, "helper" if n in by_helper else "job") for n in range(PARTS)]
    assert (sorted(scene["done"]), Part.objects.count()) == (who, 0)


def test_with_no_help_the_job_does_it_all_and_leaves_no_helper_waiting(job):
    check(run_in_a_worker(job), by_helper=[])
    assert Job.objects.count() == 1


def test_a_helper_takes_the_parts_that_are_free(job):
    scene["job"] = let_a_helper_run
    check(run_in_a_worker(job), by_helper=[1, 2, 3, 4, 5])


def test_the_part_of_a_helper_that_fails_is_done_by_the_job(job):
    scene.update(job=let_a_helper_run, helper=lambda number: 1 / (number - 3))
    check(run_in_a_worker(job), by_helper=[1, 2])
    assert Job.objects.get(kind=HELP.name).state == "cancelled"


def test_a_worker_that_would_give_other_results_does_not_help(job):
    scene.update({"job": let_a_helper_run, "helper's setup": "another device"})
    check(run_in_a_worker(job), by_helper=[])
    assert "does not help" in Job.objects.get(kind=HELP.name).log.get().text


def test_the_job_waits_for_a_part_that_is_being_done(job):
    def help_slowly():
        run_in_a_worker(Job.objects.get(kind=HELP.name))
        connection.close()

    def start_the_helper(number):
        if number == 0:
            helper.start()
            eventually(Part.objects.filter(holder__kind=HELP.name).exists)

    helper = threading.Thread(target=help_slowly)
    waiting = Job.objects.filter(phase="Waiting for other workers")
    scene.update(job=start_the_helper, helper=lambda number: eventually(waiting.exists))
    check(run_in_a_worker(job), by_helper=[1])
    helper.join()


@pytest.mark.parametrize(("setup", "again"), [("usual", []), ("another device", [0, 1, 2])])
def test_finished_parts_outlive_a_failure_unless_the_device_changes(job, setup, again):
    scene["job"] = lambda number: 1 / (number - 3)
    assert run_in_a_worker(job).state == "failed"
    scene.update({"job": lambda number: None, "done": [], "job's setup": setup})
    assert run_in_a_worker(services.resume(job)).state == "done"
    assert [number for number, _ in scene["done"]] == [*again, 3, 4, 5]
