"""The personas of one Neo4j database."""

from typing import Any

from thinkpersona.errors import RunError
from thinkpersona.graph import neo4j_life, store
from thinkpersona.graph.bolt import Bolt
from thinkpersona.graph.neo4j import COUNTED, COUNTS, FORGOTTEN, HOLD, LABELS, Neo4jStore

_BATCH = 2000  # nodes
_SCHEMA = [
    "CREATE CONSTRAINT IF NOT EXISTS FOR (n:Persona) REQUIRE n.persona IS UNIQUE",
    *(f"CREATE INDEX IF NOT EXISTS FOR (n:{label}) ON n.persona" for label in ("Source", "Entity")),
    *(
        statement
        for table, label in LABELS.items()
        for statement in (
            f"CREATE INDEX IF NOT EXISTS FOR (n:{label}) ON n.persona",
            f"CREATE CONSTRAINT IF NOT EXISTS FOR (n:{label}) REQUIRE (n.persona, n.id) IS UNIQUE",
            f"CREATE FULLTEXT INDEX thinkpersona_{table} IF NOT EXISTS FOR (n:{label}) "
            "ON EACH [n.terms, n.owner] OPTIONS {indexConfig: {`fulltext.analyzer`: 'whitespace'}}",
        )
    ),
    *neo4j_life.INDEXES,
    "CALL db.awaitIndexes()",
]


class Neo4jStores:
    def __init__(self, url: str) -> None:
        self._bolt = Bolt(url)
        self.location = self._bolt.address
        indexes = self._bolt.query("SHOW INDEXES YIELD name")
        if {"name": neo4j_life.LAST_INDEX} not in indexes:
            for statement in _SCHEMA:
                self._bolt.query(statement)

    def names(self) -> list[str]:
        rows = self._bolt.query("MATCH (p:Persona) WHERE p.format > 0 RETURN p.persona AS name")
        return [row["name"] for row in rows]

    def has(self, name: str) -> bool:
        cypher = "MATCH (p:Persona {persona: $persona}) WHERE p.format > 0 RETURN 1"
        return bool(self._bolt.query(cypher, persona=name))

    def summaries(self) -> dict[str, dict[str, Any]]:
        rows = self._bolt.query(
            "MATCH (p:Persona) WHERE p.format > 0 WITH p, p.persona AS name "
            f"RETURN name, p.corrections AS corrections, {COUNTS} AS counts, "
            "COLLECT { MATCH (p)-[:TOLD]->(s) RETURN s.narrator ORDER BY s.number }[0] AS narrator"
        )
        found: dict[str, dict[str, Any]] = {}
        for row in rows:
            try:
                corrections = store.read_corrections(row["corrections"], row["name"])
                counts = {key: row["counts"][key] for key in COUNTED}
                found[row["name"]] = store.summary(row["narrator"], corrections, counts)
            except RunError as error:
                found[row["name"]] = {"error": str(error)}
        return found

    def open(self, name: str) -> Neo4jStore:
        return Neo4jStore(self._bolt, name)

    def delete(self, name: str, *, if_empty: bool = False) -> None:
        """In batches, to fit the server's memory. The persona goes last, so it can be retried."""
        if not self._bolt.query(
            f"MATCH (p:Persona {{persona: $persona}}) {HOLD} "
            "WHERE NOT ($if_empty AND EXISTS { (p)-[:TOLD]->() }) "
            f"SET p.identity = '{FORGOTTEN}', p.revision = randomUUID(), p.edition = randomUUID() "
            "WITH p CALL (p) { MATCH (p)-[:TOLD]->(s) DETACH DELETE s } RETURN 1",
            persona=name,
            if_empty=if_empty,
        ):
            return
        for label in (*neo4j_life.LABELS, "Entity", "Fact", "Passage", "Source", "Persona"):
            cypher = (
                f"MATCH (n:{label} {{persona: $persona}}) WITH n LIMIT {_BATCH} "
                "DETACH DELETE n RETURN count(*) AS gone"
            )
            while self._bolt.query(cypher, persona=name)[0]["gone"] == _BATCH:
                pass
