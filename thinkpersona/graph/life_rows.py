"""A life as flat rows, which either store keeps. A sentence is cited by its statement's number."""

import json
from collections.abc import Iterable, Mapping, Sequence
from itertools import groupby
from typing import Any

from thinkpersona.english import words
from thinkpersona.graph.life import Life, Period, Person, Statement, Story, When
from thinkpersona.graph.schema import Citation, Passage, Span

TABLES = ("statements", "stories", "people", "periods")
_JSON = {"antecedent", "topics", "when", "people", "questions", "aliases", "tie", "mentions"}
_TITLE_WORDS = 7


def plain(passages: Iterable[Passage]) -> Life:
    """All that can be said of passages that nothing has been derived from."""
    statements: list[Statement] = []
    stories = []
    for (source, _), group in groupby(passages, key=lambda p: (p.source, p.turn)):
        turn = list(group)
        said = [
            Statement(cited=sentence, passage=passage.id, told=words.spoken(sentence.quote))
            for passage in turn
            for sentence in passage.sentences
        ]
        if said:
            statements += said
            stories.append(
                Story(
                    id=turn[0].id,
                    source=source,
                    span=Span(said[0].cited.start, said[-1].cited.end),
                    title=" ".join(said[0].told.split()[:_TITLE_WORDS]).rstrip(".,;:"),
                    topics={},
                    worth=0.5,
                    questions=tuple(words.spoken(p.asked.quote) for p in turn if p.asked),
                )
            )
    return Life(statements=tuple(statements), stories=tuple(stories))


def write(life: Life) -> dict[str, list[dict[str, Any]]]:
    numbers = {statement.cited: n for n, statement in enumerate(life.statements)}

    def pointer(cited: Citation) -> object:
        """An interviewer's question is no statement, so it is written out."""
        return numbers.get(cited, vars(cited))

    def flat(part: object, **changes: Any) -> dict[str, Any]:
        fields = {k: v for k, v in vars(part).items() if k not in ("cited", "span")} | changes
        return {
            key: json.dumps(value, ensure_ascii=False, default=pointer) if key in _JSON else value
            for key, value in fields.items()
        }

    tables = {
        "statements": [
            flat(s, **vars(s.cited), when=s.when and vars(s.when)) for s in life.statements
        ],
        "stories": [flat(story, **story.span._asdict()) for story in life.stories],
        "people": [flat(person) for person in life.people],
        "periods": [flat(period, statement=numbers[period.cited]) for period in life.periods],
    }
    return {
        table: [row | {"number": n} for n, row in enumerate(rows)] for table, rows in tables.items()
    }


def write_born(life: Life) -> str:
    return json.dumps(life.born, ensure_ascii=False, default=vars)


def read(tables: Mapping[str, Sequence[Any]], born: str | None) -> Life:
    cited = [
        Citation(**{key: row[key] for key in Citation.__dataclass_fields__})
        for row in tables["statements"]
    ]

    def citation(pointer: Any) -> Any:
        return cited[pointer] if isinstance(pointer, int) else pointer and Citation(**pointer)

    def when(text: str | None) -> When | None:
        found = json.loads(text) if text and text != "null" else None
        return found and When(**found | {"basis": tuple(map(citation, found["basis"]))})

    statements = (
        Statement(
            cited=sentence,
            **{key: row[key] for key in ("passage", "told", "voice", "about", "salience", "age")},
            antecedent=citation(json.loads(row["antecedent"])),
            topics=json.loads(row["topics"]),
            when=when(row["when"]),
        )
        for sentence, row in zip(cited, tables["statements"], strict=True)
    )
    stories = (
        Story(
            **{key: row[key] for key in ("id", "source", "title", "worth", "year")},
            span=Span(row["start"], row["end"]),
            topics=json.loads(row["topics"]),
            people=tuple(json.loads(row["people"])),
            questions=tuple(json.loads(row["questions"])),
        )
        for row in tables["stories"]
    )
    people = (
        Person(
            **{key: row[key] for key in ("id", "name", "role")},
            aliases=tuple(json.loads(row["aliases"])),
            tie=citation(json.loads(row["tie"])),
            mentions=tuple(map(citation, json.loads(row["mentions"]))),
        )
        for row in tables["people"]
    )
    periods = (
        Period(
            **{key: row[key] for key in ("kind", "what", "clause", "start", "end", "chance")},
            cited=cited[row["statement"]],
        )
        for row in tables["periods"]
    )
    return Life(
        statements=tuple(statements),
        stories=tuple(stories),
        people=tuple(people),
        periods=tuple(periods),
        born=when(born),
    )
