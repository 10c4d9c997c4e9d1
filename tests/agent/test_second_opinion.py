"""A prompted model beside the encoders: it rates their excerpts, and vouches for a rewording."""

from dataclasses import replace
from typing import Any

import pytest
from langchain_core.messages import AIMessage
from langchain_core.outputs import ChatGeneration, ChatResult

from tests import scripted
from tests.scripted import OtherModel, ScriptedLibrary

INTERVIEW = """\
Q: And the boat?

A: My uncle sold the boat to a dealer in Dover.

Q: Anything else?

A: The boat fetched ninety pounds.
"""
PRICE = "What did the boat go for?"


class Opinionated(OtherModel):
    """It speaks `pieces`, rates by a word of the excerpt, and has one word on any rewording."""

    pieces: list[str] = [""]  # noqa: RUF012
    ratings: Any = None
    compares: str = "Changed"

    def _generate(self, messages, stop=None, run_manager=None, **kwargs):
        asked = messages[-1].text
        rated = (point for word, point in (self.ratings or {}).items() if word in asked)
        text = next(rated, "3") if asked.startswith("Excerpt:") else self.compares
        return ChatResult(generations=[ChatGeneration(message=AIMessage(text))])


@pytest.fixture
def built(tmp_path, write):
    def build(sold=6.0, fetched=3.0, **models):
        def read(question, lines):
            return [
                replace(each, answers=sold if "sold" in each.sentence.quote else fetched, key="")
                for each in scripted.read(question, lines)
            ]

        library = ScriptedLibrary(tmp_path / "library", read=read, rerank=lambda *_: 0, **models)
        return library.build("meg", [write(INTERVIEW)], speaker="A")

    return build


def test_a_runner_up_that_answers_takes_the_place_of_the_readers_choice(built):
    persona, model = built(), Opinionated(ratings={"dealer": "0"})
    reply = persona.ask(PRICE, model=model)
    assert (reply.text, reply.trace["reader"]) == ("The boat fetched ninety pounds.", "both")
    assert "dealer" in persona.ask(PRICE, model=model, reader="local").text


@pytest.mark.parametrize(
    ("read", "rating", "verdict"),
    [(5, "0", "unknown"), (5, "3", "stated"), (1.5, "3", "stated"), (-4, "3", "unknown")],
)
def test_neither_the_reader_nor_the_model_decides_alone(built, read, rating, verdict):
    persona = built(sold=read, fetched=-9)
    assert persona.ask(PRICE, model=Opinionated(ratings={"dealer": rating})).verdict == verdict


@pytest.mark.parametrize(("read", "verdict"), [(6, "stated"), (1.5, "unknown")])
def test_the_reader_decides_for_a_model_that_gives_no_rating(built, read, verdict):
    model = Opinionated(ratings={"boat": "What a lovely boat."})
    assert built(sold=read, fetched=-9).ask(PRICE, model=model).verdict == verdict


REWORDED = "My uncle passed the boat to a trader in Dover."


@pytest.mark.parametrize(
    ("said", "entailed", "compares", "reader", "spoken"),
    [
        (REWORDED, 0.99, "Same", None, True),
        (REWORDED, 0.99, "Changed", None, False),
        (REWORDED, 0.99, "Who can say?", None, False),
        (REWORDED, 0.9, "Same", None, False),
        (REWORDED, 0.99, "Same", "local", False),
        ("A Dover dealer sold the boat to my uncle.", 0.99, "Same", None, False),
        (REWORDED.replace("Dover", "Calais"), 0.99, "Same", None, False),
        (REWORDED.replace("uncle", "father"), 0.99, "Same", None, False),
    ],
)
def test_a_rewording_needs_both_opinions_and_the_exact_checks(
    built, said, entailed, compares, reader, spoken
):
    persona = built(fetched=-9, entails=lambda *_: entailed)
    model = Opinionated(pieces=[said], compares=compares)
    reply = persona.ask("Who had the boat in the end?", model=model, reader=reader)
    assert reply.text == (said if spoken else "My uncle sold the boat to a dealer in Dover.")


GOAT = "We kept a goat on the deck for its milk, and the inspector never knew."


@pytest.mark.parametrize(
    ("first", "spoken"),
    [
        ("We kept a goat on the deck for its milk.", None),
        ("We kept a goat on the deck in Calais.", GOAT),
    ],
)
def test_a_sentence_that_the_model_breaks_up_is_told_whole(tmp_path, write, first, spoken):
    def read(question, lines):
        return [replace(each, key="", answers=9) for each in scripted.read(question, lines)]

    library = ScriptedLibrary(tmp_path / "library", read=read, entails=lambda *_: 1)
    persona = library.build("meg", [write(f"Q: And?\n\nA: {GOAT}")], speaker="A")
    draft = f"{first} The inspector never knew."
    reply = persona.ask("Did the inspector know?", model=Opinionated(pieces=[draft]))
    assert reply.text == (spoken or draft)
