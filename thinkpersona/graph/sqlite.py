"""One persona's graph in one SQLite file."""

import json
import uuid
from collections.abc import Iterable, Iterator, Mapping, Sequence
from contextlib import contextmanager
from dataclasses import asdict
from pathlib import Path
from typing import Any

import numpy as np

from thinkpersona.graph import life_rows, store
from thinkpersona.graph.database import Database
from thinkpersona.graph.life import Life
from thinkpersona.graph.marks import Marked, read_marks, write_marks
from thinkpersona.graph.schema import Correction, Edge, Entity, Fact, Passage, Source, Span
from thinkpersona.graph.store import Shard, State, Table, Vector

_AMONG = "IN (SELECT value FROM json_each(?))"


class SqliteStore:
    def __init__(self, path: Path) -> None:
        self._db = Database(path)
        self._vectors: dict[Table, tuple[object, list[str], Vector]] = {}
        self._life: tuple[object, Life] | None = None

    def close(self) -> None:
        self._db.close()

    def verify(self) -> None:
        self._db.verify()
        self.corrections()

    def put(self, shard: Shard, embedder: str) -> None:
        with self._db.transaction():
            store.check_embedder(self, embedder)
            self._set("embedder", embedder)
            self._clear(shard.source.name)
            fields = asdict(shard.source)
            again = ", ".join(f"{column} = excluded.{column}" for column in fields)
            self._insert("sources", fields, f"ON CONFLICT (name) DO UPDATE SET {again}")
            for passage, vector, state in shard.passages:
                marked = write_marks(shard.marks.get(passage.id))
                self._add("passages", passage, vector, passage.window, state=state, marks=marked)
            self._add_facts(shard.facts)

    def remove(self, source: str) -> None:
        with self._db.transaction():
            self._clear(source)
            self._db.rows("DELETE FROM sources WHERE name = ?", source)

    def add_facts(
        self, passages: Iterable[str], facts: Sequence[tuple[Fact, Vector]], state: State
    ) -> None:
        with self._db.transaction():
            self._add_facts(facts)
            self._db.rows(f"UPDATE passages SET state = ? WHERE id {_AMONG}", state, _ids(passages))

    def correct(
        self,
        corrections: Sequence[Correction],
        removed: Iterable[str] = (),
        added: Sequence[tuple[Fact, Vector]] = (),
    ) -> None:
        ids = _ids(removed)
        with self._db.transaction():
            self._set("corrections", store.write_corrections(corrections))
            self._new_edition()
            for table in ("facts_index", "facts"):
                self._db.rows(f"DELETE FROM {table} WHERE id {_AMONG}", ids)
            self._add_facts(added)

    def set_links(
        self, years: Mapping[str, int | None], entities: Sequence[Entity], edges: Sequence[Edge]
    ) -> None:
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

    def add_marks(self, marks: Mapping[str, Marked], edition: str) -> str | None:
        with self._db.transaction():
            if edition != self.edition:
                return None
            rows = [(write_marks(marked), key) for key, marked in marks.items()]
            self._db.many("UPDATE passages SET marks = ? WHERE id = ?", rows)
            return self._new_edition()

    def set_life(self, life: Life, edition: str) -> None:
        tables = life_rows.write(life)
        with self._db.transaction():
            if edition != self.edition:
                return
            self._drop_life()
            for table, rows in tables.items():
                for row in rows:
                    self._insert(table, row)
            self._set("born", life_rows.write_born(life))
            self._set("understood", edition)
            self._set("life", uuid.uuid4().hex)

    @contextmanager
    def change(self) -> Iterator[None]:
        self._compact()  # A forgetting may have been killed just before it got that far.
        with self._db.transaction():
            yield
        self._compact()

    def scrub(self) -> None:
        with self.change():
            # FTS5 keeps a deleted row's terms until it is rebuilt.
            for index in ("passages_index", "facts_index"):
                self._db.rows(f"INSERT INTO {index} ({index}) VALUES ('rebuild')")
            self._set("unscrubbed", uuid.uuid4().hex)

    def _compact(self) -> None:
        """Pages keep scraps of old rows. No transaction can hold the VACUUM that drops them."""
        if self._db.is_free and (due := self._get("unscrubbed")):
            self._db.rows("VACUUM")
            self._db.rows("DELETE FROM meta WHERE key = 'unscrubbed' AND value = ?", due)

    @property
    def is_current(self) -> bool:
        return self._db.is_in_place

    @property
    def linked(self) -> bool:
        return self._get("unlinked") is None

    @property
    def edition(self) -> str:
        return self._get("edition") or ""

    @property
    def understood(self) -> bool:
        return self._get("understood") == self.edition

    @property
    def embedder(self) -> str | None:
        return self._get("embedder")

    @property
    def revision(self) -> object:
        return self._db.revision

    @property
    def narrator(self) -> str | None:
        rows = self._db.rows("SELECT narrator FROM sources ORDER BY number LIMIT 1")
        return rows[0][0] if rows else None

    def corrections(self) -> list[Correction]:
        return store.read_corrections(self._get("corrections"), f"file {self._db.path}")

    def marks(self) -> dict[str, Marked]:
        rows = self._db.rows("SELECT id, marks FROM passages WHERE marks IS NOT NULL")
        return {key: read_marks(text) for key, text in rows}

    def life(self) -> Life:
        with self._db.transaction(reading=True):
            derived = self._get("life")
            key = derived or self.edition
            if self._life is None or self._life[0] != key:
                self._life = key, self._read_life() if derived else life_rows.plain(self.passages())
            return self._life[1]

    def counts(self) -> dict[str, int]:
        (row,) = self._db.rows(
            "SELECT (SELECT count(*) FROM sources) AS sources, count(*) AS passages, "
            "(SELECT count(*) FROM facts) AS facts, "
            "count(*) FILTER (WHERE state = 'pending') AS pending, "
            "count(*) FILTER (WHERE state = 'failed') AS failed, "
            "count(*) FILTER (WHERE marks IS NULL) AS unanalysed, "
            "count(*) FILTER (WHERE marks = '{}') AS unanalysable FROM passages"
        )
        return dict(row)

    def sources(self) -> list[Source]:
        columns = ", ".join(Source.__dataclass_fields__)
        return [
            Source(**row) for row in self._db.rows(f"SELECT {columns} FROM sources ORDER BY number")
        ]

    def shard(self, source: Source) -> Shard:
        with self._db.transaction():
            passages, facts = (
                self._select(table, "source = ?", source.name) for table in ("passages", "facts")
            )
        return Shard(
            source,
            [(store.as_passage(row), _vector(row["vector"]), row["state"]) for row in passages],
            [(store.as_fact(row), _vector(row["vector"])) for row in facts],
            {row["id"]: read_marks(row["marks"]) for row in passages if row["marks"]},
        )

    def quote(self, source: str, span: Span) -> str:
        sql = "SELECT substr(text, ?, ?) FROM sources WHERE name = ?"
        rows = self._db.rows(sql, span.start + 1, span.end - span.start, source)
        return str(rows[0][0]) if rows else ""

    def passages(self, ids: Iterable[str] | None = None) -> list[Passage]:
        return list(map(store.as_passage, self._chosen("passages", ids)))

    def passages_in(self, state: State) -> list[Passage]:
        return list(map(store.as_passage, self._select("passages", "state = ?", state)))

    def facts(self, ids: Iterable[str] | None = None) -> list[Fact]:
        return list(map(store.as_fact, self._chosen("facts", ids)))

    def facts_of(self, passages: Iterable[str]) -> list[Fact]:
        return list(map(store.as_fact, self._select("facts", f"passage {_AMONG}", _ids(passages))))

    def facts_between(self, start: int, end: int) -> list[Fact]:
        return list(map(store.as_fact, self._select("facts", "year BETWEEN ? AND ?", start, end)))

    def entities(self) -> list[Entity]:
        rows = self._db.rows(
            "SELECT *, (SELECT json_group_array(fact) FROM about WHERE entity = id) AS facts "
            "FROM entities ORDER BY id"
        )
        return [
            Entity(
                name=row["name"],
                kind=row["kind"],
                aliases=tuple(json.loads(row["aliases"])),
                roles=tuple(json.loads(row["roles"])),
                facts=tuple(sorted(json.loads(row["facts"]))),
            )
            for row in rows
        ]

    def edges(self, facts: Iterable[str]) -> list[Edge]:
        ids = _ids(facts)
        rows = self._db.rows(f"SELECT * FROM edges WHERE fact {_AMONG} OR other {_AMONG}", ids, ids)
        return sorted(Edge(*row) for row in rows)

    def matching(self, table: Table, query: str, limit: int) -> list[str]:
        terms = store.query_terms(query)
        sql = f"SELECT id FROM {table}_index WHERE terms MATCH ? ORDER BY rank, id LIMIT ?"
        return [row[0] for row in self._db.rows(sql, terms, limit)] if terms else []

    def nearest(self, table: Table, vector: Vector, limit: int) -> list[str]:
        revision = self.revision
        if table not in self._vectors or self._vectors[table][0] != revision:
            rows = self._db.rows(f"SELECT id, vector FROM {table} ORDER BY id")
            matrix = _vector(b"".join(row[1] for row in rows)).reshape(-1, len(vector))
            self._vectors[table] = revision, [row[0] for row in rows], matrix
        _, ids, matrix = self._vectors[table]
        order = np.argsort(-np.einsum("ij,j->i", matrix, vector), kind="stable")
        return [ids[n] for n in order[:limit]]

    def _chosen(self, table: Table, ids: Iterable[str] | None) -> list[dict[str, Any]]:
        if ids is None:
            return self._select(table, "1")
        wanted = list(ids)
        found = {row["id"]: row for row in self._select(table, f"id {_AMONG}", _ids(wanted))}
        return [found[key] for key in wanted if key in found]

    def _select(self, table: Table, where: str, *parameters: Any) -> list[dict[str, Any]]:
        order = "(SELECT number FROM sources WHERE name = source), end, start, id"
        sql = f"SELECT * FROM {table} WHERE {where} ORDER BY {order}"
        return [dict(row) for row in self._db.rows(sql, *parameters)]

    def _clear(self, source: str) -> None:
        for table in ("facts", "passages"):
            owned = f"SELECT id FROM {table} WHERE source = ?"
            self._db.rows(f"DELETE FROM {table}_index WHERE id IN ({owned})", source)
        self._db.rows("DELETE FROM passages WHERE source = ?", source)
        self._set("unlinked", "")
        self._drop_life()
        self._new_edition()

    def _read_life(self) -> Life:
        tables = {t: self._db.rows(f"SELECT * FROM {t} ORDER BY number") for t in life_rows.TABLES}
        return life_rows.read(tables, self._get("born"))

    def _drop_life(self) -> None:
        for table in life_rows.TABLES:
            self._db.rows(f"DELETE FROM {table}")
        self._db.rows("DELETE FROM meta WHERE key IN ('life', 'born', 'understood')")

    def _new_edition(self) -> str:
        self._set("edition", edition := uuid.uuid4().hex)
        return edition

    def _add_facts(self, facts: Sequence[tuple[Fact, Vector]]) -> None:
        sql = (
            "SELECT 1 FROM passages WHERE id = ? AND NOT EXISTS (SELECT 1 FROM facts WHERE id = ?)"
        )
        for fact, vector in facts:
            if self._db.rows(sql, fact.passage, fact.id):
                self._add("facts", fact, vector, fact.sentence)
        self._set("unlinked", "")

    def _add(
        self, table: Table, item: Passage | Fact, vector: Vector, text: str, **more: str | None
    ) -> None:
        self._insert(table, store.flat(item) | more | {"vector": vector.astype("<f2").tobytes()})
        self._db.rows(f"INSERT INTO {table}_index VALUES (?, ?)", item.id, store.index_terms(text))

    def _insert(self, table: str, fields: Mapping[str, Any], otherwise: str = "") -> None:
        columns = ", ".join(f'"{column}"' for column in fields)
        marks = ", ".join("?" * len(fields))
        sql = f"INSERT INTO {table} ({columns}) VALUES ({marks}) {otherwise}"
        self._db.rows(sql, *fields.values())

    def _get(self, key: str) -> str | None:
        rows = self._db.rows("SELECT value FROM meta WHERE key = ?", key)
        return rows[0][0] if rows else None

    def _set(self, key: str, value: str) -> None:
        self._db.rows("INSERT OR REPLACE INTO meta VALUES (?, ?)", key, value)


def _ids(ids: Iterable[str]) -> str:
    return json.dumps(list(ids), ensure_ascii=False)


def _vector(data: bytes) -> Vector:
    return np.frombuffer(data, "<f2").astype(np.float32)
