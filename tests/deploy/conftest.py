import pytest
from stack import MissingProgram, stack

_SETTINGS = {"TACOMET_METRICS_TOKEN": "m" * 16, "TACOMET_EMAIL_URL": "smtp://127.0.0.1:9"}


@pytest.fixture(scope="package")
def site():
    try:
        with stack(adjust=lambda lab: lab.web.env.update(_SETTINGS)) as running:
            yield running
    except MissingProgram as missing:
        pytest.skip(str(missing))
