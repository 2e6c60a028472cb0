import pytest

from config.settings.outside import _mail_server
from tacomet.errors import InputError


@pytest.mark.parametrize("password", ["hunter#2", "hunter/2", "hunter?2", "[hunter]", "25/hunter"])
def test_an_unescaped_password_is_refused_and_not_repeated(password):
    with pytest.raises(InputError, match="percent-encode") as refusal:
        _mail_server(f"smtp+tls://lab:{password}@127.0.0.1:587")
    assert "hunter" not in str(refusal.value)
    assert refusal.value.__context__ is None


def test_an_escaped_password_is_read_whole():
    server = _mail_server("smtp+tls://lab@example.org:hunter%232@127.0.0.1:587")
    assert server["EMAIL_HOST_USER"] == "lab@example.org"
    assert (server["EMAIL_HOST_PASSWORD"], server["EMAIL_PORT"]) == ("hunter#2", 587)
