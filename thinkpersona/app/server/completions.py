"""OpenAI's chat API. A persona is a model; its verdict and citations travel in `thinkpersona`."""

import asyncio
import json
import time
import uuid
from collections.abc import AsyncIterator
from typing import Annotated, Any, NamedTuple

from fastapi import APIRouter, Request, Response
from fastapi.responses import JSONResponse, StreamingResponse
from pydantic import BaseModel, Field, PositiveInt

from thinkpersona.agent.reply import Reply, grounds
from thinkpersona.agent.verdicts import Mode
from thinkpersona.app.server import clients
from thinkpersona.app.server.faults import described
from thinkpersona.app.server.limits import Limits
from thinkpersona.app.server.state import ServerState, State
from thinkpersona.app.server.turns import Event
from thinkpersona.errors import InputError
from thinkpersona.gguf.template import Message

router = APIRouter(prefix="/v1")

_MAX_STOPS = 64


class _Message(BaseModel):
    role: str
    content: str | list[dict[str, Any]] | None = None

    @property
    def text(self) -> str:
        blocks = self.content if isinstance(self.content, list) else [{"text": self.content}]
        return " ".join(str(block.get("text") or "") for block in blocks).strip()


class _Options(BaseModel):
    mode: Mode | None = None
    as_of: int | str | None = None
    cite: bool | None = None


class _Completion(BaseModel):
    model: str
    messages: list[_Message] = Field(min_length=1)
    stream: bool | None = False
    stream_options: dict[str, Any] | None = None
    stop: str | Annotated[list[str], Field(max_length=_MAX_STOPS)] | None = None
    max_tokens: int | None = None  # Some clients send -1 or 0 for no limit.
    max_completion_tokens: PositiveInt | None = None
    n: int | None = None
    thinkpersona: _Options = _Options()


class _End(NamedTuple):
    text: str  # all that was sent
    finish: str
    reply: Reply


_Events = AsyncIterator[str | _End | Exception]


@router.get("/models")
def models(state: State) -> dict[str, Any]:
    return {"object": "list", "data": list(map(_model, state.library.names()))}


@router.get("/models/{name}")
def model(name: str, state: State) -> dict[str, Any]:
    return _model(state.persona(name).name)


@router.post("/chat/completions")
async def complete(asked: _Completion, request: Request, state: State) -> Response:
    if asked.n not in (None, 1):
        raise InputError("A persona gives one reply to a question. Leave n out, or make it 1.")
    persona = await asyncio.to_thread(state.persona, asked.model)
    messages = [Message(message.role, message.text) for message in asked.messages]
    talk = await asyncio.to_thread(clients.understand, persona.name, messages, state.recent)
    if isinstance(talk, str):
        events = _ready(talk)
    else:
        options = asked.thinkpersona
        agent = await asyncio.to_thread(
            persona.runtime.agent, model=state.model, mode=options.mode, as_of=options.as_of
        )
        turn = state.turns.start(request, agent, talk.question, talk.history)
        events = _shaped(state, persona.name, asked, turn, talk.lead)
    head = {"id": f"chatcmpl-{uuid.uuid4().hex}", "created": int(time.time()), "model": asked.model}
    if asked.stream:
        counted = bool((asked.stream_options or {}).get("include_usage"))
        return StreamingResponse(_chunks(head, events, counted), media_type="text/event-stream")
    async for event in events:
        if isinstance(event, Exception):
            status, body = described(event)
            return JSONResponse(body, status)
        if isinstance(event, _End):
            message = {"role": "assistant", "content": event.text}
            choice = {"index": 0, "message": message, "finish_reason": event.finish}
            whole = {"object": "chat.completion", "choices": [choice], "usage": _usage(event.reply)}
            return JSONResponse(head | whole | {"thinkpersona": grounds(event.reply)})
    return JSONResponse(described(InputError("The reply was stopped. Ask again."))[1], 409)


def _model(name: str) -> dict[str, Any]:
    return {"id": name, "object": "model", "created": 0, "owned_by": "thinkpersona"}


async def _ready(text: str) -> _Events:
    yield text
    yield _End(text, "stop", Reply(question="", text=text, verdict="chat"))


async def _shaped(
    state: ServerState, persona: str, asked: _Completion, events: AsyncIterator[Event], lead: str
) -> _Events:
    """The turn's events, within the request's limits and with any quotations after them."""
    stops = [asked.stop] if isinstance(asked.stop, str) else asked.stop or []
    limits = Limits(stops, asked.max_completion_tokens or max(asked.max_tokens or 0, 0))
    cite = state.cite if asked.thinkpersona.cite is None else asked.thinkpersona.cite
    if lead:
        yield lead
    async for event in events:
        if isinstance(event, Exception):
            yield event
        elif isinstance(event, str):
            if piece := limits.release(event):
                yield piece
        else:
            quoted = clients.quotations(event.citations) if cite else ""
            if piece := limits.release("", last=True) + quoted:
                yield piece
            state.recent.keep(persona, limits.sent + quoted, event)
            yield _End(lead + limits.sent + quoted, limits.finish or "stop", event)


async def _chunks(head: dict[str, Any], events: _Events, counted: bool) -> AsyncIterator[str]:
    def chunk(delta: dict[str, str] | None, finish: str | None = None, **more: Any) -> str:
        choices = [] if delta is None else [{"index": 0, "delta": delta, "finish_reason": finish}]
        body = head | {"object": "chat.completion.chunk", "choices": choices, **more}
        return f"data: {json.dumps(body)}\n\n"

    yield chunk({"role": "assistant", "content": ""})
    async for event in events:
        if isinstance(event, str):
            yield chunk({"content": event})
        elif isinstance(event, Exception):
            yield f"data: {json.dumps(described(event)[1])}\n\n"
        else:
            yield chunk({}, event.finish, thinkpersona=grounds(event.reply))
            if counted:
                yield chunk(None, usage=_usage(event.reply))
    yield "data: [DONE]\n\n"


def _usage(reply: Reply) -> dict[str, int]:
    given, made = (reply.trace.get("tokens", {}).get(kind, 0) for kind in ("input", "output"))
    return {"prompt_tokens": given, "completion_tokens": made, "total_tokens": given + made}
