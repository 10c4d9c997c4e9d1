"""A whole turn: a message and the conversation so far, to a reply and its trace."""

import contextvars
import threading
from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass, field, replace
from typing import Any

from langchain_core.language_models import BaseChatModel

from thinkpersona.agent import voice
from thinkpersona.agent.conversation import Conversation
from thinkpersona.agent.prompts import Exchange, clip
from thinkpersona.agent.reply import Reply, grounds
from thinkpersona.agent.state import Context, Method, State
from thinkpersona.agent.trace import OnCall, Trace
from thinkpersona.agent.understand.listener import Listen
from thinkpersona.agent.verdicts import Mode, Reader, Verdict
from thinkpersona.agent.weigh.editor import Edit
from thinkpersona.agent.weigh.reader import Read
from thinkpersona.english import words
from thinkpersona.errors import InputError
from thinkpersona.gguf import chat, remote
from thinkpersona.graph.schema import Citation, Span
from thinkpersona.system import privacy
from thinkpersona.tools.lookups import lookups
from thinkpersona.tools.search import Search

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
    narrator: str
    mode: Mode
    as_of: int | str | None = None
    model: BaseChatModel
    search: Search
    listen: Listen
    read: Read
    entails: Callable[[str, str], float]
    edit: Edit
    reader: Reader | None = None  # by default both, or ours alone beside a fine-tune of ours
    methods: tuple[Method, ...] = ()
    decoding: str = "plain"
    gone: threading.Event = field(default_factory=threading.Event)
    host: dict[str, Any] | None = None  # what the trace says of the graph that called
    on_call: OnCall | None = None

    def respond(
        self,
        message: str,
        history: Sequence[Reply],
        on_text: OnText | None = None,
        on_trace: OnTrace | None = None,
        overheard: Exchange | None = None,
    ) -> Reply:
        """`on_text` gets pieces that add up to the reply; `on_trace` is called even on failure."""
        if not words.one_line(message):
            raise InputError("The question is empty. Ask something, such as 'Where were you born?'")
        message = message.encode(errors="replace").decode()
        settings = {"mode": self.mode, "as_of": self.as_of, "reader": self.reader or "local"}
        settings["decoding"] = self.decoding
        trace = Trace(persona=self.persona, question=message, settings=settings)
        trace.host, trace.on_call = self.host, self.on_call
        trace.weighed((), ())  # Even a turn that the model doesn't speak in has the key.
        said: list[str] = []

        def say(text: str) -> None:
            self._check_cancelled()
            said.append(f" {text}" if said else text)
            if on_text:
                on_text(said[-1])

        try:
            # An empty context keeps a host graph's stream and callbacks out of our calls.
            run = contextvars.Context().run
            end = run(self._answer, message, Conversation(history, overheard), say, trace)
        except BaseException as error:
            if on_trace:
                nothing: dict[str, Any] = {"verdict": None, "citations": [], "suggestions": []}
                on_trace(trace.close("".join(said), nothing, type(error).__name__))
            raise
        reply = Reply(
            question=message,
            text="".join(said),
            verdict=min(end["verdicts"], key=_PRECEDENCE.index),
            citations=_merged(end["citations"], self.search.store.quote),
            suggestions=list(map(self.search.spelling.meant, end["suggestions"])),
        )
        reply = replace(reply, trace=trace.close(reply.text, grounds(reply)))
        if on_trace:
            on_trace(reply.trace)
        return reply

    def _check_cancelled(self) -> None:
        if self.gone.is_set():
            raise Cancelled

    def _answer(
        self, message: str, talk: Conversation, say: OnText, trace: Trace
    ) -> dict[str, Any]:
        from thinkpersona.agent.machine import MACHINE  # LangGraph is slow to import.

        search = replace(self.search)  # The life is read once a turn.
        tools = lookups(lambda: search)
        speaker = voice.style_of(self.model)(self.model, self.narrator, tools, trace)
        trace.model = chat.identity(self.model)
        trace.settings["reader"] = self.reader or ("both" if speaker.prompted else "local")
        # The turn runs on names as the transcript has them, and speaks them as corrected.
        spelling = search.spelling
        context = Context(
            narrator=self.narrator,
            mode=self.mode,
            conversation=talk,
            listen=self.listen,
            search=search,
            tools={tool.name: tool for tool in tools},
            read=self.read,
            reader=trace.settings["reader"],
            entails=self.entails,
            edit=self.edit,
            voice=speaker,
            methods=self.methods,
            say=lambda text: say(spelling.meant(text)),
            check_cancelled=self._check_cancelled,
            trace=trace,
        )
        with remote.explained(), privacy.untraced():
            return MACHINE.invoke(State(message=spelling.heard(clip(message))), context=context)


def _merged(citations: Iterable[Citation], quote: Callable[[str, Span], str]) -> list[Citation]:
    """Each once, in the source's order, with neighbouring sentences as one quote."""
    joined: list[Citation] = []
    for citation in sorted(set(citations), key=lambda c: (c.source, c.start)):
        last = joined[-1] if joined else None
        same = last and (last.source, last.speaker) == (citation.source, citation.speaker)
        if last and same and citation.start - last.end <= 2:
            end = max(last.end, citation.end)
            joined[-1] = replace(last, end=end, quote=quote(last.source, Span(last.start, end)))
        else:
            joined.append(citation)
    return joined
