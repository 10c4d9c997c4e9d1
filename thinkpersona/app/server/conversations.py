"""The page's chats. A reply streams as JSON lines, and is saved once it is whole."""

import asyncio
import json
import time
from collections.abc import AsyncIterator
from typing import Any

from fastapi import APIRouter, Request
from fastapi.responses import StreamingResponse
from pydantic import BaseModel

from thinkpersona.agent.reply import Reply
from thinkpersona.agent.trace import explained
from thinkpersona.agent.verdicts import Mode
from thinkpersona.app.server.desk import AtDesk, Desk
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
    saved = desk.library._chats(name).turns(chat)
    playable = _playable(desk, name) if saved else set()
    return [_shown(turn, playable) for turn in saved]


@router.delete("/{chat}")
def delete(name: str, chat: str, desk: AtDesk) -> None:
    desk.library._chats(name).delete(chat)


@router.post("/{chat}")
async def ask(
    name: str, chat: str, asked: _Question, request: Request, desk: AtDesk
) -> StreamingResponse:
    def prepare() -> tuple[Any, ...]:
        persona = desk.persona(name)
        model = persona._models().choose(chosen)
        if asked.again > 0:
            model = sampling(model, _AGAIN, asked.again)
        agent = persona._agent(mode=asked.mode, as_of=asked.as_of or None, model=model)
        history = list(map(as_reply, chats.turns(chat)))
        return agent, asked.question, history[:-1] if asked.again else history

    def save(reply: Reply) -> Turn:
        if loaded and reply.verdict != "chat":
            desk.settings.note_reply(chosen, time.monotonic() - began)
        chats.add(chat, reply, instead_of_last=bool(asked.again))
        return _shown(as_turn(reply), _playable(desk, name))

    async def lines() -> AsyncIterator[str]:
        async for event in events:
            if isinstance(event, str):
                line: dict[str, Any] = {"text": event}
            elif isinstance(event, Exception):
                line = described(event)[1]
            else:
                line = {"turn": await asyncio.to_thread(save, event)}
            yield f"{json.dumps(line)}\n"

    chosen, loaded, began = desk.model, desk.placement is not None, time.monotonic()
    chats = await asyncio.to_thread(desk.library._chats, name)
    events = desk.turns.start(request, *await asyncio.to_thread(prepare))
    return StreamingResponse(lines(), media_type="application/x-ndjson")


def _playable(desk: Desk, name: str) -> set[str]:
    """The sources that have a recording."""
    chats, sources = desk.library._chats(name), desk.persona(name)._store.sources()
    return {source.name for source in sources if chats.recording(source)}


def _shown(turn: Turn, playable: set[str]) -> Turn:
    steps = list(explained(turn["trace"])) if turn["trace"] else []
    cited = [
        c | {"playable": bool(c["time"]) and c["source"] in playable} for c in turn["citations"]
    ]
    shown = turn | {"steps": steps, "citations": cited}
    return {key: value for key, value in shown.items() if key != "trace"}
