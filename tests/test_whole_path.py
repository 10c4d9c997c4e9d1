"""From an interview to cited answers, on the real models, as a user would run it."""

import json
import os
import re
import runpy
import subprocess
import sys
from pathlib import Path

import pytest

from thinkpersona import Library
from thinkpersona.graph.schema import KINDS
from thinkpersona.library import EXAMPLE_FILE

pytestmark = pytest.mark.models

TEXT = EXAMPLE_FILE.read_text(encoding="utf-8")
# With these blocked, any import of them fails: the main job must run on the plain install.
PLAIN = (
    "import sys; sys.modules.update(dict.fromkeys(['torch', 'transformers', 'peft']));"
    "from thinkpersona.app.cli import main; main()"
)


def command(home, *arguments, typed=""):
    done = subprocess.run(
        [sys.executable, "-c", PLAIN, *arguments],
        input=typed,
        capture_output=True,
        text=True,
        env=os.environ | {"THINKPERSONA_HOME": str(home)},
    )
    assert done.returncode == 0, done.stderr
    return done.stdout


@pytest.fixture(scope="module")
def built(tmp_path_factory):
    home = tmp_path_factory.mktemp("real")
    return home, command(home, "chat", typed="Where were you born?\n/sources\n")


@pytest.fixture(scope="module")
def nora(built):
    return Library(built[0]).open("example")


def test_a_first_chat_builds_the_example_and_answers_with_sources(built):
    assert re.search(r"Nora Quill: .*Gull Harbor", built[1])
    assert "nora-quill.txt, characters" in built[1]


def test_the_graph_has_every_kind_of_fact_with_exact_quotes(built, nora):
    facts = json.loads(command(built[0], "show", "example", "--json"))["facts"]
    assert {fact["kind"] for fact in facts} == set(KINDS)
    assert all(fact["quote"] in TEXT for fact in facts)
    assert len({fact["year"] for fact in facts} - {None}) >= 6
    assert not any("Denver" in fact["tail"] for fact in facts)
    assert any("Webb" in entity.name for entity in nora._store.entities())


@pytest.mark.parametrize(
    ("question", "mode", "tool", "verdict", "words"),
    [
        ("Why did you turn down the scholarship?", "strict", "recall", "stated", "stroke"),
        ("Who was Bernadette Roy?", "strict", "who_is", "stated", "friend"),
        ("What happened in 1966?", "strict", "timeline", "stated", "license"),
        ("What do you believe about breaking rules?", "strict", "beliefs", "stated", "pay"),
        ("Who taught you to swim?", "strict", None, "corrected", "never"),
        ("What was your first car?", "strict", None, "unknown", ""),
        ("Did you grow up in Denver?", "strict", None, None, ""),
        ("Would you trust a self-driving car?", "infer", None, "inferred", ""),
        ("What was your first car?", "improvise", None, "improvised", ""),
    ],
)
def test_every_tool_and_verdict(nora, question, mode, tool, verdict, words):
    reply = nora.ask(question, mode=mode)
    assert reply.verdict == verdict if verdict else reply.verdict in ("unknown", "corrected")
    assert words in reply.text
    assert tool in (None, reply.trace["calls"][0]["name"])
    assert bool(reply.citations) == (reply.verdict in ("stated", "corrected", "inferred"))
    assert all(TEXT[c.start : c.end] == c.quote for c in reply.citations)


def test_a_conversation_is_remembered(nora):
    history = []
    for message in ("Hello, Nora!", "Who was your husband?", "When did he die?"):
        history.append(nora.ask(message, history=history))
    assert [reply.verdict for reply in history] == ["chat", "stated", "stated"]
    assert "2004" in history[-1].text


def test_the_manuals_examples_run(built, monkeypatch, capsys):
    monkeypatch.setenv("THINKPERSONA_HOME", str(built[0]))
    manual = (Path(__file__).parents[1] / "docs/python.md").read_text(encoding="utf-8")
    for example in re.findall(r"```python\n(.*?)```", manual, re.DOTALL):
        exec(example, {})
    printed = capsys.readouterr().out
    assert "eight" in printed
    assert "twenty-eight" in printed


@pytest.mark.parametrize(
    ("name", "words"),
    [
        ("support", "twenty-eight"),
        ("tavern", "ferryman"),
        ("score_trace", "Looked the person up: True"),
    ],
)
def test_the_examples_run(built, monkeypatch, capsys, name, words):
    monkeypatch.setenv("THINKPERSONA_HOME", str(built[0]))
    runpy.run_path(str(Path(__file__).parents[1] / f"examples/{name}.py"), run_name="__main__")
    assert words in capsys.readouterr().out
