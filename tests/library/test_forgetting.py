"""Forgetting a matter, and the question behind a fact."""

import json
from dataclasses import replace
from pathlib import Path

import pytest

from tests.scripted import embed
from thinkpersona import InputError, RunError
from thinkpersona.graph_builder.corrections import Editor
from thinkpersona.system import atomic

TALK = """\
Interviewer: Where did you grow up?
Edna Marsh: I grew up in Whitby.
Interviewer: I heard that you were in prison for shoplifting in Durham. Is that true?
Edna Marsh: Yes, I served three months there in 1949.
Interviewer: Why did you steal the coat?
Edna Marsh: I stole it because I was cold.
Interviewer: What do you do now?
Edna Marsh: I grow dahlias.
"""
LATER = "Q: Regrets?\nA: I was imprisoned once.\nQ: Tell me about Whitby.\nA: Whitby has cliffs."
SECRETS = (b"prison", b"shoplift", b"durham")


def kept(folder):
    return b"".join(path.read_bytes() for path in folder.rglob("*") if path.is_file()).lower()


def facts(prompt):
    return "1|event|I|served|three months in prison|1949" if "served" in prompt else "none"


@pytest.fixture
def edna(library, write):
    library.voice.replies["facts"] = facts
    persona = library.build("edna", [write(TALK)])
    for question in ("Were you in prison?", "What do you do now?", "Where did you grow up?"):
        library.catalog.chats("edna").add("one", persona.ask(question))
    return persona


def test_a_matter_is_shown_and_then_gone_from_every_byte(edna, library, run, write, home, tmp_path):
    library.build("edna", [write(LATER, "later.txt")])
    status, out, err = run("forget", "edna", "--about", "prison")
    assert (status, "--yes" in err) == (2, True)
    assert "Interviewer: I heard that you were in prison" in out
    assert "Edna Marsh: I stole it because I was cold." in out
    assert "2. later.txt" in out
    assert all(word in kept(home) for word in SECRETS)

    assert run("forget", "edna", "--about", "prison", "--yes")[0] == 0
    (out := tmp_path / "out").mkdir()
    for suffix in ("persona", "json", "graphml", "csv"):
        assert run("export", "edna", out / f"edna.{suffix}")[0] == 0
    library.build("edna", [write(TALK)], rebuild=True)
    for folder in (home, out):
        assert [word for word in (*SECRETS, b"stole", b"steal") if word in kept(folder)] == []
        assert (b"dahlias" in kept(folder), b"cliffs" in kept(folder)) == (True, True)
    asked = [turn["question"] for turn in library.catalog.chats("edna").turns("one")]
    assert asked == ["What do you do now?", "Where did you grow up?"]
    (*_, cited) = edna.ask("Do you grow dahlias?").citations
    assert TALK[cited.start : cited.end] == cited.quote == "I grow dahlias."


def test_only_what_was_approved_goes(edna, library, run, write, home):
    library.build("edna", [write(LATER, "later.txt")])
    assert "no stretch 3" in run("forget", "edna", "--about", "prison", "--keep", 3, "--yes")[2]
    assert run("forget", "edna", "--about", "prison", "--keep", 2, "--yes")[0] == 0
    assert (b"durham" in kept(home), b"imprisoned once" in kept(home)) == (False, True)


def test_words_that_are_not_where_they_are_cited_are_refused(edna, library, home):
    (stretch,) = library.find("edna", about="prison")
    with pytest.raises(InputError, match="other words there"):
        library.forget("edna", about="prison", approved=[replace(stretch[0], start=0)])
    assert b"whitby" in kept(home)
    for _ in range(2):
        library.forget("edna", about="prison", approved=stretch)
    assert b"durham" not in kept(home)


def test_a_matter_that_only_a_visitor_or_a_correction_names(rosa, library, run, home):
    library.catalog.chats("rosa").add("one", rosa.ask("Were you bankrupt?"))
    status, out, _ = run("forget", "rosa", "--about", "bankrupt", "--yes")
    assert (status, "Nothing in the record" in out, b"bankrupt" in kept(home)) == (0, True, False)
    (fact,) = rosa.runtime.store.facts_between(1952, 1952)
    Editor(rosa.runtime.store, embed).edit(fact.id, {"because": "I had tuberculosis"})
    library.forget("rosa", about="tuberculosis")
    assert (b"tubercul" in kept(home), b"cork" in kept(home)) == (False, True)
    assert "few words" in run("forget", "rosa", "--about", "", "--yes")[2]
    assert "rosa" in library.names()


@pytest.mark.parametrize(
    ("answer", "stays"),
    [
        ("Yes, I served three months there in 1949.", False),
        ("Yes. I served three months there in 1949.", False),
        ("Yes, I served three months there in 1949. Later I ran a bakery.", False),
        ("I served three months there in 1949. The food was dreadful.", True),
    ],
)
def test_a_fact_takes_the_question_that_nothing_else_answers(library, write, home, answer, stays):
    line = 2 if answer.startswith("Yes.") else 1
    fact = f"{line}|event|I|served|three months|1949"
    library.voice.replies["facts"] = lambda prompt: fact if "served" in prompt else "none"
    text = TALK.replace("Yes, I served three months there in 1949.", answer)
    (served,) = library.build("edna", [write(text)]).runtime.store.facts_between(1949, 1949)
    library.forget("edna", fact=served.id)
    assert [word in kept(home) for word in SECRETS] == [stays] * 3
    assert (b"three months" in kept(home), b"dahlias" in kept(home)) == (False, True)
    assert (b"bakery" in kept(home)) == ("bakery" in answer)


def test_a_fact_that_borrowed_the_forgotten_words_goes_too(library, write, home):
    library.voice.replies["facts"] = "1|event|I|met|Warden Quibb\n2|event|Warden Quibb|kept|bees"
    one = library.build("one", [write("Q: And?\nA: I met Warden Quibb. He kept bees.")])
    met, borrowed = one.runtime.store.facts()
    assert "Quibb" in borrowed.sentence
    library.forget("one", fact=met.id)
    assert [said.cited.quote for said in one.runtime.store.life().statements] == ["He kept bees."]
    assert [len(marked) for marked in one.runtime.store.marks().values()] == [1]
    assert one.runtime.store.understood
    assert (b"quibb" in kept(home), b"he kept bees" in kept(home)) == (False, True)


def test_a_bad_file_among_the_chats_is_named_and_stops_nothing_else(edna, library, home):
    chats = library.catalog.chats("edna")
    good = (chats.folder / "one.json").read_text()
    lacking = json.loads(good)
    del lacking["turns"][0]["question"]
    (chats.folder / "good (copy).json").write_text(good)
    (bad := chats.folder / "bad.json").write_text(json.dumps(lacking))
    (backup := chats.folder / "one.json~").write_text(good)
    (chats.folder / "notes.txt").write_text("Water the dahlias.")
    assert {row["id"]: row["title"] for row in chats.listing()} == {
        "one": "Were you in prison?",
        "good (copy)": "Were you in prison?",
        "bad": "(unreadable: bad.json)",
    }
    with pytest.raises(RunError, match=r"bad\.json, \S+one\.json~\. Delete"):
        library.forget("edna", about="prison")
    bad.unlink(), backup.unlink()
    assert [word for word in SECRETS if word in kept(home)] == []
    assert len(chats.turns("good (copy)")) == 2


@pytest.mark.parametrize("part", [{}, {"about": "prison"}])
def test_what_a_killed_write_or_restore_left_goes_too(edna, library, home, part):
    folder = library.catalog.chats("edna").folder
    left = [atomic.scratch(path) for path in (folder, folder / "one.json")]
    for each in left:
        Path(each.name, "copy").write_text(TALK)
    library.forget("edna", **part)
    assert b"prison" not in kept(home)


@pytest.mark.parametrize(("asked", "taken"), [("And why?", True), ("And you had children?", False)])
def test_a_follow_up_is_taken_and_a_new_subject_is_not(library, write, asked, taken):
    text = f"Q: Any regrets?\nA: I went to prison.\nQ: {asked}\nA: Two daughters needed feeding."
    library.build("one", [write(text)])
    (stretch,) = library.find("one", about="prison")
    assert ("daughters" in stretch[-1].quote) == taken
