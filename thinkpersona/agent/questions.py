"""What the form of a message says about it, before any model is asked."""

import re

from thinkpersona.agent.prompts import Exchange
from thinkpersona.graph import words

_POINTS_BACK = re.compile(
    r"\b(?:he|him|his|she|her|it|its|they|them|their|that|those|this|these|there|then|else|more)\b"
    r"|^\W*(?:and|but|so|what about|how about)\b",
    re.IGNORECASE,
)


def may_follow_up(question: str) -> bool:
    """Whether the message could lean on the one before. Others are planned without history."""
    return _POINTS_BACK.search(question) is not None or len(words.content(question)) < 2


def standalone(question: str, argument: str, earlier: Exchange | None) -> str:
    """The question, with the words that its lookup borrowed from the exchange before.

    "When was that?" becomes "When was that (the mill fire)?", which a reader can answer.
    """
    if earlier is None:
        return question
    borrowable = words.content(" ".join(earlier)) - words.content(question)
    borrowed = [word for word in argument.split() if words.content(word) & borrowable]
    return f"{question.rstrip('?. ')} ({' '.join(borrowed)})?" if borrowed else question
