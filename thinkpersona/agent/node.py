"""A persona as a node of someone else's LangGraph.

A compiled subgraph would leak its planner's and tools' messages into the host's stream. So the
host sees one chat model, which runs the whole turn out of sight and emits only released text.
"""

import asyncio
import queue
import re
import threading
import uuid
from collections.abc import AsyncIterator, Callable, Iterator, Mapping, Sequence
from dataclasses import replace
from typing import Any

from langchain_core.language_models import BaseChatModel
from langchain_core.language_models.chat_models import agenerate_from_stream, generate_from_stream
from langchain_core.messages import AIMessageChunk, BaseMessage, convert_to_messages
from langchain_core.outputs import ChatGenerationChunk, ChatResult
from langchain_core.runnables import Runnable, RunnableConfig, RunnableLambda
from pydantic import Field, InstanceOf

from thinkpersona.agent.host import Guest, metadata
from thinkpersona.agent.prompts import Exchange
from thinkpersona.agent.reply import Reply
from thinkpersona.agent.turn import Agent
from thinkpersona.errors import InputError
from thinkpersona.graph.schema import Citation

KEY = "thinkpersona"

_Event = str | AIMessageChunk | BaseException
_SILENCE = "..."  # stands for an empty message, which gets a reply like any other
_WORD = re.compile(r"\s*\S+")


class _PersonaChat(BaseChatModel):
    """Made for one call. A host's tracing is sent its `repr`, so that holds nothing of ours."""

    guest: InstanceOf[Guest] = Field(repr=False)
    agent: Callable[[], Agent] = Field(repr=False)
    reply_id: str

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
        asked, history, overheard = _conversation(messages, self.guest.persona)
        question = str(asked.text) if asked else _SILENCE
        gone = threading.Event()

        def on_text(text: str) -> None:
            for word in _WORD.findall(text):
                put(word)

        def run() -> None:
            try:
                agent = replace(self.agent(), gone=gone)
                reply = agent.respond(question, history, on_text, self.guest.on_trace, overheard)
                end: _Event = _ending(agent, reply)
            except BaseException as error:
                end = error
            if not gone.is_set():
                put(end)

        threading.Thread(target=run, name=f"{KEY}-{self.guest.persona}").start()
        return gone

    def _chunk(self, event: _Event) -> ChatGenerationChunk:
        if isinstance(event, BaseException):
            raise event
        message = AIMessageChunk(content=event) if isinstance(event, str) else event
        message.id = self.reply_id
        return ChatGenerationChunk(message=message)


def node(guest: Guest) -> Runnable[Any, dict[str, list[BaseMessage]]]:
    # Providers allow only these characters in a message's name.
    name = re.sub(r"[^a-zA-Z0-9_-]", "_", guest.persona)

    def model(messages: list[BaseMessage], config: RunnableConfig) -> _PersonaChat:
        asked, reply_id = _conversation(messages, guest.persona)[0], str(uuid.uuid4())
        agent = guest.for_call(config, asked.id if asked else None, reply_id)
        return _PersonaChat(guest=guest, agent=agent, reply_id=reply_id, cache=False)

    def update(message: BaseMessage) -> dict[str, list[BaseMessage]]:
        message.name = name  # The same message with its id: a rebuilt one would stream twice.
        return {"messages": [message]}

    def reply(state: Any, config: RunnableConfig) -> dict[str, list[BaseMessage]]:
        messages = _messages(state)
        return update(model(messages, config).invoke(messages, config))

    async def areply(state: Any, config: RunnableConfig) -> dict[str, list[BaseMessage]]:
        messages = _messages(state)
        return update(await model(messages, config).ainvoke(messages, config))

    return RunnableLambda(reply, areply, name=name)


def _ending(agent: Agent, reply: Reply) -> AIMessageChunk:
    given, made = (reply.trace["tokens"][kind] for kind in ("input", "output"))
    return AIMessageChunk(
        content="",
        # LangChain's counters add usage up under the model's name.
        response_metadata={KEY: metadata(agent, reply), "model_name": reply.trace["model"]["name"]},
        usage_metadata={"input_tokens": given, "output_tokens": made, "total_tokens": given + made},
        chunk_position="last",
    )


def _messages(state: Any) -> list[BaseMessage]:
    held = state.get("messages") if isinstance(state, Mapping) else getattr(state, "messages", None)
    if not held:
        raise InputError("The graph's state has no messages. Give it a `messages` list to answer.")
    return convert_to_messages(held)


def _conversation(
    messages: Sequence[BaseMessage], persona: str
) -> tuple[BaseMessage | None, list[Reply], Exchange | None]:
    """What to answer, this persona's earlier replies, and another's exchange since the last one.

    It answers the last thing that anyone else said, except that another model's turn doesn't
    displace a person's message that this persona has yet to answer. Nobody else's words count as
    its own: they only show what a follow-up means.
    """
    heard: BaseMessage | None = None
    owed, history = False, []
    latest = overheard = None
    for message in messages:
        own, text = message.response_metadata.get(KEY, {}), str(message.text)
        if own.get("persona") == persona:
            reply = Reply(question=own["question"], text=text, verdict=own["verdict"])
            cited = [Citation(**citation) for citation in own["citations"]]
            history.append(replace(reply, citations=cited, suggestions=own.get("suggestions", [])))
            owed, latest = False, None
        elif message.type == "human" and text.strip():
            heard, owed, overheard = message, True, latest
        elif message.type in ("ai", "chat") and text.strip():
            if own.get("verdict") != "chat":
                latest = Exchange(own.get("question", heard.text if heard else _SILENCE), text)
            heard = heard if owed else message
    return heard, history, overheard
