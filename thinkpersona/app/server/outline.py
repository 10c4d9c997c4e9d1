"""A life's stories, people and periods, as the page shows them."""

import textwrap
from collections.abc import Iterator, Sequence
from typing import Any

from thinkpersona.english import dates, kinship, words
from thinkpersona.graph.life import ON_TOPIC, Life, Period, Person, Story
from thinkpersona.graph.schema import Citation, Entity
from thinkpersona.graph.spelling import Spelling
from thinkpersona.graph.store import Record, Store
from thinkpersona.library.book import leaning

_OPENING = 200  # characters of a story
_BRIEF = 120  # characters of a story that is only a remark, and so is listed late
_MENTIONS = 30
_CAREER, _A_LIFE = 10, 100  # years
_INTRODUCING = range(25, 180)  # characters of a sentence that can be read alone, at a glance


def of(record: Store) -> dict[str, list[dict[str, Any]]]:
    life, spelling = record.life(), Spelling(record.corrections())
    recorded = {source.name: source.recorded for source in record.sources()}
    best = sorted(life.stories, key=lambda s: (s.span.end - s.span.start < _BRIEF, -s.worth))
    return {
        "stories": [_story(life, story, spelling, recorded[story.source]) for story in best],
        "people": list(_people(life, record.entities(), spelling)),
        "periods": [
            {"kind": p.kind, "text": p.clause, "start": p.start, "end": p.end, "at": _at(p.cited)}
            for p in life.periods
        ],
    }


def introduction(record: Record) -> list[dict[str, Any]]:
    """Who this is, in their own words: where they began, and their work."""
    life, spelling = record.life(), Spelling(record.corrections())
    own = [s for s in life.statements if s.voice == "own" and len(s.told) in _INTRODUCING]
    births = [s for s in own if life.born and s.cited in life.born.basis[:1]]
    careers = [s for s in own for p in life.periods if p.cited == s.cited and _is_a_career(p)]
    chosen = []
    for topic, kind, plain in (("origins", "home", births), ("work", "job", careers)):
        lived = {period.cited for period in life.periods if period.kind == kind}
        about = [s for s in own if s.cited in lived and s.topics.get(topic, 0) >= ON_TOPIC]
        if apt := plain or about:
            chosen.append(max(apt, key=lambda s: s.salience * s.topics.get(topic, 0)).cited)
    return [_said(cited, spelling) for cited in dict.fromkeys(chosen)]


def _is_a_career(period: Period) -> bool:
    years = period.end - period.start if period.start and period.end else 0
    return period.kind == "job" and (years or dates.lasted(period.clause) or 0) >= _CAREER


def _story(life: Life, story: Story, spelling: Spelling, recorded: int | None) -> dict[str, Any]:
    text = words.spoken(" ".join(said.cited.quote for said in life.told_in(story)))
    return {
        "title": story.title,
        "opening": textwrap.shorten(spelling.meant(text), _OPENING, placeholder="…"),
        "topics": story.subjects,
        "year": _year(life, story, recorded),
        "at": {"source": story.source, **story.span._asdict()},
    }


def _year(life: Life, story: Story, recorded: int | None) -> int | None:
    """Only one that the narrator gives of their own life. An archivist may speak of any year."""
    earliest = life.born.year if life.born else (recorded or 0) - _A_LIFE
    own = (s.when for s in life.told_in(story) if not s.about and leaning.is_of_self(s.told))
    sure = (when.year for when in own if when and when.how != "near" and when.year >= earliest)
    return next(sure, None)


def _people(life: Life, entities: Sequence[Entity], spelling: Spelling) -> Iterator[dict[str, Any]]:
    """The family first. After them come the names that only a fact has, to be corrected."""
    left = {n: entity for n, entity in enumerate(entities) if entity.kind == "person"}
    for who in sorted(life.people, key=_distance):
        key = next((n for n, entity in left.items() if _is_the_same(who, entity)), -1)
        left.pop(key, None)
        mentions = list(dict.fromkeys(filter(None, (who.tie, *who.mentions))))[:_MENTIONS]
        said = [_said(cited, spelling) for cited in mentions]
        yield _card(who.name, who.role, who.aliases, said, key)
    for key, entity in left.items():
        yield _card(entity.name, "", entity.aliases, [], key)


def _distance(who: Person) -> tuple[int, int]:
    """Parents and a spouse, then the other relatives, then everybody else."""
    if not kinship.is_kin(who.role) or "'" in who.role:  # A boss's wife is no relative.
        return 2, -len(who.mentions)
    return int(not kinship.is_single(who.role)), -len(who.mentions)


def _card(
    name: str, role: str, aliases: Sequence[str], said: object, entity: int
) -> dict[str, Any]:
    return {"name": name, "role": role, "aliases": aliases, "said": said, "entity": entity}


def _is_the_same(who: Person, entity: Entity) -> bool:
    names = {who.name or f"my {who.role}", *who.aliases}
    namesake = any(kinship.exclusive(who.role, role) for role in entity.roles)
    return not namesake and not names.isdisjoint((entity.name, *entity.aliases))


def _said(cited: Citation, spelling: Spelling) -> dict[str, Any]:
    return {"text": spelling.meant(words.spoken(cited.quote)), "at": _at(cited)}


def _at(cited: Citation) -> dict[str, Any]:
    return {"source": cited.source, "start": cited.start, "end": cited.end}
