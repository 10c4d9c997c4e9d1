"""OpenAI's chat API. A persona is a model; its verdict and citations travel in `thinkpersona`."""

import asyncio
import json
import time
import uuid
from collections.abc import AsyncIterator
from dataclasses import replace
from typing import Any

from fastapi import APIRouter, Request, Response
from fastapi.responses import JSONResponse, StreamingResponse
from pydantic import BaseModel, Field

from thinkpersona.agent.reply import Reply, grounds, resolved
from thinkpersona.agent.verdicts import Mode
from thinkpersona.app.server.desk import AtDesk, Desk
from thinkpersona.app.server.faults import described
from thinkpersona.app.server.turns import Event
from thinkpersona.errors import InputError

router = APIRouter(prefix="/v1")

_REMEMBERED = 500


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


class _Completion(BaseModel):
    model: str
    messages: list[_Message] = Field(min_length=1)
    stream: bool | None = False
    stream_options: dict[str, Any] | None = None
    thinkpersona: _Options = _Options()


@router.get("/models")
def models(desk: AtDesk) -> dict[str, Any]:
    return {"object": "list", "data": list(map(_model, desk.library.names()))}


@router.get("/models/{name}")
def model(name: str, desk: AtDesk) -> dict[str, Any]:
    return _model(desk.persona(name).name)


@router.post("/chat/completions")
async def complete(asked: _Completion, request: Request, desk: AtDesk) -> Response:
    agent = await asyncio.to_thread(
        lambda: desk.persona(asked.model)._agent(model=desk.model, **dict(asked.thinkpersona))
    )
    events = _kept(
        desk, agent.persona, desk.turns.start(request, agent, *_talk(desk, agent.persona, asked))
    )
    head = {"id": f"chatcmpl-{uuid.uuid4().hex}", "created": int(time.time()), "model": asked.model}
    if asked.stream:
        counted = bool((asked.stream_options or {}).get("include_usage"))
        return StreamingResponse(_chunks(head, events, counted), media_type="text/event-stream")
    async for event in events:
        if isinstance(event, Exception):
            status, body = described(event)
            return JSONResponse(body, status)
        if isinstance(event, Reply):
            message = {"role": "assistant", "content": event.text}
            choice = {"index": 0, "message": message, "finish_reason": "stop"}
            whole = {"object": "chat.completion", "choices": [choice], "usage": _usage(event)}
            return JSONResponse(head | whole | {"thinkpersona": grounds(event)})
    return JSONResponse(described(InputError("The reply was stopped. Ask again."))[1], 409)


def _model(name: str) -> dict[str, Any]:
    return {"id": name, "object": "model", "created": 0, "owned_by": "thinkpersona"}


def _talk(desk: Desk, persona: str, asked: _Completion) -> tuple[str, list[Reply]]:
    """System messages are passed over: a persona comes from its record alone."""
    question, history = "", []
    for message in (message for message in asked.messages if message.text):
        if message.role == "user":
            question = message.text
        elif message.role == "assistant" and question:
            unknown = Reply(question=question, text=message.text, verdict="stated")
            history.append(desk.recent.get((persona, question, message.text), unknown))
    if not question:
        raise InputError("There is no user message to answer. Send one with some text.")
    return question, history


async def _kept(desk: Desk, persona: str, events: AsyncIterator[Event]) -> AsyncIterator[Event]:
    async for event in events:
        if isinstance(event, Reply):
            kept = replace(event, question=resolved(event), trace={})
            desk.recent[persona, event.question, event.text] = kept
            if len(desk.recent) > _REMEMBERED:
                desk.recent.popitem(last=False)
        yield event


async def _chunks(
    head: dict[str, Any], events: AsyncIterator[Event], counted: bool
) -> AsyncIterator[str]:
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
            yield chunk({}, "stop", thinkpersona=grounds(event))
            if counted:
                yield chunk(None, usage=_usage(event))
    yield "data: [DONE]\n\n"


def _usage(reply: Reply) -> dict[str, int]:
    given, made = (reply.trace["tokens"][kind] for kind in ("input", "output"))
    return {"prompt_tokens": given, "completion_tokens": made, "total_tokens": given + made}
