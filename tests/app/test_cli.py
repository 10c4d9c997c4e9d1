import io
import json
import subprocess
import sys

import pytest

from tests.scripted import INTERVIEW, ScriptedVoice
from tests.scripted import models as scripted_models
from thinkpersona import models
from thinkpersona.app.cli import main


@pytest.fixture
def run(monkeypatch, capsys, tmp_path):
    monkeypatch.setattr(models, "local", lambda: scripted_models(ScriptedVoice()))
    monkeypatch.setenv("THINKPERSONA_CACHE", str(tmp_path / "cache"))

    def run(*arguments, typed=""):
        monkeypatch.setattr(sys, "stdin", io.StringIO(typed))
        with pytest.raises(SystemExit) as stop:
            main([str(argument) for argument in arguments])
        return stop.value.code, *capsys.readouterr()

    return run


def test_build_list_show_and_ask(run, write, tmp_path):
    status, out, err = run("build", "rosa", write(INTERVIEW))
    assert (status, out) == (0, "rosa: Rosa Vale; sources: 1, passages: 4, facts: 7\n")
    assert "Extracting facts: 4/4" in err
    assert [row["name"] for row in json.loads(run("list", "--json")[1])] == ["example", "rosa"]
    assert "Mr. Haskell (boss)" in run("show", "rosa")[1]
    fact = json.loads(run("show", "rosa", "--json")[1])["facts"][0]
    assert " ".join(fact) == "id kind head relation tail when year because quote"

    trace = tmp_path / "trace.jsonl"
    reply = json.loads(run("ask", "rosa", "Who ran the mill?", "--json", "--trace", trace)[1])
    assert list(reply) == ["text", "verdict", "citations"]
    assert " ".join(reply["citations"][0]) == "source start end quote speaker time"
    assert json.loads(trace.read_text())["calls"][0]["name"] == "recall"


def test_chat_shows_sources_on_request(run, rosa):
    typed = "/sources\nWhere did you grow up?\n\n/sources\n/why\n/what\n/quit\nNever read"
    status, out, err = run("chat", "rosa", typed=typed)
    assert status == 0
    assert "simulation of Rosa Vale" in err
    assert "Rosa Vale: I grew up in Cork." in out
    assert "rosa.txt, characters" in out
    assert "looked up: recall(" in out
    assert "Never read" not in out


def test_the_example_always_exists(run):
    assert run("list")[1].startswith("example: invented")
    assert json.loads(run("show", "example", "--json")[1])["name"] == "example"
    assert run("list")[1].startswith("example: Nora Quill")


def test_a_transcript_cannot_drive_the_terminal(run, write):
    run("build", "one", write("Q: And?\nA: I grew up in \x1b[2JCork, " + "far away " * 20 + "."))
    status, out, _ = run("ask", "one", "Where did you grow up?")
    assert (status, "Cork" in out, "\x1b" in out) == (0, True, False)


@pytest.mark.parametrize(
    ("content", "cause"),
    [
        (b"", "is empty"),
        (b" \n", "is empty"),
        (bytes(range(256)), "not plain text"),
        (None, "no file"),
    ],
)
def test_a_bad_file_gets_one_line(run, write, tmp_path, content, cause, home):
    path = tmp_path / "missing.txt" if content is None else write(content)
    status, out, err = run("build", "rosa", path)
    assert (status, out, err.count("\n")) == (2, "", 1)
    assert cause in err
    assert not home.exists()


@pytest.mark.parametrize(
    ("arguments", "remedy"),
    [
        (["ask", "nobody", "Who?"], "thinkpersona build nobody FILE"),
        (["show", "../escape"], "letters, digits"),
        (["build", "example", "x.txt"], "another name"),
        (["build", "rosa", "."], "Give a text file"),
        (["ask", "rosa", "Who?", "--model", "missing.gguf"], "path of a GGUF"),
        (["ask", "rosa", "Who?", "--trace", "no/such/folder/t"], "another --trace"),
        (["convert", "./nowhere", "--out", "x.gguf"], "Check the path"),
        (["convert", ".", "--out", "x.gguf", "--quant", "Q1"], "Q8_0"),
    ],
)
def test_a_mistake_gets_one_line_with_its_remedy(run, rosa, arguments, remedy):
    status, out, err = run(*arguments)
    assert (status, out, err.count("\n")) == (2, "", 1)
    assert remedy in err


def test_a_damaged_persona_is_reported_and_hides_no_other(run, rosa, home):
    (home / "personas/bad.sqlite").write_bytes(b"junk" * 999)
    status, _, err = run("ask", "bad", "Who?")
    assert (status, err.count("\n"), "backup" in err) == (1, 1, True)
    assert "rosa: Rosa Vale" in run("list")[1]
    status, out, _ = run("doctor")
    assert (status, "bad.sqlite is damaged" in out, "not prepared yet" in out) == (1, True, True)


def test_importing_loads_nothing_heavy():
    code = (
        "import sys, thinkpersona.app.cli; from thinkpersona import *;"
        "print({'torch', 'llama_cpp', 'transformers', 'langgraph'} & set(sys.modules))"
    )
    assert subprocess.check_output([sys.executable, "-c", code], text=True) == "set()\n"
