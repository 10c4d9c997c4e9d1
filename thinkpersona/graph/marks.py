"""What the analyst notes of one sentence. Marks are stored; a `Life` is derived from them."""

import json
from collections.abc import Mapping
from dataclasses import dataclass, field
from typing import Literal, NamedTuple, get_args

from thinkpersona.graph.life import Voice

PhraseKind = Literal["name", "tie", "job", "home", "school", "marriage", "title"]
PHRASE_KINDS: tuple[PhraseKind, ...] = get_args(PhraseKind)


class Phrase(NamedTuple):
    kind: PhraseKind
    text: str  # as it stands in `words.spoken` of the sentence
    chance: float = 1.0


@dataclass(frozen=True, kw_only=True)
class Marks:
    """Each number is a chance."""

    opens: float = 0.0  # that a story starts here
    worth: float = 0.5
    core: float = 0.5
    other: float = 0.0  # that its deed or state is another person's
    voice: Voice = "own"
    topics: Mapping[str, float] = field(default_factory=dict)
    phrases: tuple[Phrase, ...] = ()

    def of(self, *kinds: str) -> list[Phrase]:
        return [phrase for phrase in self.phrases if phrase.kind in kinds]


# One passage's, by where each sentence starts. It is empty if the passage couldn't be analysed.
Marked = Mapping[int, Marks]


def write_marks(marked: Marked | None) -> str | None:
    if marked is None:
        return None
    return json.dumps({start: vars(marks) for start, marks in marked.items()}, ensure_ascii=False)


def read_marks(text: str) -> Marked:
    return {
        int(start): Marks(**row | {"phrases": tuple(Phrase(*each) for each in row["phrases"])})
        for start, row in json.loads(text).items()
    }
