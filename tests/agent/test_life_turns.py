"""Turns that speak from the graph's stories, people and life course, on scripted models."""

from dataclasses import replace

import pytest

from tests import scripted
from tests.noted import Noted
from tests.scripted import ScriptedLibrary, ScriptedVoice
from thinkpersona.agent.conversation import Conversation
from thinkpersona.agent.prompts import Exchange
from thinkpersona.agent.reply import Reply
from thinkpersona.graph.life import When

INTERVIEW = """\
Q: And as a girl?

A: I was born in 1931. My childhood was spent on a barge. We carried coal up the river. \
The winters froze us in. Father broke the ice with an oar. Mother dried our socks on the stove. \
The lock keeper threw us apples every autumn morning without fail.

Q: And afterwards?

A: I sold buttons in a shop. I drove the school bus from 1955 to 1985. I kept bees for a farmer.

Q: Anyone else?

A: Sam Pike was my cousin. He climbed the church tower.
"""


@pytest.fixture
def meg(library, write):
    persona = library.build("meg", [write(INTERVIEW)], speaker="A")
    noted = Noted(persona)
    noted.story("I was born", "The barge", "childhood")
    noted.story("I sold buttons", "Three jobs", "work")
    noted.story("Sam Pike", "The tower", "relatives")
    noted.period("buttons", "job", "sold buttons")
    noted.period("school bus", "job", "drove the school bus", start=1955, end=1985)
    noted.period("kept bees", "job", "kept bees")
    noted.person("Sam Pike", "Sam Pike", "cousin")
    noted.sentence("church tower", about="Sam Pike", antecedent=noted.cited("Sam Pike"))
    noted.sentence("school bus", when=When(year=1955, how="said"))
    noted.keep()
    born = When(year=1931, how="said", basis=(noted.cited("I was born"),))
    persona.runtime.store.set_life(
        replace(persona.runtime.store.life(), born=born), persona.runtime.store.edition
    )
    return persona


def talk(persona, *messages):
    history = []
    for message in messages:
        history.append(persona.ask(message, history=history))
    return history


def test_tell_me_more_goes_on_and_never_repeats(meg):
    history = talk(meg, "Tell me about your childhood.", *["Tell me more."] * 5)
    told = " ".join(reply.text for reply in history)
    assert "barge" in history[0].text and history[1].verdict == "stated"
    assert {told.count(word) for word in ("barge", "coal", "apples", "buttons", "tower")} == {1}
    assert history[-1].verdict == "unknown"


def test_a_miss_offers_a_recorded_subject_and_yes_takes_it_up(meg):
    miss, taken = talk(meg, "What was your first car?", "Yes please.")
    assert (miss.verdict, miss.suggestions[0]) == ("unknown", "What was your childhood like?")
    assert "my childhood" in miss.text and "barge" in taken.text
    assert miss.suggestions[0] not in taken.suggestions


def test_a_list_is_whole_and_in_the_order_lived(meg):
    reply = meg.ask("What were all your jobs?")
    assert reply.text.index("buttons") < reply.text.index("bus") < reply.text.index("bees")
    assert reply.trace["calls"][0]["name"] == "life_course"


def test_what_came_before(meg):
    text = meg.ask("What came before you drove the school bus, of your jobs?").text
    assert "buttons" in text and "bees" not in text


def test_an_age_is_worked_out_and_cites_both_years(meg):
    reply = meg.ask("How old were you when you drove the school bus?")
    cited = " ".join(citation.quote for citation in reply.citations)
    assert "about 24" in reply.text and "1931" in cited and "1955" in cited


def test_anothers_deed_is_given_back_to_them(meg):
    reply = meg.ask("When did you climb the church tower?")
    assert reply.verdict == "corrected" and "my cousin Sam Pike, not me" in reply.text


def test_what_about_you_takes_the_question_put_to_another(meg):
    overheard = Exchange("Where were you born?", "In Cork.")
    assert "1931" in meg.runtime.agent().respond("What about you?", [], overheard=overheard).text


def test_an_answer_that_was_told_already_is_cut_to_its_clause(library, write):
    said = "We left the barge in a hard winter, and I was taken on at the brickworks."
    persona = library.build("meg", [write(f"Q: And then?\n\nA: {said}\n")], speaker="A")
    first, again = talk(persona, "When did you leave the barge?", "Where were you taken on?")
    assert (first.text, again.text) == (said, "I was taken on at the brickworks.")
    assert again.citations == first.citations


@pytest.mark.parametrize(("kind", "verdict"), [("What year", "unknown"), ("Why", "stated")])
def test_a_year_is_not_taken_from_an_event_that_lacks_the_questions_name(
    library, write, kind, verdict
):
    text = "Q: And?\n\nA: I know Hull.\n\n" * 5 + "Q: And?\n\nA: It rained. It snowed.\n\n" * 2
    text += "Q: And?\n\nA: I bought the red barge in 1950.\n"
    persona = library.build("meg", [write(text)], speaker="A")
    assert persona.ask(f"{kind} was the red barge bought in Hull?").verdict == verdict


@pytest.mark.parametrize("question", ["Who begged for soup?", "Which cousin begged for soup?"])
def test_the_graphs_guess_at_a_pronoun_is_never_spoken_as_a_fact(tmp_path, write, question):
    voice = ScriptedVoice(replies={"tell": "My cousin Sam Pike begged for soup."})
    text = "Q: Who?\n\nA: Sam Pike was my cousin.\n\nQ: And?\n\nA: Somebody begged for soup.\n"
    library = ScriptedLibrary(tmp_path / "library", voice, entails=lambda *_: 1.0)
    noted = Noted(persona := library.build("meg", [write(text)], speaker="A"))
    noted.person("Sam Pike", "Sam Pike", "cousin")
    noted.sentence("begged", about="Sam Pike")
    noted.keep()
    reply = persona.ask(question)
    assert reply.text == "Somebody begged for soup."
    assert "not in the evidence" in reply.trace["checks"][0]["fault"]


def test_a_thing_that_the_record_returns_to_has_its_story(tmp_path, write):
    def unsure(question, lines):
        return [replace(each, answers=-9.0) for each in scripted.read(question, lines)]

    text = "Q: And?\n\nA: I steered the barge.\n\nQ: So?\n\nA: We sold the barge and the mule.\n"
    library = ScriptedLibrary(tmp_path / "library", read=unsure)
    persona = library.build("meg", [write(text)], speaker="A")
    assert "barge" in persona.ask("Tell me about the barge.").text
    assert persona.ask("Tell me about the mule.").verdict == "unknown"


def test_a_follow_up_goes_back_for_a_thing_and_not_for_a_verb():
    said = (("What was the barge like?", "It was damp."), ("What was your job?", "I kept bees."))
    replies = [Reply(question=question, text=text, verdict="stated") for question, text in said]
    assert Conversation(replies).followed("Did you like it?") is replies[1]
    assert Conversation(replies).followed("Who owned that barge?") is replies[0]


@pytest.mark.parametrize(
    ("who", "question", "told"),
    [
        ("Sam Pike", "When did you climb the tower?", "my cousin Sam Pike, not me"),
        ("He", "Has Pike climbed the tower?", "Sam Pike climbed"),
    ],
)
def test_a_name_or_a_tie_from_the_graph_is_cited(tmp_path, write, who, question, told):
    text = f"Q: Who?\n\nA: Sam Pike was my cousin.\n\nQ: And?\n\nA: {who} climbed the tower.\n"
    voice = ScriptedVoice(replies={"tell": "Sam Pike climbed the tower."})
    library = ScriptedLibrary(tmp_path / "library", voice, entails=lambda *_: 1.0)
    noted = Noted(persona := library.build("meg", [write(text)], speaker="A"))
    noted.person("Sam Pike", "Sam Pike", "cousin")
    noted.sentence("climbed", about="Sam Pike")
    noted.keep()
    reply = persona.ask(question)
    assert told in reply.text
    assert "Sam Pike was my cousin." in [each.quote for each in reply.citations]


@pytest.mark.parametrize("mark", ["[my cousin Sam Pike]", "[said by me]"])
def test_a_mark_that_the_model_copies_is_not_spoken(meg, mark):
    meg.runtime.models().chat.replies["tell"] = f"{mark} He climbed the church tower."
    reply = meg.ask("Who climbed the church tower?")
    assert reply.trace["checks"][0] == {"sentence": "He climbed the church tower.", "fault": None}
    assert "[" not in reply.text
