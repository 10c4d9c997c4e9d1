"""The local server: the page, its private `/api`, and the public, OpenAI-compatible `/v1`."""

import asyncio
import mimetypes
from collections.abc import AsyncIterator
from contextlib import asynccontextmanager
from pathlib import Path
from typing import Any

from fastapi import FastAPI, Request
from fastapi.exceptions import RequestValidationError
from fastapi.responses import JSONResponse
from fastapi.staticfiles import StaticFiles
from starlette.exceptions import HTTPException

from thinkpersona.app.server import (
    completions,
    conversations,
    keeping,
    library,
    life,
    reviews,
    search,
    speech,
)
from thinkpersona.app.server.faults import described
from thinkpersona.app.server.guard import Guard
from thinkpersona.app.server.state import ServerState
from thinkpersona.errors import ThinkPersonaError

_WEB = Path(__file__).parents[1] / "web"
_TIDY_SECONDS = 5
# Newer FastAPIs would export requests and errors if the shell names an OpenTelemetry collector.
_NO_TELEMETRY: Any = dict.fromkeys(("tracing", "metrics", "logs", "auto_configure"), False)


def create(state: ServerState, *, token: str | None = None, local: bool = True) -> FastAPI:
    @asynccontextmanager
    async def lifespan(_: FastAPI) -> AsyncIterator[None]:
        state.start()
        tidying = asyncio.create_task(_close_unused(state))
        yield
        tidying.cancel()
        await asyncio.to_thread(state.close)

    # FastAPI's own documentation pages load scripts from the internet.
    app = FastAPI(lifespan=lifespan, openapi_url=None, telemetry=_NO_TELEMETRY)
    app.state.server = state
    for routes in (library, reviews, conversations, life, search, speech, keeping, completions):
        app.include_router(routes.router)
    for kind in (ThinkPersonaError, OSError, HTTPException, RequestValidationError):
        app.add_exception_handler(kind, _refuse)
    mimetypes.add_type("text/javascript", ".js")  # Windows' registry often says otherwise.
    app.mount("/", StaticFiles(directory=_WEB, html=True))
    app.add_middleware(Guard, token=token, local=local)
    return app


async def _close_unused(state: ServerState) -> None:
    while True:
        await asyncio.sleep(_TIDY_SECONDS)
        await asyncio.to_thread(state.personas.drop_unused)


async def _refuse(_: Request, error: Exception) -> JSONResponse:
    status, body = described(error)
    return JSONResponse(body, status)
