"""Taking words out of a persona for good."""

from collections.abc import Callable, Iterable, Sequence
from dataclasses import replace
from typing import NamedTuple

from thinkpersona.english import sentences, words
from thinkpersona.errors import InputError
from thinkpersona.graph.schema import Citation, Correction, Fact, Passage, Source, Span, touches
from thinkpersona.graph.spelling import Spelling
from thinkpersona.graph.store import Shard, Store, Vector
from thinkpersona.graph_builder import linking, stored_talk


class Cut(NamedTuple):
    """The parts of one source that are to go."""

    source: Source
    spans: Sequence[Span]

    @property
    def gone(self) -> str:
        return "\n".join(span.of(self.source.text) for span in self.spans)

    @property
    def left(self) -> str:
        text = self.source.text
        for span in self.spans:
            text = blanked(text, 0, span)
        return text

    def takes(self, span: Span) -> bool:
        return any(map(span.overlaps, self.spans))


def source_named(store: Store, name: str) -> Source:
    sources = store.sources()
    for source in sources:
        if source.name == name:
            return source
    raise InputError(
        f"There is no source '{name}'. Choose one of: {', '.join(s.name for s in sources)}."
    )


def stating(store: Store, fact: Fact) -> list[Citation]:
    """The words that state a fact, and the question that they answer if nothing else does."""
    source = source_named(store, fact.source)
    talk = stored_talk.turns(source, [p for p in store.passages() if p.source == source.name])
    lines = [line for turn in talk for line in turn.said if touches(line, fact.span)]
    start, end = fact.span
    own = Citation(
        source=source.name, start=start, end=end, quote=fact.quote, speaker=source.narrator
    )
    return sorted([own, *stored_talk.left_unanswered(talk, lines)], key=lambda line: line.start)


def cuts(store: Store, said: Iterable[Citation]) -> list[Cut]:
    """Words that are gone already are passed over. Any others must stand where they are cited."""
    sources = {source.name: source for source in store.sources()}
    spans: dict[str, list[Span]] = {}
    for line in said:
        span = Span(line.start, line.end)
        there = span.of(sources[line.source].text) if line.source in sources else ""
        if not there.strip():
            continue
        same = all(a == b or a.isspace() for a, b in zip(there, line.quote, strict=False))
        if not same or line.start < 0 or not len(there) == len(line.quote) == line.end - line.start:
            raise InputError(f"{line.source} has other words there now. Look for them again.")
        spans.setdefault(line.source, []).append(span)
    return [Cut(sources[name], found) for name, found in spans.items()]


def forget_source(store: Store, source: Source) -> None:
    facts = {fact.id for fact in store.facts() if fact.source == source.name}
    store.remove(source.name)
    _settle(store, facts, lambda strike: strike.source == source.name)


def forget_words(store: Store, made: Sequence[Cut], embed: Callable[[str], Vector]) -> None:
    """Blank parts of sources. Every other offset holds, so every other citation does."""
    meant, before = Spelling(store.corrections()).meant, {fact.id for fact in store.facts()}
    losses = {cut.source.name: _Loss(cut, store.shard(cut.source), meant) for cut in made}
    for loss in losses.values():
        store.put(loss.remainder(embed), store.embedder or "")
    _settle(
        store,
        before - {fact.id for fact in store.facts()},
        lambda c: c.source in losses and losses[c.source].tells(f"{c.old} {c.new}", c.span),
    )


def blanked(text: str, offset: int, span: Span) -> str:
    """`text` stands at `offset`. What is left on either side never reads as one sentence."""
    start, end = max(span.start - offset, 0), min(span.end - offset, len(text))
    return text[:start] + sentences.gap(end - start) + text[end:]


class _Loss:
    """What a cut takes from all that was read from its source."""

    def __init__(self, cut: Cut, shard: Shard, meant: Callable[[str], str]) -> None:
        self._cut, self._shard, self._text = cut, shard, cut.left
        old = [passage for passage, *_ in shard.passages]
        self._new = {passage.id: self._without(passage) for passage in old}
        # A fact may borrow words from the rest of its turn, or from the question.
        self._borrowable: list[tuple[Span, set[str]]] = []
        for turn in {passage.turn for passage in old if self._new[passage.id] != passage}:
            run = [passage for passage in old if passage.turn == turn]
            had = " ".join(passage.window for passage in run)
            has = " ".join(self._new[passage.id].window for passage in run)
            lost = words.content(f"{had} {meant(had)}") - words.content(f"{has} {meant(has)}")
            self._borrowable.append((Span(run[0].span.start, run[-1].span.end), lost))

    def tells(self, text: str, span: Span) -> bool:
        """Whether a text that was read from `span` may tell what is forgotten."""
        return self._cut.takes(span) or any(
            turn.overlaps(span) and lost & words.content(text) for turn, lost in self._borrowable
        )

    def remainder(self, embed: Callable[[str], Vector]) -> Shard:
        passages, marks = [], {}
        for old, vector, state in self._shard.passages:
            if not (new := self._new[old.id]).text.strip():
                continue
            passages.append((new, vector if new == old else embed(new.window), state))
            if (marked := self._shard.marks.get(old.id)) is not None:
                gone = {s.start for s in old.sentences if not self._kept(s)}
                marks[old.id] = {at: each for at, each in marked.items() if at not in gone}
        facts = [(f, v) for f, v in self._shard.facts if not self.tells(f.sentence, f.span)]
        return Shard(replace(self._cut.source, text=self._text), passages, facts, marks)

    def _without(self, old: Passage) -> Passage:
        text = old.span.of(self._text)
        return replace(old, text=text, asked=self._kept(old.asked), lead=self._kept(old.lead))

    def _kept(self, cited: Citation | None) -> Citation | None:
        return None if cited and self._cut.takes(Span(cited.start, cited.end)) else cited


def _settle(store: Store, gone: set[str], quotes: Callable[[Correction], bool]) -> None:
    """A correction quotes what it corrects, so it goes with it. `gone` holds facts' ids."""
    known = {token for s in store.sources() for token in words.tokens(f"{s.text} {s.narrator}")}
    kept: list[Correction] = []
    for correction in store.corrections():
        if correction.action == "strike":
            stays = not quotes(correction)
        else:
            named = correction.old + f" {correction.new}" * (correction.action == "merge")
            moot = bool(correction.facts) and set(correction.facts) <= gone
            stays = set(words.tokens(named)) <= known and not moot
        if stays:
            kept.append(correction)
            known.update(words.tokens(correction.new))
    store.correct(kept)
    linking.link(store)
    store.scrub()
