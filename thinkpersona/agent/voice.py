"""The language model's jobs, in each style of prompt: ours of either version, or instructions."""

from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass, field
from typing import Any, ClassVar

from langchain_core.language_models import BaseChatModel
from langchain_core.messages import AIMessageChunk
from langchain_core.tools import BaseTool

from thinkpersona.agent import instructions, prompts
from thinkpersona.agent.look_up import calls
from thinkpersona.agent.look_up.calls import Call
from thinkpersona.agent.prompts import Exchange
from thinkpersona.agent.speak.utterance import CUT
from thinkpersona.agent.trace import Trace
from thinkpersona.agent.weigh.finding import Finding
from thinkpersona.english import words
from thinkpersona.gguf import chat, remote
from thinkpersona.gguf.template import COMPACT, CONVERSING, Message

_QUESTION_TOKENS = 32
_PLAN_TOKENS = 60
_SPEECH_TOKENS = 160
_MAX_CALLS = 3


@dataclass(frozen=True, kw_only=True)
class Speech:
    """A request to speak. `lines` is the finding's evidence, with what the graph knows of it."""

    question: str
    finding: Finding
    lines: Sequence[str] = ()
    improvised: Sequence[Exchange] = ()
    language: str | None = None
    faults: Sequence[str] = ()  # of the draft before
    # How the model is asked. The voice fills these in, and a method may change them.
    prompt: Sequence[Message] = ()
    prefill: str = ""
    arguments: dict[str, Any] = field(default_factory=dict)
    reasons: bool = False  # whether its first line is reasoning
    is_private: Callable[[str], bool] = lambda _: False
    on_chunk: Callable[[AIMessageChunk], None] = lambda _: None


@dataclass(frozen=True)
class Voice:
    """Any LangChain chat model, with its own tool calls where it has them."""

    model: BaseChatModel
    narrator: str
    tools: Sequence[BaseTool]
    trace: Trace

    prompted: ClassVar[bool] = True

    def complete(self, prompt: Sequence[Message], tokens: int, **more: Any) -> str:
        reply = self.model.invoke(list(prompt), **chat.limited(self.model, tokens), **more)
        self.trace.count(reply)
        return reply.text.rpartition("</think>")[2].strip()

    def chances(self, prompt: Sequence[Message], choices: Sequence[str]) -> dict[str, float]:
        return chat.chances(self.model, prompt, choices, on_reply=self.trace.count)

    def translate(self, message: str) -> str | None:
        """The message in English, for the listener; None if this model reads nothing else."""
        return _first_line(self.complete(instructions.translate(message), 2 * _QUESTION_TOKENS))

    def standalone(self, question: str, earlier: Exchange) -> str:
        """A follow-up as a whole question. It may add no name or number of its own."""
        whole = self._rewritten(question, earlier)
        known = " ".join([question, *earlier, self.narrator])
        grew = words.content(whole) - words.content(question) or len(words.content(question)) > 1
        if grew and whole.endswith("?") and not words.unsupported(whole, known):
            return whole
        return f"{earlier.question.rstrip('?.')}: {question}"

    def plan(self, question: str, made: Sequence[Call], returned: Sequence[str]) -> list[Call]:
        """The lookups to make, given what earlier ones returned; none if it has no usable plan."""
        # A grammar holds a local model to a well-formed call. Not every server can be made to.
        local = chat.can(self.model, "grammar")
        try:
            bound = self.model.bind_tools(self.tools, **({"tool_choice": "any"} if local else {}))
            prompt = instructions.plan(question, made, returned)
            reply = bound.invoke(prompt, **chat.limited(self.model, _PLAN_TOKENS))
        except Exception as error:
            # That is how a model without tools, or a server that can't parse its call, says so.
            if isinstance(error, NotImplementedError) or remote.status(error) in (400, 422, 500):
                return []
            raise
        self.trace.count(reply)
        chosen = []
        for given in (*reply.tool_calls, *reply.invalid_tool_calls):
            name, args = given["name"] or "", given["args"]
            if call := calls.from_native(name, args if isinstance(args, dict) else {}):
                chosen.append(call)
            else:
                self.trace.malformed.append({"name": name, "args": args})
        return chosen[:_MAX_CALLS]

    def prompting(self, speech: Speech) -> dict[str, Any]:
        """The fields of `speech` that say how this model is asked."""
        found = speech.finding
        prompt = instructions.speak(
            self.narrator,
            found.verdict,
            speech.question,
            speech.lines,
            improvised=speech.improvised,
            language=speech.language,
            faults=speech.faults,
        )
        return {"prompt": prompt}

    def stream(self, speech: Speech) -> Iterator[str]:
        """The reply as it comes, with any reasoning inside `<think>` tags."""
        arguments = chat.limited(self.model, _SPEECH_TOKENS, speech.prefill) | speech.arguments
        if thinking := speech.reasons:
            yield "<think>"
        for chunk in self.model.stream(list(speech.prompt), **arguments):
            self.trace.count(chunk)
            speech.on_chunk(chunk)
            piece = chunk.text + (CUT if chat.was_cut(chunk) else "")
            yield piece.replace("\n", "</think>", 1) if thinking else piece
            thinking = thinking and "\n" not in piece

    def _rewritten(self, question: str, earlier: Exchange) -> str:
        return _first_line(self.complete(instructions.rewrite(question, earlier), _QUESTION_TOKENS))


class Compact(Voice):
    """A `compact-1` fine-tune. It was never taught to invent, so for that it is instructed."""

    prompted = False

    def translate(self, message: str) -> str | None:
        return None

    def prompting(self, speech: Speech) -> dict[str, Any]:
        found = speech.finding
        if found.verdict == "improvised":
            return super().prompting(speech)
        prompt = prompts.speak(
            self.narrator, found.verdict, speech.question, found.evidence, found.key
        )
        # A small tune slips into Psy-CoT unasked, and would then speak its later steps.
        return {"prompt": prompt, "reasons": True, "arguments": {"never_first": "Perception:"}}

    def _rewritten(self, question: str, earlier: Exchange) -> str:
        plan = self.complete(prompts.plan(question, earlier), _QUESTION_TOKENS, stop=["\n"])
        return prompts.with_borrowed(question, prompts.parse_plan(plan)[1], earlier)


class Conversing(Compact):
    """A `compact-2` fine-tune, which also retells evidence and spells follow-ups out."""

    def prompting(self, speech: Speech) -> dict[str, Any]:
        found = speech.finding
        if found.verdict not in ("stated", "corrected"):
            return super().prompting(speech)
        verdict = "stated" if found.opening else found.verdict  # An opening has put it right.
        return {"prompt": prompts.tell(self.narrator, verdict, speech.question, speech.lines)}

    def _rewritten(self, question: str, earlier: Exchange) -> str:
        return self.complete(prompts.rewrite(question, earlier), _QUESTION_TOKENS, stop=["\n"])


def style_of(model: BaseChatModel) -> type[Voice]:
    return {COMPACT: Compact, CONVERSING: Conversing}.get(chat.style(model) or "", Voice)


def _first_line(text: str) -> str:
    return text.partition("\n")[0].strip(' "“”')
