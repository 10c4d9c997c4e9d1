"""The build: files to searchable passages, then facts, then links. Every step can be resumed."""

import hashlib
import logging
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from typing import NamedTuple

from langchain_core.language_models import BaseChatModel
from langchain_core.messages import BaseMessage

from thinkpersona.errors import InputError
from thinkpersona.gguf import chat
from thinkpersona.gguf.template import COMPACT
from thinkpersona.graph.schema import Passage, Source
from thinkpersona.graph.store import Store, Vector
from thinkpersona.graph_builder import dates, grounding, linking, passages, prompts, transcript
from thinkpersona.graph_builder.passages import Excerpt

log = logging.getLogger(__name__)

# (stage, done, total)
Progress = Callable[[str, int, int], None]

_AT_ONCE = 12
_REPLY_TOKENS = 170


class Document(NamedTuple):
    source: Source
    passages: list[Passage]


def digest(text: str) -> str:
    return hashlib.sha256(text.lstrip("\ufeff").encode()).hexdigest()


def check_speaker(source: Source, speaker: str | None) -> None:
    """A file that was built for one narrator can't silently stand for another."""
    parsed = transcript.parse(source.text)
    label = transcript.narrator(parsed, speaker, source.name)[0] if speaker else source.label
    if label != source.label:
        raise InputError(
            f"{source.name} is already in this persona as the words of {source.narrator}. "
            f"To talk with {speaker}, build it under another persona's name."
        )


def read(
    name: str, text: str, *, speaker: str | None, recorded: int | None, known: str | None
) -> Document:
    """Needs no model. `known` is the narrator of the persona's earlier sources."""
    parsed = transcript.parse(text)
    label, narrator = transcript.narrator(parsed, speaker, name, known)
    source = Source(
        name=name.encode(errors="replace").decode(),
        digest=digest(text),
        text=text,
        narrator=narrator,
        label=label,
        recorded=recorded or dates.recorded(text),
    )
    found = passages.passages(source, parsed)
    if not found:
        raise InputError(f"{narrator} says nothing in {name}. Check the file and --speaker.")
    return Document(source, found)


@dataclass(frozen=True, kw_only=True)
class Builder:
    embed: Callable[[str], Vector]
    entails: grounding.Entails
    model: BaseChatModel
    progress: Progress

    def index(self, document: Document) -> list[tuple[Passage, Vector]]:
        embedded = []
        for done, passage in enumerate(document.passages, 1):
            embedded.append((passage, self.embed(passage.window)))
            self.progress(f"Indexing {document.source.name}", done, len(document.passages))
        return embedded

    def finish(self, store: Store) -> None:
        """Extract the facts of every passage that still waits, and link them."""
        if pending := store.passages_in("pending"):
            self._extract(store, list(passages.excerpts(pending)))
        if not store.linked:
            linking.link(store)

    def _extract(self, store: Store, excerpts: Sequence[Excerpt]) -> None:
        sources = {source.name: source for source in store.sources()}
        write = prompts.prompt if chat.style(self.model) == COMPACT else prompts.instructed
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
                    {"max_concurrency": _AT_ONCE},
                    **chat.limited(self.model, _REPLY_TOKENS),
                ):
                    replies[start + index] = reply
                    self.progress("Extracting facts", start + len(replies), len(excerpts))
            finally:  # Even an interrupted batch keeps what it finished.
                for index, message in sorted(replies.items()):
                    excerpt = excerpts[index]
                    self._keep(store, sources[excerpt.passages[0].source], excerpt, message)

    def _keep(self, store: Store, source: Source, excerpt: Excerpt, reply: BaseMessage) -> None:
        text = reply.text.rpartition("</think>")[2]
        if reply.response_metadata.get("finish_reason") == "length":
            text = text.rpartition("\n")[0]  # Half a fact may say the opposite of the whole.
        claims = prompts.parse(text)
        if claims is None:
            log.warning(
                "No facts could be read from %s, characters %d-%d. The passage stays searchable.",
                source.name,
                excerpt.passages[0].span.start,
                excerpt.passages[-1].span.end,
            )
        grounded = (
            grounding.ground(claim, named, excerpt, source, self.entails)
            for named, claim in dict.fromkeys(claims or ())
        )
        store.add_facts(
            [passage.id for passage in excerpt.passages],
            [(fact, self.embed(fact.sentence)) for fact in grounded if fact],
            "failed" if claims is None else "done",
        )
