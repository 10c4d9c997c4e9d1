"""Exact checks of names, people and numbers. A reader overlooks a single word that differs."""

import re

from thinkpersona.agent.weigh.finding import Evidence
from thinkpersona.english import kinship, words
from thinkpersona.graph.life import Statement
from thinkpersona.graph.schema import Citation

_RARE = 3  # passages; a name in more of them may go without saying
_NEAR = 900  # characters
_YOURS = re.compile(r"\byour \w+(?:,? (?:and|or) \w+)?", re.IGNORECASE)
_A_NAME = re.compile(r"\bwhat\b.*\bnames?\b", re.IGNORECASE)
_ANOTHERS = re.compile(r"\b(?:his|her|their) \w", re.IGNORECASE)


def stray_names(sentence: Citation, found: Evidence) -> set[str]:
    """The question's names that the record lacks, or has only far from this sentence."""
    asked, stray = found.question, set()
    for name in words.names(asked.text) - asked.borrowed - set(words.tokens(found.narrator)):
        named = found.search.mentions(name, _RARE + 1)
        near = (
            p.source == sentence.source and abs(p.span.start - sentence.start) < _NEAR
            for p in named
        )
        if len(named) <= _RARE and not any(near):
            stray.add(name)
    return stray


def times_another_event(sentence: Citation, found: Evidence) -> bool:
    """Whether a time was asked for, and none of the question's names stands by this one.

    To a reader, any year looks like the answer to "What year?".
    """
    asked = found.question
    names = words.names(asked.text) - asked.borrowed - set(words.tokens(found.narrator))
    told = found.life.around(sentence, 1)
    if asked.kind not in ("year", "length", "age") or not names or not told:
        return False
    passages = found.search.store.passages(list(dict.fromkeys(said.passage for said in told)))
    people = filter(None, (found.life.person(said.about) for said in told))
    known = " ".join([*(p.window for p in passages), *(person.name for person in people)])
    return names.isdisjoint(words.tokens(found.search.spelling.meant(known)))


def stray_numbers(sentence: Citation, found: Evidence) -> set[str]:
    """The question's numbers that neither stand near the sentence nor follow from it."""
    said = found.said(sentence)
    around = " ".join(each.told for each in found.life.around(sentence, 2))
    known = f"{around} {said.told} {said.when.year if said.when else ''}"
    asked = words.numbers(found.question.text)
    return asked & words.unsupported(found.question.text, known or sentence.quote)


def lacks_the_name(key: str, found: Evidence) -> bool:
    """Whether a name was asked for, and the words that answer hold none."""
    asks = _A_NAME.search(found.question.text)
    return bool(asks and key and not re.search(r"\b(?!I\b)[A-Z]", key))


def takes_part(said: Statement) -> bool:
    """Whether the narrator is in a sentence, whoever else it is about."""
    return bool({"i", "me", "we", "us"}.intersection(words.tokens(said.told)))


def is_of_another(sentence: Citation, found: Evidence) -> bool:
    """Whether the question is about one person, and the graph says the sentence is of another."""
    said, text = found.said(sentence), found.question.text
    if _ANOTHERS.search(text) or not (words.names(text) or _YOURS.search(text)):
        return False
    # In "How many sons did your father have?", only the father is the narrator's own.
    if len(kinship.roles(text)) > 1:
        text = " ".join(filter(kinship.roles, _YOURS.findall(text))) or text
    about, asked = found.life.person(said.about), found.search.people(text)
    if (
        about
        and asked
        and about not in asked
        and not (takes_part(said) and found.question.own > 0.8)
    ):
        is_own = kinship.roles(about.role) and kinship.roles(about.role) <= kinship.roles(text)
        return not is_own and not any(sentence in person.mentions for person in asked)
    wanted = kinship.family(text)
    told = kinship.family(f"{about.role if about else ''} {said.told}")
    return bool(about and wanted and told and not wanted & told)
