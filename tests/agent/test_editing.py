"""Replies that a stranger can follow, on scripted models."""

from dataclasses import replace

import pytest

from tests import scripted
from tests.scripted import ScriptedLibrary, ScriptedVoice
from thinkpersona.agent.weigh.editor import Sound
from thinkpersona.english import clauses
from thinkpersona.graph.schema import Span

INTERVIEW = """\
Q: And as a girl?

A: My childhood was spent on a barge with the whole family. What else can I tell you about it? \
We carried coal up the river in all kinds of weather.

Q: Anything more?

A: We kept a goat on the deck for its milk. It had one horn and a temper. \
It swallowed the inspector's hat at Selby. One day the lock keeper came aboard. \
The dog chased him along the whole length of the towpath.
"""


def meg(tmp_path, write, tell=None, **models):
    voice = ScriptedVoice(replies={"tell": tell} if tell else {})
    library = ScriptedLibrary(tmp_path / "library", voice, **models)
    return library.build("meg", [write(INTERVIEW)], speaker="A")


def test_talk_about_the_interview_is_left_out_of_a_story(tmp_path, write):
    text = meg(tmp_path, write).ask("Tell me about your childhood.").text
    assert "barge" in text and "coal" in text and "What else" not in text


@pytest.mark.parametrize("tell", [None, "It swallowed the inspector's hat at Selby."])
def test_an_answer_that_leans_starts_where_a_stranger_can(tmp_path, write, tell):
    text = meg(tmp_path, write, tell).ask("Who swallowed the inspector's hat?").text
    assert text.startswith("We kept a goat") and "hat at Selby" in text


def test_a_reply_does_not_end_on_what_only_sets_up_the_next_sentence(tmp_path, write):
    assert (
        meg(tmp_path, write).ask("When did the lock keeper come aboard?").text.endswith("towpath.")
    )


def test_a_retelling_that_loses_the_answer_gives_way_to_the_narrators_words(tmp_path, write):
    reply = meg(tmp_path, write, "We kept a goat on the deck.").ask("Why keep a goat on the deck?")
    assert reply.text.count("goat") == 1 and "for its milk" in reply.text


def test_a_retelling_that_is_harder_to_follow_is_refused(tmp_path, write):
    def edit(sentence):
        return Sound(clear=0.1) if "goat deck" in sentence else scripted.edit(sentence)

    persona = meg(tmp_path, write, "We kept a goat deck milk.", edit=edit)
    reply = persona.ask("Why keep a goat on the deck?")
    assert reply.text.startswith("We kept a goat on the deck for its milk.")
    assert "harder to follow" in reply.trace["checks"][0]["fault"]


def test_a_punch_line_is_told_though_it_is_a_scrap_alone(tmp_path, write):
    def edit(sentence):
        return Sound(opens=0, unfit=0.7) if "towpath" in sentence else scripted.edit(sentence)

    reply = meg(tmp_path, write, edit=edit).ask("When did the lock keeper come aboard?")
    assert reply.text.endswith("towpath.")


def test_an_answer_that_tells_a_stranger_nothing_is_passed_over(tmp_path, write):
    library = ScriptedLibrary(tmp_path / "library")
    text = "Q: Anything more?\n\nA: What else is there? It sank.\n\nQ: And?\n\nA: The barge sank.\n"
    assert library.build("meg", [write(text)], speaker="A").ask("What sank?").text == (
        "The barge sank."
    )


@pytest.mark.parametrize(
    ("tell", "kept"),
    [
        ("The dog chased him along the length of the towpath.", False),
        ("Chased him along the whole length of the towpath.", False),
        ("The dog chased him along the whole length.", True),
    ],
)
def test_a_retelling_may_end_a_clause_early_but_not_tear_it(tell, kept):
    said = "It rained, and the dog chased him along the whole length of the towpath."
    assert clauses.is_torn(said, tell) is not kept


def test_a_clause_does_not_end_on_the_preposition_of_the_next():
    said = "The storm left my mother with a bad chest from which she never quite recovered."
    phrase = Span(at := said.index("a bad chest"), at + len("a bad chest"))
    assert clauses.around(said, phrase) == "The storm left my mother with a bad chest."


def test_a_retelling_may_not_say_who_somebody_was(tmp_path, write):
    persona = meg(tmp_path, write, "That was our goat on the deck for its milk.")
    reply = persona.ask("Why keep a goat on the deck?")
    assert reply.text.startswith("We kept a goat")
    assert "says who" in reply.trace["checks"][0]["fault"]


@pytest.mark.parametrize("hedge", ["", "I guess "])
def test_a_clause_that_is_said_again_stays_a_guess(tmp_path, write, hedge):
    said = (
        f"{hedge}I sold the barge in Goole, because the coal trade had gone over to the railways."
    )
    library = ScriptedLibrary(tmp_path / "library", read=_pointing_at("Goole"))
    persona = library.build("meg", [write(f"Q: And?\n\nA: {said}")], speaker="A")
    asked = "Where did you sell the barge?"
    again = persona.ask(asked, history=[persona.ask(asked)])
    assert again.text == (said if hedge else "I sold the barge in Goole.")


@pytest.mark.parametrize(
    ("said", "tell", "drops"),
    [
        ("We wanted coal. We had no coal for three days.", "We wanted coal for three days.", True),
        ("I never learned to swim.", "I learned to swim.", True),
        ("I never learned to swim.", "I didn't learn to swim.", False),
        ("I sold the barge, but I never sold the mule.", "I sold the barge.", False),
        ("I sold the barge without a word.", "I sold the barge.", False),
        ("No, I sold the barge.", "I sold the barge.", False),
    ],
)
def test_a_retelling_may_leave_a_denial_out_only_with_what_it_denies(said, tell, drops):
    assert clauses.drops_a_denial(said, tell) is drops


@pytest.mark.parametrize("asked", ["the best of your childhood", "your childhood"])
def test_a_story_keeps_the_clause_that_makes_it_an_answer(tmp_path, write, asked):
    said = "My childhood was spent on a barge, and those were our best years."
    voice = ScriptedVoice(replies={"tell": "My childhood was spent on a barge."})
    library = ScriptedLibrary(tmp_path / "library", voice)
    persona = library.build("meg", [write(f"Q: And?\n\nA: {said}")], speaker="A")
    assert (persona.ask(f"Tell me about {asked}.").text == said) is ("best" in asked)


def test_the_denial_that_answers_a_yes_or_no_is_kept(tmp_path, write):
    said = "I never owned one, but I steered a barge for years."
    voice = ScriptedVoice(replies={"tell": "I steered a barge for years."})
    library = ScriptedLibrary(tmp_path / "library", voice, entails=lambda *_: 1.0)
    persona = library.build("meg", [write(f"Q: And?\n\nA: {said}")], speaker="A")
    assert persona.ask("Did you have a barge?").text == said
    assert persona.ask("What did you steer?").text == "I steered a barge for years."


def test_a_lost_denial_is_refused_though_the_checker_passes_it(tmp_path, write):
    voice = ScriptedVoice(replies={"tell": "I learned to swim in the canal."})
    library = ScriptedLibrary(tmp_path / "library", voice, entails=lambda *_: 1.0)
    text = "Q: And?\n\nA: I never learned to swim in the canal."
    reply = library.build("meg", [write(text)], speaker="A").ask("Where did you learn to swim?")
    assert "never learned" in reply.text
    assert reply.trace["checks"][0]["fault"] == "leaves out a denial"


@pytest.mark.parametrize("mark", ["[inaudible]", "<text not clear>", "(two words illegible)"])
def test_a_sentence_with_lost_words_is_left_out_of_a_story(tmp_path, write, mark):
    text = INTERVIEW.replace("What else can I tell you about it?", f"We used to {mark} on Sundays.")
    persona = ScriptedLibrary(tmp_path / "library").build("meg", [write(text)], speaker="A")
    told = persona.ask("Tell me about your childhood.").text
    assert "barge" in told and "coal" in told and "Sundays" not in told


def test_lost_words_are_spoken_as_a_gap(tmp_path, write):
    text = "Q: And?\n\nA: [Illegible] I sold the barge to a man from [name unclear]."
    persona = ScriptedLibrary(tmp_path / "library").build("meg", [write(text)], speaker="A")
    reply = persona.ask("Who did you sell the barge to?")
    assert reply.text == "I sold the barge to a man from…"
    assert "[name unclear]" in reply.citations[-1].quote


def _pointing_at(key):
    return lambda *asked: [replace(each, key=key) for each in scripted.read(*asked)]
