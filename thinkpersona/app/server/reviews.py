"""Whose words are whose: the review of dropped files, and mending a source that is built."""

from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import Any

from fastapi import APIRouter
from fastapi.responses import FileResponse
from pydantic import BaseModel
from starlette.exceptions import HTTPException

from thinkpersona.app.server.state import ServerState, State
from thinkpersona.errors import InputError
from thinkpersona.graph.schema import Source
from thinkpersona.graph_builder import formats, mending, review, speakers
from thinkpersona.graph_builder.formats import audio
from thinkpersona.graph_builder.review import Choices
from thinkpersona.graph_builder.transcript import Transcript, WhoseError

router = APIRouter(prefix="/api")


class _Opening(BaseModel):
    to: str | None = None


class _Mending(BaseModel):
    source: str
    version: str
    choices: Choices
    called: str | None = None


@router.post("/uploads/{draft}/review")
def open_draft(draft: str, opening: _Opening, state: State) -> None:
    if not (paths := state.uploads.files(draft)):
        raise InputError("The files are gone. Add them again.")
    own = _to_review(paths, _sources(state, opening.to))
    state.drafts.open(draft, opening.to, [path for path in own if audio.is_recording(path)])


@router.get("/uploads/{draft}/review")
def draft_review(draft: str, state: State) -> dict[str, Any]:
    """It has no `files` until every recording is heard."""
    held, paths = state.drafts.get(draft), state.uploads.files(draft)
    stored = _sources(state, held.to)
    own, known = _to_review(paths, stored), stored[0].narrator if stored else None
    found = {"to": held.to, "called": known, "others": [p.name for p in paths if p not in own]}
    if any(audio.is_recording(path) and path not in held.heard for path in own):
        return found | {"files": None}
    played = {path.stem: path.name for path in paths if audio.is_recording(path)}
    files = [
        {"name": path.name, "recording": played.get(path.stem)}
        | _unbuilt(path, held.heard.get(path), known)
        for path in own
    ]
    return found | {"files": files}


@router.get("/uploads/{draft}/recording")
def draft_recording(draft: str, state: State, name: str | None = None) -> FileResponse:
    for path in state.uploads.files(draft):
        if name in (None, path.name) and audio.is_recording(path):
            return FileResponse(path)
    raise HTTPException(404, "That recording is gone. Add it again.")


@router.get("/personas/{name}/review")
def source_review(name: str, source: str, state: State) -> dict[str, Any]:
    store = state.persona(name).runtime.store
    stored = mending.Stored(store, source)
    return _shown(stored.transcript, stored.choices) | {
        "name": source,
        "version": stored.version,
        "called": stored.source.narrator if len(store.sources()) == 1 else None,
        "recording": state.library.catalog.chats(name).recording(stored.source) is not None,
    }


@router.put("/personas/{name}/review")
def mend(name: str, change: _Mending, state: State) -> None:
    with state.paused(name):
        state.library.catalog.mend(
            name, change.source, change.version, change.choices, change.called
        )


def reviewer(
    state: ServerState, draft: str, made: Mapping[str, Choices], name: str
) -> review.Reviewer:
    """`made` goes by the files' names."""
    heard = state.drafts.get(draft).heard

    def as_chosen(path: Path, transcript: Transcript) -> review.Reviewed | None:
        if path.name not in made:
            return None
        return review.reviewed(heard.get(path, transcript), made[path.name], name)

    return as_chosen


def _sources(state: ServerState, name: str | None) -> list[Source]:
    return state.persona(name).runtime.store.sources() if name else []


def _to_review(paths: Sequence[Path], stored: Sequence[Source]) -> list[Path]:
    """Neither a file that the persona has, nor a recording that a transcript stands for."""
    told = {path.stem for path in paths if not audio.is_recording(path)}
    told |= {Path(source.name).stem for source in stored if source.format != "audio"}
    new = (path for path in paths if all(path.name != source.name for source in stored))
    return [path for path in new if not (audio.is_recording(path) and path.stem in told)]


def _unbuilt(path: Path, heard: Transcript | None, known: str | None) -> dict[str, Any]:
    try:
        transcript = heard or formats.read(path, known)
    except WhoseError as error:
        return {"people": error.people}
    offered = review.offered(transcript)
    try:
        label, name = speakers.narrator(transcript, None, path.name, known)
    except InputError:
        label, name = None, speakers.UNNAMED
    if heard:  # Nothing but the user's ear says whose a voice is.
        label, name = None, speakers.UNNAMED
    return _shown(offered, Choices(narrator=label)) | {
        "called": None if name == speakers.UNNAMED else name,
        "undecided": label is None and bool(transcript.speakers),
    }


def _shown(transcript: Transcript, choices: Choices) -> dict[str, Any]:
    turns = [
        {
            "speaker": turn.speaker,
            "text": transcript.said(turn),
            "time": turn.time,
            "out": index in choices.left_out,
        }
        for index, turn in enumerate(transcript.turns)
    ]
    return {
        "narrator": choices.narrator,
        "turns": turns,
        "left_out": [{"why": part.why, "text": part.text} for part in transcript.left_out],
        "warnings": transcript.warnings,
        "doubt": transcript.doubt,
    }
