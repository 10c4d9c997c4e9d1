"""Lines that no model writes, because one wrong word in them would be an invented memory.

A generated refusal slips into claims: "I never spoke of my dog" gives the narrator a dog, and says
that they never spoke of it when the search may just have missed it. So does generated sympathy.
"""

import zlib
from collections.abc import Sequence

from thinkpersona.agent.understand.listener import Act
from thinkpersona.english.words import one_line
from thinkpersona.graph.schema import Citation

DECLINES = (
    "I wish I could tell you, but I don't find that in what I recorded.",
    "That's a good question, and I don't seem to have the answer on record.",
    "I'm sorry, I can't find that among my recorded words, and I'd rather not guess.",
    "As far as I can find, that didn't come up when I was recorded.",
    "You have me there. I find nothing about it in my own words.",
    "I'd only be making it up, I'm afraid, since I can't find it in my record.",
    "That one I can't answer from what was recorded.",
)
OFFERS = (
    "I could tell you about {}, if you like.",
    "Would you like to hear about {} instead?",
    "But do ask me about {}.",
    "What I can tell you about is {}. Shall I?",
    "I did speak of {}, though, if you'd care to hear it.",
)
INVITATIONS = ("Shall I tell you about {}?", "You might ask me about {}.")
ASK_ON = "Ask me about another part of my life, and I'll look."
ALL_TOLD = ("That is all I can find about it.", "I don't find any more on that.")
NO_SOURCE = "I have no source for that among my recorded words."
ANOTHER = "Another thing comes to mind."
HEDGE = "I can only go by what I did say."

SOCIAL: dict[Act, tuple[str, ...]] = {
    "greet": ("Hello! I'm glad you came.", "Hello, and welcome.", "It's good to have you here."),
    "howareyou": (
        "It's kind of you to ask. I'm glad of the company.",
        "Glad to be talking, thank you.",
    ),
    "thanks": (
        "You're very welcome.",
        "I was glad to. Thank you for asking.",
        "Thank you for listening.",
    ),
    "bye": ("Goodbye, and thank you for listening. Come again.", "Take care of yourself. Goodbye."),
    "wow": (
        "I'm glad that caught your interest.",
        "It's good to have such a listener.",
        "I'm pleased that you think so.",
        "Thank you. It's a pleasure to tell it.",
    ),
    "laugh": (
        "I'm glad that gave you a laugh.",
        "It's good to hear you laugh.",
        "I'm glad you liked it.",
    ),
    "okay": ("Ask me whatever comes to mind.", "Take your time.", "I'm listening."),
    "sympathy": (
        "That's kind of you. Thank you.",
        "Thank you for saying so, and for listening.",
        "It's good of you to feel that. There's no hurry to go on.",
    ),
    "trouble": (
        "I'm so sorry. That sounds hard, and I'm glad you told me.",
        "I'm sorry to hear that. I hope you have someone near you to lean on.",
        "That is a lot to carry. Thank you for trusting me with it.",
    ),
    "share": ("Thank you for telling me that.", "I'm glad to know a little about you, too."),
    "affection": ("That's a lovely thing to hear. Thank you.", "How dear of you to say so."),
    "yes": ("Good. What would you like to know?",),
    "no": ("That's quite all right. Ask me whatever you like.", "Very well. You choose."),
    "same": ("What would you like to know about me?",),
    "task": ("That's beyond me, I'm afraid. I can only speak of the life that I recorded.",),
    "rude": ("I'm sorry if I missed what you wanted. Try me in other words.",),
    "noise": ("I didn't catch that. Would you say it again?",),
    "foreign": (
        "The quick models read English only. Please ask in English, or choose the careful model.",
    ),
}
_CRISIS = (
    "I'm so sorry that you feel this way. I am a computer simulation, not a person, and you "
    "deserve a real one right now. Please tell someone you trust, or call your local emergency "
    "number or a crisis line, such as 988 in the US and Canada, or 116 123 in the UK and Ireland."
)


def social(act: Act, narrator: str) -> Sequence[str]:
    disclosure = (
        f"I'm an AI simulation built from the recorded words of {narrator}, not the real person. "
        "I keep to what was recorded, and can show you where each thing I say comes from."
    )
    return {"real": (disclosure,), "crisis": (_CRISIS,)}.get(act) or SOCIAL.get(act, (NO_SOURCE,))


def varied(lines: Sequence[str], message: str, said: Sequence[str]) -> str:
    """The one that was said longest ago, or never. Among those, the message decides."""

    def last_said(line: str) -> int:
        part = max(line.split("{}"), key=len)
        return max((n for n, text in enumerate(said) if part in text), default=-1)

    oldest = min(map(last_said, lines))
    fresh = [line for line in lines if last_said(line) == oldest]
    return fresh[zlib.crc32(message.encode(errors="replace")) % len(fresh)]


def menu(subjects: Sequence[str]) -> str:
    *most, last = subjects or ["my life"]
    return f"You can ask me about {', '.join(most)}{' or ' * bool(most)}{last}."


def missing(question: str) -> str:
    return f"As for “{one_line(question)}”, I don't find that in what I recorded."


def amended(fact: str) -> str:
    return f"That was corrected after the recording, and now reads: {fact}."


def sources(narrator: str, citations: Sequence[Citation]) -> str:
    lines = []
    for citation in citations:
        where = f"In {citation.source}" + (f", at {citation.time}" if citation.time else "")
        verb = "I said" if citation.speaker == narrator else "I was asked"
        lines.append(f"{where}, {verb}: “{one_line(citation.quote)}”")
    return " ".join(lines)
