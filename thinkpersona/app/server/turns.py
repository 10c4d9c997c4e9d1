"""Turns run on threads, a few at once, and stop when their client goes."""

import asyncio
import threading
from collections.abc import AsyncIterator, Callable, Sequence
from concurrent.futures import ThreadPoolExecutor
from dataclasses import replace

from starlette.exceptions import HTTPException
from starlette.requests import Request

from thinkpersona.agent.reply import Reply
from thinkpersona.agent.turn import Agent, Cancelled
from thinkpersona.system import privacy

_AT_ONCE = 8
_MAX_WAITING = 24
_POLL_SECONDS = 0.25

Event = str | Reply | Exception


class Turns:
    def __init__(self) -> None:
        self._pool = ThreadPoolExecutor(_AT_ONCE, "thinkpersona-turn")
        self._open: set[threading.Event] = set()

    def start(
        self, request: Request, agent: Agent, question: str, history: Sequence[Reply]
    ) -> AsyncIterator[Event]:
        """The released pieces, then the reply or the error. It ends early if the client goes."""
        if len(self._open) >= _AT_ONCE + _MAX_WAITING:
            raise HTTPException(429, "Too many questions are waiting. Try again in a moment.")
        events: asyncio.Queue[Event | None] = asyncio.Queue()
        loop, gone = asyncio.get_running_loop(), threading.Event()

        def put(event: Event | None) -> None:
            if not loop.is_closed():
                loop.call_soon_threadsafe(events.put_nowait, event)

        self._open.add(gone)
        self._pool.submit(self._run, replace(agent, gone=gone), question, history, put)
        return _listen(request, events, gone)

    def stop_all(self) -> None:
        for gone in list(self._open):
            gone.set()

    def _run(
        self,
        agent: Agent,
        question: str,
        history: Sequence[Reply],
        put: Callable[[Event | None], None],
    ) -> None:
        try:
            with privacy.untraced():
                put(None if agent.gone.is_set() else agent.respond(question, history, put))
        except Cancelled:
            put(None)
        except Exception as error:
            put(error)
        finally:
            self._open.discard(agent.gone)


async def _listen(
    request: Request, events: asyncio.Queue[Event | None], gone: threading.Event
) -> AsyncIterator[Event]:
    try:
        while not await request.is_disconnected():
            try:
                event = await asyncio.wait_for(events.get(), _POLL_SECONDS)
            except TimeoutError:
                continue
            if event is not None:
                yield event
            if not isinstance(event, str):
                return
    finally:
        gone.set()
