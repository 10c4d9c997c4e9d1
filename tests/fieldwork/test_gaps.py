import json

import pytest

from tests.noted import Noted
from thinkpersona.agent.reply import Reply

TORTOISE = "Did you ever keep a tortoise?"


@pytest.fixture
def gaps(run, rosa):
    return lambda: json.loads(run("gaps", "rosa", "--json")[1])


@pytest.fixture
def asked_in_vain(library):
    def save(*questions):
        for question in questions:
            library.catalog.chats("rosa").add(
                "a", Reply(question=question, text="", verdict="unknown")
            )

    return save


def test_topics_without_a_story_are_asked_unless_they_came_to_nothing(rosa, gaps):
    noted = Noted(rosa)
    noted.story("Cork", "Cork", "origins")
    noted.story("No.", "No", "love", worth=0.0)
    noted.story("My boss", "The mill", "work")
    noted.person("My boss", "Mr. Haskell", "boss")
    noted.keep()
    found = gaps()
    assert {"love", "childhood"} <= set(found["topics"])
    assert not {"origins", "work"} & set(found["topics"])
    assert found["questions"][:2] == [
        "What was your childhood like?",
        "What do you remember about your boss, Mr. Haskell?",
    ]
    assert not [question for question in found["questions"] if "marry" in question]


def test_what_visitors_asked_in_vain_comes_first_and_once(gaps, asked_in_vain):
    capital, mother, father = (
        "What is the capital of Peru?",
        "Was your mum tall?",
        "was ur dad tall",
    )
    asked_in_vain(capital, mother, father, "did u ever keep a tortoise", TORTOISE)
    asked_in_vain("why?", "What did he say?", "Where did you grow up?", "Did you marry?")
    found = gaps()
    assert found["unanswered"] == [TORTOISE, capital, mother, father]
    assert found["questions"][:3] == [TORTOISE, mother, "Was your dad tall?"]


def test_once_answered_a_question_leaves_the_list_and_the_persona_answers(gaps, run, library):
    run("chat", "rosa", "--save", typed=f"{TORTOISE}\nWhere did you grow up?\n")
    assert gaps()["unanswered"] == [TORTOISE]
    out = run("interview", "rosa", "--turns", "1", typed="I kept a tortoise for ten years.\n")[1]
    assert TORTOISE in out
    found = gaps()
    assert (found["unanswered"], TORTOISE in found["questions"]) == ([], False)
    assert "ten years" in library.open("rosa").ask(TORTOISE).text


def test_forgetting_reaches_the_questions(gaps, asked_in_vain, library, rosa):
    asked_in_vain("What colour was the dust on your apron?", TORTOISE)
    assert len(gaps()["unanswered"]) == 2
    library.forget(
        "rosa", fact=next(f.id for f in rosa.runtime.store.facts() if f.relation == "left")
    )
    found = gaps()
    assert (found["unanswered"], "dust" in json.dumps(found)) == ([TORTOISE], False)


def test_a_damaged_chat_hides_no_other(gaps, asked_in_vain, library):
    asked_in_vain(TORTOISE)
    (library.catalog.chats("rosa").folder / "b.json").write_text("{")
    assert gaps()["unanswered"] == [TORTOISE]


def test_the_half_of_a_message_that_was_not_answered_counts(gaps, run):
    run("chat", "rosa", "--save", typed="Did you keep a tortoise, and where did you grow up?\n")
    assert gaps()["questions"][0] == "Did you keep a tortoise?"
