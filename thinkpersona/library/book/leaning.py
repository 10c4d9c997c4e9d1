"""Whether a sentence can be understood without what was said before it."""

import re

from thinkpersona.english import kinship, words

_OPENERS = r"\W*(?:(?:well|oh|so|and|but|okay|now|anyway|you know|I mean|I think)\b\W*)*"
_ASSENT = re.compile(
    rf"{_OPENERS}(?:yes|yeah|yep|no|nope|right|sure|exactly|absolutely)(?: \w+){{0,2}}[,.!]", re.I
)
_DEMONSTRATIVE = re.compile(rf"{_OPENERS}(?:it|that|this|those|these|they|or|because|why)\b", re.I)
_PERSONAL = re.compile(r"\b(?:he|him|his|she|her)\b", re.I)
_POINTING = re.compile(r"\b(?:it|that|this|those|there|then|they|them|their)\b", re.I)
_GOES_ON = re.compile(r"\W*(?:and|but|so|then|anyway|later|for (?:instance|example))\b", re.I)


def assents(text: str) -> bool:
    return _ASSENT.match(text) is not None


def leans(text: str) -> bool:
    """It opens on "yes" or "that", or has a "he" before anybody whom that could be."""
    pronoun = _PERSONAL.search(text)
    before = text[: pronoun.start()] if pronoun else ""
    unnamed = pronoun and not words.names(before) and not kinship.roles(before)
    return bool(unnamed or assents(text) or _DEMONSTRATIVE.match(text))


def points_back(text: str) -> bool:
    """It leans, or may."""
    return leans(text) or _POINTING.search(text) is not None


def goes_on(text: str) -> bool:
    return _GOES_ON.match(text) is not None


def is_of_self(text: str) -> bool:
    return bool(re.search(r"\b(?:I|[Ww]e|[Mm]y|me)\b", text))
