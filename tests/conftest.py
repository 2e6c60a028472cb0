import os
from pathlib import Path

import pytest
from hypothesis import settings

from accounts.sign_in import first_user
from accounts.stored import default_project
from tacomet.releases import ADDRESS_VARIABLE
from tests.support.lab import Lab
from tests.support.team import BACKEND

settings.register_profile("seeded", derandomize=True, deadline=None, max_examples=60, database=None)
settings.load_profile("seeded")

os.environ[ADDRESS_VARIABLE] = "http://127.0.0.1:9"  # no test fetches from GitHub


def pytest_terminal_summary(terminalreporter):
    if not os.environ.get("TACOMET_TEST_POSTGRES"):
        terminalreporter.line("Not run on PostgreSQL and Redis: TACOMET_TEST_POSTGRES is not set.")


@pytest.hookimpl(tryfirst=True)
def pytest_collection_modifyitems(items):
    """Installations that share one Redis are tested in turn, beside all the others."""
    for item in items if os.environ.get("REDIS_URL") else ():
        if "end_to_end" in item.keywords:
            item.add_marker(pytest.mark.xdist_group("installations"))


def pytest_runtest_setup(item):
    if item.get_closest_marker("cuda"):
        import torch

        if not torch.cuda.is_available():
            pytest.skip("there is no CUDA device")


@pytest.hookimpl(wrapper=True)
def pytest_runtest_makereport(item):
    report = yield
    if report.skipped and os.environ.get("TACOMET_TEST_NO_SKIPS") and "cuda" not in item.keywords:
        report.outcome, report.longrepr = "failed", f"Nothing may skip here: {report.longrepr}"
    return report


@pytest.fixture(autouse=True)
def lowered_priority(monkeypatch):
    """A command that runs in this process would lower its priority for all later tests."""
    monkeypatch.setattr(os, "nice", (steps := []).append)
    return steps


@pytest.fixture(scope="session")
def public_data():
    folder = os.environ.get("TACOMET_TEST_DATA")
    if not folder or not Path(folder).is_dir():
        pytest.skip("TACOMET_TEST_DATA does not name the folder of public data")
    return Path(folder).resolve()


@pytest.fixture(scope="session")
def tiny_gpt2(tmp_path_factory):
    from tests.support.tiny_models import save_causal

    return save_causal("gpt2", tmp_path_factory.mktemp("tiny-gpt2"))


@pytest.fixture(scope="session")
def tiny_encoder(tmp_path_factory):
    from tests.support.tiny_models import save_encoder

    return save_encoder(tmp_path_factory.mktemp("tiny-roberta"))


@pytest.fixture(scope="session")
def tiny_hub_cache(tmp_path_factory):
    from tests.support.tiny_models import save_as_hub_cache

    return save_as_hub_cache(tmp_path_factory.mktemp("hub"))


@pytest.fixture
def tiny_hub(tiny_hub_cache, monkeypatch):
    """For this process."""
    monkeypatch.setattr("huggingface_hub.constants.HF_HUB_CACHE", tiny_hub_cache)


@pytest.fixture
def project():
    return default_project()


@pytest.fixture
def researcher(client):
    client.force_login(first_user(), BACKEND)
    return client


@pytest.fixture
def lab(tmp_path):
    with Lab(tmp_path) as opened:
        yield opened
