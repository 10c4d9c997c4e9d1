"""The analyst's pass: before the facts, resumable, and for personas that were built without it."""

import logging
import shutil
from pathlib import Path

import pytest

from tests.scripted import INTERVIEW, ScriptedLibrary, analyse
from thinkpersona import RunError

FIXTURES = Path(__file__).parents[1] / "fixtures"
LONG = "".join(
    f"Q: And then?\nA: {'I walked by the sea. ' * 12}That was day {n}.\n" for n in range(12)
)


def test_the_life_is_there_before_the_first_fact(library, write):
    def look(stage, done, total):
        if stage == "Extracting facts" and not done:
            store = library.open("rosa").runtime.store
            seen.append((store.facts(), [person.name for person in store.life().people]))

    seen = []
    library.build("rosa", [write(INTERVIEW)], on_progress=look)
    assert seen == [([], ["Mr. Haskell", ""])]


def test_an_interrupted_pass_goes_on_where_it_was(write):
    def counted(window):
        read.extend(sentence for _, sentence in window.sentences)
        return analyse(window)

    def stop(stage, done, total):
        if stage.startswith("Finding") and done > 5:
            raise KeyboardInterrupt

    read, library = [], ScriptedLibrary(analyse=counted)
    with pytest.raises(KeyboardInterrupt):
        library.build("one", [write(LONG)], on_progress=stop)
    assert 0 < library.open("one").runtime.store.counts()["unanalysed"] < 12
    assert len(library.build("one").runtime.store.life().statements) == len(read) == 12 * 13


def test_a_passage_that_cannot_be_analysed_is_reported_and_searchable(write, caplog):
    def choking(window):
        if any("promise" in sentence.quote for _, sentence in window.sentences):
            raise ValueError("not a number")
        return analyse(window)

    rosa = ScriptedLibrary(analyse=choking).build("rosa", [write(INTERVIEW)])
    store = rosa.runtime.store
    assert (store.counts()["unanalysable"], caplog.text.count("could not be analysed")) == (1, 1)
    assert store.matching("passages", "promise", 1) and store.life().periods
    assert "promise" in store.life().statements[-2].told
    assert ScriptedLibrary().build("rosa", rebuild=True).runtime.store.counts()["unanalysable"] == 0


def test_an_analyst_that_cannot_load_leaves_the_passages_waiting(write):
    def missing(window):
        raise RunError("No network.")

    with pytest.raises(RunError, match="No network"):
        ScriptedLibrary(analyse=missing).build("rosa", [write(INTERVIEW)])
    assert ScriptedLibrary().open("rosa").runtime.store.counts()["unanalysed"] == 4


def test_words_forgotten_during_the_pass_leave_no_mark(rosa, library, home):
    def forget(stage, done, total):
        if stage.startswith("Finding") and keys:
            library.forget("rosa", fact=keys.pop())

    keys = [fact.id for fact in rosa.runtime.store.facts() if fact.tail == "boss"]
    store = library.build("rosa", rebuild=True, on_progress=forget).runtime.store
    assert store.counts()["unanalysed"] == 0
    assert b"Haskell" not in (home / "personas" / "rosa.sqlite").read_bytes()


def test_an_old_persona_gains_its_life_and_keeps_its_corrections(library, home, caplog):
    """Release 1b58970 built it, renamed Haskell, changed 1952, and forgot the football."""
    caplog.set_level(logging.INFO)
    (home / "personas").mkdir(parents=True)
    shutil.copy(FIXTURES / "format-1-corrected.sqlite", home / "personas" / "rosa.sqlite")
    old = library.open("rosa")
    facts, stages = old.runtime.store.facts(), []
    assert "Cork" in old.ask("Where did you grow up?").text
    assert "thinkpersona build rosa" in caplog.text
    library.voice.prompts.clear()
    library.build("rosa", on_progress=lambda *step: stages.append(step))
    life = old.runtime.store.life()
    assert [(person.name, person.role) for person in life.people] == [("Mr. Gaskell", "boss")]
    assert [story.year for story in life.stories if story.year] == [1931, 1953]
    assert "football" not in repr(life)
    assert (old.runtime.store.facts(), library.voice.prompts) == (facts, [])
    assert stages[-1] == ("Finding stories and people", 4, 4)
