"""From the analyst's marks to a life. It runs no model, so every correction can run it anew."""

from collections import defaultdict
from collections.abc import Sequence
from itertools import groupby

from thinkpersona.graph.life import Life
from thinkpersona.graph.schema import Citation, Passage, Source
from thinkpersona.graph.store import Store
from thinkpersona.graph_builder.life import notes, people, periods, stories, voices, years


def refresh(store: Store) -> None:
    """Bring the stored life up to the store's sources, marks and corrections."""
    while not store.understood and store.narrator:
        edition = store.edition
        store.set_life(derive(store, store.sources(), store.passages()), edition)


def derive(store: Store, sources: Sequence[Source], passages: Sequence[Passage]) -> Life:
    """Of these passages alone: nothing that the others say shows in it."""
    marks, corrections = store.marks(), store.corrections()
    named = {source.name: source for source in sources}
    runs: list[Sequence[notes.Note]] = []
    for name, own in groupby(passages, key=lambda passage: passage.source):
        if name in named and (read := notes.of_source(named[name], list(own), marks, corrections)):
            voices.tell(read)
            runs += stories.divide(read)
    told = [note for run in runs for note in run]
    facts = store.facts(key for correction in corrections for key in correction.facts)
    known = people.follow(told, corrections, {fact.id: fact for fact in facts})
    born = years.date(told, runs) if told else None
    present: defaultdict[Citation, list[str]] = defaultdict(list)
    for person in known:
        for sentence in person.mentions:
            present[sentence].append(person.id)
    return Life(
        statements=tuple(note.statement() for note in told),
        stories=tuple(stories.story(run, present) for run in runs),
        people=tuple(known),
        periods=tuple(periods.course(told, born)),
        born=born,
    )
