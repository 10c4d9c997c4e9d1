"""What a persona holds, as Python's callers read it. The graph's own classes stay private."""

import re
from collections.abc import Mapping
from dataclasses import dataclass, replace
from typing import Any, NamedTuple

from thinkpersona.errors import InputError
from thinkpersona.graph.schema import Citation, Span
from thinkpersona.graph.store import Store
from thinkpersona.tools.shown import shown


@dataclass(frozen=True, kw_only=True)
class Source:
    name: str
    format: str
    recorded: int | None
    text: str


@dataclass(frozen=True, kw_only=True)
class Fact:
    id: str
    kind: str
    text: str
    year: int | None
    citation: Citation


@dataclass(frozen=True, kw_only=True)
class Story:
    title: str
    topics: list[str]
    year: int | None
    questions: list[str]
    citation: Citation


@dataclass(frozen=True, kw_only=True)
class Person:
    name: str
    role: str
    aliases: list[str]
    mentions: list[Citation]


class Around(NamedTuple):
    before: str
    quote: str
    after: str


def sources(store: Store) -> list[Source]:
    return [
        Source(name=s.name, format=s.format, recorded=s.recorded, text=s.text)
        for s in store.sources()
    ]


def facts(store: Store) -> list[Fact]:
    found = shown(store)
    passages = {passage.id: passage for passage in store.passages()}
    return [
        Fact(
            id=fact.id,
            kind=fact.kind,
            text=fact.sentence,
            year=fact.year,
            # A bare "No." is quoted with its question, which starts before the passage.
            citation=replace(passages[fact.passage].cite(fact.span), quote=fact.quote),
        )
        for fact in found
        if fact.passage in passages
    ]


def stories(store: Store) -> list[Story]:
    life = store.life()
    texts = {source.name: source.text for source in store.sources()}
    return [
        Story(
            title=story.title,
            topics=story.subjects,
            year=story.year,
            questions=list(story.questions),
            citation=_stretched(told[0].cited, story.span, texts[story.source]),
        )
        for story in life.stories
        if (told := life.told_in(story))
    ]


def people(store: Store) -> list[Person]:
    return [
        Person(name=p.name, role=p.role, aliases=list(p.aliases), mentions=list(p.mentions))
        for p in store.life().people
    ]


def around(store: Store, citation: Citation | Mapping[str, Any], characters: int) -> Around:
    cited = vars(citation) if isinstance(citation, Citation) else citation
    if not isinstance(cited, Mapping) or not {"source", "start", "end", "quote"} <= cited.keys():
        raise InputError("That is no citation. Give one of a reply's, or of a message's metadata.")
    text = next((s.text for s in store.sources() if s.name == cited["source"]), None)
    start, end = cited["start"], cited["end"]
    if text is None or text[start:end] != cited["quote"]:
        raise InputError(
            f"This persona has no such words in {cited['source']}. "
            "They are another persona's, or were forgotten."
        )
    first, last = max(start - max(characters, 0), 0), end + max(characters, 0)
    before, after = text[first:start], text[end:last]
    # Half a word is dropped, except in a script without spaces.
    if first and not text[first - 1].isspace():
        before = re.sub(r"^\S+(?=\s)", "", before)
    if text[last : last + 1].strip():
        after = re.sub(r"(?<=\s)\S+\Z", "", after)
    return Around(before.lstrip(), text[start:end], after.rstrip())


def _stretched(first: Citation, span: Span, text: str) -> Citation:
    return replace(first, start=span.start, end=span.end, quote=span.of(text))
