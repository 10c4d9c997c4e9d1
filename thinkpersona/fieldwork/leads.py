"""What an interviewer might ask about: the graph's gaps, and what it already holds."""

import random
import re
from collections.abc import Iterator
from typing import NamedTuple

from thinkpersona.english import kinship, words
from thinkpersona.graph import person
from thinkpersona.graph.life import ON_TOPIC, Life
from thinkpersona.graph.schema import Fact
from thinkpersona.graph.store import Record
from thinkpersona.graph.topics import TOPICS
from thinkpersona.tools.shown import shown

# A visitor's wording of these takes too much for granted, or earns only a word in reply.
_BETTER_ASKED = {
    "origins": "Where and when were you born, and where did your family come from?",
    "siblings": "Did you have brothers or sisters? What were they like?",
    "relatives": "Which of your grandparents, aunts or uncles do you remember best?",
    "home": "Describe a home that you remember well.",
    "colleagues": "Who stands out among the people you worked with?",
    "retirement": "Have you stopped working? What has that been like?",
    "love": "Did you ever marry, or fall in love? How did you meet?",
    "children": "Did you have children? What would you like to tell of them?",
    "friends": "Who has been your closest friend, and how did you meet?",
    "loss": "Have you lost someone close to you? What would you like remembered of them?",
    "danger": "Were you ever in danger? What happened?",
    "humour": "What is the funniest thing that ever happened to you?",
    "food": "Which meals do you remember best, and who made them?",
    "fame": "Did you ever meet anyone famous? What were they like?",
    "prejudice": "Did you see people treated unfairly? What happened?",
    "animals": "Did you ever keep animals? Which do you remember best?",
}
_ELSEWHERE = ("Lisbon", "Winnipeg", "Tucson", "Adelaide", "Hartley", "Okonkwo", "Lindqvist")


class Lead(NamedTuple):
    topic: str  # empty to follow up the last answer
    plain: str  # the question to ask if the model offers no sound one
    known: str = ""  # what the record says of it
    verbatim: bool = False  # it is a visitor's, so no model rewords it


OPENING = Lead("their life", "Tell me about yourself.")
FOLLOW_UP = Lead("", "Tell me more about that.")


def storyless(record: Record | None) -> list[str]:
    """The topics that have no story."""
    life = record.life() if record else Life()
    told = {topic for story in life.stories for topic in story.subjects}
    told |= {"origins"} if life.born and life.born.how == "said" else set()
    return [topic for topic in TOPICS if topic not in told]


def untold(record: Record | None) -> list[Lead]:
    """The same, less those that were raised and came to nothing, as by "No, I never married"."""
    raised = set(_raised(record)) if record else set()
    return [
        Lead(
            person.second_person(TOPICS[topic].subject.replace("I'm", "I am")),
            _BETTER_ASKED.get(topic, TOPICS[topic].question),
        )
        for topic in storyless(record)
        if topic not in raised
    ]


def _raised(record: Record) -> Iterator[str]:
    life = record.life()
    for passage in record.passages():
        if passage.asked and (said := life.statement(passage.sentences[0])):
            yield from (topic for topic, chance in said.topics.items() if chance >= ON_TOPIC)


def loose_ends(record: Record) -> Iterator[Lead]:
    """People close to the narrator who were only mentioned, and decisions that have no reason."""
    for who in record.life().people:
        near = kinship.is_single(who.role) or (who.name and who.role and "'s " not in who.role)
        if near and len(who.mentions) <= 1:
            called = f"your {who.role}" + f", {who.name}" * bool(who.name)
            yield Lead(called, f"What do you remember about {called}?")
    for fact in shown(record, (fact for fact in record.facts() if fact.kind == "decision")):
        if fact.head == "I" and not fact.because and "because" not in words.tokens(fact.quote):
            told = person.second_person(fact.sentence)
            yield Lead(f"the reason {told}", f"You said that {told}. Why was that?", fact.quote)


def recorded(fact: Fact) -> Lead:
    topic = person.second_person(fact.tail if fact.head == "I" else fact.head)
    return Lead(topic, f"Tell me about {topic}.", f"{fact.sentence}.")


def falsified(fact: Fact, rng: random.Random) -> tuple[str, str] | None:
    """A question that has one of the fact's names or numbers wrong, and the true one."""
    told = f"{fact.head} {fact.relation} {fact.tail} {fact.when * (fact.when not in fact.tail)}"
    match = re.search(r"\b\d{1,4}\b(?![,.]\d)|(?<= )[A-Z][a-z]+(?: [A-Z][a-z]+)*\b(?!\.)", told)
    if fact.head != "I" or not match or words.negated(told):
        return None
    true = match.group()
    others = [name for name in _ELSEWHERE if name not in fact.quote]
    false = str(int(true) + rng.randint(3, 9)) if true.isdecimal() else rng.choice(others)
    return f"Is it true that {person.second_person(told.replace(true, false).strip())}?", true
