"""The library's page and the settings: uploads, builds, forgetting, and the model."""

import asyncio
from typing import Any

from fastapi import APIRouter, Request
from pydantic import BaseModel

from thinkpersona.app.server import reviews
from thinkpersona.app.server.settings import gigabytes
from thinkpersona.app.server.state import MODELS, State
from thinkpersona.errors import InputError
from thinkpersona.graph.naming import as_name
from thinkpersona.graph_builder import indexing, reading
from thinkpersona.graph_builder.formats import audio
from thinkpersona.graph_builder.review import Choices
from thinkpersona.library import EXAMPLE, plain_name

router = APIRouter(prefix="/api")

_PREVIEW_TURNS = 4


class _Build(BaseModel):
    draft: str | None = None
    speaker: str | None = None
    recorded: int | None = None
    new: bool = False
    reviews: dict[str, Choices] = {}  # by file


class _Settings(BaseModel):
    model: str | None = None


@router.get("/library")
def overview(state: State) -> dict[str, Any]:
    library = state.library
    stored = {summary["name"]: summary for summary in library.catalog.summaries()}
    rows = [
        {
            **stored.get(name, {}),
            "name": name,
            "invented": name == EXAMPLE,
            "portrait": bool(as_name(name)) and library.catalog.chats(name).portrait.exists(),
            "job": state.jobs.status(name),
        }
        for name in sorted({*stored, *state.jobs.known()} - {MODELS})
    ]
    return {
        "personas": rows,
        "drafts": state.drafts.listing(),
        "errand": state.dictation.status or state.example.status,
        "model": state.model,
        "placement": state.placement,
        "job": state.jobs.status(MODELS),
        "gigabytes": gigabytes(state.wanted),
        "location": library.catalog.stores.location,
    }


@router.get("/settings")
def presets(state: State) -> dict[str, Any]:
    return {"presets": state.settings.presets(), "can_quit": state.quit is not None}


@router.post("/quit")
def stop_serving(state: State) -> None:
    if state.quit:
        state.stopping.set()
        state.quit()


@router.put("/settings")
def choose(settings: _Settings, state: State) -> None:
    state.choose((settings.model or "").strip() or None)


@router.post("/settings/retry")
def retry(state: State) -> None:
    state.choose(state.wanted, save=state.wanted != state.model)


@router.put("/uploads/{draft}")
async def upload(draft: str, name: str, request: Request, state: State) -> dict[str, Any]:
    path = await state.uploads.receive(draft, name, request)
    try:
        found, _ = await asyncio.to_thread(reading.inspect, path, None)
    except InputError as error:
        path.unlink()
        raise InputError(state.uploads.plain(draft, str(error))) from error
    turns = [turn | {"text": turn["text"][:220]} for turn in found["turns"][:_PREVIEW_TURNS]]
    return found | {"name": name, "turns": turns, "speakers": found["speakers"][:50]}


@router.delete("/uploads/{draft}")
def discard(draft: str, state: State) -> None:
    state.drafts.discard(draft)


@router.post("/personas/{name}/build")
def build(name: str, order: _Build, state: State) -> dict[str, str]:
    """Without a draft, it resumes. A mistake is refused here, while the form is still open."""
    name = plain_name(name)
    paths = state.uploads.files(order.draft) if order.draft else []
    if order.draft and (name == EXAMPLE or (order.new and state.is_indexed(name))):
        raise InputError(f"There is already a persona called {name}. Choose another name.")
    if order.draft and not paths:
        raise InputError("The files are gone. Add them again.")
    stored = (
        state.persona(name).runtime.store.sources() if state.is_indexed(name) or not paths else []
    )
    reviewer = None
    if order.draft and order.reviews:
        called = (order.speaker or name).rpartition("=")[2]
        reviewer = reviews.reviewer(state, order.draft, order.reviews, called)
    read = [path for path in paths if path.name in order.reviews or not audio.is_recording(path)]
    try:
        indexing.plan(read, stored, order.speaker, order.recorded, reviewer)
    except InputError as error:
        raise InputError(state.uploads.plain(order.draft or "-", str(error))) from error
    state.build(name, order.draft, order.speaker, order.recorded, reviewer)
    return {"name": name}


@router.delete("/personas/{name}")
def forget(name: str, state: State, source: str | None = None, fact: str | None = None) -> None:
    state.forget(name, source, fact)
