from django.http import HttpRequest, HttpResponse, HttpResponseBase
from django.shortcuts import render

from accounts.pages import (
    chosen_ids,
    listed,
    one_in_project,
    page_of,
    table_download,
)
from generation import profiles
from generation.datasets import dataset_table
from generation.models import Dataset, GenerationSet, TrainedModel
from generation.search import RowSearch
from generation.systems import generations_table
from tacomet.profiles import LISTED
from tacomet.quadruple_files import EXPORT_COLUMNS
from worker import storage
from worker.loss_curve import loss_chart


def dataset_list(request: HttpRequest) -> HttpResponse:
    page = page_of(request, listed(request, Dataset).prefetch_related("splits"))
    return render(request, "generation/datasets.html", {"page": page})


def dataset_page(request: HttpRequest, pk: int) -> HttpResponse:
    dataset = one_in_project(Dataset, pk)
    splits = {split.name: split for split in dataset.splits.all()}
    shown = splits.get(request.GET.get("split", "")) or next(iter(splits.values()))
    profile = profiles.profile_of(shown)
    search = RowSearch(request.GET, profile)
    page = search.page(request, shown.rows.all(), shown.row_count, dataset.language)
    context = {
        "dataset": dataset,
        "splits": splits,
        "shown": shown,
        "profile": profile,
        "bars": profiles.interval_bars(profile),
        "shared": profiles.shared_heads(dataset),
        "listed": LISTED,
        "search": search,
        "page": page,
        "lineage": dataset.lineage | profiles.made_from(shown),
    }
    return render(request, "generation/dataset.html", context)


def dataset_download(request: HttpRequest, pk: int, suffix: str) -> HttpResponseBase:
    dataset = one_in_project(Dataset, pk)
    return table_download(dataset.name, suffix, EXPORT_COLUMNS, dataset_table(dataset))


def model_list(request: HttpRequest) -> HttpResponse:
    page = page_of(request, listed(request, TrainedModel).select_related("split__dataset"))
    return render(request, "generation/models.html", {"page": page})


def model_page(request: HttpRequest, pk: int) -> HttpResponse:
    model = one_in_project(TrainedModel, pk)
    folder = storage.store().address_of(model.storage_key)
    context = {"model": model, "folder": folder, "chart": loss_chart([model.job])}
    return render(request, "generation/model.html", context)


def system_list(request: HttpRequest) -> HttpResponse:
    page = page_of(
        request, listed(request, GenerationSet).select_related("model", "split__dataset")
    )
    return render(request, "generation/systems.html", {"page": page})


def system_page(request: HttpRequest, pk: int) -> HttpResponse:
    system = one_in_project(GenerationSet, pk)
    page = page_of(request, system.rows.all(), system.row_count)
    if scored := system.evaluations.filter(pk__in=chosen_ids(request.GET, "scores")).first():
        for row, own in zip(page, scored.by_row(page.start_index() - 1, len(page)), strict=True):
            vars(row)["scores"] = own.get("GEN-REF"), own.get("INNER")
    context = {
        "system": system,
        "estimates": system.estimates.defer("chances"),
        "evaluations": system.evaluations.defer("row_scores"),
        "scored": scored,
        "page": page,
    }
    return render(request, "generation/system.html", context)


def system_download(request: HttpRequest, pk: int, suffix: str) -> HttpResponseBase:
    system = one_in_project(GenerationSet, pk)
    return table_download(system.name, suffix, EXPORT_COLUMNS, generations_table(system))
