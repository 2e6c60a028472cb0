"""What every kind of stored thing has: a list, its facts, renaming, archiving and deleting."""

from collections.abc import Callable, Sequence
from typing import Any

from django.conf import settings
from django.db import transaction
from django.http import HttpRequest
from ninja import Query

from accounts import stored
from accounts.models import Stored
from accounts.pages import in_project, one_in_project
from annotation.models import Study
from annotation.savings import savings_of
from annotation.selectors import describe
from config.api.app import api
from config.api.calls import Page, Paging, paged, queued
from config.api.shapes import Body, Facts, JobFacts, Name, Reply, StudyFacts, Thing
from experiments import saved
from experiments.keeping.deleting import Deletion, delete
from experiments.models import KINDS, SavedExperiment
from generation.models import Dataset, GenerationSet
from reasoning import rankings
from reasoning.models import Ranking
from reasoning.trip import runs
from reasoning.trip.models import TripRun

# Of these, each kind shows those that it has.
_PLAIN = (
    *("language", "task", "state", "base", "prompt_format", "variant", "origin"),
    *("row_count", "pair_count", "content_hash", "model_id", "job_id", "data_id", "task_id"),
)
# What takes further queries, and so is left out of lists.
_DETAILS: dict[type[Stored], Callable[[Any], Facts]] = {
    Dataset: lambda dataset: {"splits": dict(dataset.splits.values_list("name", "row_count"))},
    GenerationSet: lambda system: {
        "evaluations": list(system.evaluations.values("id", "encoder", "layer", "figures")),
        "estimates": list(system.estimates.values("id", "judge", "figures")),
    },
    Study: lambda study: (
        describe(study) | savings_of(study) | {"is_full": not study.items.lacking().exists()}
    ),
    Ranking: rankings.describe,
    TripRun: runs.describe,
    SavedExperiment: lambda experiment: {
        "text": experiment.text,
        "digest": saved.digest_of(experiment),
        "files": {n.key: upload and upload.pk for n, upload in saved.files_of(experiment).items()},
    },
}


class Change(Body):
    name: Name | None = None
    archived: bool | None = None


class DeletionFacts(Reply):
    dependents: list[Facts]
    peoples_answers: int
    is_peoples_work: bool
    jobs_cancelled: list[int]
    left_standing: list[Facts]
    objections: list[str]
    rows: int
    row_bytes: int
    file_bytes: int
    digest: str


def brief(thing: Stored) -> Facts:
    own = vars(thing)
    facts = {name: own[name] for name in ("id", "name", "archived", "created_at", "lineage")}
    plain = {name: own[name] for name in _PLAIN if name in own}
    if isinstance(thing, Study):
        plain |= {"simulated": thing.simulated, "invite_url": thing.invite_url}
    return facts | plain | {"url": settings.PUBLIC_URL + thing.get_absolute_url()}


def facts_of(thing: Stored, warnings: Sequence[str] = ()) -> Facts:
    thing.refresh_from_db()
    details = _DETAILS[type(thing)](thing) if type(thing) in _DETAILS else {}
    return details | brief(thing) | {"warnings": [*warnings, *details.get("warnings", ())]}


def _add_routes(path: str, kind: type[Stored]) -> None:
    one, shape = f"/{path}/{{int:pk}}", StudyFacts if kind is Study else Thing

    def route(method: str, address: str, verb: str, response: Any) -> Callable[[Any], Any]:
        name = f"{verb}_{path.replace('-', '_')}"
        return api.api_operation([method], address, response=response, operation_id=name)

    @route("GET", f"/{path}", "list", Page[Thing])
    def every(
        request: HttpRequest, paging: Query[Paging], name: str = "", archived: bool = False
    ) -> Facts:
        """The newest first. A name finds an archived one too."""
        things = in_project(kind).filter(**{"name": name} if name else {"archived": archived})
        return paged(things.order_by("-id"), paging, brief)

    @route("GET", one, "read", shape)
    def read(request: HttpRequest, pk: int) -> Facts:
        """All that is known of one."""
        return facts_of(one_in_project(kind, pk))

    @route("PATCH", one, "change", shape)
    def change(request: HttpRequest, pk: int, body: Change) -> Facts:
        """Rename it, archive it or bring it back."""
        thing = one_in_project(kind, pk)
        with transaction.atomic():
            stored.rename(thing, body.name or thing.name)
            stored.set_archived(thing, thing.archived if body.archived is None else body.archived)
        return facts_of(thing)

    @route("GET", f"{one}/deletion", "plan_deleting", DeletionFacts)
    def deletion(request: HttpRequest, pk: int) -> Facts:
        """What deleting it would take with it, and free."""
        return Deletion(one_in_project(kind, pk)).as_json()

    @route("DELETE", one, "delete", JobFacts)
    def remove(request: HttpRequest, pk: int, digest: str) -> Facts:
        """Delete it and its dependents. `digest` is that of the deletion that you have read."""
        return queued(delete(one_in_project(kind, pk), digest))


for _name, _kind in KINDS.items():
    _add_routes(_name.replace("_", "-"), _kind)
