"""`show`."""

from collections import defaultdict
from collections.abc import Iterable, Iterator
from typing import Any

from thinkpersona.app.cli import console, personas
from thinkpersona.app.cli.options import Json, Name
from thinkpersona.english.words import one_line
from thinkpersona.graph.schema import KINDS
from thinkpersona.library import Library
from thinkpersona.tools.shown import Shown, once, shown

_FACT_FIELDS = "id kind head relation tail when year because quote".split()


def show(name: Name, json: Json = False) -> None:
    """Show a persona's timeline, people and facts, with the words behind each fact."""
    with console.progress() as report:
        persona = Library().open(name, on_progress=report)
    facts, entities = shown(persona._store), persona._store.entities()
    if json:
        rows: list[Any] = [
            {field: getattr(fact, field) for field in _FACT_FIELDS} for fact in facts
        ]
        console.as_json({"name": persona.name, "facts": rows})
        return
    console.out(personas.line(persona._summary()))
    _section("Sources", [source.name for source in persona._store.sources()])
    dated = sorted(once(fact for fact in facts if fact.year), key=lambda fact: fact.year or 0)
    _section("Timeline", [f"{fact.year}  {fact.sentence}" for fact in dated])
    people = [
        " / ".join((e.name, *e.aliases)) + (f" ({', '.join(e.roles)})" if e.roles else "")
        for e in entities
        if e.kind == "person"
    ]
    _section("People", people)
    for kind in KINDS:
        _section(f"{kind.capitalize()}s", _facts(fact for fact in facts if fact.kind == kind))


def _facts(facts: Iterable[Shown]) -> Iterator[str]:
    """Those that come to the same sentence share a line."""
    alike = defaultdict(list)
    for fact in facts:
        alike[fact.sentence, fact.quote * fact.triple].append(fact.id)
    for (sentence, quote), ids in alike.items():
        yield f"{' '.join(ids)}  {sentence}" + f"\n      “{one_line(quote)}”" * bool(quote)


def _section(title: str, lines: Iterable[str]) -> None:
    if lines := list(lines):
        console.out("\n  ".join([f"\n{title}", *lines]))
