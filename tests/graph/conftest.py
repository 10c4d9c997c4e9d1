from pathlib import Path

import pytest

from tests.neo4j.server import Neo4j
from tests.scripted import ScriptedLibrary


@pytest.fixture(scope="session")
def neo4j(request, tmp_path_factory):
    classpath = request.config.getoption("--neo4j-classpath")
    if not classpath:
        pytest.skip("needs a Neo4j server: run make test-neo4j")
    server = Neo4j(Path(classpath).read_text(), tmp_path_factory.mktemp("neo4j"))
    yield server
    server.stop()


@pytest.fixture
def server(neo4j):
    library = ScriptedLibrary(neo4j.url)
    for name in library.catalog.stores.names():
        library.forget(name)
    return library


@pytest.fixture
def either(request):
    return request.getfixturevalue("server") if request.param == "neo4j" else ScriptedLibrary()
