"""Keeping and sharing a persona: backups, its portrait, and forgetting a matter."""

import asyncio
import re
import tempfile
from dataclasses import asdict
from itertools import chain, count
from pathlib import Path
from typing import Any

from fastapi import APIRouter, Request
from fastapi.responses import FileResponse
from pydantic import BaseModel
from starlette.background import BackgroundTask
from starlette.exceptions import HTTPException

from thinkpersona.app.server.state import ServerState, State
from thinkpersona.errors import InputError, RunError
from thinkpersona.graph.naming import as_name
from thinkpersona.graph.schema import Citation
from thinkpersona.library import backups, portraits

router = APIRouter(prefix="/api")


class _Matter(BaseModel):
    about: str
    approved: list[Citation] = []


@router.get("/personas/{name}/backup")
def back_up(name: str, state: State, chats: bool = False) -> FileResponse:
    persona, folder = state.persona(name), tempfile.TemporaryDirectory(prefix="thinkpersona-")
    path = Path(folder.name, f"{persona.name}.persona")
    backups.write(state.library, persona, path, chats=chats)
    return FileResponse(path, filename=path.name, background=BackgroundTask(folder.cleanup))


@router.put("/uploads/{draft}/backup")
async def restore(draft: str, name: str, request: Request, state: State) -> dict[str, str]:
    try:
        path = await state.uploads.receive(draft, name, request)
        return {"name": await asyncio.to_thread(_restored, state, path)}
    except (InputError, RunError) as error:
        raise InputError(state.uploads.plain(draft, str(error))) from error
    finally:
        state.uploads.discard(draft)


@router.get("/personas/{name}/portrait")
def portrait(name: str, state: State) -> FileResponse:
    if not (path := state.library.catalog.chats(name).portrait).exists():
        raise HTTPException(404, "This persona has no portrait. Add one.")
    return FileResponse(path)


@router.put("/uploads/{draft}/portrait")
async def set_portrait(draft: str, of: str, request: Request, state: State) -> None:
    persona = await asyncio.to_thread(state.persona, of)
    try:
        path = await state.uploads.receive(draft, "picture", request)
        await asyncio.to_thread(portraits.keep, path, state.library.catalog.chats(persona.name))
    finally:
        state.uploads.discard(draft)


@router.delete("/personas/{name}/portrait")
def remove_portrait(name: str, state: State) -> None:
    state.library.catalog.chats(name).portrait.unlink(missing_ok=True)


@router.post("/personas/{name}/matter")
def find_matter(name: str, matter: _Matter, state: State) -> list[list[dict[str, Any]]]:
    found = state.library.find(state.persona(name).name, about=matter.about)
    return [list(map(asdict, stretch)) for stretch in found]


@router.delete("/personas/{name}/matter")
def forget_matter(name: str, matter: _Matter, state: State) -> None:
    with state.paused(name):
        state.library.forget(name, about=matter.about, approved=matter.approved)


def _restored(state: ServerState, path: Path) -> str:
    """Beside a persona of the same name, it gets a number."""
    given = backups.name_in(path)  # A browser calls a second download "rosa (1)".
    wanted = as_name(given) or as_name(re.sub(r"[()]", "", given)) or "restored"
    taken = {*state.library.names(), *state.jobs.known()}
    names = chain([wanted], (f"{wanted[:58]} {n}" for n in count(2)))
    name = backups.restore(path, state.library, next(n for n in names if n not in taken)).name
    state.finish_build(name)
    return name
