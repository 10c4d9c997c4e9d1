import json
import subprocess
import sys

import pytest

from tests.scripted import INTERVIEW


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
    assert list(reply) == ["text", "verdict", "citations", "suggestions"]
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
        (["build", "rosa", "."], "build FOLDER"),
        (["ask", "rosa", "Who?", "--model", "missing.gguf"], "path of a GGUF"),
        (["ask", "rosa", "Who?", "--trace", "no/such/folder/t"], "another --trace"),
        (["convert", "./nowhere", "--out", "x.gguf"], "Check the spelling or the path"),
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


def test_inspect_needs_no_narrator(run, write):
    status, out, err = run("inspect", write("I was born by the sea."), "--json")
    assert (status, "--speaker" in err) == (0, True)
    turns = [{"speaker": None, "text": "I was born by the sea.", "time": None}]
    found = json.loads(out)
    assert "--speaker" in found.pop("warnings")[0]
    assert found.pop("left_out") == []
    assert found == {"format": "text", "narrator": None, "speakers": [], "turns": turns}
    assert "Narrator: Rosa Vale" in run("inspect", write(INTERVIEW))[1]


def test_correct_export_forget_and_import(run, rosa, tmp_path):
    fact = rosa.runtime.store.facts()[0].id
    assert fact in run("show", "rosa")[1]
    assert "I grew up in Cobh" in run("correct", "rosa", "--fact", fact, "--tail", "Cobh")[1]
    assert run("correct", "rosa", "--rename", "Haskell", "Gaskell")[0] == 0
    shown = run("show", "rosa", "--json")[1]
    assert run("export", "rosa", tmp_path / "rosa.persona")[0] == 0
    assert "--yes" in run("forget", "rosa")[2]
    assert run("forget", "rosa", "--yes")[0] == 0
    assert run("show", "rosa")[0] == 2
    assert run("import", tmp_path / "rosa.persona")[1] == "rosa\n"
    assert run("show", "rosa", "--json")[1] == shown


def test_traces_are_shown_replayed_and_scored(run, rosa, library, write, tmp_path):
    file = tmp_path / "traces.jsonl"
    run("chat", "rosa", "--trace", file, typed="Who ran the mill?\nWhere did you say that?\nHello!")
    assert "looked up: recall('Who ran the mill?')" in run("trace", "show", file)[1]
    assert "0 of 3 turns changed" in run("trace", "replay", file)[1]
    library.build("other", [write("Q: And?\nA: Bea ran the mill.")])
    changes = json.loads(run("trace", "replay", file, "--persona", "other", "--json")[1])
    assert changes["turns"][0]["changes"]["text"]["after"] == "Bea ran the mill."

    at = INTERVIEW.index("My boss")
    label = {"question": "Who ran the mill?", "tool": "who_is", "spans": [[at, at + 35]]}
    write(INTERVIEW, "labels/rosa.txt")
    labels = write(json.dumps({"qra": [label]}), "labels/rosa.json")
    figures = json.loads(run("eval", "tools", file, "--labels", labels, "--json")[1])
    assert {name: figure["share"] for name, figure in figures.items()} == {
        "lookup_before_claim": 1,
        "lookup_unforced": 1,
        "valid_arguments": 1,
        "right_tool": 0,
        "evidence_found": 1,
    }
    file.write_text(file.read_text()[:-9])
    assert "line 3, is not a whole trace" in run("trace", "show", file)[2]
