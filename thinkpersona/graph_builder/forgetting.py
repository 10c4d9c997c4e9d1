"""Taking words out of a persona for good."""

from collections.abc import Callable
from dataclasses import replace

from thinkpersona.english import sentences, words
from thinkpersona.errors import InputError
from thinkpersona.graph.schema import Citation, Correction, Source, Span, touches
from thinkpersona.graph.store import Shard, Store, Vector
from thinkpersona.graph_builder import linking


def source_named(store: Store, name: str) -> Source:
    sources = store.sources()
    for source in sources:
        if source.name == name:
            return source
    raise InputError(
        f"There is no source '{name}'. Choose one of: {', '.join(s.name for s in sources)}."
    )


def forget_source(store: Store, source: Source) -> None:
    _drop_corrections(store, replace(source, text=""), Span(0, len(source.text)))
    store.remove(source.name)
    _settle(store)


def forget_span(store: Store, source: Source, span: Span, embed: Callable[[str], Vector]) -> None:
    """Blank some sentences of a source. Every other offset holds, so every other citation does."""
    shard = store.shard(source)
    text = blanked(source.text, 0, span)

    def kept(citation: Citation | None) -> Citation | None:
        return None if citation and touches(citation, span) else citation

    passages = []
    for old, vector, state in shard.passages:
        new = replace(old, text=old.span.of(text), asked=kept(old.asked), lead=kept(old.lead))
        if new.text.strip():
            passages.append((new, vector if new == old else embed(new.window), state))
    facts = [(fact, vector) for fact, vector in shard.facts if not fact.span.overlaps(span)]
    source = replace(source, text=text)
    _drop_corrections(store, source, span)
    gone = {s.start for old, *_ in shard.passages for s in old.sentences if touches(s, span)}
    marks = {
        key: {at: each for at, each in marked.items() if at not in gone}
        for key, marked in shard.marks.items()
    }
    store.put(Shard(source, passages, facts, marks), store.embedder or "")
    _settle(store)


def blanked(text: str, offset: int, span: Span) -> str:
    """`text` stands at `offset`. What is left on either side never reads as one sentence."""
    start, end = max(span.start - offset, 0), min(span.end - offset, len(text))
    return text[:start] + sentences.gap(end - start) + text[end:]


def _drop_corrections(store: Store, source: Source, span: Span) -> None:
    """A correction quotes what it corrects, so it goes with it."""
    rest = [source if other.name == source.name else other for other in store.sources()]
    known = {token for other in rest for token in words.tokens(f"{other.text} {other.narrator}")}
    gone = {f.id for f in store.facts() if f.source == source.name and f.span.overlaps(span)}
    kept: list[Correction] = []
    for correction in store.corrections():
        if correction.action == "strike":
            stays = correction.source != source.name or not correction.span.overlaps(span)
        else:
            named = correction.old + f" {correction.new}" * (correction.action == "merge")
            moot = bool(correction.facts) and set(correction.facts) <= gone
            stays = set(words.tokens(named)) <= known and not moot
        if stays:
            kept.append(correction)
            known.update(words.tokens(correction.new))
    store.correct(kept)


def _settle(store: Store) -> None:
    linking.link(store)
    store.scrub()
