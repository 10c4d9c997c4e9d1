"""A persona's graph for the page: its life and facts, their quotes, and corrections."""

from dataclasses import asdict
from typing import Any, Literal
from urllib.parse import quote

from fastapi import APIRouter
from fastapi.responses import FileResponse, HTMLResponse
from pydantic import BaseModel
from starlette.exceptions import HTTPException

from thinkpersona.agent.speak.offers import offers
from thinkpersona.app.server import outline
from thinkpersona.app.server.state import State
from thinkpersona.fieldwork import gaps
from thinkpersona.graph.schema import Span
from thinkpersona.graph_builder.corrections import Editor
from thinkpersona.graph_builder.forgetting import source_named
from thinkpersona.library import book
from thinkpersona.system import privacy
from thinkpersona.tools.shown import shown

router = APIRouter(prefix="/api/personas/{name}")

_AROUND = 4000  # characters of the transcript on each side of a quote


class _Correction(BaseModel):
    action: Literal["edit", "remove", "rename", "merge", "split"]
    facts: list[str] = []
    changes: dict[str, str] = {}
    old: str = ""
    new: str = ""


@router.get("")
def about(name: str, state: State, as_of: str = "") -> dict[str, Any]:
    persona = state.persona(name)
    record = persona.runtime.record(as_of or None)
    return {
        "name": persona.name,
        "narrator": persona.narrator,
        "label": persona.runtime.store.narrator,
        "mode": persona.runtime.mode,
        "portrait": state.library.catalog.chats(name).portrait.exists(),
        "recorded": sorted({s.recorded for s in persona.runtime.store.sources() if s.recorded}),
        "introduction": outline.introduction(record),
        "suggestions": [offer.question for offer in offers(record.life())],
    }


@router.get("/life")
def life(name: str, state: State) -> dict[str, Any]:
    store = state.persona(name).runtime.store
    facts = store.facts()
    edited = {key for c in store.corrections() if c.action == "strike" for key in c.facts}
    return {
        # The page prints `sentence`. The fields as they were read only fill the correction form.
        "facts": [
            asdict(fact)
            | {"sentence": seen.sentence, "year": seen.year, "corrected": fact.id in edited}
            for fact, seen in zip(facts, shown(store, facts), strict=True)
        ],
        "entities": list(map(asdict, store.entities())),
        "edges": [edge._asdict() for edge in store.edges(fact.id for fact in facts)],
        "sources": [{"name": s.name, "recorded": s.recorded} for s in store.sources()],
        **outline.of(store),
    }


@router.get("/book")
def download(name: str, state: State) -> HTMLResponse:
    persona = state.persona(name)
    saved_as = f"attachment; filename*=UTF-8''{quote(persona.name)}.html"
    return HTMLResponse(book.render(persona), headers={"content-disposition": saved_as})


@router.get("/gaps")
def missing(name: str, state: State) -> dict[str, list[str]]:
    with privacy.untraced():
        return gaps.find(
            state.persona(name), state.library.catalog.chats(name), lambda *_: None
        ).as_json()


@router.get("/transcript")
def transcript(name: str, source: str, start: int, end: int, state: State) -> dict[str, Any]:
    """Cut here, since JavaScript counts characters in its own way."""
    store = state.persona(name).runtime.store
    found, span = source_named(store, source), Span(max(start, 0), max(start, end, 0))
    within = (p for p in store.passages() if p.source == source and p.span.end > span.start)
    passage = next(within, None)
    return {
        "before": found.text[max(span.start - _AROUND, 0) : span.start],
        "quote": span.of(found.text),
        "after": found.text[span.end : span.end + _AROUND],
        "time": passage and passage.cite(Span(span.start, span.start)).time,
        "chapter": passage and passage.chapter,
        "page": passage and passage.page,
        "recording": state.library.catalog.chats(name).recording(found) is not None,
    }


@router.get("/recording")
def recording(name: str, source: str, state: State) -> FileResponse:
    found = source_named(state.persona(name).runtime.store, source)
    if path := state.library.catalog.chats(name).recording(found):
        return FileResponse(path)
    raise HTTPException(404, "This source has no recording. Add one of the same name.")


@router.post("/corrections")
def correct(name: str, change: _Correction, state: State) -> None:
    persona = state.persona(name)
    editor, fact = (
        Editor(persona.runtime.store, persona.runtime.models().embed),
        "".join(change.facts[:1]),
    )
    match change.action:
        case "edit":
            editor.edit(fact, change.changes)
        case "remove":
            editor.remove(fact)
        case "rename":
            editor.rename(change.old, change.new)
        case "merge":
            editor.merge(change.old, change.new)
        case "split":
            editor.split(change.old, change.new, change.facts)
