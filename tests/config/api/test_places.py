"""A web user names neither a path nor an address."""

import pytest

from tacomet.client import ApiError
from tests.support.samples import TEST_FILE, TRAIN_FILE
from tests.support.team import browser_of
from worker.models import Hook, Job

pytestmark = [
    pytest.mark.django_db(transaction=True),
    pytest.mark.any_database,
    pytest.mark.filterwarnings("ignore::UserWarning"),
]


def test_a_path_is_never_read(api, tmp_path):
    (tmp_path / "config.json").write_text("{}")
    data = api.import_dataset(TRAIN_FILE, name="d")
    for path in (str(tmp_path), f"..{tmp_path}", "~/model", f"file://{tmp_path}"):
        with pytest.raises(ApiError, match="is not a stored model or a Hugging Face hub name"):
            api.train(data, base=path, name="m")
    with pytest.raises(ApiError, match="file: "):
        api.call("POST", "/datasets", {"file": str(TEST_FILE), "name": "other"})
    text = (
        f'name = "e"\n[data]\nfolder = "{TRAIN_FILE.parent}"\ntrain = "{TRAIN_FILE}"\n'
        f'test = "{TEST_FILE}"\n[[systems]]\nname = "s"\nbase = "tiny/gpt2"\n'
    )
    (tmp_path / "e.toml").write_text(text)
    with pytest.raises(ApiError, match="has not been added"):
        api.make_experiment(tmp_path / "e.toml").run()
    assert not Job.objects.exists()


def test_an_address_is_never_called_or_redirected_to(api, owner, settings):
    address = "http://127.0.0.1:9/v1"
    settings.WEBHOOKS = {"chat": ("http://127.0.0.1:9", "")}
    data = api.import_dataset(TRAIN_FILE, name="d")
    asking = {"dataset": data.id, "name": "b", "model": "m", "endpoint": address}
    with pytest.raises(ApiError, match="not an address"):
        api.spend("/datasets/build", asking)
    with pytest.raises(ApiError, match="timeatomic"):
        api.call("POST", "/datasets/fetch", {"release": address})
    browser_of(owner).post("/settings/notices/", {"hooks": address})
    assert (Job.objects.count(), Hook.objects.count()) == (0, 0)
    assert browser_of(owner).get("/sign-in/", {"next": address}).url == "/"
