"""Changing whose words are whose in a source that is built already.

The file may be gone, so its turns are found again in the stored text, which also keeps out what
was forgotten. The narrator's turns are those of the stored passages, whatever the labels say.
"""

import hashlib
from bisect import bisect_right
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass, replace
from functools import cache, cached_property
from itertools import groupby, pairwise

from thinkpersona.english import words
from thinkpersona.errors import InputError
from thinkpersona.graph.schema import Passage, Source, Span
from thinkpersona.graph.store import Shard, State, Store, Vector
from thinkpersona.graph_builder import linking, passages, review, speakers
from thinkpersona.graph_builder.forgetting import source_named
from thinkpersona.graph_builder.formats import plain
from thinkpersona.graph_builder.review import Choices
from thinkpersona.graph_builder.transcript import Transcript, Turn


def mend(
    store: Store,
    source: str,
    version: str,
    choices: Choices,
    name: str | None,
    embed: Callable[[str], Vector],
) -> list[Span]:
    """Returns the words that are no longer the narrator's. What is newly theirs awaits a build.

    `version` is that of the turns which `choices` count. `name` renames a lone source's narrator.
    """

    def mended() -> tuple[Shard, list[Span]]:
        if (stored := Stored(store, source)).version != version:
            raise InputError(f"{source} has changed meanwhile. Open the review again.")
        changed, found = stored.mended(choices, name)
        return stored.shard(changed, found, embed), stored.lost(found)

    embed = cache(embed)
    mended()  # The slow part, before anyone has to wait for it.
    with store.change():
        shard, lost = mended()
        store.put(shard, store.embedder or "")
        linking.link(store)
    return lost


@dataclass(frozen=True)
class Stored:
    store: Store
    name: str

    @cached_property
    def source(self) -> Source:
        return source_named(self.store, self.name)

    @property
    def version(self) -> str:
        return hashlib.sha256(repr(self.transcript.turns).encode()).hexdigest()[:16]

    @cached_property
    def transcript(self) -> Transcript:
        text, label = self.source.text, self.source.label
        read = speakers.unified(plain.read(text))
        own = [
            Turn(speaker=label, span=Span(run[0].span.start, run[-1].span.end), time=run[0].time)
            for run in self._runs.values()
        ]
        asked = {p.asked.end: p.asked.speaker for p in self._passages if p.asked}
        ends, others = sorted(asked), []
        for turn in read.turns:
            for span in _outside(turn.span, own):
                last = bisect_right(ends, span.end)
                asks = last and ends[last - 1] > span.start
                speaker = asked[ends[last - 1]] if asks else turn.speaker
                if words.tokens(read.said(other := replace(turn, speaker=speaker, span=span))):
                    others.append(other)
        between = [
            Span(one.span.end, other.span.start)
            for run in self._runs.values()
            for one, other in pairwise(run)
        ]
        notes = [part for note in read.notes for part in _outside(note, own)]
        return Transcript(
            text=text,
            turns=tuple(sorted(own + others, key=lambda turn: turn.span)),
            format=self.source.format,
            notes=tuple(sorted(notes + between)),
            cues=read.cues,
        )

    @property
    def choices(self) -> Choices:
        """As things stand: what bears the narrator's label, yet is no passage, was left out."""
        out = (
            index
            for index, turn in enumerate(self.transcript.turns)
            if turn.speaker == self.source.label and turn.span.start not in self._runs
        )
        return Choices(narrator=self.source.label, left_out=frozenset(out))

    def mended(self, choices: Choices, name: str | None) -> tuple[Source, list[Passage]]:
        """The source and its passages under other choices. Nothing is written."""
        alone = len(self.store.sources()) == 1
        narrator = review.called(name) if name and alone else self.source.narrator
        source = replace(self.source, label=choices.label, narrator=narrator)
        before = review.applied(self.transcript, self.choices)
        after = review.applied(self.transcript, choices)
        found: list[Passage] = []
        for index, group in groupby(passages.passages(source, after), key=lambda p: p.turn):
            new = list(group)
            if not (old := self._runs.get(after.turns[index].span.start)):
                found += map(self._placed, new)
                continue
            kept = [replace(passage, turn=index, speaker=narrator) for passage in old]
            if index and _heard(before, index - 1) != _heard(after, index - 1):
                kept[0] = replace(kept[0], asked=new[0].asked)
            found += kept
        if not found:
            raise InputError(f"{narrator} would say nothing in {source.name}. Check the narrator.")
        return source, found

    def shard(
        self, source: Source, found: Sequence[Passage], embed: Callable[[str], Vector]
    ) -> Shard:
        """A passage that reads as before keeps its facts. The others wait for a build."""
        old = self.store.shard(self.source)
        known = {(p.span, p.window): (vector, state) for p, vector, state in old.passages}
        rows: list[tuple[Passage, Vector, State]] = [
            (p, *(known.get((p.span, p.window)) or (embed(p.window), "pending"))) for p in found
        ]
        same = {p.id for p in found if (p.span, p.window) in known}
        present = {p.id for p in found}
        corrected = {key for made in self.store.corrections() for key in made.facts}
        facts = [
            (fact, vector)
            for fact, vector in old.facts
            if fact.passage in (present if fact.id in corrected else same)
        ]
        return Shard(source, rows, facts, {key: old.marks[key] for key in same & set(old.marks)})

    def lost(self, found: Sequence[Passage]) -> list[Span]:
        """The words that are no longer the narrator's."""
        kept = {passage.span for passage in found}
        return [passage.span for passage in self._passages if passage.span not in kept]

    def _placed(self, passage: Passage) -> Passage:
        """The stored text marks no pages or chapters. One is known where its neighbours agree."""
        at = bisect_right(self._passages, passage.span, key=lambda p: p.span)
        near = self._passages[max(at - 1, 0) : at + 1]
        pages, chapters = {p.page for p in near}, {p.chapter for p in near}
        return replace(
            passage,
            page=pages.pop() if len(pages) == 1 and len(near) == 2 else None,
            # A limit such as "chapter 3" must not let later words through, so it errs late.
            chapter=max(filter(None, chapters), default=None),
        )

    @cached_property
    def _passages(self) -> list[Passage]:
        return [p for p in self.store.passages() if p.source == self.source.name]

    @cached_property
    def _runs(self) -> dict[int, list[Passage]]:
        """The passages of each turn, by where it starts."""
        runs = (list(run) for _, run in groupby(self._passages, key=lambda p: p.turn))
        return {run[0].span.start: run for run in runs}


def _outside(span: Span, turns: Sequence[Turn]) -> Iterator[Span]:
    start = span.start
    for index in range(bisect_right(turns, start, key=lambda t: t.span.end), len(turns)):
        if (taken := turns[index].span).start >= span.end:
            break
        if start < taken.start:
            yield Span(start, taken.start)
        start = taken.end
    if start < span.end:
        yield Span(start, span.end)


def _heard(transcript: Transcript, index: int) -> tuple[str | None, str]:
    return transcript.turns[index].speaker, transcript.said(transcript.turns[index])
