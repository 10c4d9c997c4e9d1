"""A reply in a role that a prompt describes, with Psy-CoT and PDD if they are asked for.

No graph and no check take part, so here the methods can change what is said.
"""

from dataclasses import dataclass
from typing import Any

from langchain_core.language_models import BaseChatModel

from thinkpersona.agent.verdicts import Reasoning
from thinkpersona.english import sentences
from thinkpersona.gguf import chat
from thinkpersona.gguf.template import CONVERSING, Message
from thinkpersona.methods import pdd, psy_cot


@dataclass(frozen=True, kw_only=True)
class Role:
    name: str
    system: str
    profile: str = ""  # the part of `system` that describes them

    def lacking(self, system: str, most: int) -> list[str]:
        """PDD's prompts, each without one sentence of the profile, or else without the name."""
        attributes = sentences.texts(self.profile)[:most]
        return [system.replace(attribute, "", 1) for attribute in attributes] or [
            system.replace(self.name, "someone")
        ]


def reply(
    model: BaseChatModel,
    role: Role,
    said: str,
    tokens: int,
    reasoning: Reasoning = "plain",
    decoding: str = "plain",
) -> str:
    """`tokens` bounds what is spoken, so that thinking takes nothing from it."""
    settings = pdd.settings(decoding, model)
    prompt, prefill = [Message("system", role.system), Message("user", said)], ""
    if reasoning == "psy-cot" and chat.style(model) == CONVERSING:
        prompt, prefill = psy_cot.marked(prompt), psy_cot.write(psy_cot.compact(model, prompt))
    elif reasoning == "psy-cot":
        steps = psy_cot.instructed(model, role.name, sentences.texts(role.profile), said)
        prompt = psy_cot.noted(prompt, steps)
    steering: dict[str, Any] = {}
    if settings:
        systems = role.lacking(prompt[0].content, settings.attributes)
        ablated = [[Message("system", system), *prompt[1:]] for system in systems]
        steering = {"pdd": settings, "ablated": ablated}
    return chat.complete(model, prompt, tokens, prefill, **steering).removeprefix(prefill).strip()
