"""The second half of a build: passages to facts, and facts to links. It can be resumed."""

import logging
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass
from functools import cache

from langchain_core.language_models import BaseChatModel
from langchain_core.messages import BaseMessage

from thinkpersona.english import narration, words
from thinkpersona.errors import RunError
from thinkpersona.gguf import chat, remote, thought
from thinkpersona.gguf.template import OURS
from thinkpersona.graph import person
from thinkpersona.graph.life import Life
from thinkpersona.graph.schema import Claim, Source
from thinkpersona.graph.store import State, Store, Vector
from thinkpersona.graph_builder import (
    corrections,
    grounding,
    linking,
    noted_facts,
    passages,
    plain_facts,
    prompts,
)
from thinkpersona.graph_builder.indexing import Progress
from thinkpersona.graph_builder.passages import Excerpt
from thinkpersona.system import privacy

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
        while excerpts := [excerpt for found in waiting for excerpt in passages.excerpts(found)]:
            with remote.explained(), privacy.untraced():
                self._extract(store, excerpts)
            waiting = store.passages_in("pending"), []
        if not store.linked:
            linking.link(store)

    def _unsettle(self, store: Store) -> None:
        """Drop the facts that a model found and nobody corrected."""
        chat.style(self.model)  # A model that can't be loaded fails before anything is dropped.
        with store.change():
            made = store.corrections()
            kept = {key for correction in made for key in correction.facts}
            read = {source.name for source in store.sources() if source.format != "thinkpersona"}
            store.add_facts([p.id for p in store.passages() if p.source in read], [], "pending")
            found = [f.id for f in store.facts() if f.source in read and f.id not in kept]
            store.correct(made, found)

    def _extract(self, store: Store, excerpts: Sequence[Excerpt]) -> None:
        sources = {source.name: source for source in store.sources()}
        life = store.life()
        write = prompts.prompt if chat.style(self.model) in OURS else prompts.instructed
        local = chat.can(self.model, "batches")
        requests = [
            write(
                excerpt.passages[0].speaker,
                excerpt.asked.quote if excerpt.asked else None,
                [sentence.quote for _, sentence in excerpt.sentences],
            )
            for excerpt in excerpts
        ]
        self.progress("Extracting facts", 0, len(excerpts))
        for start in range(0, len(excerpts), 3 * _AT_ONCE):
            chunk = slice(start, start + 3 * _AT_ONCE)
            replies = self.model.batch_as_completed(
                requests[chunk],
                {"max_concurrency": _AT_ONCE if local else _AT_ONCE_ON_A_SERVER},
                **chat.limited(self.model, _REPLY_TOKENS),
            )
            unreadable: list[tuple[Excerpt, BaseMessage]] = []
            for done, (index, reply) in enumerate(replies, start + 1):
                if _claims(reply) is None:
                    unreadable.append((excerpts[start + index], reply))
                else:  # At once, so that a killed build goes on from it.
                    self._keep(store, sources, life, excerpts[start + index], reply)
                self.progress("Extracting facts", done, len(excerpts))
            if len(unreadable) == len(excerpts[chunk]) and (
                fault := _nothing_read(store, excerpts[chunk], [reply for _, reply in unreadable])
            ):
                raise RunError(fault)  # They go on waiting, so the build doesn't count as complete.
            for excerpt, reply in unreadable:
                self._keep(store, sources, life, excerpt, reply)
            if start // (3 * _AT_ONCE) % 10 == 0:  # People and years show up while it goes on.
                linking.link(store)

    def _keep(
        self,
        store: Store,
        sources: Mapping[str, Source],
        life: Life,
        excerpt: Excerpt,
        reply: BaseMessage,
    ) -> None:
        if not (source := sources.get(excerpt.passages[0].source)):
            return  # It was forgotten as this build began.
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
        facts = grounding.distinct(list(filter(None, grounded)))
        facts += noted_facts.facts(excerpt, life, facts)
        ids, embed = [passage.id for passage in excerpt.passages], cache(self.embed)
        for fact in facts:
            embed(fact.sentence)  # Now, so that nobody waits for it.
        with store.change():
            # If some of its words were forgotten meanwhile, what is left is read again.
            if store.passages(ids) == list(excerpt.passages):
                facts = [f for f in facts if store.quote(f.source, f.span) == f.quote]
                facts = corrections.respected(facts, store.corrections())
                state: State = "failed" if claims is None else "done"
                store.add_facts(ids, [(fact, embed(fact.sentence)) for fact in facts], state)


def _claims(reply: BaseMessage) -> list[tuple[int, Claim]] | None:
    text = thought.speech(reply.text)
    # Half a fact may say the opposite of the whole.
    return prompts.parse(text.rpartition("\n")[0] if chat.was_cut(reply) else text)


def _nothing_read(
    store: Store, excerpts: Sequence[Excerpt], replies: Sequence[BaseMessage]
) -> str | None:
    """What to say of unreadable replies, if none on these sources could ever be read."""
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
