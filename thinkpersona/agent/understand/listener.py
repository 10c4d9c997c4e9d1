"""The listener: a tuned encoder that tells what a visitor is doing, and finds their questions.

One pass scores every token. The act is read from all of them, and the rest from each question's.
"""

import re
from collections.abc import Callable, Mapping
from dataclasses import dataclass, field
from typing import TYPE_CHECKING, Literal, get_args

import numpy as np
from numpy.typing import NDArray

from thinkpersona.graph.topics import TOPICS

if TYPE_CHECKING:
    from thinkpersona.gguf.encoder import SpanLogits

Act = Literal[
    "ask", "more", "another", "same", "yes", "no", "source", "menu", "real", "crisis",
    "greet", "howareyou", "thanks", "bye", "wow", "laugh", "okay", "sympathy", "trouble", "share",
    "affection", "task", "rude", "noise", "foreign",
]  # fmt: skip
Kind = Literal[
    "story", "fact", "list", "age", "year", "length", "before", "after", "between", "person"
]
ACTS: tuple[Act, ...] = get_args(Act)
KINDS: tuple[Kind, ...] = get_args(Kind)

MAX_TOKENS = 192
# The outputs, in order.
ACT = slice(0, len(ACTS))
KIND = slice(ACT.stop, ACT.stop + len(KINDS))
TOPIC = slice(KIND.stop, KIND.stop + len(TOPICS))
LEANS, OWN, INSIDE, OPENS = range(TOPIC.stop, TOPIC.stop + 4)
OUTPUTS = OPENS + 1

_MAX_QUESTIONS = 3
# Only here can a second question begin. After a comma alone, the first was a clause of it.
_PARTS = re.compile(r"(?:\?|;|\b(?:and|or|also|plus))\W*(?:\w+,)?\s*$", re.IGNORECASE)
_CRISIS = 0.3  # A needless word of care costs less than a missed one.


@dataclass(frozen=True, kw_only=True)
class Question:
    text: str
    kind: Kind = "fact"
    topics: Mapping[str, float] = field(default_factory=dict)  # the likeliest first
    leans: bool = False  # on what was said before
    borrowed: frozenset[str] = frozenset()  # the words that it took from there
    own: float = 0.0  # the chance that only a sentence about the narrator can answer it


@dataclass(frozen=True, kw_only=True)
class Heard:
    act: Act
    questions: tuple[Question, ...] = ()


Listen = Callable[[str], Heard]


def listen(spans: "Callable[[str], SpanLogits]", message: str) -> Heard:
    encoding, logits = spans(message)
    tokens = [n for n, word in enumerate(encoding.word_ids) if word is not None]
    if not tokens:
        return Heard(act="noise")
    scores = logits[tokens][:, ACT].mean(axis=0)
    chances = np.exp(scores - np.logaddexp.reduce(scores))
    act = "crisis" if chances[ACTS.index("crisis")] > _CRISIS else ACTS[int(scores.argmax())]
    if act != "ask":
        return Heard(act=act)

    offsets = encoding.offsets
    runs: list[list[int]] = []
    for n in tokens:
        if n > tokens[0] and encoding.word_ids[n] == encoding.word_ids[n - 1]:
            if runs and runs[-1][-1] == n - 1:
                runs[-1].append(n)  # A word is never cut.
        elif logits[n, INSIDE] > 0:
            parted = _PARTS.search(message[: offsets[n][0]]) and logits[n, OPENS] > 0
            if runs and not (parted and len(runs[-1]) > 2):
                runs[-1] += range(runs[-1][-1] + 1, n + 1)
            else:
                runs.append([n])
    runs = [run for run in runs if len(run) > 2 or run is max(runs, key=len)] or [tokens]
    found = (
        _question(message[offsets[run[0]][0] : offsets[run[-1]][1]], logits[run].mean(axis=0))
        for run in runs[-_MAX_QUESTIONS:]
    )
    return Heard(act=act, questions=tuple(found))


def _question(text: str, logits: NDArray[np.float32]) -> Question:
    chances = 1 / (1 + np.exp(-logits))
    topics = sorted(zip(TOPICS, chances[TOPIC].tolist(), strict=True), key=lambda each: -each[1])
    return Question(
        text=re.sub(r"\W+(?:and|or|also|plus)\W*$|^[,.;\s]+", "", text),
        kind=KINDS[int(logits[KIND].argmax())],
        topics={topic: chance for topic, chance in topics[:3] if chance > 0.1},
        leans=bool(logits[LEANS] > 0),
        own=float(chances[OWN]),
    )
