"""Forgetting, everywhere that the library keeps anything: the graph, chats and recordings."""

from collections.abc import Callable

from thinkpersona.english import words
from thinkpersona.graph.schema import Source, Span
from thinkpersona.graph.spelling import Spelling
from thinkpersona.graph.store import Store, Vector
from thinkpersona.graph_builder import corrections, forgetting
from thinkpersona.library.chats import Chats, Turn


def erase_source(store: Store, chats: Chats, name: str) -> None:
    source = forgetting.source_named(store, name)
    _erase_copies(store, chats, source, Span(0, len(source.text)))
    forgetting.forget_source(store, source)


def erase_fact(store: Store, chats: Chats, key: str, embed: Callable[[str], Vector]) -> None:
    """The sentences that state it go too, or the persona would go on telling it."""
    fact = corrections.find(store, key)
    source = forgetting.source_named(store, fact.source)
    _erase_copies(store, chats, source, fact.span)
    forgetting.forget_span(store, source, fact.span, embed)


def _erase_copies(store: Store, chats: Chats, source: Source, span: Span) -> None:
    """A turn goes if it cites the words, or has one that nothing else in the record has."""
    rest = [other.text for other in store.sources() if other.name != source.name]
    rest += [source.text[: span.start], source.text[span.end :]]
    meant = Spelling(store.corrections()).meant
    gone = words.content(meant(span.of(source.text))) | words.content(span.of(source.text))
    gone -= words.content(meant(" ".join(rest)))

    def concerns(turn: Turn) -> bool:
        cited = (
            Span(c["start"], c["end"]) for c in turn["citations"] if c["source"] == source.name
        )
        said = words.content(f"{turn['question']} {turn['text']}")
        return any(map(span.overlaps, cited)) or bool(said & gone)

    chats.forget(concerns)
    if recording := chats.recording(source):
        recording.unlink()
