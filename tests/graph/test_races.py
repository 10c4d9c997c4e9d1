"""Two changes at once end as one after the other would have."""

import subprocess
import sys
import threading
from concurrent.futures import ThreadPoolExecutor
from contextlib import suppress
from itertools import combinations_with_replacement

import pytest

from tests.scripted import INTERVIEW, MAIN, ScriptedLibrary, embed
from thinkpersona import RunError, ThinkPersonaError
from thinkpersona.graph.neo4j import Neo4jStore
from thinkpersona.graph.sqlite import SqliteStore
from thinkpersona.graph_builder import linking
from thinkpersona.graph_builder.corrections import Editor
from thinkpersona.library import exchange

both_stores = pytest.mark.parametrize("either", ["sqlite", "neo4j"], indirect=True)
MORE = ["Q: Pets?\nA: My son, Tom Ash, kept bees.", "Q: Trips?\nA: In 1970 we moved to Oslo."]
WRITES = ("put", "remove", "add_facts", "correct", "set_links")


def editor(library, name):
    return Editor(library.open(name).runtime.store, embed)


def fact(library, name, word):
    return next(f.id for f in library.open(name).runtime.store.facts() if word in f.sentence)


# Each is done in two ways, so that it can race itself.
CHANGES = {
    "rename": lambda at, name, n, _: editor(at, name).rename(
        *[("Haskell", "Gaskell"), ("Cork", "Cobh")][n]
    ),
    "edit": lambda at, name, n, _: editor(at, name).edit(
        fact(at, name, ["born", "left"][n]), {"when": "1940"}
    ),
    "forget a fact": lambda at, name, n, _: at.forget(
        name, fact=fact(at, name, ["football", "promise"][n])
    ),
    "forget a source": lambda at, name, n, _: at.forget(name, source=f"old{n}.txt"),
    "link": lambda at, name, n, _: linking.link(at.open(name).runtime.store),
    "build": lambda at, name, n, files: at.build(name, [files[n]]),
    "redate": lambda at, name, n, files: at.build(name, [files[2]], recorded=1990),
}


def whole(library, name):
    store = library.open(name).runtime.store
    parts = store.sources(), store.passages(), store.facts(), store.corrections()
    people = [(e.name, e.roles, e.facts) for e in store.entities()]
    return [sorted(map(repr, part)) for part in (*parts, people)], store.linked


@pytest.fixture
def overtaken(monkeypatch):
    """Runs one change, and starts another between its reading and its first write."""
    waiting = {}

    def pausing(write):
        def paused(*given, **more):
            if other := waiting.pop(threading.current_thread(), None):
                with suppress(TimeoutError):  # It is waiting for this one, as it should.
                    other().result(0.05)
            return write(*given, **more)

        return paused

    for kind in (SqliteStore, Neo4jStore):
        for name in WRITES:
            monkeypatch.setattr(kind, name, pausing(getattr(kind, name)))

    def run(first, second):
        with ThreadPoolExecutor(1) as pool:
            begun = []
            waiting[threading.current_thread()] = lambda: (
                begun.append(pool.submit(second)) or begun[0]
            )
            first()
            begun[0].result()

    return run


# Every change takes the same lock. So on the slower store it is enough that each one holds it
# against another, and waits for it.
PAIRS = {
    "sqlite": list(combinations_with_replacement(CHANGES, 2)),
    "neo4j": list(zip(list(CHANGES)[::2], [*list(CHANGES)[1::2], "forget a fact"], strict=True)),
}


@pytest.mark.parametrize(("either", "pairs"), PAIRS.items(), indirect=["either"], ids=list(PAIRS))
def test_each_pair_of_changes(either, pairs, write, overtaken):
    files = [*(write(text, f"new{n}.txt") for n, text in enumerate(MORE)), write(INTERVIEW)]
    old = [write(f"Q: And?\nA: In 196{n} we moved to Bath.", f"old{n}.txt") for n in range(2)]
    start = either.build("start", [files[2], *old]).runtime.store
    for number, pair in enumerate(pairs):
        names = [f"{way}{number}" for way in ("serial", "raced", "reversed")]

        def change(n, name, pair=pair):
            return lambda: CHANGES[pair[n]](either, name, n, files)

        for name in names:
            exchange.copy(start, either, name)
        change(0, names[0])(), change(1, names[0])()
        overtaken(change(0, names[1]), change(1, names[1]))
        overtaken(change(1, names[2]), change(0, names[2]))
        expected, *raced = (whole(either, name) for name in names)
        assert raced == [expected, expected], pair


@both_stores
def test_a_change_that_fails_late_changes_nothing(either, write, monkeypatch):
    store = either.build("rosa", [write(INTERVIEW)]).runtime.store
    before = whole(either, "rosa")
    monkeypatch.setattr(type(store), "set_links", lambda *_: 1 / 0)
    for change in ("rename", "forget a fact"):
        with pytest.raises(ZeroDivisionError):
            CHANGES[change](either, "rosa", 0, [])
    assert whole(either, "rosa") == before


@both_stores
@pytest.mark.parametrize("again", [False, True])
def test_a_build_stops_when_its_persona_is_forgotten(either, write, again):
    def forget(stage, done, total):
        if (stage, done) == ("Extracting facts", 1):
            either.forget("rosa")
            if again:
                either.build("rosa", [write(MORE[0], "other.txt")])

    with pytest.raises(RunError, match="'rosa' was forgotten or replaced while this ran"):
        either.build("rosa", [write(INTERVIEW)], on_progress=forget)
    assert ("rosa" in either.names()) == again


@both_stores
def test_a_slower_build_of_the_same_file_brings_nothing_back(either, write):
    path = write(INTERVIEW)

    def overtake(stage, done, total):
        if stage.startswith("Indexing") and done == total:
            either.build("rosa", [path])
            either.forget("rosa", fact=fact(either, "rosa", "football"))

    either.build("rosa", [path], on_progress=overtake)
    assert "football" not in repr(whole(either, "rosa"))


@both_stores
def test_of_two_imports_under_one_name_one_is_refused(either, write, overtaken):
    one, other = (
        either.build(str(n), [write(t, f"{n}.txt")]).runtime.store for n, t in enumerate(MORE)
    )
    with pytest.raises(ThinkPersonaError, match="already a persona"):
        overtaken(
            lambda: exchange.copy(one, either, "x"), lambda: exchange.copy(other, either, "x")
        )
    assert whole(either, "x") == whole(either, "0")


def test_another_process_waits_for_a_change(rosa, pytestconfig):
    library = ScriptedLibrary()
    code = MAIN.replace("; main()", "; print(flush=True); main()")
    command = [sys.executable, "-c", code, "correct", "rosa", "--rename", "Cork", "Cobh"]
    with subprocess.Popen(command, stdout=subprocess.PIPE, cwd=pytestconfig.rootpath) as other:
        with rosa.runtime.store.change():
            other.stdout.readline()
            Editor(rosa.runtime.store, embed).rename("Haskell", "Gaskell")
            with pytest.raises(subprocess.TimeoutExpired):
                other.wait(0.5)
        assert other.wait() == 0
    assert [c.new for c in library.open("rosa").runtime.store.corrections()] == ["Gaskell", "Cobh"]
