"""The people, places and organisations that facts name, each once with its aliases."""

import re
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field, replace
from typing import NamedTuple

from thinkpersona.english import kinship, titles, words
from thinkpersona.graph.schema import Correction, Entity, EntityKind, Fact
from thinkpersona.graph.spelling import Spelling

_TITLES = titles.COURTESY | {"captain"}
_SHORT = titles.either(titles.SHORT & _TITLES)
_WORD = rf"(?:(?:{_SHORT}|St|Mt|[A-Z])\.|[A-ZÀ-Þ][\w-]*(?:['’][A-Z]\w+)?)"
_NAME = re.compile(rf"(?<![\w'’]){_WORD}(?: (?:(?:of|de|van|von) )?{_WORD})*")
_ROLE_BEFORE = re.compile(r"\b(?:my|our) (?:\w+ )?([a-z-]+),? $", re.IGNORECASE)
_AT_PLACE = re.compile(
    r"\b(?:in|near|(?:moved|went|came|returned|back|sailed) to|(?:was|is) from) $"
)
_ORGANISATION = re.compile(
    r"\b(?:Company|Co|Corporation|University|College|School|Institute|Academy|Hospital|Church|Bank"
    r"|Department|Bureau|Board|Agency|Office|Committee|Council|Union|Army|Navy|Force|Corps|Division"
    r"|Cent(?:er|re)|Lab(?:oratory)?s?|Club|Society|Association|Railroad|Railway|Mills?|Works|Cannery"
    r"|Program|Project|Group|Service|Administration|Archives|Library|Cooperative|[A-Z]{3,})\b"
)
_PLACE = re.compile(
    r"\b(?:Streets?|Road|Lane|Avenue|County|City|Island|River|Lake|Bay|Harbou?r|Valley|Mountains?"
    r"|Point|Beach|Park|States|New|North|South|East|West|San|Los|Fort|Camp|Port|Cape|Hill|House"
    r"|Building|Hotel|Hall|Square|Field|Base|Station)\b"
)
_CALENDAR = words.content(
    "january february march april may june july august september october november december "
    "monday tuesday wednesday thursday friday saturday sunday christmas easter world war ii"
)


class _Mention(NamedTuple):
    name: str
    kind: EntityKind | None
    role: str
    fact: str


@dataclass
class _Cluster:
    mentions: list[_Mention] = field(default_factory=list)

    def admits(self, mention: _Mention) -> bool:
        return all(_same(mention, other) for other in set(self.mentions))


def link(facts: Sequence[Fact]) -> list[Entity]:
    mentions = [mention for fact in facts for mention in _mentions(fact)]
    # The fullest names and those with a role go first, so that short ones can find them.
    mentions.sort(key=lambda m: (-len(_parts(m.name)), not m.role))
    clusters: list[_Cluster] = []
    by_word: dict[str, list[_Cluster]] = {}
    placed: dict[tuple[object, ...], _Cluster] = {}
    for mention in mentions:
        if mention[:3] not in placed:
            fitting = [c for c in by_word.get(_parts(mention.name)[0], []) if c.admits(mention)]
            # A bare "Tom" with two Toms to choose from joins neither.
            home = fitting[0] if len(fitting) == 1 else _Cluster()
            if not home.mentions and not fitting:
                clusters.append(home)
                for part in set(_parts(mention.name)):
                    by_word.setdefault(part, []).append(home)
            placed[mention[:3]] = home
        placed[mention[:3]].mentions.append(mention)
    return [entity for cluster in clusters if (entity := _entity(cluster.mentions))]


def called(entities: Sequence[Entity], name: str) -> list[Entity]:
    """Those of that name, or of that name and role: "Tom (son)"."""
    wanted, _, role = (part.strip() for part in words.fold(name).rstrip(")").partition("("))
    among = [entity for entity in entities if not role or role in entity.roles]
    return [entity for entity in among if words.fold(entity.name) == wanted] or [
        entity for entity in among if wanted in map(words.fold, entity.aliases)
    ]


def corrected(entities: list[Entity], corrections: Sequence[Correction]) -> list[Entity]:
    """With the merges and splits that a user made. Each names a fact of the people it means."""
    for n, change in enumerate(corrections):
        old, new = map(Spelling(corrections[n:]).meant, (change.old, change.new))
        among = [entity for entity in entities if set(entity.facts) & set(change.facts)]
        one = next(iter(called(among, old)), None)
        other = next((entity for entity in called(among, new) if entity != one), None)
        if change.action == "merge" and one and other:
            names = dict.fromkeys((other.name, *other.aliases, one.name, *one.aliases))
            roles, facts = other.roles + one.roles, other.facts + one.facts
            joined = replace(
                other, aliases=tuple(names)[1:], roles=_once(roles), facts=_once(facts)
            )
            entities = [joined if e == other else e for e in entities if e != one]
        elif change.action == "split" and one:
            taken = tuple(key for key in one.facts if key in change.facts)
            name, *aliases = [n for n in (one.name, *one.aliases) if n != new] or [one.name]
            left = tuple(key for key in one.facts if key not in taken)
            rest = replace(one, name=name, aliases=tuple(aliases), facts=left)
            entities = [rest if entity == one else entity for entity in entities]
            entities.append(Entity(name=new, kind=one.kind, facts=taken))
    return [entity for entity in entities if entity.facts]


def _once(items: tuple[str, ...]) -> tuple[str, ...]:
    return tuple(dict.fromkeys(items))


def _mentions(fact: Fact) -> Iterator[_Mention]:
    text = fact.sentence
    for match in _NAME.finditer(text):
        name, before = match.group().removeprefix("I ").removesuffix(" I"), text[: match.start()]
        if not words.content(" ".join(_parts(name))) - _CALENDAR:
            continue
        # The fact may say just "Tom" where its quote says "my father, Tom".
        contexts = [
            before,
            *(fact.quote[: m.start()] for m in re.finditer(re.escape(name), fact.quote)),
        ]
        called = [m[1] for context in contexts if (m := _ROLE_BEFORE.search(context[-40:]))]
        roles = [kinship.role(word) for word in (*name.split()[:-1][:1], *called)]
        role = next(filter(None, roles), "")
        if fact.kind == "relationship" and name == fact.head and "my" in fact.relation.split():
            role = kinship.role(fact.tail) or fact.tail
        yield _Mention(name, _kind(name, before, role), role, fact.id)


def _kind(name: str, before: str, role: str) -> EntityKind | None:
    if role or words.tokens(name)[0] in _TITLES:
        return "person"
    if _ORGANISATION.search(name):
        return "organisation"
    if _PLACE.search(name) or _AT_PLACE.search(before):
        return "place"
    return "person" if not before or (" " in name and not before.endswith("the ")) else None


def _parts(name: str) -> list[str]:
    """A name's own words, without titles or "Aunt"."""
    return [t for t in words.tokens(name) if t not in _TITLES and not kinship.role(t)]


def _same(one: _Mention, other: _Mention) -> bool:
    short, full = sorted((_parts(one.name), _parts(other.name)), key=len)
    if {one.kind, other.kind} & {"place", "organisation"}:
        return short == full
    if kinship.exclusive(one.role, other.role):
        return False
    called = {words.tokens(m.name)[0] for m in (one, other)} & _TITLES
    if called & titles.HERS and called - titles.HERS:
        return False
    if len(short) == 1:
        # Two short forms, such as "Rosa" and "Mrs. Vale", may share a full name.
        return len(full) == 1 or short[0] in (full[0], full[-1])
    return short[0] == full[0] and short[-1] == full[-1] and set(short) <= set(full)


def _entity(mentions: list[_Mention]) -> Entity | None:
    kinds = [m.kind for m in mentions if m.kind]
    if not kinds:
        return None
    names = list(dict.fromkeys(m.name for m in mentions))
    roles = tuple(dict.fromkeys(m.role for m in mentions if m.role))
    return Entity(
        name=names[0],
        kind="person" if roles else max(kinds, key=kinds.count),
        aliases=tuple(names[1:]),
        roles=roles,
        facts=tuple(dict.fromkeys(m.fact for m in mentions)),
    )
