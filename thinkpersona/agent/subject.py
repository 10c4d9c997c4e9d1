"""Whether a passage is about what was asked. The reader overlooks a single word that differs."""

import re

from thinkpersona.agent.reader import Reading
from thinkpersona.english import kinship, narration, words
from thinkpersona.graph import person
from thinkpersona.graph.schema import Citation, Passage
from thinkpersona.tools.search import Search

_PLACE = 3  # words before, that make it the same place in a sentence
_SYNONYMS = 0.55
_RARE = 3  # passages; a name in more of them may go without saying
_NEAR = 800  # characters
_OF_YOU = re.compile(r"\b(?:did|do|were|are|have|had) you\b", re.IGNORECASE)
_OF_SPEECH = re.compile(r"\b(?:say|said|tell|told|ask|hear|learn|advi[cs]e)", re.IGNORECASE)
_ME = re.compile(r"\b(?:I|me|[Mm]y|[Ww]e|us|[Oo]ur)\b")
_OWN = re.compile(r"\b(?:my|our) (?:\w+ )?\w+", re.IGNORECASE)


def is_same(question: str, reading: Reading, search: Search) -> bool:
    passage, sentence = reading.passage, reading.sentence
    return (
        _same_names(question, passage, search)
        and _same_relative(question, passage, sentence, search)
        and not _is_anothers(question, reading)
        and all(
            float((search.embed(one) * search.embed(other)).sum()) >= _SYNONYMS
            for one, other in _swapped(question, passage.window)
        )
    )


def _same_names(question: str, passage: Passage, search: Search) -> bool:
    """Each name is in the record, and a rare one stands near the passage."""
    for name in words.names(question) - set(words.tokens(passage.speaker)):
        named = search.mentions(name, _RARE + 1)
        near = (
            p.source == passage.source and abs(p.span.start - passage.span.start) < _NEAR
            for p in named
        )
        if len(named) <= _RARE and not any(near):
            return False
    return True


def _same_relative(question: str, passage: Passage, sentence: Citation, search: Search) -> bool:
    """Not if the sentence is about another relative, or its "she" could be another."""
    asked, told = kinship.family(question), kinship.family(passage.window)
    if not asked or asked & told:
        return True
    named, around = (
        kinship.family(" ".join(_OWN.findall(t))) for t in (sentence.quote, passage.window)
    )
    if not named and not any(kinship.same_sex(one, other) for one in asked for other in around):
        return True
    known = search.entities(" ".join(asked))
    return any(entity in known for entity in search.entities(passage.window))


def _is_anothers(question: str, reading: Reading) -> bool:
    """Whether what is asked of the narrator is done by a "he", or by an "I" whom they quote."""
    if not _OF_YOU.search(question) or _OF_SPEECH.search(question):
        return False
    passage, sentence = reading.passage, reading.sentence
    said = [each for each in (passage.lead, *passage.sentences) if each]
    told = list(narration.as_self((each.quote for each in said), passage.speaker))
    mine = [bool(_ME.search(text)) for text in told]
    if any(mine) and not mine[said.index(sentence)] and re.match(r"(?:He|She) ", sentence.quote):
        return True
    # "Were you drunk?" is not answered by "the editor was drunk".
    if person.is_yes_no(question) and re.match(r"(?:the|he|she|they) \w+ \w+", reading.key):
        return bool(words.content(question) & words.content(reading.key))
    own = narration.unreported([each.quote for each in said])[said.index(sentence)]
    quoted_self = "i" in set(words.tokens(sentence.quote)) - set(words.tokens(own))
    return quoted_self and words.coverage(question, own) < words.coverage(question, sentence.quote)


def _swapped(question: str, window: str) -> list[tuple[str, str]]:
    """Words that stand in the same place: "taught you to swim" beside "taught me to row"."""
    asked, said = words.tokens(person.first_person(question)), words.tokens(window)
    absent = words.content(question) - words.content(" ".join([window, *words.names(question)]))
    places = {tuple(said[n - _PLACE : n]): said[n] for n in range(_PLACE, len(said))}
    return [
        (word, other)
        for n, word in enumerate(asked[_PLACE:], _PLACE)
        if words.stem(word) in absent
        and words.content(" ".join(asked[n - _PLACE : n]))
        and words.content(other := places.get(tuple(asked[n - _PLACE : n]), ""))
    ]
