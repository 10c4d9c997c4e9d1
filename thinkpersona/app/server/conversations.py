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
from thinkpersona.app.server.faults import described
from thinkpersona.app.server.state import ServerState, State
from thinkpersona.errors import RunError
from thinkpersona.gguf.chat import sampling
from thinkpersona.library.chats import SavedTurn, as_reply, as_turn

router = APIRouter(prefix="/api/personas/{name}/chats")

_AGAIN = 0.7  # the temperature of a regenerated reply; at 0 it would only repeat itself


class _Question(BaseModel):
    question: str
    mode: Mode | None = None
    as_of: str | None = None
    again: int = 0  # above 0, it replaces the last turn, and is the seed


@router.get("")
def listing(name: str, state: State) -> list[dict[str, Any]]:
    return state.library.catalog.chats(name).listing()


@router.get("/{chat}")
def turns(name: str, chat: str, state: State) -> list[SavedTurn]:
    saved = state.library.catalog.chats(name).turns(chat)
    playable = _playable(state, name) if saved else set()
    return [_shown(turn, playable) for turn in saved]


@router.delete("/{chat}")
def delete(name: str, chat: str, state: State) -> None:
    state.library.catalog.chats(name).delete(chat)


@router.post("/{chat}")
async def ask(
    name: str, chat: str, asked: _Question, request: Request, state: State
) -> StreamingResponse:
    def prepare() -> tuple[Any, ...]:
        persona = state.persona(name)
        model = persona.runtime.models().choose(chosen)
        if asked.again > 0:
            model = sampling(model, _AGAIN, asked.again)
        agent = persona.runtime.agent(mode=asked.mode, as_of=asked.as_of or None, model=model)
        history = list(map(as_reply, chats.turns(chat)))
        return agent, asked.question, history[:-1] if asked.again else history

    def save(reply: Reply) -> SavedTurn:
        if loaded and reply.citations:  # A refusal or a greeting is much quicker than an answer.
            state.settings.note_reply(chosen, time.monotonic() - began)
        shown = _shown(as_turn(reply), _playable(state, name))
        try:
            chats.add(chat, reply, instead_of_last=bool(asked.again))
        except (OSError, RunError) as error:
            return shown | {"unsaved": described(error)[1]["error"]["message"]}
        return shown

    async def lines() -> AsyncIterator[str]:
        async for event in events:
            if isinstance(event, str):
                line: dict[str, Any] = {"text": event}
            elif isinstance(event, Exception):
                line = described(event)[1]
            else:
                line = {"turn": await asyncio.to_thread(save, event)}
            yield f"{json.dumps(line)}\n"

    chosen, loaded, began = state.model, state.placement is not None, time.monotonic()
    chats = await asyncio.to_thread(state.library.catalog.chats, name)
    events = state.turns.start(request, *await asyncio.to_thread(prepare))
    return StreamingResponse(lines(), media_type="application/x-ndjson")


def _playable(state: ServerState, name: str) -> set[str]:
    """The sources that have a recording."""
    chats, sources = state.library.catalog.chats(name), state.persona(name).runtime.store.sources()
    return {source.name for source in sources if chats.recording(source)}


def _shown(turn: SavedTurn, playable: set[str]) -> SavedTurn:
    steps = list(explained(turn["trace"])) if turn["trace"] else []
    cited = [
        c | {"playable": bool(c["time"]) and c["source"] in playable} for c in turn["citations"]
    ]
    shown = turn | {"steps": steps, "citations": cited}
    return {key: value for key, value in shown.items() if key != "trace"}
