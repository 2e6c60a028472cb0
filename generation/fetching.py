"""Fetching the released TimeATOMIC as a dataset."""

from functools import partial
from typing import Any

from accounts import stored
from accounts.models import Project
from generation.datasets import SplitRows, leak_warnings, publish_with, read_splits, write_hidden
from generation.models import Dataset
from tacomet import releases
from tacomet.tables import TableFile
from worker.kinds import JobKind
from worker.models import Job
from worker.running import Publish, Run
from worker.services import request_job

FETCH = JobKind("fetch", "generation.fetching.fetch", Job.Queue.DEFAULT)


def fetched_before(project: Project, release: str, *, name: str = "") -> Dataset | None:
    """The first dataset made from the release's files, whether they were fetched or imported."""
    wanted = releases.release_named(release)
    datasets = Dataset.objects.filter(project=project, language=wanted.language)
    for split, file in wanted.files.items():
        datasets = datasets.filter(splits__name=split, splits__lineage__file__sha256=file.sha256)
    if name:
        stored.check_name(name)
        datasets = datasets.filter(name=name)
    return datasets.last()


def request_fetch(project: Project, release: str, *, name: str = "") -> Job:
    """The dataset is called `name`, or else after the release."""
    releases.release_named(release)
    stored.check_new_name(Dataset, project, name or release)
    arguments = {"release": release, "name": name or release}
    return request_job(project, FETCH, f"Fetch {release}", arguments)


def fetch(run: Run, release: str, name: str) -> Publish:
    wanted = releases.release_named(release)
    run.log(releases.TERMS)
    splits = {split: _download(run, file, split) for split, file in wanted.files.items()}
    run.advance("Importing", 0, 0)
    drafts = write_hidden(splits)
    dataset = Dataset(
        project=run.job.project,
        name=name,
        language=wanted.language,
        lineage=stored.lineage(
            release=release,
            commit=releases.COMMIT,
            licence=releases.LICENCE,
            credit=releases.CREDIT,
        ),
    )

    def publish() -> dict[str, Any]:
        publish_with(dataset, drafts)
        return fetch_result(dataset)

    return publish


def fetch_result(dataset: Dataset) -> dict[str, Any]:
    rows = dict(dataset.splits.values_list("name", "row_count"))
    return stored.summary(dataset) | {
        "rows": sum(rows.values()),
        "splits": rows,
        "language": dataset.language,
        "licence": releases.LICENCE,
        "credit": releases.CREDIT,
        "warnings": leak_warnings(dataset),
    }


def _download(run: Run, file: releases.ReleasedFile, split: str) -> SplitRows:
    from tacomet.downloads import download  # deferred: most commands need no HTTP client

    advance = partial(run.advance, f"Downloading {file.path}", total=file.size)
    data = download(releases.address_of(file), file.size, file.sha256, advance)
    return read_splits(TableFile(file.path, data), split)[split]
