"""What the database holds, as metrics. No label names a project, a study or a person."""

from collections.abc import Iterable, Iterator, Sequence
from typing import Any

from django.db.models import Count, Max, Q, Sum
from prometheus_client.core import GaugeMetricFamily

from annotation.models import Answer, Bonus, Campaign
from config.monitoring import probes
from config.monitoring.queues import queue_states
from config.monitoring.syncs import SYNC_AGE, syncing
from tacomet.money import as_decimal
from worker.models import Job


def gauge(
    name: str, about: str, labels: Sequence[str], rows: Iterable[Sequence[Any]]
) -> GaugeMetricFamily:
    """Each row is the labels' values, and then the figure."""
    family = GaugeMetricFamily(f"tacomet_{name}", about, labels=labels)
    for *label_values, figure in rows:
        family.add_metric(label_values, figure)
    return family


def stored_figures() -> list[GaugeMetricFamily]:
    probes.connect_to_database()
    answers = gauge("answers", "Answers stored, in any state.", [], [[Answer.objects.count()]])
    return [answers, *_jobs(), *_money(), *_syncs()]


def _jobs() -> Iterator[GaugeMetricFamily]:
    found = Job.objects.order_by().values_list("queue", "state").annotate(Count("id"))
    counts = {(queue, state): count for queue, state, count in found}
    names = sorted({*Job.Queue.values, *(queue for queue, _ in counts)})
    rows = [(q, state, counts.get((q, state), 0)) for q in names for state in Job.State.values]
    yield gauge("jobs", "Jobs stored.", ["queue", "state"], rows)
    queues = queue_states()
    waits = [(queue.name, queue.longest_wait.total_seconds()) for queue in queues]
    yield gauge("job_wait_seconds", "How long the oldest waiting job has waited.", ["queue"], waits)
    workers = [(queue.name, queue.workers) for queue in queues]
    yield gauge("workers", "Live workers that serve the queue.", ["queue"], workers)


def _money() -> Iterator[GaugeMetricFamily]:
    # By environment too, or practice money would pass for real.
    labels = ["currency", "environment"]
    campaigns = Campaign.objects.exclude(currency="").values_list(*labels)
    sums = {row[:2]: row[2:] for row in campaigns.annotate(spent=Sum("paid"), held=Sum("promised"))}
    doubtful = Bonus.objects.filter(
        campaign__in=Campaign.objects.all(), state__in=[Bonus.State.SENT, Bonus.State.FLAGGED]
    )
    by_kind = doubtful.order_by().values_list(
        "campaign__currency", "campaign__environment", "state"
    )
    bonuses = {row[:3]: row[3] for row in by_kind.annotate(Sum("cost"))}
    rows = [
        (*kind, state, float(as_decimal(cents)))
        for kind, (spent, held) in sums.items()
        for state, cents in (
            ("spent", spent),
            ("reserved", held),
            ("unknown", bonuses.get((*kind, Bonus.State.SENT), 0)),
            ("flagged", bonuses.get((*kind, Bonus.State.FLAGGED), 0)),
        )
    ]
    about = "Money on marketplaces, with fees. Unknown and flagged bonuses are part of reserved."
    yield gauge("money", about, [*labels, "state"], rows)


def _syncs() -> Iterator[GaugeMetricFamily]:
    labels = ["channel", "environment"]
    kinds = syncing().values_list(*labels)
    rows = kinds.annotate(age=Max(SYNC_AGE), troubled=Count("pk", filter=~Q(problems=[])))
    ages = [(*kind, max(0, age.total_seconds())) for *kind, age, _ in rows]
    yield gauge(
        "sync_age_seconds", "Since the sync of the study longest without one.", labels, ages
    )
    troubled = [(*kind, count) for *kind, _, count in rows]
    yield gauge("sync_problems", "Studies whose last sync met a problem.", labels, troubled)
