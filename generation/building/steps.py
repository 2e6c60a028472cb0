"""Asking for a dataset to be built or translated, or for what that would cost."""

from typing import Any

from accounts import stored
from generation.building.build_plan import BuildPlan, check_has_triples
from generation.building.engines import Engine, check_settings, check_spending, identity_of, is_paid
from generation.building.estimating import estimate
from generation.building.kinds import BUILD, TRANSLATE
from generation.building.ledger import Ledger
from generation.building.translation_plan import TranslationPlan, target_of
from generation.models import Dataset
from tacomet.building.options import AskingOptions, BuildOptions, TranslateOptions
from tacomet.errors import InputError
from tacomet.hashing import hash_value
from worker.kinds import JobKind
from worker.models import Job
from worker.services import request_job


def build_fingerprint(dataset: Dataset, engine: Engine, options: BuildOptions) -> str:
    return hash_value(["build", _content(dataset), identity_of(engine), options.recipe()])


def estimate_build(dataset: Dataset, engine: Engine, options: BuildOptions) -> dict[str, Any]:
    _check_build(dataset, engine, options)
    ledger = Ledger(dataset.project, engine, options, build_fingerprint(dataset, engine, options))
    return estimate(BuildPlan(dataset, options), engine, options, ledger)


def request_build(dataset: Dataset, engine: Engine, options: BuildOptions, *, name: str) -> Job:
    _check_build(dataset, engine, options)
    return _request(
        BUILD, dataset, engine, options, name, build_fingerprint(dataset, engine, options)
    )


def translation_fingerprint(dataset: Dataset, engine: Engine, options: TranslateOptions) -> str:
    recipe = options.recipe() | {"to": target_of(dataset, options)}
    return hash_value(["translate", _content(dataset), identity_of(engine), recipe])


def estimate_translation(
    dataset: Dataset, engine: Engine, options: TranslateOptions
) -> dict[str, Any]:
    check_settings(engine, options)
    work = translation_fingerprint(dataset, engine, options)
    ledger = Ledger(dataset.project, engine, options, work)
    return estimate(TranslationPlan(dataset, engine, options), engine, options, ledger)


def request_translation(
    dataset: Dataset, engine: Engine, options: TranslateOptions, *, name: str
) -> Job:
    check_settings(engine, options)
    work = translation_fingerprint(dataset, engine, options)
    return _request(TRANSLATE, dataset, engine, options, name, work)


def split_hashes(dataset: Dataset) -> dict[str, str]:
    return dict(dataset.splits.values_list("name", "content_hash"))


def _content(dataset: Dataset) -> list[object]:
    return [split_hashes(dataset), dataset.language]


def _check_build(dataset: Dataset, engine: Engine, options: BuildOptions) -> None:
    if engine["kind"] == "deepl":
        raise InputError("endpoint: DeepL only translates; building needs a language model")
    check_settings(engine, options)
    check_has_triples(dataset)


def _request(
    kind: JobKind, dataset: Dataset, engine: Engine, options: AskingOptions, name: str, work: str
) -> Job:
    stored.check_new_name(Dataset, dataset.project, name)
    check_spending(dataset.project, engine, options)
    arguments = {
        "name": name,
        "dataset_id": dataset.pk,
        "engine": engine,
        "options": options.model_dump(mode="json"),
        "fingerprint": work,
    }
    title = f"{kind.name.capitalize()} {name}"
    return request_job(
        dataset.project,
        kind,
        title,
        arguments,
        spends=is_paid(engine, options),
        gpus=int(engine["kind"] == "local"),
    )
