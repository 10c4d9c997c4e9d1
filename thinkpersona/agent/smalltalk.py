"""Talk that claims nothing. It has no evidence to be checked against, so it has a vocabulary."""

import re

from thinkpersona.english import words

_COURTESY = words.content(
    """afraid afternoon ahead alright answer anything anytime anyway appreciate ask away awesome
    beginning best better beyond bye call care certainly chat cheers company conversation cool
    course curious day dear decline delighted drop enjoy enough evening fair fascinating fine
    friend fun glad good goodbye goodnight great happy hear hello help hey hi hmm honest hope
    indeed instead interesting kind kindly know later leave let life like likewise listen
    listening lot lovely luck ma make many meet memories mighty mind morning nice night oblige
    ok okay outside pass please pleased pleasure question ready remember request right see share
    sir sit something soon sorry start stay stick stop story sure take talk tell thank thanks
    thing think time today try understand visit want way welcome whatever whenever wish
    wonderful wow"""
)


_ABOUT_THE_PAST = re.compile(
    r"\b(?:did|were|was|have|had) (?:you|your)\b|\b(?:who|where|when|why|which)\b.*\byour?\b"
    r"|\bwhat\b.*\byour\b|\btell me about\b",
    re.IGNORECASE,
)
_GREETS = re.compile(
    r"\b(?:hello|hi|hey|thanks?|bye|good(?:bye| ?(?:morning|afternoon|evening|night)))\b"
    r"|\bhow are you\b",
    re.IGNORECASE,
)
_INVITES = re.compile(r"\b(?:tell|more|story|remember|why|who|when|where)\b", re.IGNORECASE)
_CLAIMS = re.compile(r"\b(?:I|we) (?:was|were|had|did|never|went|used to|always)\b", re.IGNORECASE)


def is_courtesy(text: str, allowed: str = "") -> bool:
    """Whether the text holds nothing but everyday courtesies and the `allowed` words."""
    return not _CLAIMS.search(text) and words.content(text) <= _COURTESY | words.content(allowed)


def needs_lookup(message: str, narrator: str) -> bool:
    """Whether a message that the planner took for small talk may ask about the life after all."""
    asks = "?" in message and not is_courtesy(message, narrator)
    return asks or _ABOUT_THE_PAST.search(message) is not None


def is_greeting(message: str, narrator: str) -> bool:
    """Small talk so plain that no planner need be asked."""
    plain = is_courtesy(message, narrator) and not needs_lookup(message, narrator)
    return plain and _GREETS.search(message) is not None and not _INVITES.search(message)
