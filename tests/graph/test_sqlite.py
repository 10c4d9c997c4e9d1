import shutil
import sqlite3
from dataclasses import replace
from pathlib import Path

import pytest

from tests.scripted import INTERVIEW, ScriptedLibrary, embed
from thinkpersona import RunError
from thinkpersona.graph.database import FORMAT, Database
from thinkpersona.graph.sqlite import SqliteStore as Store

FIXTURES = Path(__file__).parents[1] / "fixtures"


@pytest.fixture
def path(rosa, home):
    return home / "personas" / "rosa.sqlite"


@pytest.mark.parametrize("version", range(1, FORMAT + 1))
def test_every_format_opens_whole(version, home):
    (home / "personas").mkdir(parents=True)
    shutil.copy(FIXTURES / f"format-{version}.sqlite", home / "personas" / "rosa.sqlite")
    rosa = ScriptedLibrary().open("rosa")
    store = rosa.runtime.store
    assert [(s.text, s.recorded) for s in store.sources()] == [(INTERVIEW, 1985)]
    assert len(store.facts()) == 7
    assert [(e.name, e.roles) for e in store.entities() if e.roles] == [("Mr. Haskell", ("boss",))]
    assert [edge.kind for edge in store.edges(f.id for f in store.facts())] == ["before"]
    assert store.life().statements[0].told == "I grew up in Cork."
    assert "Cork" in rosa.ask("Where did you grow up?").text


def test_a_newer_format_is_refused_untouched(path):
    sqlite3.connect(path).execute(f"PRAGMA user_version={FORMAT + 1}")
    before = path.read_bytes()
    with pytest.raises(RunError, match="Upgrade"):
        Store(path)
    assert path.read_bytes() == before


def test_another_programs_database_is_left_alone(tmp_path):
    sqlite3.connect(tmp_path / "other.sqlite").execute("CREATE TABLE notes (text)")
    with pytest.raises(RunError, match="not a persona"):
        Store(tmp_path / "other.sqlite")


@pytest.mark.parametrize("damage", [lambda b: b"junk" * 999, lambda b: b[: len(b) // 2]])
def test_a_damaged_file_is_named_and_kept(path, damage):
    path.write_bytes(damaged := damage(path.read_bytes()))
    with pytest.raises(RunError, match=r"rosa\.sqlite is damaged.*backup"):
        Database(path).verify()
    assert path.read_bytes() == damaged


def test_a_full_disk_loses_nothing(path):
    store = Store(path)
    facts = store.facts()
    store._db.rows("PRAGMA max_page_count=1")
    large = [(replace(facts[0], id=str(n), quote="x" * 9000), embed("x")) for n in range(3)]
    with pytest.raises(RunError, match=r"full.*Free some space"):
        store.add_facts([facts[0].passage], large, "failed")
    assert Store(path).facts() == facts
    assert Store(path).counts()["failed"] == 0
