"""Turns to passages, and passages to the excerpts that the extractor reads."""

import re
from bisect import bisect_right
from collections.abc import Iterable, Iterator
from dataclasses import dataclass, replace
from itertools import groupby, pairwise

from thinkpersona.english import sentences, words
from thinkpersona.graph.schema import Citation, Passage, Source, Span
from thinkpersona.graph_builder import dialogue
from thinkpersona.graph_builder.transcript import Transcript, Turn

# In characters, which also bounds scripts without spaces: about 55 and 125 words.
_PASSAGE_SIZE = 320
_EXCERPT_SIZE = 700
_QUESTION_SIZE = 200
_ASIDE = re.compile(r"\[[^\]]*\]\.?|\([^)]*\)\.?")
_REQUEST = re.compile(r"[?？]|\b(?:you|your|tell|describe|talk)\b", re.IGNORECASE)
_POINTS_BACK = re.compile(r"\b(?:that|this|it|so|right)\b\W*\w*\W*$", re.IGNORECASE)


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
    found: list[Passage] = []
    for index, turn in enumerate(transcript.turns):
        if turn.speaker != source.label:
            continue
        before = transcript.turns[index - 1] if index else turn
        asked = _question(source, transcript, before) if before.speaker != turn.speaker else None
        lead = None
        for span in (run for part in transcript.parts(turn) for run in _runs(source.text, part)):
            cues = transcript.cues
            first, last = (bisect_right(cues, at, key=lambda cue: cue[0]) for at in span)
            begun = first and cues[first - 1][0] >= turn.span.start
            found.append(
                Passage(
                    id=f"{source.digest[:12]}:{span.start}",
                    source=source.name,
                    turn=index,
                    span=span,
                    text=span.of(source.text),
                    speaker=source.narrator,
                    time=cues[first - 1][1] if begun else turn.time,
                    cues=cues[first:last],
                    chapter=bisect_right(transcript.chapters, span.start) or None,
                    page=bisect_right(transcript.pages, span.start) or None,
                    asked=asked,
                    lead=lead,
                )
            )
            asked, lead = None, found[-1].sentences[-1]
    return found


def with_questions_apart(transcript: Transcript) -> Transcript:
    """In a recording without labels, a question to "you" is taken as the interviewer's."""
    turns, cues = [], [at for at, _ in transcript.cues]
    for turn in transcript.turns:
        asked = list(dialogue.questions(transcript.text, turn.span, cues))
        edges = sorted({*turn.span, *(edge for span in asked for edge in span)})
        pieces = [
            Span(*pair) for pair in pairwise(edges) if Span(*pair).of(transcript.text).strip()
        ]
        for asks, run in groupby(pieces, key=lambda piece: any(map(piece.overlaps, asked))):
            first, *rest = run
            said = sentences.split(transcript.text, Span(first.start, (rest or [first])[-1].end))
            span = Span(said[0].start, said[-1].end) if said else first
            at = bisect_right(cues, span.start)
            time = transcript.cues[at - 1][1] if at else turn.time
            turns.append(Turn(speaker="Interviewer" if asks else None, span=span, time=time))
    return replace(transcript, turns=tuple(turns))


def excerpts(found: Iterable[Passage]) -> Iterator[Excerpt]:
    for _, turn in groupby(found, key=lambda passage: (passage.source, passage.turn)):
        run: list[Passage] = []
        for passage in turn:
            if run and passage.span.end - run[0].span.start > _EXCERPT_SIZE:
                yield Excerpt(tuple(run))
                run = []
            run.append(passage)
        yield Excerpt(tuple(run))


def _spoken(text: str, part: Span) -> list[Span]:
    """The sentences, without the transcriber's notes that stand alone."""
    spans = sentences.split(text, part)
    return [s for s in spans if not _ASIDE.fullmatch(s.of(text)) and words.spoken(s.of(text))]


def _runs(text: str, part: Span) -> Iterator[Span]:
    run: Span | None = None
    for span in _spoken(text, part):
        if run and span.end - run.start > _PASSAGE_SIZE:
            yield run
            run = None
        run = Span(run.start if run else span.start, span.end)
    if run:
        yield run


def _question(source: Source, transcript: Transcript, turn: Turn) -> Citation | None:
    """What the other speaker asked, without what they said about themselves."""
    spans = [span for part in transcript.parts(turn) for span in _spoken(source.text, part)]
    asking = [span for span in spans if _REQUEST.search(span.of(source.text))]
    if not asking:
        return None
    start, end = asking[-1]
    if len(asking) > 1 and spans.index(asking[-2]) + 1 == spans.index(asking[-1]):
        earlier = asking[-2]
        if end - earlier.start <= _QUESTION_SIZE and "?" in earlier.of(source.text):
            start = earlier.start
    # "Is that true?" says nothing without what came before it.
    for earlier in reversed(spans[: spans.index(asking[-1])]):
        leans = len(words.content(asked := source.text[start:end])) < 2 and _POINTS_BACK.search(
            asked
        )
        if leans and end - earlier.start <= _QUESTION_SIZE:
            start = min(start, earlier.start)
    quote = source.text[start:end]
    return Citation(
        source=source.name, start=start, end=end, quote=quote, speaker=turn.speaker, time=turn.time
    )
