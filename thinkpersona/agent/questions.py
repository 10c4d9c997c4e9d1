"""What the form of a message says about it, before any model is asked."""

import re

from thinkpersona.agent.prompts import Exchange
from thinkpersona.english import words
from thinkpersona.graph import person

_POINTS_BACK = re.compile(
    r"\b(?:he|him|his|she|her|it|its|they|them|their|that|those|this|these|there|then|else|more)\b"
    r"|^\W*(?:and|but|so|what about|how about)\b",
    re.IGNORECASE,
)
_SECOND_PART = re.compile(
    r"(?:,| and|, and|;) (?<=and )(?=(?:(?:in|at|to|for|with) )?"
    r"(?:wh(?:at|o|om|ich|ere|en|y)|how) \w)"
    r"|(?<=\?) +(?=\S.*\?)",
    re.IGNORECASE,
)
_OPEN = re.compile(
    r"\b(?:tell (?:me|us) (?:\w+ ){0,3}about|tell (?:me|us) more|talk about|describe"
    r"|(?:walk|take) me through"
    r"|(?:remember|recall) (?:about|of)|what happened|(?:was|were|is|are) .{1,40} like\b"
    r"|what (?:were|did) you do(?:ing)? (?:in|between|during|from))",
    re.IGNORECASE,
)
_GENERIC = words.content(
    "tell talk describe walk take remember recall happen like life time bit little please story "
    "day year between anything something memorable memory experience early thing next"
)
# Themes that people ask about in words that a narrator hardly uses.
_THEMES = {
    "childhood grow kid young youth child": "born grew child childhood boy girl kid",
    "family parent": "mother father brother sister parent family",
    "work job career living": "work job hired career",
    "education school schooling": "school college university teacher",
    "marriage wedding": "married wedding husband wife",
}
_OPINION = re.compile(
    r"\b(?:would|should|advice|advise|opinion|do you (?:think|feel|believe|prefer)|if you)\b", re.I
)
_SOURCES = re.compile(
    r"\b(?:where|when) (?:exactly )?did you say (?:that|this|so|it)\W*$"
    r"|\b(?:what(?:['’]s| is| are)|show me) (?:your|the) (?:sources?|exact words)"
    r"\W*(?:for that\W*)?$"
    r"|\bdid you really say (?:that|this|so)\W*$",
    re.IGNORECASE,
)
_MACHINE = (
    r"(?:an? )?(?:a\.?i\.?|(?:chat|ro)?bot|computer|machine|simulation|program|language model)"
)
_GENUINE = r"(?:real|human|alive|a (?:real |living )?(?:person|human(?: being)?))"


def is_open(question: str) -> bool:
    """Whether the message asks for a story, which no single span answers."""
    return _OPEN.search(question) is not None


def topic(question: str) -> set[str]:
    """What an open question is about; empty for "Tell me about yourself"."""
    return {word for word in words.content(question) - _GENERIC if not word[0].isdigit()}


def theme(subject: set[str]) -> set[str]:
    """The words that a narrator would use for a broad topic such as "childhood"."""
    found = (said for asked, said in _THEMES.items() if subject and subject <= words.content(asked))
    return words.content(next(found, ""))


def asks_opinion(question: str) -> bool:
    return _OPINION.search(question) is not None


def asks_sources(question: str) -> bool:
    return _SOURCES.search(question) is not None


def asks_if_real(question: str, narrator: str) -> bool:
    own = "|".join(re.escape(part) for part in narrator.split())
    self = rf"(?:her|him|you|(?:(?:{own}) ?)+|my \w+|grandm\w+|grandp\w+)"
    pattern = (
        rf"\b(?:are (?:you|u)|you['’]?re|you are|is (?:this|that|it)"
        r"|am i (?:talking|speaking) (?:to|with)) "
        rf"(?:not |just |only |really |actually |truly |even |still |the real |the actual )*"
        rf"(?:{_MACHINE}|{_GENUINE}|{self})\s*(?:[?,.!]|$|or\b)|\bwho are you\W*$"
    )
    return re.search(pattern, question, re.IGNORECASE) is not None


def parts(question: str) -> list[str]:
    """The two questions of "Where did you work, and who hired you?", or else the one."""
    found = [part.strip(" ,") for part in _SECOND_PART.split(question, maxsplit=1)]
    whole = all(len(part.split()) >= 3 for part in found) and words.content(found[0])
    if len(found) < 2 or not whole or not _asks(found[0]):
        return [question]
    return [f"{part.rstrip('?')}?" for part in found]


def _asks(text: str) -> bool:
    asked = person.first_person(text)
    return person.is_yes_no(text) or re.match(r"(?:\w+ )?(?:wh|how)", asked, re.I) is not None


def may_follow_up(question: str) -> bool:
    """Whether the message could lean on the one before. Others are planned without history."""
    size, points = len(words.content(question)), _POINTS_BACK.search(question)
    # Late in a long question, a pronoun mostly means something in the question itself.
    early = points and (size < 4 or len(words.content(question[: points.start()])) < 2)
    return bool(early) or size < 2


def standalone(question: str, argument: str, earlier: Exchange | None) -> str:
    """The question, with the words that its lookup borrowed from the exchange before.

    "When was that?" becomes "When was that (the mill fire)?", which a reader can answer.
    """
    if earlier is None:
        return question
    borrowable = words.content(" ".join(earlier)) - words.content(question)
    borrowed = [word for word in argument.split() if words.content(word) & borrowable]
    return f"{question.rstrip('?. ')} ({' '.join(borrowed)})?" if borrowed else question


def own_words(question: str) -> str:
    """Without what `standalone` added, which is only a guess."""
    return re.sub(r" \([^()]*\)(?=\?$)", "", question)


def in_context(question: str, earlier: Exchange | None) -> str:
    """A query for a follow-up that no model resolved: it borrows from the question before."""
    if earlier is None or len(words.content(question)) > 3:
        return question
    return f"{question} {earlier.question.rstrip('?.')}"
