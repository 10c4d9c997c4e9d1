import io
import os
import sys

import pytest
from hypothesis import settings

from tests.scripted import INTERVIEW, ScriptedLibrary, ScriptedVoice
from tests.scripted import models as scripted_models
from thinkpersona.app.cli import main
from thinkpersona.library import models
from thinkpersona.system import privacy

# The tests' own graphs are not traced, whatever the shell says.
os.environ.pop("THINKPERSONA_TRACING", None)
privacy.silence_process()

if workers := os.environ.get("PYTEST_XDIST_WORKER_COUNT"):  # They share the cores out.
    cores = str(max((os.cpu_count() or 1) // int(workers), 1))
    os.environ.update(THINKPERSONA_THREADS=cores, OMP_NUM_THREADS=cores)

settings.register_profile("seeded", derandomize=True, deadline=None, database=None, max_examples=80)
settings.load_profile("seeded")


def pytest_addoption(parser):
    parser.addoption("--neo4j-classpath", help="A file that holds the Neo4j server's classpath.")


@pytest.hookimpl(tryfirst=True)
def pytest_collection_modifyitems(items):
    """A worker takes a whole file, or all that needs Neo4j. The longest go first, so that neither
    worker is left waiting at the end."""

    def group(item):
        either = getattr(item, "callspec", None) and item.callspec.params.get("either")
        return "neo4j" if "neo4j" in (either, *item.fixturenames) else item.nodeid.split("::")[0]

    slow = {group(item) for item in items if item.get_closest_marker("models")} | {"neo4j"}
    items.sort(
        key=lambda item: (
            group(item) != "tests/test_whole_path.py",
            group(item) not in slow,
            group(item),
            item.path.name == "test_neo4j.py",  # It ends by restarting the server.
        )
    )
    for item in items:
        item.add_marker(pytest.mark.xdist_group(group(item)))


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


@pytest.fixture(scope="session")
def tiny_folder(tmp_path_factory):
    from tests import tiny

    folder = tmp_path_factory.mktemp("tiny")
    tiny.decoder(folder)
    return folder


@pytest.fixture(scope="session")
def tiny_gguf(tiny_folder, tmp_path_factory):
    from thinkpersona.gguf.convert import convert

    path = tmp_path_factory.mktemp("gguf") / "tiny.gguf"
    convert(str(tiny_folder), path, "F16")
    return path


@pytest.fixture
def run(monkeypatch, capsys, tmp_path):
    """The command line on scripted models: its status, output and errors."""
    monkeypatch.setattr(models, "local", lambda: scripted_models(ScriptedVoice()))
    monkeypatch.setattr(models, "load_ahead", lambda _: None)
    monkeypatch.setenv("THINKPERSONA_CACHE", str(tmp_path / "cache"))

    def run(*arguments, typed=""):
        monkeypatch.setattr(sys, "stdin", io.StringIO(typed))
        with pytest.raises(SystemExit) as stop:
            main([str(argument) for argument in arguments])
        return stop.value.code, *capsys.readouterr()

    return run
