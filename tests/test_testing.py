import gc
import json
import tempfile

import pytest

from thinkpersona import InputError, persona_tools
from thinkpersona.agent import trace_file
from thinkpersona.gguf import cache
from thinkpersona.testing import DECLINE, scripted_persona

SCRIPT = {
    "Where did you grow up?": "I grew up in Cork. It rained a lot.",
    "Why?": "No reason.",
    "Why did you leave?": "I left the mill in 1952.",
    "Hello": ("chat", "Good day."),
    "Your first car?": ("improvised", "A Morris."),
}


@pytest.fixture
def edna(monkeypatch):
    monkeypatch.setattr(cache, "prepared", lambda *_: pytest.fail("A model was loaded."))
    return scripted_persona("edna", SCRIPT)


@pytest.mark.parametrize(
    ("message", "verdict", "text"),
    [
        ("Edna, WHERE did you grow up", "stated", "I grew up in Cork. It rained a lot."),
        ("Why did you leave?", "stated", "I left the mill in 1952."),
        ("hello!", "chat", "Good day."),
        ("And your first car?", "improvised", "A Morris."),
        ("Did you see Othello?", "unknown", DECLINE),
    ],
)
def test_it_keeps_to_its_script(edna, message, verdict, text):
    reply = edna.ask(message, model="careful")
    assert (reply.verdict, reply.text) == (verdict, text)
    assert [edna.around(c).quote for c in reply.citations] == [text] * (verdict == "stated")


def test_the_rest_of_a_persona_works(edna, home, tmp_path):
    edna.load("careful")
    reply = edna.ask("Why did you leave?", as_of=1940)
    assert (reply.text, reply.suggestions) == (DECLINE, ["Where did you grow up?", "Why?"])
    trace_file.append(tmp_path / "traces", reply.trace)
    assert trace_file.read(tmp_path / "traces") == [json.loads(json.dumps(reply.trace))]
    assert "1952" in persona_tools(edna)[0].invoke({"query": "the mill"})
    assert "Morris" not in edna.sources()[0].text
    assert not home.exists()


@pytest.mark.parametrize(
    "answer",
    [
        "No.",
        "Tom: he said “oui”, (twice) [laughs]",
        "我在上海长大。",
        "I ran. " * 200,
        "Cafe\u0301.",
    ],
    ids=range(5),
)
def test_any_answer_is_its_own_citation(answer):
    persona = scripted_persona("x", {"One?": answer, "Two?": answer}, narrator="Dr. Zoë O'Neil")
    first, second = (persona.ask(question).citations[0] for question in ("One?", "Two?"))
    assert first.end < second.start
    assert (persona.around(second).quote, second.speaker) == (answer.strip(), "Dr. Zoë O'Neil")


@pytest.mark.parametrize(
    ("script", "cause"),
    [
        ({}, "at least one"),
        ({"Why?": ("true", "Because.")}, "not a verdict"),
        ({"?": "Because."}, "no words"),
    ],
)
def test_a_bad_script_is_refused(script, cause):
    with pytest.raises(InputError, match=cause):
        scripted_persona("edna", script)


def test_its_files_go_with_it(monkeypatch, tmp_path):
    monkeypatch.setattr(tempfile, "tempdir", str(tmp_path))
    edna = scripted_persona("edna", SCRIPT)
    assert any(tmp_path.iterdir())
    del edna
    gc.collect()
    assert not any(tmp_path.iterdir())
