"""The reader: a tuned encoder that reads several passages together, and points at sentences.

A small chat model can't judge whether its evidence answers a question. An extractive reader
can, and since it points at the words instead of writing them, it can't invent an answer.
"""

import re
from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import dataclass
from typing import TYPE_CHECKING, NamedTuple

import numpy as np
from numpy.typing import NDArray
from tokenizers import Encoding

from thinkpersona.graph.schema import Citation, Span
from thinkpersona.tools.lines import Line

if TYPE_CHECKING:
    from thinkpersona.gguf.encoder import SpanLogits

MAX_TOKENS = 416
# The outputs for each token. The first token stands for "nowhere".
START, END, REFUTES, NEEDED = range(4)

_CONTEXT_SIZE = 1250  # characters
_MAX_KEY_TOKENS = 16
_MAX_QUESTION = 240
_STRAIGHT = str.maketrans("‘’“”", "''\"\"")


class Window(NamedTuple):
    """What the reader is shown, and where each of the narrator's sentences stands in it."""

    question: str
    context: str
    sentences: list[tuple[Span, Citation]]


@dataclass(frozen=True, kw_only=True)
class Reading:
    """Of one sentence. Each figure is in log-odds."""

    sentence: Citation
    key: str = ""
    answers: float
    refutes: float = -99.0  # that it shows the question's premise to be false
    needed: float = -99.0  # that a good reply would tell it


Read = Callable[[str, Sequence[Line]], list[Reading]]


def together(passages: Iterable[Sequence[Line]]) -> Iterator[list[Line]]:
    """As many passages at a time as fit a window, each time in the order told."""
    held: set[Line] = set()
    for passage in passages:
        if held and sum(len(line.text) for line in held.union(passage)) > _CONTEXT_SIZE:
            yield _ordered(held)
            held = set()
        held.update(passage)
    if held:
        yield _ordered(held)


def window(question: str, lines: Sequence[Line]) -> Window:
    """Shared by training and inference."""
    context, placed = "", []
    last: Citation | None = None
    for line in lines:
        apart = last and (last.source != line.cited.source or line.cited.start - last.end > 60)
        context += "// " if apart else ""
        said, last = line.text.translate(_STRAIGHT), line.cited
        if line.own:
            placed.append((Span(len(context), len(context) + len(said)), line.cited))
        context += f"{said} "
    asked = question[-_MAX_QUESTION:].translate(_STRAIGHT).rstrip("?!. ")
    return Window(f"{asked[:1].upper()}{asked[1:]}?", context.rstrip(), placed)


def tokens_of(encoding: Encoding, span: Span) -> list[int]:
    """The context's tokens that lie within a span of it."""
    placed = zip(encoding.offsets, encoding.sequence_ids, strict=True)
    return [
        index
        for index, ((start, end), segment) in enumerate(placed)
        if segment == 1 and start < end and span.overlaps(Span(start, end))
    ]


def read(
    spans: "Callable[[str, str], SpanLogits]", question: str, lines: Sequence[Line]
) -> list[Reading]:
    shown = window(question, lines)
    encoding, logits = spans(shown.question, shown.context)
    found = []
    for span, sentence in shown.sentences:
        if tokens := tokens_of(encoding, span):
            odds = np.logaddexp.reduce(logits[tokens]) - logits[0]
            first, last = (encoding.offsets[tokens[n]] for n in _best_span(logits[tokens]))
            found.append(
                Reading(
                    sentence=sentence,
                    key=_words(shown.context, first[0], last[1]).rpartition("]")[2].strip(),
                    answers=float(odds[[START, END]].mean()),
                    refutes=float(odds[REFUTES]),
                    needed=float(logits[tokens, NEEDED].mean()),
                )
            )
    return found


def _words(text: str, start: int, end: int) -> str:
    """A token may be part of a word."""
    before, after = re.search(r"[\w']*$", text[:start]), re.match(r"\w*", text[end:])
    assert before and after
    return before[0] + text[start:end] + after[0]


def _ordered(lines: Iterable[Line]) -> list[Line]:
    return sorted(lines, key=lambda line: (line.cited.source, line.cited.start))


def _best_span(logits: NDArray[np.float32]) -> tuple[int, int]:
    length = np.arange(len(logits)) - np.arange(len(logits))[:, None]
    allowed = (length >= 0) & (length < _MAX_KEY_TOKENS)
    pairs = np.where(allowed, logits[:, START, None] + logits[:, END], -np.inf)  # (start, end)
    first, last = np.unravel_index(pairs.argmax(), pairs.shape)
    return int(first), int(last)
