"""What a persona's store and a library's stores do. SQLite and Neo4j pass the same tests."""

import json
from collections.abc import Iterable, Mapping, Sequence
from contextlib import AbstractContextManager
from dataclasses import asdict
from types import MappingProxyType
from typing import Any, Literal, NamedTuple, Protocol

import numpy as np
from numpy.typing import NDArray

from thinkpersona.english import words
from thinkpersona.errors import RunError
from thinkpersona.graph.life import Life
from thinkpersona.graph.marks import Marked
from thinkpersona.graph.schema import (
    Citation,
    Correction,
    Edge,
    Entity,
    Fact,
    Passage,
    Source,
    Span,
)
from thinkpersona.graph.spelling import Spelling

Vector = NDArray[np.float32]
Table = Literal["passages", "facts"]
# A passage is searchable in every state; the state says whether its facts were extracted.
State = Literal["pending", "done", "failed"]

_MAX_QUERY_TERMS = 64


class Shard(NamedTuple):
    """A source, with everything that was read from it."""

    source: Source
    passages: Sequence[tuple[Passage, Vector, State]]
    facts: Sequence[tuple[Fact, Vector]] = ()
    marks: Mapping[str, Marked] = MappingProxyType({})  # by passage


class Record(Protocol):
    """What a search reads. Lists come in the order asked for, or else in the order told."""

    def quote(self, source: str, span: Span) -> str: ...

    def passages(self, ids: Iterable[str] | None = None) -> list[Passage]: ...

    def facts(self, ids: Iterable[str] | None = None) -> list[Fact]: ...

    def facts_of(self, passages: Iterable[str]) -> list[Fact]: ...

    def facts_between(self, start: int, end: int) -> list[Fact]: ...

    def entities(self) -> list[Entity]: ...

    def edges(self, facts: Iterable[str]) -> list[Edge]:
        """The edges that start or end at these facts."""

    def corrections(self) -> list[Correction]: ...

    def life(self) -> Life:
        """The same object until it changes. Until one is derived, each turn is a plain story."""

    def matching(self, table: Table, query: str, limit: int) -> list[str]:
        """Ids by BM25. No query is ever read as the index's own syntax."""

    def nearest(self, table: Table, vector: Vector, limit: int) -> list[str]:
        """Ids by cosine similarity."""


class Store(Record, Protocol):
    """One persona's graph. Each write happens whole or not at all."""

    @property
    def narrator(self) -> str | None: ...

    @property
    def embedder(self) -> str | None: ...

    @property
    def is_current(self) -> bool:
        """False once its persona has been forgotten or replaced, by any process."""

    @property
    def linked(self) -> bool:
        """Whether years, entities and edges are up to date with the facts."""

    @property
    def revision(self) -> object:
        """Changes whenever this or another process writes."""

    @property
    def edition(self) -> str:
        """Changes with what a life is derived from: sources, marks and corrections."""

    @property
    def understood(self) -> bool:
        """Whether the life is of this edition."""

    def counts(self) -> dict[str, int]:
        """Of `sources`, `passages` and `facts`, and of the passages in each unfinished state.

        Their facts may be `pending` or `failed`, and they may be `unanalysed` or `unanalysable`.
        """

    def marks(self) -> dict[str, Marked]:
        """Of each passage that the analyst has been given."""

    def add_marks(self, marks: Mapping[str, Marked], edition: str) -> str | None:
        """Returns the new edition, or None, with nothing written, if `edition` is over."""

    def set_life(self, life: Life, edition: str) -> None:
        """Does nothing if `edition` is over: the life may hold words that are now forgotten."""

    def sources(self) -> list[Source]: ...

    def passages_in(self, state: State) -> list[Passage]: ...

    def shard(self, source: Source) -> Shard: ...

    def put(self, shard: Shard, embedder: str) -> None:
        """Add a source, or replace all of the one of that name. The life goes, as on `remove`."""

    def remove(self, source: str) -> None: ...

    def add_facts(
        self, passages: Iterable[str], facts: Sequence[tuple[Fact, Vector]], state: State
    ) -> None:
        """Also sets the passages' state. A known fact, or one of a removed passage, is skipped."""

    def correct(
        self,
        corrections: Sequence[Correction],
        removed: Iterable[str] = (),
        added: Sequence[tuple[Fact, Vector]] = (),
    ) -> None:
        """Replace the list of corrections, and swap the facts that they change."""

    def set_links(
        self, years: Mapping[str, int | None], entities: Sequence[Entity], edges: Sequence[Edge]
    ) -> None:
        """Replace all that is derived from the facts."""

    def change(self) -> AbstractContextManager[None]:
        """All that this thread reads and writes within it is one transaction.

        Other changes wait for it, in any process. One within another is a part of it.
        """

    def scrub(self) -> None:
        """Once this change is saved, leave no trace of what it removed, as far as a store can."""

    def verify(self) -> None: ...

    def close(self) -> None: ...


class Stores(Protocol):
    """Where a library keeps its personas' stores."""

    @property
    def location(self) -> str:
        """Fit to be shown: it never holds a password."""

    def names(self) -> list[str]: ...

    def has(self, name: str) -> bool: ...

    def summaries(self) -> dict[str, dict[str, Any]]:
        """Each persona's `summary`, or the `error` that keeps it from being read."""

    def open(self, name: str) -> Store:
        """Makes an empty store if there is none."""

    def delete(self, name: str, *, if_empty: bool = False) -> None:
        """It waits for a change under way. A store that is still open can make no more."""


def summary(
    narrator: str | None, corrections: Sequence[Correction], counts: Mapping[str, int]
) -> dict[str, Any]:
    """Empty if the first source never arrived."""
    return {"narrator": Spelling(corrections).meant(narrator), **counts} if narrator else {}


def forgotten(name: str) -> RunError:
    return RunError(
        f"The persona '{name}' was forgotten or replaced while this ran, so it stopped. "
        "If you still want it, run the command again."
    )


def check_embedder(store: Store, embedder: str) -> None:
    """Vectors of two embedders can't be compared, and nothing else would show it."""
    if store.embedder not in (None, embedder):
        raise RunError(
            f"This persona was indexed with {store.embedder}, not {embedder}. "
            "Build it again under another name."
        )


def index_terms(text: str) -> str:
    return " ".join(words.stem(token) for token in words.tokens(text))


def query_terms(query: str) -> str:
    """Quoted, so that it means the same to FTS5 and to Lucene; empty if nothing can be sought."""
    return " OR ".join(f'"{term}"' for term in sorted(words.content(query))[:_MAX_QUERY_TERMS])


def flat(item: Passage | Fact) -> dict[str, Any]:
    """As a row or a node's properties."""
    fields = asdict(item)
    fields["start"], fields["end"] = fields.pop("span")
    return fields | {
        key: json.dumps(fields[key], ensure_ascii=False)
        for key in ("asked", "lead", "cues")
        if key in fields
    }


def as_passage(row: Mapping[str, Any]) -> Passage:
    fields = _fields(Passage, row)
    for key in ("asked", "lead"):
        fields[key] = Citation(**cited) if (cited := json.loads(fields[key])) else None
    fields["cues"] = tuple(map(tuple, json.loads(fields["cues"])))
    return Passage(**fields)


def as_fact(row: Mapping[str, Any]) -> Fact:
    return Fact(**_fields(Fact, row))


def _fields(kind: type[Passage] | type[Fact], row: Mapping[str, Any]) -> dict[str, Any]:
    fields = {key: row.get(key) for key in kind.__dataclass_fields__}
    return fields | {"span": Span(row["start"], row["end"])}


def write_corrections(corrections: Sequence[Correction]) -> str:
    return json.dumps([asdict(correction) for correction in corrections], ensure_ascii=False)


def read_corrections(text: str | None, persona: str) -> list[Correction]:
    try:
        made = [
            Correction(**row | {"facts": tuple(row["facts"]), "span": Span(*row["span"])})
            for row in json.loads(text or "[]")
        ]
        if not all(isinstance(words, str) for c in made for words in (c.old, c.new, *c.facts)):
            raise TypeError(text)
    except (ValueError, KeyError, TypeError) as error:
        raise RunError(
            f"The persona {persona} is damaged (its corrections can't be read). "
            "Restore it from a backup, or forget it and build it again."
        ) from error
    return made
