"""Experiments: the whole loop in one file."""

from django.db import transaction
from django.http import HttpRequest
from pydantic import Field

from accounts.access import current_project
from accounts.pages import one_in_project
from config.api.app import api
from config.api.calls import queued, upload_with
from config.api.idempotency import Key, once
from config.api.shapes import Body, Facts, File, JobFacts, Thing
from config.api.things import facts_of
from experiments import saved
from experiments.models import SavedExperiment


class Definition(Body):
    text: str = Field(description="The experiment file, in TOML, with a name.")
    files: dict[str, File] = Field(
        {}, description="For each file that it names, by a key such as `data: train.jsonl`."
    )

    def attach_to(self, experiment: SavedExperiment) -> Facts:
        for key, pk in self.files.items():
            saved.attach(experiment, key, upload_with(pk))
        return facts_of(experiment)


@api.post("/experiments", response=Thing)
def make_experiment(request: HttpRequest, body: Definition) -> Facts:
    """Its `files` show which of those that it names are still to be added."""
    with transaction.atomic():
        return body.attach_to(saved.create(current_project(), body.text))


@api.put("/experiments/{int:pk}/definition", response=Thing)
def edit_experiment(request: HttpRequest, pk: int, body: Definition) -> Facts:
    """Replace its text. Files that were added before stay."""
    with transaction.atomic():
        saved.edit(experiment := one_in_project(SavedExperiment, pk), body.text)
        return body.attach_to(experiment)


@api.post("/experiments/{int:pk}/clone", response=Thing)
def clone_experiment(request: HttpRequest, pk: int) -> Facts:
    """A copy, with the same files."""
    return facts_of(saved.clone(one_in_project(SavedExperiment, pk)))


@api.post("/experiments/{int:pk}/run", response=JobFacts)
def run_experiment(request: HttpRequest, pk: int, key: Key, confirm: str = "") -> Facts:
    """Finished steps are skipped. One that calls an endpoint needs its digest as `confirm`."""
    experiment = one_in_project(SavedExperiment, pk)

    def run() -> Facts:
        prepared = saved.run(experiment, confirm)
        return queued(prepared.job, prepared.warnings)

    return once(request, key, run)
