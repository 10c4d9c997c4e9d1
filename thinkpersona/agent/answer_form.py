"""Whether some words have the form that a question asks for."""

import re
from typing import Literal

from thinkpersona.english import words
from thinkpersona.graph import person

Wanted = Literal["reason", "number", "name"]

_ASKS: dict[Wanted, str] = {
    "reason": r"^(?:why|how come)\b|\bwhat (?:made|caused|led|prompted|was (?:the|my) reason)\b",
    "number": r"\bhow (?:many|much (?:did|money|was|were)|old)\b"
    r"|\b(?:what|which) (?:year|age|date|score)\b",
    "name": r"\b(?:what|which)\b.*\b(?:names? of|names?\W*$|called\W*$)"
    r"|\b(?:what|which) (?:city|town|country|state|street|hotel)\b",
}
_QUANTITY = re.compile(
    r"\b(?:one|once|twice|none|no|only|half|couple|dollar|penny|nickel|dime)\b", re.IGNORECASE
)
_REASON = re.compile(r"\b(?:because|cause|reason|in order|so that|on account of)\b", re.IGNORECASE)


def wanted(question: str) -> Wanted | None:
    asked = person.first_person(question)
    return next((kind for kind, form in _ASKS.items() if re.search(form, asked, re.I)), None)


def could_answer(question: str, key: str, sentence: str) -> bool:
    """A question for a number or a name needs evidence with one that the question didn't give."""
    match wanted(question):
        case "number":
            return bool(new_numbers(question, sentence) or _QUANTITY.search(sentence))
        case "name":  # A transcript without capitals gives no clue.
            return bool(new_names(question, key or sentence)) or sentence == sentence.lower()
    return True


def only_points(question: str, key: str, sentence: str) -> bool:
    """Whether the reader found the subject, but not yet the answer, which is mostly next to it."""
    if person.is_yes_no(question):
        return False
    if wanted(question) == "reason":
        return not _REASON.search(sentence)
    return words.coverage(key, question) > 0.5


def new_names(known: str, text: str) -> set[str]:
    # "So" lets the opening word count as a name.
    return words.names(f"So {text}") - set(words.tokens(known))


def new_numbers(known: str, text: str) -> set[str]:
    return words.numbers(text) - words.numbers(known)
