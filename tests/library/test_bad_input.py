"""Odd names, damaged files, and files that are in the way."""

import json
import shutil
import sqlite3
import unicodedata
from contextlib import closing

import pytest

from tests.scripted import INTERVIEW, ScriptedLibrary
from thinkpersona import InputError
from thinkpersona.app.server.open_personas import OpenPersonas
from thinkpersona.fieldwork.folders import name_of
from thinkpersona.graph.naming import plain_name


@pytest.mark.parametrize(
    ("name", "plain"),
    [
        ("सीता", "सीता"),
        ("İpek", "ipek"),
        ("สมศักดิ์", "สมศักดิ์"),
        ("علی\u200cرضا", "علی\u200cرضا"),
        (unicodedata.normalize("NFD", "José M. Vale"), "josé m. vale"),
    ],
)
def test_a_name_is_the_same_from_a_command_and_from_a_file(name, plain, tmp_path):
    assert plain_name(name) == plain_name(plain) == name_of(tmp_path / f"{name}.txt") == plain


@pytest.mark.parametrize("name", ["", "a/b", ".", "-a", "a ", "\u0301a", "a\n", "a" * 65, "\udc80"])
def test_what_is_no_name(name):
    with pytest.raises(InputError, match="can't name a persona"):
        plain_name(name)


def test_no_command_takes_the_examples_name(run, rosa, library, tmp_path):
    run("export", "rosa", file := tmp_path / "example.persona")
    for command in (["import", file], ["import", file, "--name", "Example"]):
        assert "invented example" in run(*command)[2]
    assert "invented example" in run("copy", "rosa", "--name", "example")[2]
    assert run("list")[1].startswith("example: invented")
    assert run("import", file, "--name", "सीता")[1] == "सीता\n"


def test_a_copied_file_opens_or_is_named(run, rosa, library, home):
    for name in ("Edna", "rosa (copy)"):
        shutil.copy(home / "personas/rosa.sqlite", home / f"personas/{name}.sqlite")
    listed = run("list")[1]
    assert "edna: Rosa Vale" in listed
    assert "rosa (copy).sqlite has a name that is unfit or taken" in listed
    assert [library.open(name).narrator for name in ("Edna", "edna")] == ["Rosa Vale"] * 2
    library.forget("edna")
    assert library.names() == ["example", "rosa"]


@pytest.mark.parametrize("damage", ['[{"action": "ren', "7", '[{"old": "x"}]'])
def test_damaged_corrections_hide_no_other_persona(run, rosa, home, damage):
    bad = shutil.copy(home / "personas/rosa.sqlite", home / "personas/bad.sqlite")
    with closing(sqlite3.connect(bad)) as file, file:
        file.execute("INSERT OR REPLACE INTO meta VALUES ('corrections', ?)", [damage])
    status, out, _ = run("list")
    assert (status, "bad.sqlite is damaged" in out, "rosa: Rosa Vale" in out) == (0, True, True)
    status, _, err = run("ask", "bad", "Who ran the mill?")
    assert (status, err.count("\n"), "bad.sqlite" in err) == (1, 1, True)
    assert run("forget", "bad", "--yes")[0] == 0


@pytest.mark.parametrize("cut", [1, 100, 4096])
def test_an_export_that_was_cut_short_is_refused(run, rosa, library, tmp_path, cut):
    run("export", "rosa", file := tmp_path / "cut.persona")
    file.write_bytes(file.read_bytes()[:-cut])
    status, _, err = run("import", file)
    assert (status, "cut.persona is damaged" in err, "cut" in library.names()) == (1, True, False)


def test_no_age_or_chapter_is_below_zero(rosa):
    for limit in ("age -1", "age: −1", "chapter -2"):
        with pytest.raises(InputError, match="no point in a life"):
            rosa.ask("Who ran the mill?", as_of=limit)
    assert rosa.ask("Who ran the mill?", as_of="age-40").verdict == "stated"


def test_no_output_replaces_an_unrelated_file(run, rosa, write, tmp_path):
    asked, notes = write("Who ran the mill?", "asked.txt"), write("My notes", "notes.csv")
    labels = write(json.dumps([{"question": "Who ran the mill?", "expect": "answer"}]), "l.json")
    again = [["survey", asked, "--personas", "rosa"], ["eval", "persona", "rosa", labels]]
    for command in (*again, ["export", "rosa"], ["qra", "rosa"], ["convert", "x"]):
        status, _, err = run(*command, "--out", notes)
        assert (status, "exists already" in err, notes.read_text()) == (2, True, "My notes")
    for command in again:
        assert [run(*command, "--out", tmp_path / command[0])[0] for _ in range(2)] == [0, 0]


def test_the_server_holds_a_persona_until_anybody_forgets_it(rosa, library, write):
    held = OpenPersonas(library)
    assert held.get("rosa") is held.get("rosa")
    (other := ScriptedLibrary()).forget("rosa")
    with pytest.raises(InputError, match="no persona"):
        held.get("rosa")
    other.build("rosa", [write(INTERVIEW)])
    assert held.get("rosa").narrator == "Rosa Vale"
    other.forget("rosa")
    other.build("rosa", [write(INTERVIEW.replace("Rosa Vale", "Rosa Ash"))])
    assert held.get("rosa").narrator == "Rosa Ash"
