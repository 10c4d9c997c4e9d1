"""The language model's jobs, planning, reflecting and speaking, in either prompt style."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from typing import Any

from langchain_core.language_models import BaseChatModel
from langchain_core.messages import AIMessage
from langchain_core.tools import BaseTool

from thinkpersona.agent import calls, instructions, prompts, psy_cot, smalltalk, steering
from thinkpersona.agent.calls import Call
from thinkpersona.agent.finding import Finding
from thinkpersona.agent.prompts import Exchange
from thinkpersona.agent.psy_cot import Steps
from thinkpersona.agent.steering import Steering
from thinkpersona.agent.trace import Trace
from thinkpersona.agent.utterance import CUT
from thinkpersona.gguf import chat, remote
from thinkpersona.gguf.template import COMPACT, Message

_PLAN_TOKENS = 20
_SPEECH_TOKENS = 120
_MAX_CALLS = 3


@dataclass(frozen=True)
class Voice:
    """Any LangChain chat model, with its own tool calls where it has them."""

    model: BaseChatModel
    narrator: str
    tools: Sequence[BaseTool]
    trace: Trace
    steering: Steering | None

    def plan(self, question: str, earlier: Exchange | None) -> list[Call] | None:
        """The lookups to make: none for small talk, or None if the model gave no usable plan."""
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

    def reflect(self, question: str, finding: Finding) -> Steps:
        record = prompts.evidence_lines(self.narrator, finding.evidence)
        return psy_cot.instructed(self.model, self.narrator, record, prompts.clip(question))

    def speak(
        self, question: str, finding: Finding, improvised: Sequence[Exchange], steps: Steps | None
    ) -> Iterator[str]:
        """The reply as it comes, with any reasoning inside `<think>` tags."""
        prompt = instructions.speak(self.narrator, question, finding, improvised)
        return self._stream(psy_cot.noted(prompt, steps) if steps else prompt, question)

    def _stream(
        self, prompt: list[Message], question: str, prefill: str = "", **more: Any
    ) -> Iterator[str]:
        arguments = chat.limited(self.model, _SPEECH_TOKENS, prefill) | more
        attributes = self.steering.attributes(question) if self.steering else []
        if self.steering:
            ablated = steering.ablated(prompt, attributes)
            arguments |= {"pdd": self.steering.settings, "ablated": ablated}
        for chunk in self.model.stream(steering.described(prompt, attributes), **arguments):
            self.trace.count(chunk)
            self.trace.weighed(attributes, chunk.response_metadata.get("importance", []))
            yield chunk.text + (CUT if chat.was_cut(chunk) else "")


class Compact(Voice):
    """Our fine-tune. It was never taught to invent, so for that it is instructed like any other."""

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

    def reflect(self, question: str, finding: Finding) -> Steps:
        if finding.verdict == "improvised":
            return super().reflect(question, finding)
        return psy_cot.compact(self.model, self._prompt(question, finding))

    def speak(
        self, question: str, finding: Finding, improvised: Sequence[Exchange], steps: Steps | None
    ) -> Iterator[str]:
        prompt = self._prompt(question, finding)
        if finding.verdict == "improvised":
            yield from super().speak(question, finding, improvised, steps)
        elif steps:
            yield from self._stream(psy_cot.marked(prompt), question, psy_cot.write(steps))
        else:
            yield "<think>"
            thinking = True
            # A small tune slips into Psy-CoT unasked, and would then speak its later steps.
            for piece in self._stream(prompt, question, never_first=psy_cot.write([])):
                yield piece.replace("\n", "</think>", 1) if thinking else piece
                thinking = thinking and "\n" not in piece

    def _prompt(self, question: str, found: Finding) -> list[Message]:
        return prompts.speak(self.narrator, found.verdict, question, found.evidence, found.key)


def style_of(model: BaseChatModel) -> type[Voice]:
    return Compact if chat.style(model) == COMPACT else Voice
