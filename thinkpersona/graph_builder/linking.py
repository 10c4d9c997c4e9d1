"""All that follows from the facts: their years, whom they are about, and the edges between them."""

from collections import Counter, defaultdict
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import replace
from itertools import pairwise

from thinkpersona.english import words
from thinkpersona.graph.schema import Edge, Fact
from thinkpersona.graph.spelling import Spelling
from thinkpersona.graph.store import Store
from thinkpersona.graph_builder import dates, entities
from thinkpersona.graph_builder.life import derivation

_MIN_REASON_SHARE = 0.7


def link(store: Store) -> None:
    """Derive it anew: a later source may give the birth year that dates an earlier one's facts."""
    with store.change():
        _link(store)
        derivation.refresh(store)


def _link(store: Store) -> None:
    facts = store.facts()
    recorded = {source.name: source.recorded for source in store.sources()}
    born = dates.birth_year((fact, recorded[fact.source]) for fact in facts)
    years = {fact.id: dates.year(fact, recorded[fact.source], born) for fact in facts}
    corrections = store.corrections()
    meant = Spelling(corrections).meant
    linked = entities.link([replace(fact, quote=meant(fact.quote)) for fact in facts])
    edges = [*_life_course(years), *_reasons(facts)]
    store.set_links(years, entities.corrected(linked, corrections), edges)


def _life_course(years: Mapping[str, int | None]) -> Iterator[Edge]:
    """Each year's facts come before the first of the next; within a year the order is unknown."""
    by_year = defaultdict(list)
    for fact, year in years.items():
        if year:
            by_year[year].append(fact)
    for earlier, later in pairwise(sorted(by_year)):
        yield from (Edge("before", fact, by_year[later][0]) for fact in by_year[earlier])


def _reasons(facts: Sequence[Fact]) -> Iterator[Edge]:
    """From a fact to the one that says what its `because` says."""
    stating = defaultdict(list)
    for fact in facts:
        for word in words.content(f"{fact.head} {fact.relation} {fact.tail}"):
            stating[word].append(fact.id)
    for fact in facts:
        reason = sorted(words.content(fact.because))
        shared = Counter(other for word in reason for other in stating[word] if other != fact.id)
        for other, count in shared.most_common(1):
            if count >= max(2, _MIN_REASON_SHARE * len(reason)):
                yield Edge("because_of", fact.id, other)
