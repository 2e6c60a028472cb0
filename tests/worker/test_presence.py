from datetime import timedelta

import pytest
from django.utils import timezone

from tests.support.outages import install_driver
from worker import presence
from worker.models import Worker

pytestmark = pytest.mark.django_db
SMALL, LARGE = "Small, 8192 MiB", "Large, 81920 MiB"


@pytest.mark.parametrize("hours", [-1, 1])
def test_a_wrong_clock_loses_no_worker_and_keeps_no_dead_one(monkeypatch, hours):
    now = timezone.now()
    for host, age in (("alive", 10), ("dead", 600)):
        seen_at = now - timedelta(seconds=age)
        Worker.objects.create(host=host, pid=1, queues=[], devices=[], seen_at=seen_at)
    with monkeypatch.context() as wrong:
        wrong.setattr(timezone, "now", lambda: now + timedelta(hours=hours))
        presence.report(["default"])
        presence.report(["default"])
        assert len(presence.live_workers()) == 2
    assert presence.live_workers() == list(Worker.objects.all())
    assert Worker.objects.filter(host="alive").exists()


@pytest.mark.any_database
@pytest.mark.parametrize(
    ("chosen", "listed"),
    [
        (None, [SMALL, LARGE]),
        ("1", [LARGE]),
        ("1, 0", [LARGE, SMALL]),
        ("GPU-ab", [LARGE]),
        ("0,7,1", [SMALL]),
        ("MIG-cc33", ["a slice of a GPU"]),
        ("", []),
        ("-1", []),
    ],
)
def test_a_worker_lists_only_the_gpus_that_it_may_use(monkeypatch, tmp_path, chosen, listed):
    install_driver(monkeypatch, tmp_path)
    if chosen is not None:
        monkeypatch.setenv("CUDA_VISIBLE_DEVICES", chosen)
    presence.report(["models"])
    assert Worker.objects.get().devices[1:] == listed
