"""The Cypher for a life's nodes. `p` is the persona's node."""

from collections import defaultdict
from collections.abc import Mapping
from typing import Any

from thinkpersona.graph import life_rows
from thinkpersona.graph.life import Life
from thinkpersona.graph.schema import Citation

# `Person` is taken: it is the second label of the entities that facts name.
LABELS = ("Statement", "Story", "Human", "Period")
_TABLES = dict(zip(life_rows.TABLES, LABELS, strict=True))
_LINKS = {"stories": "PART_OF", "people": "MENTIONS", "periods": "TELLS_OF"}
_CAPTIONS = {"statements": "told", "stories": "title", "people": "name", "periods": "what"}

LAST_INDEX = "thinkpersona_statement_numbers"
INDEXES = [
    *(f"CREATE INDEX IF NOT EXISTS FOR (n:{label}) ON n.persona" for label in LABELS),
    f"CREATE INDEX {LAST_INDEX} IF NOT EXISTS FOR (n:Statement) ON (n.persona, n.number)",
]
DROP = (
    "".join(f"CALL () {{ MATCH (n:{x} {{persona: $persona}}) DETACH DELETE n }} " for x in LABELS)
    + "REMOVE p.life, p.born, p.understood WITH p "
)
CREATE = (
    "CALL () { UNWIND $statements AS row "
    "MATCH (o:Passage {persona: $persona, id: row.fields.passage}) "
    "CREATE (o)-[:SAYS]->(n:Statement {persona: $persona}) SET n += row.fields } "
) + "".join(
    f"CALL () {{ UNWIND ${table} AS row CREATE (n:{_TABLES[table]} {{persona: $persona}}) "
    "SET n += row.fields WITH n, row UNWIND row.statements AS number "
    f"MATCH (s:Statement {{persona: $persona, number: number}}) CREATE (s)-[:{link}]->(n) }} "
    for table, link in _LINKS.items()
)
READ = "MATCH (p:Persona {persona: $persona}) RETURN p.born AS born, " + ", ".join(
    f"COLLECT {{ MATCH (n:{label} {{persona: $persona}}) RETURN n {{.*}} ORDER BY n.number }} "
    f"AS {table}"
    for table, label in _TABLES.items()
)


def parameters(life: Life) -> dict[str, list[dict[str, Any]]]:
    numbers = {statement.cited: n for n, statement in enumerate(life.statements)}
    tables = life_rows.write(life)
    linked: dict[str, list[list[Citation]]] = {
        "statements": [[] for _ in life.statements],
        "stories": [[s.cited for s in life.told_in(story)] for story in life.stories],
        "people": [list(person.mentions) for person in life.people],
        "periods": [[period.cited] for period in life.periods],
    }
    return {
        table: [
            {
                "fields": {"name": row[_CAPTIONS[table]], **row},
                "statements": [numbers[each] for each in cited if each in numbers],
            }
            for row, cited in zip(rows, linked[table], strict=True)
        ]
        for table, rows in tables.items()
    }


def read(row: Mapping[str, Any]) -> Life:
    """Neo4j keeps no property that is null."""
    tables = {table: [defaultdict(lambda: None, node) for node in row[table]] for table in _TABLES}
    return life_rows.read(tables, row["born"])
