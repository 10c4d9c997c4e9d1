"""PDD in a turn: the narrator's attributes come from the graph, and join the prompt."""

from collections.abc import Sequence
from dataclasses import dataclass, replace

from langchain_core.language_models import BaseChatModel

from thinkpersona.agent.voice import Speech, Voice
from thinkpersona.errors import InputError
from thinkpersona.gguf import pdd
from thinkpersona.gguf.chat import can
from thinkpersona.gguf.template import Message
from thinkpersona.tools.lines import statement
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
        """The narrator's own traits first, each group by nearness to the question.

        Until facts are extracted, the most telling sentence of each near passage stands in.
        """
        store, vector = self.search.store, self.search.embed(question)
        facts = store.facts(store.nearest("facts", vector, _DEPTH))
        facts.sort(key=lambda fact: fact.head != "I" or fact.kind not in _TRAITS)
        told = [f"{fact.sentence}." for fact in facts]
        for passage in store.passages(store.nearest("passages", vector, self.settings.attributes)):
            said = (statement(sentence, self.search.life) for sentence in passage.sentences)
            own = [each for each in said if each.voice in ("own", "written") and not each.about]
            told += [each.told for each in sorted(own, key=lambda each: -each.salience)[:1]]
        return list(dict.fromkeys(told))[: self.settings.attributes]


def of(decoding: str, model: BaseChatModel, search: Search) -> Steering | None:
    given = settings(decoding, model)
    return Steering(given, search) if given else None


def settings(decoding: str, model: BaseChatModel) -> pdd.Settings | None:
    given = pdd.parse(decoding)
    if given and not can(model, "logits"):
        raise InputError(
            "PDD needs the logits of every token, and only a local GGUF model gives them. "
            "Give --model a GGUF, or leave --decoding out."
        )
    return given


def described(prompt: Sequence[Message], attributes: Sequence[str]) -> list[Message]:
    return [Message("system", "\n".join([prompt[0].content, *attributes])), *prompt[1:]]


def ablated(prompt: Sequence[Message], attributes: Sequence[str]) -> list[list[Message]]:
    return [described(prompt, [a for a in attributes if a != left]) for left in attributes]
