"""Runs side by side. Those whose models differ only in seed and fold are one system."""

from collections import defaultdict
from collections.abc import Sequence
from itertools import count
from statistics import fmean

from accounts import stored
from accounts.models import Project
from reasoning.action_tasks import as_name
from reasoning.trip.models import TripAnswer, TripComparison, TripData, TripRun
from tacomet.errors import InputError
from tacomet.hashing import hash_value
from tacomet.trip.comparison import Compared, System, compare_systems
from tacomet.trip.published import published_as

MOST_SYSTEMS = 50

_Passed = dict[int, int]  # by pair


def comparison_of(runs: Sequence[TripRun], name: str = "") -> TripComparison:
    """The stored comparison of these runs, made if need be."""
    runs = list(dict.fromkeys(runs))
    compare_runs(runs)  # refuses those that cannot be compared
    project, ids = runs[0].project, [run.pk for run in runs]
    name = as_name(name or f"TRIP on {runs[0].data}")
    fingerprint = hash_value(["trip-comparison", name, ids])
    return stored.made_before(TripComparison, project, fingerprint) or stored.publish(
        TripComparison(project=project, name=name, run_ids=ids, fingerprint=fingerprint)
    )


def compare_runs(runs: Sequence[TripRun]) -> Compared:
    if not runs:
        raise InputError("Choose the runs to compare.")
    data, systems = runs[0].data, _by_system(runs)
    if other := next((run for run in runs if run.data_id != data.pk), None):
        raise InputError(f"{runs[0]} and {other} cannot be compared: they answer different files.")
    data.check_has_answers()
    if len(systems) > MOST_SYSTEMS:
        raise InputError(f"At most {MOST_SYSTEMS} systems can be compared at once.")
    seeds = {name: _by_seed(own) for name, own in systems.items()}
    pairs = sorted({pair for own in seeds.values() for passed in own for pair in passed})
    for name, own in seeds.items():
        if any(len(passed) < len(pairs) for passed in own):
            raise InputError(f"{name} answers only some of the pairs. Choose all of its folds.")
    story_ids = dict(data.pairs.values_list("pk", "story_id"))
    return compare_systems(
        [
            _system(name, systems[name], [[passed[pair] for pair in pairs] for passed in own])
            for name, own in seeds.items()
        ],
        [story_ids[pair] for pair in pairs],
    )


def tested_last(project: Project) -> TripData | None:
    """The file of the latest scored run, where one on unseen stories comes before any other."""
    scored = TripRun.objects.filter(project=project, shares__isnull=False)
    latest = scored.filter(seen_count=0).first() or scored.first()
    return latest.data if latest else None


def finished_runs(data: TripData) -> list[TripRun]:
    """Those of the latest systems that have answered every pair, with each of their seeds."""
    every = data.runs.filter(shares__isnull=False).select_related("data", "model").order_by("id")
    finished = [
        runs
        for runs in _by_system(list(every)).values()
        if all(len(passed) == data.pair_count for passed in _by_seed(runs))
    ]
    return [run for runs in finished[-MOST_SYSTEMS:] for run in runs]


def _by_system(runs: Sequence[TripRun]) -> dict[str, list[TripRun]]:
    groups: dict[tuple[str, str], list[TripRun]] = defaultdict(list)
    for run in runs:
        imported = run.trained_on if run.system else str(run.pk)
        groups[run.system, run.model.recipe if run.model else imported].append(run)
    named: dict[str, list[TripRun]] = {}
    for own in groups.values():
        wanted = own[0].system or ", ".join(dict.fromkeys(str(run.model or run) for run in own))
        names = (wanted if number == 1 else f"{wanted} ({number})" for number in count(1))
        named[next(name for name in names if name not in named)] = own
    return named


def _by_seed(runs: Sequence[TripRun]) -> list[_Passed]:
    """The folds of one seed are put together. A seed that was run twice counts once."""
    passed: dict[int, _Passed] = defaultdict(dict)
    seed_of = {run.pk: run.model.seed if run.model else run.pk for run in runs}
    answers = TripAnswer.objects.filter(run__in=runs).values_list("run_id", "pair_id", "passed")
    for run_id, pair_id, tiers in answers:
        passed[seed_of[run_id]][pair_id] = tiers or 0
    return list(passed.values())


def _system(name: str, runs: Sequence[TripRun], passed: list[list[int]]) -> System:
    models, seen = [run.model for run in runs if run.model], max(run.seen_count for run in runs)
    if not models:
        return System(name, passed, "imported", runs[0].trained_on, seen=seen)
    model, seconds = models[0], fmean(each.seconds for each in models)
    published = published_as(model.variant, model.base, model.lineage["settings"])
    return System(name, passed, model.method, runs[0].trained_on, seconds, seen, published)
