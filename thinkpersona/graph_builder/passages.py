"""Turns to passages, and passages to the excerpts that the extractor reads."""

import re
from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from itertools import groupby

from thinkpersona.graph import sentences
from thinkpersona.graph.schema import Citation, Passage, Source, Span
from thinkpersona.graph_builder.transcript import Transcript, Turn

# In characters, which also bounds scripts without spaces: about 55 and 125 words.
_PASSAGE_SIZE = 320
_EXCERPT_SIZE = 700
_QUESTION_SIZE = 200
_ASIDE = re.compile(r"\[[^\]]*\]\.?|\([^)]*\)\.?")
_REQUEST = re.compile(r"[?？]|\b(?:you|your|tell|describe|talk)\b", re.IGNORECASE)


@dataclass(frozen=True)
class Excerpt:
    """Neighbouring passages of one turn, read together so that "he" keeps its name."""

    passages: tuple[Passage, ...]

    @property
    def asked(self) -> Citation | None:
        return self.passages[0].asked

    @property
    def sentences(self) -> list[tuple[Passage, Citation]]:
        return [(p, sentence) for p in self.passages for sentence in p.sentences]


def passages(source: Source, transcript: Transcript) -> list[Passage]:
    """The narrator's passages. Nobody else's words become one."""
    label = source.label
    found: list[Passage] = []
    for index, turn in enumerate(transcript.turns):
        if turn.speaker != label:
            continue
        before = transcript.turns[index - 1] if index else turn
        asked = _question(source, before) if before.speaker != label else None
        lead = None
        for span in _runs(_spoken(source.text, turn)):
            found.append(
                Passage(
                    id=f"{source.digest[:12]}:{span.start}",
                    source=source.name,
                    turn=index,
                    span=span,
                    text=span.of(source.text),
                    speaker=source.narrator,
                    time=turn.time,
                    asked=asked,
                    lead=lead,
                )
            )
            asked, lead = None, found[-1].sentences[-1]
    return found


def excerpts(found: Iterable[Passage]) -> Iterator[Excerpt]:
    for _, turn in groupby(found, key=lambda passage: (passage.source, passage.turn)):
        run: list[Passage] = []
        for passage in turn:
            if run and passage.span.end - run[0].span.start > _EXCERPT_SIZE:
                yield Excerpt(tuple(run))
                run = []
            run.append(passage)
        yield Excerpt(tuple(run))


def _spoken(text: str, turn: Turn) -> list[Span]:
    """A turn's sentences, without the transcriber's notes that stand alone."""
    spans = sentences.split(text, turn.span)
    return [span for span in spans if not _ASIDE.fullmatch(span.of(text))]


def _runs(spans: list[Span]) -> Iterator[Span]:
    run: Span | None = None
    for span in spans:
        if run and span.end - run.start > _PASSAGE_SIZE:
            yield run
            run = None
        run = Span(run.start if run else span.start, span.end)
    if run:
        yield run


def _question(source: Source, turn: Turn) -> Citation | None:
    """What the other speaker asked, without what they said about themselves."""
    spans = _spoken(source.text, turn)
    asking = [span for span in spans if _REQUEST.search(span.of(source.text))]
    if not asking:
        return None
    start, end = asking[-1]
    if len(asking) > 1 and spans.index(asking[-2]) + 1 == spans.index(asking[-1]):
        earlier = asking[-2]
        if end - earlier.start <= _QUESTION_SIZE and "?" in earlier.of(source.text):
            start = earlier.start
    quote = source.text[start:end]
    return Citation(
        source=source.name, start=start, end=end, quote=quote, speaker=turn.speaker, time=turn.time
    )
