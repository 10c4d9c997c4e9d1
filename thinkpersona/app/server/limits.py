"""A request's `stop` and `max_tokens`, applied to a reply as it comes."""

from collections.abc import Sequence
from dataclasses import dataclass

# A reply may be the narrator's own words, which no model counted. This is English's usual rate.
_CHARACTERS_A_TOKEN = 4


@dataclass
class Limits:
    stops: Sequence[str]
    tokens: int | None
    sent: str = ""
    finish: str | None = None  # "stop" or "length", once either has ended the reply
    _text: str = ""

    def release(self, piece: str, *, last: bool = False) -> str:
        """What may be sent now. Text that may be the start of a stop string is held back."""
        if self.finish:
            return ""
        text = self._text = self._text + piece
        if found := [text.index(stop) for stop in self.stops if stop and stop in text]:
            text, self.finish = text[: min(found)], "stop"
        elif not last:
            tails = range(len(self.sent), len(text))
            opens = (n for n in tails if any(stop.startswith(text[n:]) for stop in self.stops))
            text = text[: next(opens, len(text))]
        if self.tokens and len(text) > (size := self.tokens * _CHARACTERS_A_TOKEN):
            whole_words = text[: size + 1].rpartition(" ")[0]
            text, self.finish = whole_words or text[:size], "length"
        new = text[len(self.sent) :]
        self.sent += new
        return new
