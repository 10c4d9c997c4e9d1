"""`show`."""

from collections import defaultdict
from collections.abc import Iterable, Iterator
from typing import Any

from thinkpersona.app.cli import console, personas
from thinkpersona.app.cli.options import Json, Name
from thinkpersona.english.words import one_line
from thinkpersona.graph.life import Life, Period, Story
from thinkpersona.graph.schema import KINDS
from thinkpersona.library import Library
from thinkpersona.tools.shown import Shown, once, shown

_FACT_FIELDS = ("id", "kind", "head", "relation", "tail", "when", "year", "because", "quote")


def show(name: Name, json: Json = False) -> None:
    """Show a persona's life course, people, stories and facts, with the words behind each fact."""
    with console.progress() as report:
        persona = Library().open(name, on_progress=report)
    facts, life = shown(persona.runtime.store), persona.runtime.store.life()
    if json:
        rows = [_fields(fact, *_FACT_FIELDS) for fact in facts]
        console.as_json({"name": persona.name, "facts": rows, **_as_json(life)})
        return
    console.out(personas.line(persona.runtime.summary()))
    console.section("Sources", [source.name for source in persona.runtime.store.sources()])
    console.section("Life course", map(_period, life.periods))
    dated = sorted(once(fact for fact in facts if fact.year), key=lambda fact: fact.year or 0)
    console.section("Timeline", [f"{fact.year}  {fact.sentence}" for fact in dated])
    people = [_person(who.name, who.aliases, who.role) for who in life.people]
    named = (each for each in persona.runtime.store.entities() if each.kind == "person")
    # Until its life is found, an older persona has only those whom its facts name.
    console.section("People", people or (_person(e.name, e.aliases, *e.roles) for e in named))
    console.section("Stories", map(_story, life.stories))
    for kind in KINDS:
        console.section(f"{kind.capitalize()}s", _facts(f for f in facts if f.kind == kind))


def _as_json(life: Life) -> dict[str, Any]:
    return {
        "stories": [
            {"title": s.title, "topics": s.subjects, "source": s.source, **s.span._asdict()}
            for s in life.stories
        ],
        "people": [_fields(person, "name", "role") for person in life.people],
        "periods": [_fields(period, "kind", "what", "start", "end") for period in life.periods],
    }


def _fields(part: object, *names: str) -> dict[str, Any]:
    return {name: getattr(part, name) for name in names}


def _period(period: Period) -> str:
    years = "-".join(map(str, dict.fromkeys(filter(None, (period.start, period.end)))))
    years = f"to {years}" if period.end and not period.start else years
    return f"{years:<9}  {period.kind:<8}  {period.what}"


def _person(name: str, aliases: Iterable[str], *roles: str) -> str:
    names = " / ".join(filter(None, (name, *aliases)))
    return names + f" ({', '.join(roles)})" * any(roles) if names else f"my {', '.join(roles)}"


def _story(story: Story) -> str:
    topics = f" [{', '.join(story.subjects)}]" * bool(story.subjects)
    return f"{story.title}{topics}  {story.source} {story.span.start}-{story.span.end}"


def _facts(facts: Iterable[Shown]) -> Iterator[str]:
    """Those that come to the same sentence share a line."""
    alike = defaultdict(list)
    for fact in facts:
        alike[fact.sentence, fact.quote * fact.triple].append(fact.id)
    for (sentence, quote), ids in alike.items():
        yield f"{' '.join(ids)}  {sentence}" + f"\n      “{one_line(quote)}”" * bool(quote)
