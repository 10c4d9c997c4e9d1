import httpx
import pytest

from tests.app.running import running


@pytest.fixture
def served(library):
    with running(library) as served:
        yield served


@pytest.fixture
def http(served):
    with httpx.Client(base_url=served.url, timeout=60) as client:
        yield client
