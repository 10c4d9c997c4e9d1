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
    assert any("Webb" in entity.name for entity in nora.runtime.store.entities())


@pytest.mark.parametrize(
    ("question", "tool", "words"),
    [
        ("Why did you turn down the scholarship?", "recall", "stroke"),
        ("Who was Bernadette Roy?", "who_is", "post office"),
        ("What happened in 1966?", "timeline", "license"),
        ("What do you think is the rarest virtue?", "beliefs", "confidence"),
        ("Tell me about your childhood.", "stories", "dory|Cable Street"),
        ("What jobs have you had?", "life_course", "tickets"),
    ],
)
def test_every_tool_gives_a_cited_answer(nora, question, tool, words):
    reply = nora.ask(question)
    assert (reply.verdict, reply.trace["calls"][0]["name"]) == ("stated", tool)
    assert re.search(words, reply.text)
    assert reply.citations and all(TEXT[c.start : c.end] == c.quote for c in reply.citations)


@pytest.mark.parametrize(
    ("question", "mode", "verdicts"),
    [
        ("Who taught you to swim?", "strict", {"corrected"}),
        ("What was your first car?", "strict", {"unknown"}),
        ("Did you grow up in Denver?", "strict", {"unknown", "corrected"}),
        ("Would you trust a self-driving car?", "infer", {"inferred"}),
        ("What was your first car?", "improvise", {"improvised"}),
    ],
)
def test_every_other_verdict(nora, question, mode, verdicts):
    reply = nora.ask(question, mode=mode)
    assert reply.verdict in verdicts
    assert bool(reply.citations) == (reply.verdict in ("corrected", "inferred"))


@pytest.mark.xfail(reason='The reader is unsure that "Her name was the Marigold" answers it.')
def test_the_ferrys_name(nora):
    assert "Marigold" in nora.ask("What was your ferry called?").text


def test_her_lifes_work_comes_before_her_first_job(nora):
    assert "captain" in nora.ask("What did you do for a living?").text.partition(". ")[0]


# What a visitor says, and the words of a fitting reply or else its verdict.
VISIT = [
    ("hi there", "chat"),
    ("Is this really Mrs. Quill, or an AI?", "chat"),
    ("Who was your husband?", "Tom"),
    ("When did he die?", "2004"),
    ("Oh, I'm so sorry.", "chat"),
    ("whats the scariest thing that ever happened to you", "blizzard|appendix|frightened"),
    ("Did you get in trouble for it?", "suspended"),
    ("What are you most proud of?", "girls"),
    ("How old were you when you got married?", "24"),
    ("Did you have a dog?", "unknown"),
    ("Who inspired you most?", "unknown|Webb|Aldous|father"),
    ("Any regrets?", "Aldous"),
    ("Where was Nora born?", "Gull Harbor"),
    ("What's your favourite film?", "unknown"),
]
FLOOR = 12


def test_a_visit_keeps_to_the_floor(nora):
    history = []
    for message, _ in VISIT:
        history.append(nora.ask(message, history=history))
    misfits = [
        (reply.question, reply.text)
        for reply, (_, fitting) in zip(history, VISIT, strict=True)
        if not re.search(fitting, reply.text if reply.citations else reply.verdict)
    ]
    assert len(VISIT) - len(misfits) >= FLOOR, misfits
    assert all(reply.suggestions for reply in history)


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
