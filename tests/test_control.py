"""Correcting, forgetting, as-of and export, as a user meets them."""

import json
import random
import signal
import subprocess
import sys
from pathlib import Path

import pytest

from tests.scripted import INTERVIEW, ScriptedLibrary, embed
from thinkpersona import InputError, RunError, persona_tools
from thinkpersona.agent import trace, trace_file
from thinkpersona.graph_builder.corrections import Editor
from thinkpersona.library import chats, exchange
from thinkpersona.tools.profile import profile

PRISON = "Q: And then?\nA: I went to prison in 1960. Warden Quibb was kind."


def kept(home):
    return b"".join(path.read_bytes() for path in home.rglob("*") if path.is_file()).lower()


def people(persona):
    return [(e.name, *e.aliases) for e in persona.runtime.store.entities() if e.kind == "person"]


@pytest.mark.parametrize("what", ["source", "fact", "persona"])
def test_what_is_forgotten_is_gone_from_every_byte(rosa, library, write, home, what):
    library.voice.replies["facts"] = "1|event|I|went to|prison|1960"
    library.build("rosa", [write(PRISON, "later.txt")])
    (fact,) = rosa.runtime.store.facts_between(1960, 1960)
    Editor(rosa.runtime.store, embed).edit(fact.id, {"tail": "a Dublin prison"})
    saved = library.catalog.chats("rosa")
    for question in (
        "When did you go to prison?",
        "Who ran the mill?",
        "Was prison cold at night?",
    ):
        saved.add("one", rosa.ask(question))
    assert b"prison" in kept(home)

    chosen = {"source": {"source": "later.txt"}, "fact": {"fact": fact.id}, "persona": {}}
    library.forget("rosa", **chosen[what])
    assert b"prison" not in kept(home)
    assert (b"quibb" in kept(home)) == (what == "fact")
    if what != "persona":
        assert [turn["question"] for turn in saved.turns("one")] == ["Who ran the mill?"]
        assert rosa.ask("When did you go to prison?").verdict == "unknown"


def test_a_forgotten_fact_stays_gone_and_other_quotes_stay_exact(rosa, library, write, home):
    library.forget(
        "rosa", fact=next(f.id for f in rosa.runtime.store.facts() if f.kind == "relationship")
    )
    library.build("rosa", [write(INTERVIEW, "rosa.txt")], rebuild=True)
    assert b"haskel" not in kept(home)
    reply = rosa.ask("Why did you leave the mill?")
    assert "dust" in reply.text
    assert all(INTERVIEW[c.start : c.end] == c.quote for c in reply.citations)


def test_a_corrected_surname_is_asked_and_spoken_but_quotes_stay(rosa):
    Editor(rosa.runtime.store, embed).rename("Haskell", "Gaskell")
    reply = rosa.ask("Who was Mr. Gaskell?")
    assert ("Mr. Gaskell" in reply.text, "Haskell" in reply.text) == (True, False)
    assert "Haskell" in reply.citations[-1].quote
    with pytest.raises(InputError, match="has no 'Zed'"):
        Editor(rosa.runtime.store, embed).rename("Zed", "Ted")


def test_an_edited_fact_overrules_the_record_in_replies(rosa):
    (fact,) = rosa.runtime.store.facts_between(1952, 1952)
    Editor(rosa.runtime.store, embed).edit(fact.id, {"when": "1953"})
    text = rosa.ask("When did you leave the mill?").text
    assert ("corrected after the recording" in text, "1953" in text) == (True, True)
    assert "1952" not in text


def test_merging_and_splitting_people_outlive_a_rebuild(library, write):
    library.voice.replies["facts"] = (
        "1|event|Peg Ash|sang|loudly\n2|event|Margaret Ash|baked|bread\n"
        "3|event|Tom Reed|fished|daily\n4|event|Tom|sailed|far"
    )
    text = "Peg Ash sang loudly. Margaret Ash baked bread. Tom Reed fished daily. Tom sailed far."
    one = library.build("one", [write(text)], speaker="Rosa")
    editor = Editor(one.runtime.store, embed)
    editor.merge("Peg Ash", "margaret ash")
    editor.split("Tom Reed", "Tom", [one.runtime.store.facts()[-1].id])
    editor.rename("Ash", "Nash")
    expected = [("Margaret Nash", "Peg Nash"), ("Tom",), ("Tom Reed",)]
    assert sorted(people(one)) == expected
    assert sorted(people(library.build("one", [], rebuild=True))) == expected


LIFE = """Q: Tell me of your life.
A: I was born in 1931. I kept rabbits. In 1955 I married Tom. We honeymooned in Paris.
Q: What else?
A: I like rain. I sold the farm. That was in 1970.
Q: What did you do in 1980?
A: I sailed.
Q: Any accidents?
A: When I was twelve, I broke my arm."""


@pytest.mark.parametrize(
    ("as_of", "known"),
    [
        (1940, "born rabbits rain"),
        ("age 12", "born rabbits rain arm"),
        ("1960", "born rabbits rain arm married Paris"),
        (1980, "born rabbits rain arm married Paris farm sailed"),
    ],
)
def test_as_of_cuts_by_sentence_in_every_tool_and_the_profile(library, write, as_of, known):
    library.voice.replies["facts"] = "1|event|I|was born||1931\n3|event|I|married|Tom|1955"
    one = library.build("one", [write(LIFE)])
    everything = "born rabbits rain arm married Paris farm sailed"
    arguments = [{"query": everything}, {"name": "Tom"}, {"start": 0, "end": 3000}, {"topic": "x"}]
    tools = persona_tools("one", as_of=as_of, library=library)
    shown = " ".join(tool.invoke(given) for tool, given in zip(tools, arguments, strict=True))
    shown += " ".join(fact.sentence for fact in profile(one.runtime.record(as_of)))
    assert {word for word in everything.split() if word in shown} == set(known.split())


def test_what_comes_later_never_reaches_the_model(library, write):
    one = library.build("one", [write(LIFE)])
    library.voice.prompts.clear()
    assert one.ask("Where did you honeymoon?", as_of=1940).verdict == "unknown"
    assert "rabbits" in one.ask("What did you keep?", as_of=1940).text
    one.ask("Where did you honeymoon?", as_of=1940, mode="improvise")
    assert not any("Paris" in prompt for _, prompt in library.voice.prompts)
    assert "Paris" in one.ask("Where did you honeymoon?").text


def test_as_of_a_chapter(library, write):
    text = (
        "Chapter 1\n\nI kept rabbits in the old shed.\n\nChapter 2\n\nI sold the farm to my cousin."
    )
    one = library.build("one", [write(text)], speaker="Rosa")
    asked = "Did you sell the farm?"
    assert [one.ask(asked, as_of=f"chapter {n}").verdict for n in (1, 2)] == ["unknown", "stated"]
    for limit, fault in (("12", "no point in a life"), ("age 12", "no year of birth")):
        with pytest.raises(InputError, match=fault):
            one.ask(asked, as_of=limit)


def test_export_round_trips_and_a_damaged_file_adds_nothing(rosa, library, tmp_path):
    exchange.export(rosa, file := tmp_path / "again.persona")
    again = exchange.import_(file, library, None)
    assert (again.runtime.store.facts(), again.runtime.store.entities()) == (
        rosa.runtime.store.facts(),
        rosa.runtime.store.entities(),
    )
    assert again.ask("Who ran the mill?").citations == rosa.ask("Who ran the mill?").citations
    file.write_bytes(file.read_bytes()[:9000])
    with pytest.raises(RunError, match=r"again\.persona is damaged"):
        exchange.import_(file, library, "third")
    assert "third" not in library.names()


def test_a_card_and_graphml_are_read_back(rosa, library, tmp_path):
    import networkx

    for name in ("card.json", "card.png", "life.graphml"):
        exchange.export(rosa, tmp_path / name)
    assert json.loads((tmp_path / "card.json").read_text())["spec"] == "chara_card_v2"
    assert "Cork" in library.build("c", [tmp_path / "card.png"]).ask("Where did you grow up?").text
    graph = networkx.read_graphml(tmp_path / "life.graphml")
    assert {label for *_, label in graph.edges(data="label")} == {"told", "about", "before"}
    assert "Mr. Haskell" in dict(graph.nodes(data="label")).values()


# Each child dies before its Nth SQL statement that writes, which is nearly always mid-transaction.
KILLS = """
import os, signal, sys
from tests.scripted import ScriptedLibrary
from thinkpersona.graph.database import Database
from thinkpersona.graph_builder import builder, indexing
rows = Database.rows
for line in sys.stdin:
    home, left = line.rsplit(maxsplit=1)
    if child := os.fork():
        print(os.waitpid(child, 0)[1], flush=True)
        continue
    left = int(left)
    def dying(self, sql, *parameters):
        global left
        left -= not sql.startswith("SELECT")
        if left < 0:
            os.kill(os.getpid(), signal.SIGKILL)
        return rows(self, sql, *parameters)
    Database.rows = dying
    ScriptedLibrary(home).build("rosa", [sys.argv[1]])
    os._exit(0)
"""


@pytest.mark.skipif(sys.platform == "win32", reason="needs fork")
def test_twenty_kills_each_leave_a_store_that_resumes(rosa, write, tmp_path, pytestconfig):
    path, points = write(INTERVIEW, "rosa.txt"), random.Random(0).sample(range(58), 20)
    done = subprocess.run(
        [sys.executable, "-c", KILLS, path],
        input="".join(f"{tmp_path / str(n)} {n}\n" for n in points),
        capture_output=True,
        text=True,
        cwd=pytestconfig.rootpath,
    )
    assert done.stdout.split() == [str(int(signal.SIGKILL))] * 20, done.stderr
    for n in points:
        store = ScriptedLibrary(tmp_path / str(n)).build("rosa", [path]).runtime.store
        store.verify()
        assert (store.facts(), store.entities()) == (
            rosa.runtime.store.facts(),
            rosa.runtime.store.entities(),
        )


def test_a_second_process_chats_during_a_build(library, write, pytestconfig):
    code = (
        "from tests.scripted import ScriptedLibrary as L;"
        "print(L().open('rosa').ask('Where did you grow up?').text)"
    )
    heard = []

    def ask(stage, done, total):
        if (stage, done) == ("Extracting facts", 2):
            heard.append(
                subprocess.check_output([sys.executable, "-c", code], cwd=pytestconfig.rootpath)
            )

    library.build("rosa", [write(INTERVIEW)], on_progress=ask)
    assert b"Cork" in heard[0]


def test_saved_chats_and_traces_of_every_version_open():
    fixtures = Path(__file__).with_name("fixtures")
    for version in range(1, chats.VERSION + 1):
        (turn,) = chats.Chats(fixtures).turns(f"chat-{version}")
        assert "Haskell" in chats.as_reply(turn).citations[-1].quote
    for version in range(1, trace.VERSION + 1):
        (read,) = trace_file.read(fixtures / f"trace-{version}.jsonl")
        assert next(trace.explained(read)) == "looked up: recall('Who ran the mill?')"
