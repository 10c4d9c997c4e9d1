"""The page's chats. A reply streams as JSON lines, and is saved once it is whole."""

import asyncio
import json
from collections.abc import AsyncIterator
from typing import Any

from fastapi import APIRouter, Request
from fastapi.responses import StreamingResponse
from pydantic import BaseModel

from thinkpersona.agent.trace import explained
from thinkpersona.agent.verdicts import Mode
from thinkpersona.app.server.desk import AtDesk
from thinkpersona.app.server.faults import described
from thinkpersona.gguf.chat import sampling
from thinkpersona.library.chats import Turn, as_reply, as_turn

router = APIRouter(prefix="/api/personas/{name}/chats")

_AGAIN = 0.7  # the temperature of a regenerated reply; at 0 it would only repeat itself


class _Question(BaseModel):
    question: str
    mode: Mode | None = None
    as_of: str | None = None
    again: int = 0  # above 0, it replaces the last turn, and is the seed


@router.get("")
def listing(name: str, desk: AtDesk) -> list[dict[str, Any]]:
    return desk.library._chats(name).listing()


@router.get("/{chat}")
def turns(name: str, chat: str, desk: AtDesk) -> list[Turn]:
    return list(map(_shown, desk.library._chats(name).turns(chat)))


@router.delete("/{chat}")
def delete(name: str, chat: str, desk: AtDesk) -> None:
    desk.library._chats(name).delete(chat)


@router.post("/{chat}")
async def ask(
    name: str, chat: str, asked: _Question, request: Request, desk: AtDesk
) -> StreamingResponse:
    def prepare() -> tuple[Any, ...]:
        persona = desk.persona(name)
        model = persona._models().choose(desk.model)
        if asked.again > 0:
            model = sampling(model, _AGAIN, asked.again)
        agent = persona._agent(mode=asked.mode, as_of=asked.as_of or None, model=model)
        history = list(map(as_reply, chats.turns(chat)))
        return agent, asked.question, history[:-1] if asked.again else history

    async def lines() -> AsyncIterator[str]:
        async for event in events:
            if isinstance(event, str):
                line: dict[str, Any] = {"text": event}
            elif isinstance(event, Exception):
                line = described(event)[1]
            else:
                await asyncio.to_thread(chats.add, chat, event, instead_of_last=bool(asked.again))
                line = {"turn": _shown(as_turn(event))}
            yield f"{json.dumps(line)}\n"

    chats = await asyncio.to_thread(desk.library._chats, name)
    events = desk.turns.start(request, *await asyncio.to_thread(prepare))
    return StreamingResponse(lines(), media_type="application/x-ndjson")


def _shown(turn: Turn) -> Turn:
    steps = list(explained(turn["trace"])) if turn["trace"] else []
    return {key: value for key, value in turn.items() if key != "trace"} | {"steps": steps}
