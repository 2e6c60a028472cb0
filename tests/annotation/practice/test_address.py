import pytest

from annotation.channels import endpoint_for
from tacomet.errors import InputError


def test_a_host_with_no_address_file_finds_the_practice_marketplaces(settings):
    settings.PRACTICE_URL = "http://127.0.0.1:8001/"
    assert endpoint_for("prolific", "practice") == "http://127.0.0.1:8001"


@pytest.mark.parametrize(
    "url", ["https://api.prolific.com", "http://127.0.0.1", "http://127.0.0.1:0", "127.0.0.1:8001"]
)
def test_practice_mode_is_only_ever_on_loopback(settings, url):
    settings.PRACTICE_URL = url
    with pytest.raises(InputError, match="TACOMET_PRACTICE_URL must look like"):
        endpoint_for("prolific", "practice")
