"""PDD in a turn: the narrator's attributes come from the graph, and join the prompt."""

from collections.abc import Sequence
from dataclasses import dataclass, replace

from langchain_core.language_models import BaseChatModel

from thinkpersona.agent.voice import Speech, Voice
from thinkpersona.errors import InputError
from thinkpersona.gguf import pdd
from thinkpersona.gguf.chat import can
from thinkpersona.gguf.template import Message
from thinkpersona.tools.search import Search

_TRAITS = ("attribute", "value", "cognition")
_DEPTH = 200


@dataclass(frozen=True)
class Steering:
    settings: pdd.Settings
    search: Search

    def steer(self, voice: Voice, speech: Speech) -> Speech:
        """The method as the machine takes it."""
        attributes = self.attributes(speech.question)
        more = {"pdd": self.settings, "ablated": ablated(speech.prompt, attributes)}
        return replace(
            speech,
            prompt=described(speech.prompt, attributes),
            arguments=speech.arguments | more,
            on_chunk=lambda chunk: voice.trace.weighed(
                attributes, chunk.response_metadata.get("importance", [])
            ),
        )

    def attributes(self, question: str) -> list[str]:
        """The narrator's own traits first, each group by nearness to the question."""
        store, vector = self.search.store, self.search.embed(question)
        facts = store.facts(store.nearest("facts", vector, _DEPTH))
        facts.sort(key=lambda fact: fact.head != "I" or fact.kind not in _TRAITS)
        return list(dict.fromkeys(f"{f.sentence}." for f in facts))[: self.settings.attributes]


def of(decoding: str, model: BaseChatModel, search: Search) -> Steering | None:
    settings = pdd.parse(decoding)
    if settings and not can(model, "logits"):
        raise InputError(
            "PDD needs the logits of every token, and only a local GGUF model gives them. "
            "Give --model a GGUF, or leave --decoding out."
        )
    return Steering(settings, search) if settings else None


def described(prompt: Sequence[Message], attributes: Sequence[str]) -> list[Message]:
    return [Message("system", "\n".join([prompt[0].content, *attributes])), *prompt[1:]]


def ablated(prompt: Sequence[Message], attributes: Sequence[str]) -> list[list[Message]]:
    return [described(prompt, [a for a in attributes if a != left]) for left in attributes]
