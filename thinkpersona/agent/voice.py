"""The language model's two jobs, planning and speaking, in either prompt style."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from typing import Protocol

from langchain_core.language_models import BaseChatModel
from langchain_core.messages import AIMessage
from langchain_core.tools import BaseTool

from thinkpersona.agent import calls, instructions, prompts, smalltalk
from thinkpersona.agent.calls import Call
from thinkpersona.agent.finding import Finding
from thinkpersona.agent.prompts import Exchange
from thinkpersona.agent.trace import Trace
from thinkpersona.agent.utterance import CUT
from thinkpersona.gguf import chat, remote
from thinkpersona.gguf.template import COMPACT, Message

_PLAN_TOKENS = 20
_SPEECH_TOKENS = 120
_MAX_CALLS = 3


class Voice(Protocol):
    def plan(self, question: str, earlier: Exchange | None) -> list[Call] | None:
        """The lookups to make: none for small talk, or None if the model gave no usable plan."""

    def speak(
        self, question: str, finding: Finding, improvised: Sequence[Exchange]
    ) -> Iterator[str]:
        """The reply as it comes, with any reasoning inside `<think>` tags."""


@dataclass(frozen=True)
class Instructed:
    """Any LangChain chat model, with its own tool calls where it has them."""

    model: BaseChatModel
    narrator: str
    tools: Sequence[BaseTool]
    trace: Trace

    def plan(self, question: str, earlier: Exchange | None) -> list[Call] | None:
        if smalltalk.is_greeting(question, self.narrator):
            return []
        # A grammar holds a local model to a well-formed call. Not every server can be made to.
        local = isinstance(self.model, chat.ChatGGUF)
        try:
            bound = self.model.bind_tools(self.tools, **({"tool_choice": "any"} if local else {}))
            prompt = instructions.plan(self.narrator, question, earlier)
            reply = bound.invoke(prompt, **chat.limited(self.model, 3 * _PLAN_TOKENS))
        except Exception as error:
            # That is how a model without tools, or a server that can't parse its call, says so.
            if isinstance(error, NotImplementedError) or remote.status(error) in (400, 422, 500):
                return None
            raise
        self.trace.count(reply)
        made = []
        for given in (*reply.tool_calls, *reply.invalid_tool_calls):
            name, args = given["name"] or "", given["args"]
            if call := calls.from_native(name, args if isinstance(args, dict) else {}):
                made.append(call)
            else:
                self.trace.malformed.append({"name": name, "args": args})
        return made[:_MAX_CALLS] or None

    def speak(
        self, question: str, finding: Finding, improvised: Sequence[Exchange]
    ) -> Iterator[str]:
        prompt = instructions.speak(self.narrator, question, finding, improvised)
        return _stream(self.model, prompt, self.trace)


@dataclass(frozen=True)
class Compact:
    """Our fine-tune."""

    model: BaseChatModel
    narrator: str
    trace: Trace

    def plan(self, question: str, earlier: Exchange | None) -> list[Call] | None:
        limit = chat.limited(self.model, _PLAN_TOKENS)
        reply: AIMessage = self.model.invoke(prompts.plan(question, earlier), stop=["\n"], **limit)
        self.trace.count(reply)
        tool, argument = prompts.parse_plan(reply.text)
        if tool == prompts.NO_LOOKUP:
            return []
        call = calls.from_text(tool, argument, question)
        if not call:
            self.trace.malformed.append({"name": tool, "args": argument})
        return [call] if call else None

    def speak(
        self, question: str, finding: Finding, improvised: Sequence[Exchange]
    ) -> Iterator[str]:
        if finding.verdict == "improvised":  # The adapter was never taught to invent.
            prompt = instructions.speak(self.narrator, question, finding, improvised)
            yield from _stream(self.model, prompt, self.trace)
            return
        prompt = prompts.speak(
            self.narrator, finding.verdict, question, finding.evidence, finding.key
        )
        yield "<think>"
        thinking = True
        for piece in _stream(self.model, prompt, self.trace):
            yield piece.replace("\n", "</think>", 1) if thinking else piece
            thinking = thinking and "\n" not in piece


def of(model: BaseChatModel, narrator: str, tools: Sequence[BaseTool], trace: Trace) -> Voice:
    if chat.style(model) == COMPACT:
        return Compact(model, narrator, trace)
    return Instructed(model, narrator, tools, trace)


def _stream(model: BaseChatModel, prompt: list[Message], trace: Trace) -> Iterator[str]:
    for chunk in model.stream(prompt, **chat.limited(model, _SPEECH_TOKENS)):
        trace.count(chunk)
        yield chunk.text + (CUT if chat.was_cut(chunk) else "")
