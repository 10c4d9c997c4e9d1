"""A persona as a node of someone else's LangGraph.

A compiled subgraph would leak its planner's and tools' messages into the host's stream. So the
host sees one chat model, which runs the whole turn out of sight and emits only released text.
"""

import asyncio
import queue
import re
import threading
from collections.abc import AsyncIterator, Callable, Iterator, Mapping, Sequence
from dataclasses import replace
from typing import TYPE_CHECKING, Any

from langchain_core.language_models import BaseChatModel
from langchain_core.language_models.chat_models import agenerate_from_stream, generate_from_stream
from langchain_core.messages import AIMessageChunk, BaseMessage, convert_to_messages
from langchain_core.outputs import ChatGenerationChunk, ChatResult
from langchain_core.runnables import Runnable, RunnableConfig, RunnableLambda

from thinkpersona.agent.prompts import Exchange
from thinkpersona.agent.reply import Reply, grounds, resolved
from thinkpersona.errors import InputError
from thinkpersona.graph.schema import Citation

if TYPE_CHECKING:
    from thinkpersona.agent.turn import Agent

KEY = "thinkpersona"

_Event = str | Reply | BaseException
_SILENCE = "..."  # stands for an empty message, which gets a reply like any other
_WORD = re.compile(r"\s*\S+")


class _PersonaChat(BaseChatModel):
    persona: str
    agent: Callable[[], Any]  # makes an Agent
    on_trace: Callable[[dict[str, Any]], None] | None

    @property
    def _llm_type(self) -> str:
        return KEY

    def _generate(self, messages: list[BaseMessage], *_: Any, **__: Any) -> ChatResult:
        return generate_from_stream(self._stream(messages))

    async def _agenerate(self, messages: list[BaseMessage], *_: Any, **__: Any) -> ChatResult:
        return await agenerate_from_stream(self._astream(messages))

    def _stream(
        self, messages: list[BaseMessage], *_: Any, **__: Any
    ) -> Iterator[ChatGenerationChunk]:
        events: queue.SimpleQueue[_Event] = queue.SimpleQueue()
        gone = self._start(messages, events.put)
        try:
            while isinstance(event := events.get(), str):
                yield self._chunk(event)
            yield self._chunk(event)
        finally:
            gone.set()

    async def _astream(
        self, messages: list[BaseMessage], *_: Any, **__: Any
    ) -> AsyncIterator[ChatGenerationChunk]:
        events: asyncio.Queue[_Event] = asyncio.Queue()
        loop = asyncio.get_running_loop()
        gone = self._start(messages, lambda e: loop.call_soon_threadsafe(events.put_nowait, e))
        try:
            while isinstance(event := await events.get(), str):
                yield self._chunk(event)
            yield self._chunk(event)
        finally:
            gone.set()

    def _start(
        self, messages: list[BaseMessage], put: Callable[[_Event], object]
    ) -> threading.Event:
        """Run the turn on a thread of its own, until it ends or the returned event is set."""
        question, history, overheard = _conversation(messages, self.persona)
        gone = threading.Event()

        def on_text(text: str) -> None:
            for word in _WORD.findall(text):
                put(word)

        def run() -> None:
            try:
                agent: Agent = replace(self.agent(), gone=gone)
                end: _Event = agent.respond(question, history, on_text, self.on_trace, overheard)
            except BaseException as error:
                end = error
            if not gone.is_set():
                put(end)

        threading.Thread(target=run, name=f"{KEY}-{self.persona}").start()
        return gone

    def _chunk(self, event: _Event) -> ChatGenerationChunk:
        if isinstance(event, BaseException):
            raise event
        if isinstance(event, str):
            return ChatGenerationChunk(message=AIMessageChunk(content=event))
        metadata = {KEY: {"persona": self.persona, "question": resolved(event), **grounds(event)}}
        last = AIMessageChunk(content="", response_metadata=metadata, chunk_position="last")
        return ChatGenerationChunk(message=last)


def node(
    persona: str, agent: "Callable[[], Agent]", on_trace: Callable[[dict[str, Any]], None] | None
) -> Runnable[Any, dict[str, list[BaseMessage]]]:
    model = _PersonaChat(persona=persona, agent=agent, on_trace=on_trace, cache=False)
    # Providers allow only these characters in a message's name.
    name = re.sub(r"[^a-zA-Z0-9_-]", "_", persona)

    def update(message: BaseMessage) -> dict[str, list[BaseMessage]]:
        message.name = name  # The same message with its id: a rebuilt one would stream twice.
        return {"messages": [message]}

    def reply(state: Any, config: RunnableConfig) -> dict[str, list[BaseMessage]]:
        return update(model.invoke(_messages(state), config))

    async def areply(state: Any, config: RunnableConfig) -> dict[str, list[BaseMessage]]:
        return update(await model.ainvoke(_messages(state), config))

    return RunnableLambda(reply, areply, name=name)


def _messages(state: Any) -> list[BaseMessage]:
    held = state.get("messages") if isinstance(state, Mapping) else getattr(state, "messages", None)
    if not held:
        raise InputError("The graph's state has no messages. Give it a `messages` list to answer.")
    return convert_to_messages(held)


def _conversation(
    messages: Sequence[BaseMessage], persona: str
) -> tuple[str, list[Reply], Exchange | None]:
    """What to answer, this persona's earlier replies, and another's exchange since the last one.

    It answers the last thing that anyone else said, except that another model's turn doesn't
    displace a person's message that this persona has yet to answer. Nobody else's words count as
    its own: they only show what a follow-up means.
    """
    heard, owed, history = _SILENCE, False, []
    latest = overheard = None
    for message in messages:
        own, text = message.response_metadata.get(KEY, {}), str(message.text)
        if own.get("persona") == persona:
            reply = Reply(question=own["question"], text=text, verdict=own["verdict"])
            cited = [Citation(**citation) for citation in own["citations"]]
            history.append(replace(reply, citations=cited, suggestions=own.get("suggestions", [])))
            owed, latest = False, None
        elif message.type == "human" and text.strip():
            heard, owed, overheard = text, True, latest
        elif message.type in ("ai", "chat") and text.strip():
            if own.get("verdict") != "chat":
                latest = Exchange(own.get("question", heard), text)
            heard = heard if owed else text
    return heard, history, overheard
