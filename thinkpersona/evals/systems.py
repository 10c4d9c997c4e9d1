"""The product, the product with one part taken out, and what people would do without it."""

import re
from collections.abc import Callable, Sequence
from dataclasses import replace
from functools import partial

from langchain_core.language_models import BaseChatModel

from thinkpersona.agent.reply import Reply
from thinkpersona.agent.weigh.reader import Reading
from thinkpersona.english import words
from thinkpersona.errors import InputError
from thinkpersona.gguf import chat
from thinkpersona.gguf.template import Message
from thinkpersona.library import models
from thinkpersona.library.persona import Persona
from thinkpersona.tools.lines import Line
from thinkpersona.tools.profile import profile

System = Callable[[str, Sequence[Reply]], Reply]

PRODUCT, LATE = "product", "turn-50"
NAMES = (
    PRODUCT,
    LATE,
    "psy-cot",
    "pdd",
    "no-graph",
    "no-reader",
    "no-adapter",
    "plain-retrieval",
    "whole-transcript",
    "profile-only",
)
_PROMPT = (
    "You are {narrator}. Answer as yourself in one or two sentences, using only your record. "
    'If it doesn\'t say, reply: "I never said."\n\nYour record:\n{record}'
)
_DECLINES = re.compile(
    r"\b(?:never (?:said|mention|spoke|told)|(?:do|did|does|ca)(?: ?not|n?n['’]t) "
    r"(?:know|say|recall|remember|mention|have (?:any|that))|no (?:record|information)|not sure"
    r"|I['’]m sorry)",
    re.IGNORECASE,
)
_CONTEXT = 8192
_WORDS_THAT_FIT = 5000
_WINDOWS = 3
_REPLY_TOKENS = 60


def check(names: Sequence[str]) -> None:
    for name in set(names) - set(NAMES):
        raise InputError(f"'{name}' is not a system. Choose among: {', '.join(NAMES)}.")


def system(name: str, persona: Persona, model: str | None) -> System | None:
    """None if it can't be run for this persona. Untuned systems get the fine-tune's base."""
    model = None if model == models.QUICK else model
    agent = persona.runtime.agent(mode="strict", model=model)
    plain = replace(agent.search, use_graph=False)
    untuned = agent.model if model else _untuned()
    prompted = partial(_prompted, untuned, persona.narrator)
    match name:
        case "psy-cot":
            return persona.runtime.agent(mode="strict", model=model, reasoning="psy-cot").respond
        case "pdd":
            local = chat.can(agent.model, "logits")
            return (
                persona.runtime.agent(mode="strict", model=model, decoding="pdd").respond
                if local
                else None
            )
        case "no-graph":
            return replace(agent, search=plain).respond
        case "no-reader":
            return replace(agent, read=_unread, reader="local").respond
        case "no-adapter":
            return None if model else replace(agent, model=untuned, reader="local").respond
        case "plain-retrieval":
            return plain_retrieval(persona, untuned)
        case "whole-transcript":
            text = "\n".join(source.text for source in persona.runtime.store.sources())
            fits = len(text.split()) <= _WORDS_THAT_FIT or not chat.context(untuned)
            return partial(prompted, lambda _: text) if fits else None
        case "profile-only":
            summary = "\n".join(f"{fact.sentence}." for fact in profile(persona.runtime.store))
            return partial(prompted, lambda _: summary)
    return agent.respond


def plain_retrieval(persona: Persona, model: BaseChatModel) -> System:
    top = replace(persona.runtime.search(), use_graph=False, limit=_WINDOWS)

    def windows(question: str) -> str:
        return "\n".join(hit.passage.window for hit in top.recall(question))

    return partial(_prompted, model, persona.narrator, windows)


def _untuned() -> BaseChatModel:
    return chat.ChatGGUF(model=models.BASE, context=_CONTEXT)


def _unread(question: str, lines: Sequence[Line]) -> list[Reading]:
    """With the reader's odds all but even, the reranker decides, and shared words break ties."""
    own = (line for line in lines if line.own)
    return [Reading(sentence=s.cited, answers=words.coverage(question, s.text) - 1) for s in own]


def _prompted(
    model: BaseChatModel,
    narrator: str,
    record: Callable[[str], str],
    question: str,
    history: Sequence[Reply],
) -> Reply:
    query = " ".join([*(reply.question for reply in history[-1:]), question])
    messages = [Message("system", _PROMPT.format(narrator=narrator, record=record(query)))]
    for reply in history:
        messages += [Message("user", reply.question), Message("assistant", reply.text)]
    text = chat.complete(model, [*messages, Message("user", question)], _REPLY_TOKENS)
    return Reply(
        question=question, text=text, verdict="unknown" if _DECLINES.search(text) else "stated"
    )
