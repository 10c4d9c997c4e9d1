"""A whole turn: a message and the conversation so far, to a reply and its trace."""

import contextvars
import threading
from collections.abc import Callable, Sequence
from dataclasses import dataclass, field, replace
from typing import Any

from langchain_core.language_models import BaseChatModel

from thinkpersona.agent import calls, questions, speech, steering, stock, voice
from thinkpersona.agent.finding import Finder
from thinkpersona.agent.machine import MACHINE, State, Turn
from thinkpersona.agent.prompts import Exchange, clip
from thinkpersona.agent.reply import Reply, grounds, resolved
from thinkpersona.agent.trace import Trace
from thinkpersona.agent.verdicts import Mode, Reasoning, Verdict
from thinkpersona.english import words
from thinkpersona.errors import InputError
from thinkpersona.gguf import chat, remote
from thinkpersona.graph.schema import Citation
from thinkpersona.tools.lookups import lookups

_IMPROVISED_KEPT = 4
# A reply of several parts is only as firm as its least firm claim.
_PRECEDENCE: tuple[Verdict, ...] = (
    "improvised",
    "inferred",
    "corrected",
    "stated",
    "unknown",
    "chat",
)

OnText = Callable[[str], None]
OnTrace = Callable[[dict[str, Any]], None]


class Cancelled(BaseException):
    """Ends a turn whose listener has gone."""


@dataclass(frozen=True, kw_only=True)
class Agent:
    persona: str
    mode: Mode
    as_of: int | str | None = None
    model: BaseChatModel
    finder: Finder
    reasoning: Reasoning = "plain"
    decoding: str = "plain"
    gone: threading.Event = field(default_factory=threading.Event)

    def respond(
        self,
        message: str,
        history: Sequence[Reply],
        on_text: OnText | None = None,
        on_trace: OnTrace | None = None,
    ) -> Reply:
        """`on_text` gets pieces that add up to the reply; `on_trace` is called even on failure."""
        if not words.one_line(message):
            raise InputError("The question is empty. Ask something, such as 'Where were you born?'")
        message = message.encode(errors="replace").decode()
        reader = "model" if self.finder.choose else "local"
        settings = {"mode": self.mode, "as_of": self.as_of, "reader": reader}
        settings["decoding"] = self.decoding
        trace = Trace(persona=self.persona, question=message, settings=settings)
        trace.weighed((), ())  # Even a turn that the model doesn't speak in has the key.
        said: list[str] = []

        def say(text: str) -> None:
            self._pulse()
            said.append(f" {text}" if said else text)
            if on_text:
                on_text(said[-1])

        try:
            with remote.explained():
                # An empty context keeps a host graph's stream and callbacks out of our calls.
                run = contextvars.Context().run
                verdict, cited = run(self._answer, message, history, say, trace)
        except BaseException as error:
            if on_trace:
                nothing: dict[str, Any] = {"verdict": None, "citations": []}
                on_trace(trace.close("".join(said), nothing, type(error).__name__))
            raise
        citations = speech.merged(cited, self.finder.search.store.quote)
        reply = Reply(question=message, text="".join(said), verdict=verdict, citations=citations)
        reply = replace(reply, trace=trace.close(reply.text, grounds(reply)))
        if on_trace:
            on_trace(reply.trace)
        return reply

    def _pulse(self) -> None:
        if self.gone.is_set():
            raise Cancelled

    def _answer(
        self, message: str, history: Sequence[Reply], say: OnText, trace: Trace
    ) -> tuple[Verdict, list[Citation]]:
        # The turn runs on names as the transcript has them, and speaks them as corrected.
        spelling = self.finder.search.spelling
        narrator, question = self.finder.narrator, spelling.heard(clip(message))
        tools = {tool.name: tool for tool in lookups(lambda: self.finder.search)}
        told = [reply for reply in history if reply.verdict != "chat"]
        if told:
            trace.earlier = {"question": resolved(told[-1]), "text": told[-1].text}
            trace.earlier |= grounds(told[-1])
        if questions.asks_if_real(question, narrator):
            say(stock.disclosure(spelling.meant(narrator)))
            return "chat", []
        if told and questions.asks_sources(question):
            citations = told[-1].citations
            call = calls.forced(" ".join(c.quote for c in citations) or told[-1].question)
            trace.called(call, tools[call.name].invoke(call.args))
            say(stock.sources(narrator, citations) or stock.NO_SOURCE)
            return "stated" if citations else "unknown", citations

        trace.model = chat.identity(self.model)
        steers = steering.of(self.decoding, self.model, self.finder.search)
        style = voice.style_of(self.model)
        turn = Turn(
            mode=self.mode,
            reflects=self.reasoning == "psy-cot",
            voice=style(self.model, narrator, list(tools.values()), trace, steers),
            tools=tools,
            finder=self.finder,
            improvised=_improvised(question, history),
            say=lambda text: say(spelling.meant(text)),
            pulse=self._pulse,
            trace=trace,
        )
        earlier = Exchange(*map(spelling.heard, _exchange(told[-1]))) if told else None
        verdicts: list[Verdict] = []
        cited: list[Citation] = []
        spoke = False
        for part in questions.parts(question):
            end = MACHINE.invoke(State(question=part, earlier=earlier), context=turn)
            verdicts.append(end["finding"].verdict)
            cited += end["citations"] or []
            spoke = spoke or end["citations"] is not None
            earlier = Exchange(end["question"], " ".join(c.quote for c in end["finding"].core))

        verdict = min(verdicts, key=_PRECEDENCE.index)
        recent = [reply.text for reply in history]
        if "unknown" in verdicts:
            whole = verdict == "unknown"
            say(stock.varied(stock.DECLINES, question, recent) if whole else stock.PART_UNKNOWN)
        elif not spoke:
            say(stock.varied(stock.courtesies(question), question, recent))
        return verdict, cited


def _exchange(reply: Reply) -> Exchange:
    return Exchange(resolved(reply), "" if reply.verdict == "unknown" else reply.text)


def _improvised(question: str, history: Sequence[Reply]) -> list[Exchange]:
    """What was made up earlier in this chat, with what bears most on the question last."""
    made = [Exchange(r.question, r.text) for r in history if r.verdict == "improvised"]
    made.sort(key=lambda exchange: words.coverage(question, " ".join(exchange)))
    return made[-_IMPROVISED_KEPT:]
