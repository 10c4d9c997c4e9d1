"""A persona as of a year, an age or a chapter. What comes later can't be found at all.

A sentence has the latest year that it, or a fact that it states, gives. An undated one takes the
year of the dated sentence before it in the same turn. With none before it, it is kept. The life
is derived anew from what is left, so that no later tie or year shows in it.
"""

import re
from bisect import bisect_left
from collections import defaultdict
from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import replace
from itertools import filterfalse, groupby, islice

from thinkpersona.english import sentences, words
from thinkpersona.errors import InputError
from thinkpersona.graph.life import Life
from thinkpersona.graph.schema import (
    Citation,
    Correction,
    Edge,
    Entity,
    Fact,
    Passage,
    Source,
    Span,
    touches,
)
from thinkpersona.graph.store import Store, Table, Vector
from thinkpersona.graph_builder import dates
from thinkpersona.graph_builder.forgetting import blanked
from thinkpersona.graph_builder.life import derivation

_THEN = r"(?:-|[^\w−–-]*)"  # "age-12" is an age, and "age -12" is none.
_LIMIT = re.compile(
    rf"(?P<year>\d{{4}})|age{_THEN}(?P<age>\d{{1,3}})|ch(?:apter)?{_THEN}(?P<chapter>\d{{1,4}})"
)
_DATES_THE_LAST = re.compile(r"\W*(?:and )?(?:that|this|it) (?:was|happened|would have been)", re.I)
_ALL = 10**7


class LimitedRecord:
    """A `Record` of what a store held at one revision, up to the limit."""

    def __init__(self, store: Store, as_of: int | str) -> None:
        self._store = store
        sources, passages, facts = store.sources(), store.passages(), store.facts()
        hidden: set[Citation] = set()
        in_chapters, limit = _point(store, as_of)
        if in_chapters:
            if not any(passage.chapter for passage in passages):
                raise InputError("This persona's sources have no chapters. Give a year or an age.")
            shown = [p for p in passages if (p.chapter or 0) <= limit]
        else:
            recorded = {source.name: source.recorded for source in sources}
            life, born = store.life(), _born(store)

            def latest(cited: Citation) -> int:
                known = said.when if (said := life.statement(cited)) else None
                worked_out = known.year if known and known.how == "worked out" else 0
                return max(dates.latest(cited.quote, recorded[cited.source], born), worked_out)

            hidden = set(_later(limit, passages, facts, latest))
            shown = [p for p in (_without(p, hidden) for p in passages) if p.text.strip()]
            facts = list(filterfalse(_touching(hidden), facts))
        self._passages = {passage.id: passage for passage in shown}
        self._facts = {fact.id: fact for fact in facts if fact.passage in self._passages}
        self._life = derivation.derive(store, _as_shown(sources, hidden), shown)

    def quote(self, source: str, span: Span) -> str:
        return self._store.quote(source, span)

    def passages(self, ids: Iterable[str] | None = None) -> list[Passage]:
        keys = self._passages if ids is None else ids
        return [self._passages[key] for key in keys if key in self._passages]

    def facts(self, ids: Iterable[str] | None = None) -> list[Fact]:
        return [self._facts[k] for k in (self._facts if ids is None else ids) if k in self._facts]

    def facts_of(self, passages: Iterable[str]) -> list[Fact]:
        return self.facts(fact.id for fact in self._store.facts_of(passages))

    def facts_between(self, start: int, end: int) -> list[Fact]:
        return self.facts(fact.id for fact in self._store.facts_between(start, end))

    def entities(self) -> list[Entity]:
        known = (
            replace(entity, facts=tuple(key for key in entity.facts if key in self._facts))
            for entity in self._store.entities()
        )
        return [entity for entity in known if entity.facts]

    def edges(self, facts: Iterable[str]) -> list[Edge]:
        return [e for e in self._store.edges(facts) if {e.fact, e.other} <= self._facts.keys()]

    def corrections(self) -> list[Correction]:
        made = self._store.corrections()
        return [c for c in made if c.action != "strike" or c.facts[0] in self._facts]

    def life(self) -> Life:
        return self._life

    def matching(self, table: Table, query: str, limit: int) -> list[str]:
        found = self._visible(table, self._store.matching(table, query, _ALL))
        if table == "passages":  # The word may be in a sentence that is hidden.
            sought = words.content(query)
            found = (key for key in found if sought & words.content(self._passages[key].window))
        return list(islice(found, limit))

    def nearest(self, table: Table, vector: Vector, limit: int) -> list[str]:
        return list(self._visible(table, self._store.nearest(table, vector, _ALL)))[:limit]

    def _visible(self, table: Table, ids: Iterable[str]) -> Iterator[str]:
        return (key for key in ids if key in (self._facts if table == "facts" else self._passages))


def earlier(store: Store, one: int | str, other: int | str) -> int | str:
    """The limit that shows less."""
    first, second = _point(store, one), _point(store, other)
    if first[0] != second[0]:
        raise InputError(
            f"The limits '{one}' and '{other}' can't be compared. "
            "Give both as chapters, or both as years or ages."
        )
    return one if first <= second else other


def _point(store: Store, as_of: int | str) -> tuple[bool, int]:
    """Whether a limit is a chapter, and that chapter or else the year."""
    limit = _LIMIT.fullmatch(str(as_of).strip().lower())
    if not limit:
        raise InputError(
            f"'{as_of}' is no point in a life. Give one like 1960, 'age 12' or 'chapter 3'."
        )
    if not limit["age"]:
        return bool(limit["chapter"]), int(limit["chapter"] or limit["year"])
    if not (born := _born(store)):
        raise InputError("The record gives no year of birth. Give a year instead of an age.")
    return False, born + int(limit["age"])


def _born(store: Store) -> int | None:
    recorded = {source.name: source.recorded for source in store.sources()}
    stated = dates.birth_year((fact, recorded[fact.source]) for fact in store.facts())
    return stated or (born.year if (born := store.life().born) else None)


def _later(
    year: int, passages: Sequence[Passage], facts: Sequence[Fact], when: Callable[[Citation], int]
) -> Iterator[Citation]:
    """The sentences, and the questions, that belong after a year."""
    dated: defaultdict[str, list[Fact]] = defaultdict(list)
    for fact in facts:
        dated[fact.passage].append(fact)
    for _, group in groupby(passages, key=lambda p: (p.source, p.turn)):
        turn = list(group)
        last = turn[0].asked
        current = when(last) if last else 0
        if last and current > year:
            yield last
        for passage, sentence in ((p, s) for p in turn for s in p.sentences):
            stated = [f.year or 0 for f in dated[passage.id] if touches(sentence, f.span)]
            current = max([when(sentence), *stated]) or current
            if current > year:
                yield sentence
                # A question gives its answer away, and "That was in 1952" dates what came before.
                if last and (last == passage.asked or _DATES_THE_LAST.match(sentence.quote)):
                    yield last
            last = sentence


def _without(passage: Passage, hidden: set[Citation]) -> Passage:
    text = passage.text
    for sentence in hidden.intersection(passage.sentences):
        text = blanked(text, passage.span.start, Span(sentence.start, sentence.end))
    asked, lead = (None if c in hidden else c for c in (passage.asked, passage.lead))
    return replace(passage, text=text, asked=asked, lead=lead)


def _as_shown(sources: Sequence[Source], hidden: set[Citation]) -> list[Source]:
    texts = {source.name: list(source.text) for source in sources} if hidden else {}
    for cited in hidden:
        texts[cited.source][cited.start : cited.end] = sentences.gap(cited.end - cited.start)
    return [
        replace(source, text="".join(texts.get(source.name, source.text))) for source in sources
    ]


def _touching(hidden: set[Citation]) -> Callable[[Fact], bool]:
    ends = sorted((c.source, c.end, c.start) for c in hidden)

    def touching(fact: Fact) -> bool:
        at = bisect_left(ends, (fact.source, fact.span.start + 1, 0))
        return any(s == fact.source and start < fact.span.end for s, _, start in ends[at : at + 1])

    return touching
