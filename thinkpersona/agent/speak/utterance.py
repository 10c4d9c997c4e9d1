"""A model's stream, parted into its reasoning and the whole sentences that it speaks."""

import re
from collections.abc import Iterable, Iterator

from thinkpersona.english import sentences

CUT = "\x03"  # ends a reply that the token limit cut short
_OPEN, _CLOSE = "<think>", "</think>"
_OTHER_SPEAKER = re.compile(
    r"(?:^|\n)\W*(?:Q|Key|Question|User|Human|You|Visitor|Interviewer|Asked|System)\W{0,2}:|<\|",
    re.IGNORECASE,
)
_FINISHED = re.compile(r"""[.!?…。！？]["'”’)\]]*$""")


class Utterance:
    """Iterate for the sentences. Reasoning, and lines written for someone else, never come out."""

    def __init__(self, pieces: Iterable[str], narrator: str) -> None:
        self._pieces = pieces
        self._label = re.compile(rf"^\W*(?:{re.escape(narrator)}|A|Answer)\W{{0,2}}:\s*")
        self.reasoning = ""

    def __iter__(self) -> Iterator[str]:
        text, given = "", 0
        for piece in self._pieces:
            if _CLOSE not in text and _CLOSE in text + piece:
                given = 0  # Some templates open the tag in the prompt, so only its end is seen.
            text += piece
            spoken, ran_on = self._spoken(text)
            # A sentence is whole once a word of the next has come: "Dr." is not.
            whole = sentences.texts(spoken if ran_on else spoken.rpartition(" ")[0])
            whole = whole if ran_on else whole[:-1]
            yield from whole[given:]
            given = max(given, len(whole))
            if ran_on:
                return
        said = sentences.texts(self._spoken(text.replace(CUT, ""))[0])
        # What the token limit cut short may mean anything. A lone phrase is a whole reply.
        if len(said) > (CUT not in text) and not _FINISHED.search(said[-1]):
            said.pop()
        yield from said[given:]

    def _spoken(self, text: str) -> tuple[str, bool]:
        if _CLOSE in text or _OPEN in text:
            thought, _, text = text.partition(_CLOSE)
            self.reasoning = thought.replace(_OPEN, "").strip()
        text = re.sub(r"(?m)^> ", "", text)  # Some models copy the prompt's quotation marks.
        spoken, *rest = _OTHER_SPEAKER.split(self._label.sub("", text.lstrip()), maxsplit=1)
        return spoken, bool(rest)
