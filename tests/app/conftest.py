import httpx
import pytest

from tests.app.running import running


@pytest.fixture
def desk(library):
    with running(library) as desk:
        yield desk


@pytest.fixture
def http(desk):
    with httpx.Client(base_url=desk.url, timeout=60) as client:
        yield client
