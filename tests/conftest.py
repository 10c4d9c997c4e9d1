import pytest
from hypothesis import settings

from tests.scripted import INTERVIEW, ScriptedLibrary

settings.register_profile("seeded", derandomize=True, deadline=None, database=None, max_examples=80)
settings.load_profile("seeded")


def pytest_addoption(parser):
    parser.addoption("--neo4j-classpath", help="A file that holds the Neo4j server's classpath.")


@pytest.fixture(autouse=True)
def home(tmp_path, monkeypatch):
    monkeypatch.setenv("THINKPERSONA_HOME", str(tmp_path / "home"))
    monkeypatch.delenv("THINKPERSONA_STORE", raising=False)
    return tmp_path / "home"


@pytest.fixture
def write(tmp_path):
    def write(text, name="talk.txt"):
        path = tmp_path / name
        path.parent.mkdir(exist_ok=True)
        path.write_bytes(text if isinstance(text, bytes) else text.encode())
        return path

    return write


@pytest.fixture
def library():
    return ScriptedLibrary()


@pytest.fixture
def rosa(library, write):
    return library.build("rosa", [write(INTERVIEW, "rosa.txt")])
