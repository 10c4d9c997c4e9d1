"""The analyst: one encoder that reads a window of the narrator's words and scores every token.

A sentence's outputs are the mean of its tokens' outputs. Training shares the layout and the window.
"""

from collections.abc import Callable, Iterator, Sequence
from itertools import groupby
from typing import TYPE_CHECKING, NamedTuple

import numpy as np

from thinkpersona.english import words
from thinkpersona.graph.life import Voice
from thinkpersona.graph.marks import PHRASE_KINDS, Marks, Phrase
from thinkpersona.graph.schema import Citation, Passage, Span
from thinkpersona.graph.topics import TOPICS

if TYPE_CHECKING:
    from thinkpersona.gguf.encoder import Floats, SpanLogits

MAX_TOKENS = 512
VOICES: tuple[Voice, ...] = ("written", "reported", "wish", "aside")
OF_SENTENCES = ("opens", "worth", "core", "other", *VOICES, *TOPICS)
OUTPUTS = len(OF_SENTENCES) + len(PHRASE_KINDS)

# In characters.
_WINDOW_SIZE = 1000
_CONTEXT_SIZE = 140
_QUESTION_SIZE = 160

_MIN_TOPIC = 0.02
_MIN_VOICE = 0.5
_MIN_PHRASE = {"name": 0.4, "tie": 0.3, "title": 0.03}
_MIN_PERIOD = 0.12
_STRAIGHT = str.maketrans("‘’“”", "''\"\"")


class Window(NamedTuple):
    text: str
    sentences: list[tuple[Span, Citation]]  # those to be marked, and where they stand in `text`


Analyse = Callable[[Window], list[Marks]]


def run(passages: Sequence[Passage], start: int) -> Sequence[Passage]:
    """The passages that fill one window, from `start` on."""
    end, size = start, 0
    while end < len(passages) and passages[end].source == passages[start].source:
        asked = passages[end].asked
        size += len(passages[end].text) + (min(len(asked.quote), _QUESTION_SIZE) if asked else 0)
        if end > start and size > _WINDOW_SIZE:
            break
        end += 1
    return passages[start:end]


def window(passages: Sequence[Passage], before: Passage | None) -> Window:
    text = f"{passages[0].speaker[:60]}:"
    if before and before.source == passages[0].source:
        text += f" {_tail(before.text, _CONTEXT_SIZE)}"
    placed = []
    for passage in passages:
        if passage.asked:
            text += f"\nQ: {_tail(passage.asked.quote, _QUESTION_SIZE)}\nA:"
        elif before and (passage.turn != before.turn or passage.span.start > before.span.end + 1):
            text += "\n"
        for sentence in passage.sentences:
            said = words.spoken(sentence.quote)
            placed.append((Span(len(text) + 1, len(text) + 1 + len(said)), sentence))
            text += f" {said}"
        before = passage
    return Window(text, placed)


def shown(seen: Window) -> str:
    """As the encoder is given it. A curly quotation mark would cost it two tokens."""
    return seen.text.translate(_STRAIGHT)


def tokens_of(offsets: Sequence[tuple[int, int]], span: Span) -> list[int]:
    return [n for n, (start, end) in enumerate(offsets) if span.start <= start < end <= span.end]


def analyse(scores: "Callable[[str], SpanLogits]", seen: Window) -> list[Marks]:
    encoding, logits = scores(shown(seen))
    offsets = encoding.offsets
    found = []
    for span, _ in seen.sentences:
        if tokens := tokens_of(offsets, span):
            each = _chances(logits[tokens, len(OF_SENTENCES) :])
            phrases = _phrases(seen.text, span, [offsets[n] for n in tokens], each)
            found.append(_marks(_chances(logits[tokens].mean(axis=0)), tuple(phrases)))
        else:
            found.append(Marks())
    return found


def _tail(text: str, size: int) -> str:
    said = words.spoken(text)
    return said if len(said) <= size else said[-size:].partition(" ")[2]


def _chances(logits: "Floats") -> "Floats":
    return np.exp(-np.logaddexp(0, -logits), dtype=np.float32)


def _marks(chances: "Floats", phrases: tuple[Phrase, ...]) -> Marks:
    of = {name: round(float(p), 3) for name, p in zip(OF_SENTENCES, chances, strict=False)}
    voice = max(VOICES, key=of.__getitem__)
    return Marks(
        opens=of["opens"],
        worth=of["worth"],
        core=of["core"],
        other=of["other"],
        voice=voice if of[voice] >= _MIN_VOICE else "own",
        topics={topic: of[topic] for topic in TOPICS if of[topic] >= _MIN_TOPIC},
        phrases=phrases,
    )


def _phrases(
    text: str, sentence: Span, offsets: Sequence[tuple[int, int]], chances: "Floats"
) -> Iterator[Phrase]:
    """Runs of whole words. A run's weak edges are left out."""
    spans: list[Span] = []
    members: list[list[int]] = []
    for n, (start, end) in enumerate(offsets):
        if spans and start > sentence.start and text[start - 1 : start + 1].isalnum():
            spans[-1] = Span(spans[-1].start, end)
            members[-1].append(n)
        else:
            spans.append(Span(start, end))
            members.append([n])
    by_word = np.array([chances[tokens].mean(axis=0) for tokens in members])  # (words, kinds)
    for kind, column in zip(PHRASE_KINDS, by_word.T, strict=True):
        least = max(_MIN_PHRASE.get(kind, _MIN_PERIOD), 0 if kind == "name" else column.max() / 3)
        for inside, group in groupby(enumerate(column >= least), key=lambda pair: pair[1]):
            at = [n for n, _ in group]
            said = text[spans[at[0]].start : spans[at[-1]].end].strip(' ,.;:!?"“”()[]—-')
            if inside and said:
                yield Phrase(kind, said, round(float(column[at].max()), 3))
