import httpx
import pytest

from config.monitoring.handler import WatchedHandler


@pytest.fixture
def site():
    """Opens a client of the real WSGI application, under the settings that stand by then."""

    def opened(address="http://localhost"):
        return httpx.Client(transport=httpx.WSGITransport(WatchedHandler()), base_url=address)

    return opened
