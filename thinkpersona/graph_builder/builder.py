"""The second half of a build: passages to facts, and facts to links. It can be resumed."""

import logging
from collections.abc import Callable, Sequence
from dataclasses import dataclass

from langchain_core.language_models import BaseChatModel
from langchain_core.messages import BaseMessage

from thinkpersona.english import narration, words
from thinkpersona.errors import RunError
from thinkpersona.gguf import chat, remote, thought
from thinkpersona.gguf.template import COMPACT
from thinkpersona.graph import person
from thinkpersona.graph.schema import Claim, Source
from thinkpersona.graph.store import Store, Vector
from thinkpersona.graph_builder import (
    corrections,
    grounding,
    linking,
    passages,
    plain_facts,
    prompts,
)
from thinkpersona.graph_builder.indexing import Progress
from thinkpersona.graph_builder.passages import Excerpt

log = logging.getLogger(__name__)

_AT_ONCE = 12
_AT_ONCE_ON_A_SERVER = 4
_REPLY_TOKENS = 170


@dataclass(frozen=True, kw_only=True)
class Builder:
    embed: Callable[[str], Vector]
    entails: grounding.Entails
    model: BaseChatModel
    progress: Progress

    def finish(self, store: Store, *, anew: bool = False) -> None:
        """Extract the facts of every passage that still waits or has failed, and link them."""
        if anew:
            self._unsettle(store)
        waiting = store.passages_in("pending"), store.passages_in("failed")
        if excerpts := [excerpt for found in waiting for excerpt in passages.excerpts(found)]:
            with remote.explained():
                self._extract(store, excerpts)
        if not store.linked:
            linking.link(store)

    def _unsettle(self, store: Store) -> None:
        """Drop the facts that a model found and nobody corrected."""
        chat.style(self.model)  # A model that can't be loaded fails before anything is dropped.
        made = store.corrections()
        kept = {key for correction in made for key in correction.facts}
        read = {source.name for source in store.sources() if source.format != "thinkpersona"}
        store.add_facts([p.id for p in store.passages() if p.source in read], [], "pending")
        store.correct(made, [f.id for f in store.facts() if f.source in read and f.id not in kept])

    def _extract(self, store: Store, excerpts: Sequence[Excerpt]) -> None:
        sources = {source.name: source for source in store.sources()}
        write = prompts.prompt if chat.style(self.model) == COMPACT else prompts.instructed
        local = isinstance(self.model, chat.ChatGGUF)
        requests = [
            write(
                excerpt.passages[0].speaker,
                excerpt.asked.quote if excerpt.asked else None,
                [sentence.quote for _, sentence in excerpt.sentences],
            )
            for excerpt in excerpts
        ]
        self.progress("Extracting facts", 0, len(excerpts))
        # Checking between batches, not during them, keeps two models from fighting for the cores.
        for start in range(0, len(excerpts), 3 * _AT_ONCE):
            chunk = slice(start, start + 3 * _AT_ONCE)
            replies: dict[int, BaseMessage] = {}
            try:
                for index, reply in self.model.batch_as_completed(
                    requests[chunk],
                    {"max_concurrency": _AT_ONCE if local else _AT_ONCE_ON_A_SERVER},
                    **chat.limited(self.model, _REPLY_TOKENS),
                ):
                    replies[start + index] = reply
                    self.progress("Extracting facts", start + len(replies), len(excerpts))
                if fault := _nothing_read(store, excerpts[chunk], list(replies.values())):
                    replies.clear()  # They go on waiting, so the build doesn't count as complete.
                    raise RunError(fault)
            finally:  # Even an interrupted batch keeps what it finished.
                for index, message in sorted(replies.items()):
                    excerpt = excerpts[index]
                    self._keep(store, sources[excerpt.passages[0].source], excerpt, message)
            if start // (3 * _AT_ONCE) % 10 == 0:  # People and years show up while it goes on.
                linking.link(store)

    def _keep(self, store: Store, source: Source, excerpt: Excerpt, reply: BaseMessage) -> None:
        claims = _claims(reply)
        if claims is None:
            log.warning(
                "No facts could be read from %s, characters %d-%d. The passage stays searchable.",
                source.name,
                excerpt.passages[0].span.start,
                excerpt.passages[-1].span.end,
            )
        grounded = (
            grounding.ground(claim, named, excerpt, source, self.entails)
            for named, claim in dict.fromkeys([*(claims or ()), *_plain(excerpt)])
        )
        # Its words may have been forgotten since this build began.
        facts = [f for f in grounded if f and store.quote(f.source, f.span) == f.quote]
        facts = corrections.respected(grounding.distinct(facts), store.corrections())
        store.add_facts(
            [passage.id for passage in excerpt.passages],
            [(fact, self.embed(fact.sentence)) for fact in facts],
            "failed" if claims is None else "done",
        )


def _claims(reply: BaseMessage) -> list[tuple[int, Claim]] | None:
    text = thought.speech(reply.text)
    # Half a fact may say the opposite of the whole.
    return prompts.parse(text.rpartition("\n")[0] if chat.was_cut(reply) else text)


def _nothing_read(
    store: Store, excerpts: Sequence[Excerpt], replies: Sequence[BaseMessage]
) -> str | None:
    """What to say if no reply can be read, and none on these sources ever could."""
    if any(_claims(reply) is not None for reply in replies):
        return None
    sources = {excerpt.passages[0].source for excerpt in excerpts}
    if any(passage.source in sources for passage in store.passages_in("done")):
        return None
    if said := [text for reply in replies if (text := thought.speech(reply.text).strip())]:
        why = f"its replies are not lists of facts, such as “{words.one_line(said[0])[:60]}”"
    elif any(reply.text.strip() or chat.was_cut(reply) for reply in replies):
        why = "it spent its replies on thinking. Turn its thinking off if you can"
    else:
        why = "its replies are empty"
    return (
        f"The model gave no facts for {min(sources)}: {why}. The words are searchable already. "
        "Run the build again, or choose another model for it."
    )


def _plain(excerpt: Excerpt) -> list[tuple[int, Claim]]:
    said = [words.spoken(sentence.quote) for _, sentence in excerpt.sentences]
    told = narration.as_self(said, excerpt.passages[0].speaker)
    found = [(n, claim) for n, text in enumerate(told) for claim in plain_facts.claims(text)]
    opening = excerpt.passages[0]
    answer = person.premise(opening.speaker, opening.told[:2]) if opening.asked else ""
    return found + [(0, claim) for claim in plain_facts.denials(answer)]
