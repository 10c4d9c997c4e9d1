"""The reader: where in a passage the answer to a question stands, if it does.

A small chat model can't judge whether its evidence answers a question. An extractive reader
can, and since it points at the words instead of writing them, it can't invent an answer.
"""

from collections.abc import Callable
from dataclasses import dataclass
from typing import TYPE_CHECKING, NamedTuple

import numpy as np

from thinkpersona.english import narration, words
from thinkpersona.graph import person
from thinkpersona.graph.schema import Citation, Passage, Span

if TYPE_CHECKING:
    from thinkpersona.gguf.encoder import SpanLogits

MAX_TOKENS = 256
_MAX_KEY_TOKENS = 24
_MAX_QUESTION = 300
_STRAIGHT = str.maketrans("‘’“”", "''\"\"")


class Window(NamedTuple):
    """What the reader is shown, and where each of the narrator's sentences stands in it."""

    question: str
    context: str
    sentences: list[tuple[Span, Citation]]


@dataclass(frozen=True, kw_only=True)
class Reading:
    passage: Passage
    sentence: Citation
    key: str
    answers: float  # log-odds that the passage answers the question
    contradicts: float  # log-odds that it does so by denying the question's premise


Read = Callable[[str, Passage], Reading]


def window(question: str, passage: Passage) -> Window:
    """Shared by training and inference."""
    context = ""
    if passage.asked:
        context += f"{person.first_person(passage.asked.quote)[-_MAX_QUESTION:]} "
    placed = []
    own = [sentence for sentence in (passage.lead, *passage.sentences) if sentence]
    told = narration.as_self((words.spoken(s.quote) for s in own), passage.speaker)
    for sentence, text in zip(own, told, strict=True):
        said = text.translate(_STRAIGHT)
        placed.append((Span(len(context), len(context) + len(said)), sentence))
        context += f"{said} "
    asked = person.first_person(question)[-_MAX_QUESTION:]
    return Window(asked[:1].upper() + asked[1:], context.rstrip(), placed)


def tokens_of(offsets: list[tuple[int, int]], segments: list[int | None], span: Span) -> list[int]:
    """The context's tokens that lie within a span of it."""
    return [
        index
        for index, (start, end) in enumerate(offsets)
        if segments[index] == 1 and span.start <= start < end <= span.end
    ]


def read(spans: "Callable[[str, str], SpanLogits]", question: str, passage: Passage) -> Reading:
    """Only the narrator's own sentences can be the answer, never the interviewer's."""
    shown = window(question, passage)
    encoding, logits = spans(shown.question, shown.context)
    offsets, segments = encoding.offsets, encoding.sequence_ids
    best: tuple[float, Citation, str] = (-np.inf, shown.sentences[-1][1], "")
    masses = []
    for span, sentence in shown.sentences:
        if tokens := tokens_of(offsets, segments, span):
            starts, ends = logits[tokens, 0], logits[tokens, 1]
            mass = np.logaddexp.reduce(starts), np.logaddexp.reduce(ends)
            masses.append(mass)
            if sum(mass) > best[0]:
                length = np.arange(len(tokens)) - np.arange(len(tokens))[:, None]
                allowed = (length >= 0) & (length < _MAX_KEY_TOKENS)
                pairs = np.where(allowed, starts[:, None] + ends, -np.inf)  # (start, end)
                first, last = np.unravel_index(pairs.argmax(), pairs.shape)
                key = shown.context[offsets[tokens[first]][0] : offsets[tokens[last]][1]]
                best = sum(mass), sentence, key
    # The first token stands for "no answer". Our adapter adds a third output there: the premise.
    odds = np.logaddexp.reduce(masses) - logits[0, :2] if masses else np.full(2, -99.0)
    return Reading(
        passage=passage,
        sentence=best[1],
        key=best[2],
        answers=float(odds.mean()),
        contradicts=float(logits[0, 2]) if logits.shape[1] > 2 else -99.0,
    )
