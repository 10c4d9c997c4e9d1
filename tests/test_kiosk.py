"""The kiosk example, tested as its developer would: on scripted personas, with no model at hand."""

import socket

import pytest

from examples.kiosk import visit
from thinkpersona.testing import DECLINE, scripted_persona

ROW, LAMP = "Who taught you to row?", "How did you keep the lamp turning?"


@pytest.fixture
def shown(monkeypatch, tmp_path, capsys):
    monkeypatch.setenv("THINKPERSONA_CACHE", str(tmp_path / "cache"))
    monkeypatch.setattr(socket.socket, "connect", lambda *_: pytest.fail("It went online."))
    nora = scripted_persona("nora", {ROW: "My brother Peter did."}, narrator="Nora Quill")
    script = {LAMP: "I wound it by hand.", "Was it cold?": "It was bitter."}
    abel = scripted_persona("abel", script, narrator="Abel Marsh")

    def shown(*questions):
        visit([nora, abel], questions)
        return [line for line in capsys.readouterr().out.splitlines() if line[0] != ">"]

    yield shown
    assert not (tmp_path / "cache").exists()


def test_a_reply_stands_over_its_citation(shown):
    reply, cited = shown(ROW)
    assert reply == "Nora Quill: My brother Peter did."
    assert cited.endswith("row? Nora Quill: [My brother Peter did.]")


def test_what_one_declines_goes_to_the_other_who_then_has_the_floor(shown):
    assert [line for line in shown(LAMP, "Was it cold?") if line[0] != " "] == [
        f"Nora Quill: {DECLINE}",
        "Abel Marsh: I wound it by hand.",
        "Abel Marsh: It was bitter.",
    ]


def test_a_question_by_name_goes_to_nobody_else(shown):
    assert shown(f"Abel, {ROW}") == [f"Abel Marsh: {DECLINE}"]


def test_when_nobody_knows_each_is_asked_once(shown):
    assert shown("What is a quasar?") == [f"Nora Quill: {DECLINE}", f"Abel Marsh: {DECLINE}"]
