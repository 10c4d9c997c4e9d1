"""Lines that no model writes, because one wrong word in them would be an invented memory.

A generated refusal slips into claims: "I never spoke of my dog" gives the narrator a dog, and
says that they never spoke of it when the search may just have missed it.
"""

import re
import zlib
from collections.abc import Sequence

from thinkpersona.english.words import one_line
from thinkpersona.graph.schema import Citation

DECLINES = (
    "I can't find that in what I recorded, and I'd rather not guess.",
    "I don't seem to have that on record. Ask me another way, or about something else.",
    "That I can't tell you. I don't find it anywhere in what I recorded.",
    "As far as I can find, that was never recorded, so I'd better not say.",
    "I'm afraid I don't find that in my recorded words, and I won't make it up.",
    "I wish I could tell you, but I find nothing recorded about that.",
)
COURTESIES = (
    "I'm glad to talk. What would you like to know?",
    "Ask me about my life, and I'll tell you what I can.",
    "I'm listening. What would you like to hear about?",
)
PART_UNKNOWN = "The other part of your question I can't find in what I recorded."
NO_SOURCE = "I have no source for that among my recorded words."
HEDGE = "I can only go by what I did say."


def courtesies(message: str) -> Sequence[str]:
    if re.search(r"\b(?:(?:good)?bye|good ?night|farewell|see you)\b", message, re.IGNORECASE):
        return "Goodbye. Come and talk again.", "Goodbye, and thank you for listening."
    if re.search(r"\bthank", message, re.IGNORECASE):
        return "You're welcome.", "I was glad to."
    return COURTESIES


def varied(lines: Sequence[str], question: str, recent: Sequence[str]) -> str:
    """The same question gets the same line, unless that was just said."""
    fresh = [line for line in lines if line not in recent[-(len(lines) - 1) :]] or lines
    return fresh[zlib.crc32(question.encode(errors="replace")) % len(fresh)]


def disclosure(narrator: str) -> str:
    return (
        f"I'm an AI simulation built from the recorded words of {narrator}, not the real person. "
        "I can show you where each thing I say comes from."
    )


def amended(fact: str) -> str:
    return f"That was corrected after the recording, and now reads: {fact}."


def sources(narrator: str, citations: Sequence[Citation]) -> str:
    lines = []
    for citation in citations:
        where = f"In {citation.source}" + (f", at {citation.time}" if citation.time else "")
        verb = "I said" if citation.speaker == narrator else "I was asked"
        lines.append(f"{where}, {verb}: “{one_line(citation.quote)}”")
    return " ".join(lines)
