"""Names as the transcript has them, and as a user corrected them. Quotes never change."""

import re
from collections.abc import Iterable
from dataclasses import replace

from thinkpersona.graph.schema import Correction, Fact


class Spelling:
    def __init__(self, corrections: Iterable[Correction]) -> None:
        self._pairs = [(c.old, c.new) for c in corrections if c.action == "rename"]

    def meant(self, text: str) -> str:
        for old, new in self._pairs:
            text = _swap(text, old, new)
        return text

    def heard(self, text: str) -> str:
        for old, new in reversed(self._pairs):
            text = _swap(text, new, old, re.IGNORECASE)
        return text

    def fact(self, fact: Fact) -> Fact:
        head, relation, tail, when, because = map(
            self.meant, (fact.head, fact.relation, fact.tail, fact.when, fact.because)
        )
        return replace(fact, head=head, relation=relation, tail=tail, when=when, because=because)


def _swap(text: str, old: str, new: str, flags: int = 0) -> str:
    # "Tom" to "Tom Ash" must leave a "Tom Ash" that is already there alone.
    names = [new, old] if len(new) > len(old) and old in new else [old]
    either = "|".join(r"\s+".join(map(re.escape, name.split())) for name in names)
    return re.sub(rf"(?<!\w)(?:{either})(?!\w)", lambda _: new, text, flags=flags)
