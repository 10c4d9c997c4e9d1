"""`show`."""

from thinkpersona.app.cli import console, personas
from thinkpersona.app.cli.options import Json, Name
from thinkpersona.english.words import one_line
from thinkpersona.graph.schema import KINDS
from thinkpersona.library import Library

_FACT_FIELDS = ("id", "kind", "head", "relation", "tail", "when", "year", "because", "quote")


def show(name: Name, json: Json = False) -> None:
    """Show a persona's timeline, people and facts, with the words behind each fact."""
    with console.progress() as report:
        persona = Library().open(name, on_progress=report)
    facts, entities = persona._store.facts(), persona._store.entities()
    if json:
        rows = [{field: getattr(fact, field) for field in _FACT_FIELDS} for fact in facts]
        console.as_json({"name": persona.name, "facts": rows})
        return
    console.out(personas.line(persona._summary()))
    _section("Sources", [source.name for source in persona._store.sources()])
    dated = sorted((fact for fact in facts if fact.year), key=lambda fact: fact.year or 0)
    _section("Timeline", [f"{fact.year}  {fact.sentence}" for fact in dated])
    people = [
        " / ".join((e.name, *e.aliases)) + (f" ({', '.join(e.roles)})" if e.roles else "")
        for e in entities
        if e.kind == "person"
    ]
    _section("People", people)
    for kind in KINDS:
        told = [
            f"{f.id}  {f.sentence}\n      “{one_line(f.quote)}”" for f in facts if f.kind == kind
        ]
        _section(f"{kind.capitalize()}s", told)


def _section(title: str, lines: list[str]) -> None:
    if lines:
        console.out("\n  ".join([f"\n{title}", *lines]))
