"""What an interviewer might ask about: the graph's gaps, and what it already holds."""

import random
import re
from collections.abc import Iterator
from typing import NamedTuple

from thinkpersona.english import words
from thinkpersona.graph import person
from thinkpersona.graph.schema import Fact
from thinkpersona.graph.store import Record

# A life history's usual topics: the words that show one was covered, and its plainest question.
_TOPICS = (
    ("birthplace", "born birthplace", "Where and when were you born?"),
    ("mother", "mother mom mama", "What was your mother like?"),
    ("father", "father dad papa", "What did your father do for a living?"),
    ("brothers and sisters", "brother sister", "Did you have brothers or sisters?"),
    ("grandparents", "grandmother grandfather grandparents", "Who were your grandparents?"),
    ("childhood home", "childhood grew", "What was your childhood home like?"),
    ("childhood games", "games toys played", "What games did you play as a child?"),
    ("school", "school teacher", "Who was your favourite teacher at school?"),
    ("first job", "job hired wages", "What was your first job?"),
    ("closest friend", "friend", "Who has been your closest friend?"),
    ("marriage", "married wedding husband wife", "Did you ever marry?"),
    ("children", "son daughter children", "Did you have any children?"),
    ("faith", "church religion faith pray", "What part has faith played in your life?"),
    ("holidays", "holiday birthday festival", "How did your family celebrate holidays?"),
    ("favourite food", "cook meal food", "What is your favourite meal?"),
    ("music", "music song sing", "What music do you love?"),
    ("pets", "dog cat pet", "Did you ever keep a pet?"),
    ("pastimes", "hobby pastime leisure", "What do you do for pleasure?"),
    ("travel", "travel trip abroad", "What is the farthest you have travelled?"),
    ("illness", "ill sick hospital", "Have you ever been seriously ill?"),
    ("hardest time", "hardest hardship grief", "What was the hardest time of your life?"),
    ("proudest moment", "proud proudest", "What are you proudest of?"),
    ("regrets", "regret", "Is there anything that you regret?"),
    ("advice", "advice lesson", "What advice would you give the young?"),
)
_COVERED = 3  # passages
_ELSEWHERE = ("Lisbon", "Winnipeg", "Tucson", "Adelaide", "Hartley", "Okonkwo", "Lindqvist")


class Lead(NamedTuple):
    topic: str  # empty to follow up the last answer
    plain: str  # the question to ask if the model offers no sound one
    known: str = ""  # what the record says of it


OPENING = Lead("their life", "Tell me about yourself.")
FOLLOW_UP = Lead("", "Tell me more about that.")


def untold(record: Record | None) -> list[Lead]:
    """The topics that the record hardly touches, the least touched first."""
    counted = [
        (len(record.matching("passages", cues, _COVERED)) if record else 0, Lead(topic, plain))
        for topic, cues, plain in _TOPICS
    ]
    return [lead for count, lead in sorted(counted, key=lambda c: c[0]) if count < _COVERED]


def loose_ends(record: Record) -> Iterator[Lead]:
    """Decisions that have no reason, and people who were only named."""
    for fact in record.facts():
        if fact.kind == "decision" and fact.head == "I" and not fact.because:
            told = person.second_person(fact.sentence)
            yield Lead(f"the reason {told}", f"You said that {told}. Why was that?", fact.quote)
    for entity in record.entities():
        if entity.kind == "person" and len(entity.facts) == 1:
            yield Lead(entity.name, f"What do you remember about {entity.name}?")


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
