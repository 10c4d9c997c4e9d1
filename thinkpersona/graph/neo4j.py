"""A persona in a Neo4j database, as nodes and relationships that read well in Neo4j Browser.

    (:Persona)-[:TOLD]->(:Source)-[:HOLDS]->(:Passage)-[:STATES]->(:Fact)-[:ABOUT]->(:Entity)
    (:Fact)-[:BEFORE|BECAUSE_OF]->(:Fact)
    (:Passage)-[:SAYS]->(:Statement)-[:PART_OF]->(:Story)
    (:Statement)-[:MENTIONS]->(:Human), (:Statement)-[:TELLS_OF]->(:Period)

Every node has a `persona` property and, first, a `name` for its caption. Each change, except
deleting a persona, is one transaction of parameterised queries. None needs APOC.
"""

import hashlib
import uuid
from collections.abc import Iterable, Iterator, Mapping, Sequence
from contextlib import contextmanager
from dataclasses import asdict
from typing import Any

import numpy as np

from thinkpersona.english import words
from thinkpersona.errors import RunError
from thinkpersona.graph import life_rows, neo4j_life, store
from thinkpersona.graph.bolt import Bolt
from thinkpersona.graph.life import Life
from thinkpersona.graph.marks import Marked, read_marks, write_marks
from thinkpersona.graph.schema import KINDS, Correction, Edge, Entity, Fact, Passage, Source, Span
from thinkpersona.graph.store import Shard, State, Table, Vector

FORMAT = 2
LABELS: dict[Table, str] = {"passages": "Passage", "facts": "Fact"}


def _labelled(node: str, kinds: Iterable[str]) -> str:
    """A second label from the node's `kind`, since a label can't be a parameter."""
    return " ".join(
        f"FOREACH (_ IN CASE {node}.kind WHEN '{kind}' THEN [1] ELSE [] END | "
        f"SET {node}:{kind.capitalize()})"
        for kind in kinds
    )


# Writing to the persona's node first locks it, so that its writers take turns.
_LOCK = f"SET p.revision = randomUUID(), p.format = {FORMAT} "
_WRITE = (
    "MERGE (p:Persona {persona: $persona}) ON CREATE SET p.name = $persona "
    f"{_LOCK} SET p.linked = false WITH p "
)
_WRITE_IN_EDITION = (
    f"MATCH (p:Persona {{persona: $persona}}) {_LOCK} "
    "WITH p WHERE coalesce(p.edition, '') = $edition "
)
_CLEAR = (
    f"SET p.edition = randomUUID() WITH p {neo4j_life.DROP}"
    "CALL () { MATCH (n:Passage {persona: $persona, source: $source}) "
    "OPTIONAL MATCH (n)-[:STATES]->(f) DETACH DELETE n, f } "
)
HOLD = "SET p.held = true REMOVE p.held WITH p "  # It locks the persona, and changes nothing.
FORGOTTEN = "forgotten"  # the identity of a persona that is being deleted
_ADD_FACTS = (
    "CALL () { UNWIND $facts AS row MATCH (n:Passage {persona: $persona, id: row.passage}) "
    "MERGE (f:Fact {persona: $persona, id: row.id}) ON CREATE SET f += row "
    f"MERGE (n)-[:STATES]->(f) {_labelled('f', KINDS)} }} "
)
COUNTED = {
    "sources": "Source {persona: name}",
    "passages": "Passage {persona: name}",
    "facts": "Fact {persona: name}",
    "pending": "Passage {persona: name, state: 'pending'}",
    "failed": "Passage {persona: name, state: 'failed'}",
    "unanalysed": "Passage {persona: name} WHERE n.marks IS NULL",
    "unanalysable": "Passage {persona: name, marks: '{}'}",
}
COUNTS = "{" + ", ".join(f"{key}: COUNT {{ (n:{node}) }}" for key, node in COUNTED.items()) + "}"


class Neo4jStore:
    def __init__(self, bolt: Bolt, persona: str) -> None:
        self._bolt, self._persona = bolt, persona
        # One token that stands for the persona in the full-text index, which all of them share.
        self._owner = hashlib.sha256(persona.encode()).hexdigest()[:24]
        self._life: tuple[object, Life] | None = None
        self.verify()
        self._identity = self._get("identity")

    def close(self) -> None:
        """The connection is shared by all of the database's personas."""

    @contextmanager
    def change(self) -> Iterator[None]:
        with self._bolt.transaction():
            (row,) = self._run(
                "MERGE (p:Persona {persona: $persona}) "
                f"ON CREATE SET p.name = $persona, p.format = {FORMAT} {HOLD}"
                "SET p.identity = coalesce(p.identity, randomUUID()) RETURN p.identity AS identity"
            )
            if row["identity"] == FORGOTTEN:
                raise RunError(
                    f"The persona '{self._persona}' was forgotten, or is being. "
                    f"To finish that, run: thinkpersona forget {self._persona}"
                )
            if self._identity not in (None, row["identity"]):
                raise store.forgotten(self._persona)
            yield
        self._identity = row["identity"]

    def scrub(self) -> None:
        """The server's logs and backups are its administrator's to prune."""

    def verify(self) -> None:
        if (version := self._get("format") or FORMAT) > FORMAT:
            raise RunError(
                f"{self._persona} has format {version}, from a newer ThinkPersona. "
                "Upgrade to open it."
            )

    def put(self, shard: Shard, embedder: str) -> None:
        store.check_embedder(self, embedder)
        self._run(
            f"{_WRITE} {_CLEAR} SET p.embedder = $embedder, p.added = coalesce(p.added, 0) + 1 "
            "MERGE (p)-[:TOLD]->(s:Source {persona: $persona, name: $source}) "
            "ON CREATE SET s.number = p.added SET s += $fields WITH s "
            "CALL (s) { UNWIND $passages AS row CREATE (s)-[:HOLDS]->(n:Passage) SET n = row } "
            f"{_ADD_FACTS}",
            source=shard.source.name,
            embedder=embedder,
            fields=asdict(shard.source),
            passages=[
                self._node(passage, vector, passage.window)
                | {"state": state, "marks": write_marks(shard.marks.get(passage.id))}
                for passage, vector, state in shard.passages
            ],
            facts=self._nodes(shard.facts),
        )

    def remove(self, source: str) -> None:
        self._run(
            f"{_WRITE} {_CLEAR} MATCH (p)-[:TOLD]->(s {{name: $source}}) DETACH DELETE s",
            source=source,
        )

    def add_facts(
        self, passages: Iterable[str], facts: Sequence[tuple[Fact, Vector]], state: State
    ) -> None:
        self._run(
            f"{_WRITE} {_ADD_FACTS} UNWIND $ids AS id "
            "MATCH (n:Passage {persona: $persona, id: id}) SET n.state = $state",
            ids=list(passages),
            facts=self._nodes(facts),
            state=state,
        )

    def correct(
        self,
        corrections: Sequence[Correction],
        removed: Iterable[str] = (),
        added: Sequence[tuple[Fact, Vector]] = (),
    ) -> None:
        self._run(
            f"{_WRITE} SET p.corrections = $corrections, p.edition = randomUUID() "
            "WITH p CALL () { UNWIND $ids AS id "
            f"MATCH (f:Fact {{persona: $persona, id: id}}) DETACH DELETE f }} {_ADD_FACTS}",
            corrections=store.write_corrections(corrections),
            ids=list(removed),
            facts=self._nodes(added),
        )

    def set_links(
        self, years: Mapping[str, int | None], entities: Sequence[Entity], edges: Sequence[Edge]
    ) -> None:
        fact = "(f:Fact {persona: $persona, id: %s})"
        joins = " ".join(
            f"CALL () {{ UNWIND $edges AS row WITH row WHERE row[0] = '{kind}' "
            f"MATCH {fact % 'row[1]'}, (o:Fact {{persona: $persona, id: row[2]}}) "
            f"CREATE (f)-[:{kind.upper()}]->(o) }}"
            for kind in ("before", "because_of")
        )
        self._run(
            f"{_WRITE} CALL () {{ MATCH (e:Entity {{persona: $persona}}) DETACH DELETE e }} "
            "CALL () { MATCH (:Fact {persona: $persona})-[r:BEFORE|BECAUSE_OF]->() DELETE r } "
            f"CALL () {{ UNWIND $years AS row MATCH {fact % 'row[0]'} SET f.year = row[1] }} "
            "CALL () { UNWIND $entities AS row CREATE (e:Entity {persona: $persona}) "
            "SET e += row {.name, .kind, .aliases, .roles, .number} "
            f"{_labelled('e', ('person', 'place', 'organisation'))} WITH e, row "
            f"UNWIND row.facts AS id MATCH {fact % 'id'} CREATE (f)-[:ABOUT]->(e) }} "
            f"{joins} SET p.linked = true",
            years=[list(pair) for pair in years.items()],
            entities=[asdict(entity) | {"number": n} for n, entity in enumerate(entities)],
            edges=[list(edge) for edge in edges],
        )

    def add_marks(self, marks: Mapping[str, Marked], edition: str) -> str | None:
        rows = self._run(
            f"{_WRITE_IN_EDITION} CALL () {{ UNWIND $marks AS row "
            "MATCH (n:Passage {persona: $persona, id: row[0]}) SET n.marks = row[1] } "
            "SET p.edition = randomUUID() RETURN p.edition AS edition",
            edition=edition,
            marks=[[key, write_marks(marked)] for key, marked in marks.items()],
        )
        return rows[0]["edition"] if rows else None

    def set_life(self, life: Life, edition: str) -> None:
        self._run(
            f"{_WRITE_IN_EDITION} {neo4j_life.DROP} {neo4j_life.CREATE} "
            "SET p.born = $born, p.understood = $edition, p.life = $life",
            edition=edition,
            life=uuid.uuid4().hex,
            born=life_rows.write_born(life),
            **neo4j_life.parameters(life),
        )

    def marks(self) -> dict[str, Marked]:
        rows = self._run(
            "MATCH (n:Passage {persona: $persona}) WHERE n.marks IS NOT NULL "
            "RETURN n.id AS id, n.marks AS marks"
        )
        return {row["id"]: read_marks(row["marks"]) for row in rows}

    def life(self) -> Life:
        while True:  # Neo4j gives no snapshot, so a life that changed meanwhile is read again.
            derived = self._get("life")
            key, known = derived or self.edition, self._life
            if known and known[0] == key:
                return known[1]
            rows = self._run(neo4j_life.READ) if derived else []
            if self._get("life") == derived:
                life = neo4j_life.read(rows[0]) if rows else life_rows.plain(self.passages())
                self._life = key, life
                return life

    @property
    def edition(self) -> str:
        return self._get("edition") or ""

    @property
    def understood(self) -> bool:
        return bool(self._get("understood") == self.edition)

    @property
    def linked(self) -> bool:
        return self._get("linked") is not False

    @property
    def embedder(self) -> str | None:
        return self._get("embedder") or None

    @property
    def is_current(self) -> bool:
        return bool(self._identity == self._get("identity"))

    @property
    def revision(self) -> object:
        return self._get("revision")

    @property
    def narrator(self) -> str | None:
        rows = self._run(
            "MATCH (s:Source {persona: $persona}) RETURN s.narrator AS name ORDER BY s.number"
        )
        return rows[0]["name"] if rows else None

    def corrections(self) -> list[Correction]:
        return store.read_corrections(self._get("corrections"), self._persona)

    def counts(self) -> dict[str, int]:
        (row,) = self._run(f"WITH $persona AS name RETURN {COUNTS} AS counts")
        return {key: row["counts"][key] for key in COUNTED}

    def sources(self) -> list[Source]:
        columns = ", ".join(f"s.{key} AS {key}" for key in Source.__dataclass_fields__)
        cypher = f"MATCH (s:Source {{persona: $persona}}) RETURN {columns} ORDER BY s.number"
        return [Source(**row) for row in self._run(cypher)]

    def shard(self, source: Source) -> Shard:
        passages, facts = (
            self._select(table, "n.source = $source", whole=True, source=source.name)
            for table in LABELS
        )
        return Shard(
            source,
            [(store.as_passage(row), _vector(row), row["state"]) for row in passages],
            [(store.as_fact(row), _vector(row)) for row in facts],
            {row["id"]: read_marks(row["marks"]) for row in passages if row.get("marks")},
        )

    def quote(self, source: str, span: Span) -> str:
        rows = self._run(
            "MATCH (s:Source {persona: $persona, name: $source}) "
            "RETURN substring(s.text, $start, $size) AS quote",
            source=source,
            start=span.start,
            size=span.end - span.start,
        )
        return str(rows[0]["quote"]) if rows else ""

    def passages(self, ids: Iterable[str] | None = None) -> list[Passage]:
        return list(map(store.as_passage, self._chosen("passages", ids)))

    def passages_in(self, state: State) -> list[Passage]:
        rows = self._select("passages", "n.state = $state", state=state)
        return list(map(store.as_passage, rows))

    def facts(self, ids: Iterable[str] | None = None) -> list[Fact]:
        return list(map(store.as_fact, self._chosen("facts", ids)))

    def facts_of(self, passages: Iterable[str]) -> list[Fact]:
        rows = self._select("facts", "n.passage IN $ids", ids=list(passages))
        return list(map(store.as_fact, rows))

    def facts_between(self, start: int, end: int) -> list[Fact]:
        rows = self._select("facts", "$first <= n.year <= $last", first=start, last=end)
        return list(map(store.as_fact, rows))

    def entities(self) -> list[Entity]:
        rows = self._run(
            "MATCH (e:Entity {persona: $persona}) "
            "RETURN e, [(f)-[:ABOUT]->(e) | f.id] AS facts ORDER BY e.number"
        )
        return [
            Entity(
                name=row["e"]["name"],
                kind=row["e"]["kind"],
                aliases=tuple(row["e"]["aliases"]),
                roles=tuple(row["e"]["roles"]),
                facts=tuple(sorted(row["facts"])),
            )
            for row in rows
        ]

    def edges(self, facts: Iterable[str]) -> list[Edge]:
        rows = self._run(
            "MATCH (f:Fact {persona: $persona})-[r:BEFORE|BECAUSE_OF]-() WHERE f.id IN $ids "
            "RETURN DISTINCT toLower(type(r)) AS kind, startNode(r).id AS fact, "
            "endNode(r).id AS other",
            ids=list(facts),
        )
        return sorted(Edge(**row) for row in rows)

    def matching(self, table: Table, query: str, limit: int) -> list[str]:
        if not (terms := store.query_terms(query)):
            return []
        rows = self._run(
            "CALL db.index.fulltext.queryNodes($index, $sought) YIELD node, score "
            "RETURN node.id AS id ORDER BY score DESC, id LIMIT $limit",
            index=f"thinkpersona_{table}",
            sought=f"+owner:{self._owner} +terms:({terms})",
            limit=limit,
        )
        return [row["id"] for row in rows]

    def nearest(self, table: Table, vector: Vector, limit: int) -> list[str]:
        # An exact scan of one persona. A vector index would mix all of them before filtering.
        rows = self._run(
            f"MATCH (n:{LABELS[table]} {{persona: $persona}}) RETURN n.id AS id "
            "ORDER BY vector.similarity.cosine(n.vector, $vector) DESC, id LIMIT $limit",
            vector=vector.tolist(),
            limit=limit,
        )
        return [row["id"] for row in rows]

    def _chosen(self, table: Table, ids: Iterable[str] | None) -> list[dict[str, Any]]:
        if ids is None:
            return self._select(table, "true")
        wanted = list(ids)
        found = {row["id"]: row for row in self._select(table, "n.id IN $ids", ids=wanted)}
        return [found[key] for key in wanted if key in found]

    def _select(
        self, table: Table, where: str, *, whole: bool = False, **parameters: Any
    ) -> list[dict[str, Any]]:
        fields = ".*" if whole else ".*, vector: null, marks: null"
        rows = self._run(
            f"MATCH (n:{LABELS[table]} {{persona: $persona}}) WHERE {where} "
            "MATCH (s:Source {persona: $persona, name: n.source}) "
            f"RETURN n {{{fields}}} AS fields ORDER BY s.number, n.end, n.start, n.id",
            **parameters,
        )
        return [row["fields"] for row in rows]

    def _nodes(self, facts: Sequence[tuple[Fact, Vector]]) -> list[dict[str, Any]]:
        return [self._node(fact, vector, fact.sentence) for fact, vector in facts]

    def _node(self, item: Passage | Fact, vector: Vector, text: str) -> dict[str, Any]:
        return {
            "name": words.one_line(item.text)[:60] if isinstance(item, Passage) else text,
            **store.flat(item),
            "persona": self._persona,
            "owner": self._owner,
            "terms": store.index_terms(text),
            "vector": vector.astype(np.float16).tolist(),  # as SQLite keeps it
        }

    def _get(self, key: str) -> Any:
        rows = self._run("MATCH (p:Persona {persona: $persona}) RETURN p[$key] AS value", key=key)
        return rows[0]["value"] if rows else None

    def _run(self, cypher: str, **parameters: Any) -> list[dict[str, Any]]:
        return self._bolt.query(cypher, persona=self._persona, **parameters)


def _vector(row: Mapping[str, Any]) -> Vector:
    return np.array(row["vector"], dtype=np.float32)
