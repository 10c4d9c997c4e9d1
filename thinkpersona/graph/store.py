"""One persona's graph, in one SQLite file."""

import json
import sqlite3
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import asdict
from pathlib import Path
from typing import Any, Literal

import numpy as np
from numpy.typing import NDArray

from thinkpersona.errors import RunError
from thinkpersona.graph import words
from thinkpersona.graph.database import Database
from thinkpersona.graph.schema import Citation, Edge, Entity, Fact, Passage, Source, Span

Vector = NDArray[np.float32]
Table = Literal["passages", "facts"]
# A passage is searchable in every state; the state says whether its facts were extracted.
State = Literal["pending", "done", "failed"]

_AMONG = "IN (SELECT value FROM json_each(?))"
_MAX_QUERY_TERMS = 64


class Store:
    def __init__(self, path: Path) -> None:
        self._db = Database(path)
        self._vectors: dict[Table, tuple[object, list[str], Vector]] = {}

    def close(self) -> None:
        self._db.close()

    def check_embedder(self, embedder: str) -> None:
        """Vectors of two embedders can't be compared, and nothing else would show it."""
        for (stored,) in self._db.rows("SELECT value FROM meta WHERE key = 'embedder'"):
            if stored != embedder:
                raise RunError(
                    f"{self._db.path} was indexed with {stored}, not {embedder}. "
                    "Build the persona again under another name."
                )

    def add_source(
        self, source: Source, passages: Sequence[tuple[Passage, Vector]], embedder: str
    ) -> None:
        with self._db.transaction():
            self.check_embedder(embedder)
            if self._db.rows("SELECT 1 FROM sources WHERE digest = ?", source.digest):
                return
            self._db.rows("INSERT OR IGNORE INTO meta VALUES ('embedder', ?)", embedder)
            self._insert("sources", asdict(source))
            for passage, vector in passages:
                fields = _flat(passage, vector) | {"state": "pending"}
                fields |= {key: json.dumps(fields[key]) for key in ("asked", "lead")}
                self._insert("passages", fields)
                self._index("passages", passage.id, passage.window)

    def set_recorded(self, source: str, year: int) -> None:
        with self._db.transaction():
            self._db.rows("UPDATE sources SET recorded = ? WHERE name = ?", year, source)
            self._mark_unlinked()

    def add_facts(
        self, passages: Iterable[str], facts: Sequence[tuple[Fact, Vector]], state: State
    ) -> None:
        """The facts and their passages' new state, together or not at all."""
        with self._db.transaction():
            for fact, vector in facts:
                if not self._db.rows("SELECT 1 FROM facts WHERE id = ?", fact.id):
                    self._insert("facts", _flat(fact, vector))
                    self._index("facts", fact.id, fact.sentence)
            self._db.rows(f"UPDATE passages SET state = ? WHERE id {_AMONG}", state, _ids(passages))
            self._mark_unlinked()

    def set_links(
        self, years: Mapping[str, int | None], entities: Sequence[Entity], edges: Sequence[Edge]
    ) -> None:
        """Replace all that is derived from the facts."""
        with self._db.transaction():
            self._db.many(
                "UPDATE facts SET year = ? WHERE id = ?", [(y, f) for f, y in years.items()]
            )
            self._db.rows("DELETE FROM entities")
            self._db.rows("DELETE FROM edges")
            for number, entity in enumerate(entities):
                lists = {"aliases": _ids(entity.aliases), "roles": _ids(entity.roles)}
                self._insert(
                    "entities", {"id": number, "name": entity.name, "kind": entity.kind, **lists}
                )
                self._db.many(
                    "INSERT INTO about VALUES (?, ?)", [(number, f) for f in entity.facts]
                )
            self._db.many("INSERT INTO edges VALUES (?, ?, ?)", edges)
            self._db.rows("DELETE FROM meta WHERE key = 'unlinked'")

    @property
    def linked(self) -> bool:
        return not self._db.rows("SELECT 1 FROM meta WHERE key = 'unlinked'")

    @property
    def narrator(self) -> str | None:
        rows = self._db.rows("SELECT narrator FROM sources ORDER BY rowid LIMIT 1")
        return rows[0][0] if rows else None

    def counts(self) -> dict[str, int]:
        (row,) = self._db.rows(
            "SELECT (SELECT count(*) FROM sources) AS sources, count(*) AS passages, "
            "(SELECT count(*) FROM facts) AS facts, "
            "count(*) FILTER (WHERE state = 'pending') AS pending, "
            "count(*) FILTER (WHERE state = 'failed') AS failed FROM passages"
        )
        return dict(row)

    def sources(self) -> list[Source]:
        return [Source(**row) for row in self._db.rows("SELECT * FROM sources ORDER BY rowid")]

    def quote(self, source: str, span: Span) -> str:
        sql = "SELECT substr(text, ?, ?) FROM sources WHERE name = ?"
        return str(self._db.rows(sql, span.start + 1, span.end - span.start, source)[0][0])

    def passages(self, ids: Iterable[str]) -> list[Passage]:
        """In the order asked for."""
        wanted = list(ids)
        rows = self._db.rows(f"SELECT * FROM passages WHERE id {_AMONG}", _ids(wanted))
        found = {row["id"]: _passage(row) for row in rows}
        return [found[key] for key in wanted if key in found]

    def passages_in(self, state: State) -> list[Passage]:
        rows = self._db.rows("SELECT * FROM passages WHERE state = ? ORDER BY rowid", state)
        return [_passage(row) for row in rows]

    def facts(self, ids: Iterable[str] | None = None) -> list[Fact]:
        """These facts in the order asked for, or all of them in the order they were told."""
        if ids is None:
            return self._facts("1")
        wanted = list(ids)
        found = {fact.id: fact for fact in self._facts(f"facts.id {_AMONG}", _ids(wanted))}
        return [found[key] for key in wanted if key in found]

    def facts_of(self, passages: Iterable[str]) -> list[Fact]:
        return self._facts(f"passage {_AMONG}", _ids(passages))

    def facts_between(self, start: int, end: int) -> list[Fact]:
        return self._facts("year BETWEEN ? AND ?", start, end)

    def entities(self) -> list[Entity]:
        rows = self._db.rows(
            "SELECT *, (SELECT json_group_array(fact) FROM about WHERE entity = id) AS facts "
            "FROM entities ORDER BY id"
        )
        return [
            Entity(
                name=row["name"],
                kind=row["kind"],
                **{key: tuple(json.loads(row[key])) for key in ("aliases", "roles", "facts")},
            )
            for row in rows
        ]

    def edges(self, facts: Iterable[str]) -> list[Edge]:
        """The edges that start or end at these facts."""
        ids = _ids(facts)
        rows = self._db.rows(f"SELECT * FROM edges WHERE fact {_AMONG} OR other {_AMONG}", ids, ids)
        return [Edge(*row) for row in rows]

    def matching(self, table: Table, query: str, limit: int) -> list[str]:
        """Ids by BM25. Every term is quoted, so no query can be read as FTS syntax."""
        terms = sorted(words.content(query))[:_MAX_QUERY_TERMS]
        if not terms:
            return []
        sql = f"SELECT id FROM {table}_index WHERE terms MATCH ? ORDER BY rank, id LIMIT ?"
        return [row[0] for row in self._db.rows(sql, " OR ".join(f'"{t}"' for t in terms), limit)]

    def nearest(self, table: Table, vector: Vector, limit: int) -> list[str]:
        """Ids by cosine similarity."""
        revision = self._db.revision
        if table not in self._vectors or self._vectors[table][0] != revision:
            rows = self._db.rows(f"SELECT id, vector FROM {table} ORDER BY id")
            flat = np.frombuffer(b"".join(row[1] for row in rows), "<f2").astype(np.float32)
            self._vectors[table] = revision, [row[0] for row in rows], flat.reshape(-1, len(vector))
        _, ids, matrix = self._vectors[table]
        order = np.argsort(-np.einsum("ij,j->i", matrix, vector), kind="stable")
        return [ids[n] for n in order[:limit]]

    def _facts(self, where: str, *parameters: Any) -> list[Fact]:
        rows = self._db.rows(
            "SELECT facts.* FROM facts JOIN passages ON passages.id = passage "
            f"WHERE {where} ORDER BY passages.rowid, facts.end, facts.rowid",
            *parameters,
        )
        return [Fact(**_fields(row)) for row in rows]

    def _insert(self, table: str, fields: Mapping[str, Any]) -> None:
        columns = ", ".join(f'"{column}"' for column in fields)
        marks = ", ".join("?" * len(fields))
        self._db.rows(f"INSERT INTO {table} ({columns}) VALUES ({marks})", *fields.values())

    def _index(self, table: Table, key: str, text: str) -> None:
        terms = " ".join(words.stem(token) for token in words.tokens(text))
        self._db.rows(f"INSERT INTO {table}_index VALUES (?, ?)", key, terms)

    def _mark_unlinked(self) -> None:
        self._db.rows("INSERT OR IGNORE INTO meta VALUES ('unlinked', '')")


def _ids(ids: Iterable[str]) -> str:
    return json.dumps(list(ids))


def _flat(item: Passage | Fact, vector: Vector) -> dict[str, Any]:
    fields = asdict(item)
    fields["start"], fields["end"] = fields.pop("span")
    return fields | {"vector": vector.astype("<f2").tobytes()}


def _fields(row: sqlite3.Row) -> dict[str, Any]:
    fields = {key: value for key, value in dict(row).items() if key not in ("vector", "state")}
    fields["span"] = Span(fields.pop("start"), fields.pop("end"))
    return fields


def _passage(row: sqlite3.Row) -> Passage:
    fields = _fields(row)
    for key in ("asked", "lead"):
        cited = json.loads(fields[key])
        fields[key] = Citation(**cited) if cited else None
    return Passage(**fields)
