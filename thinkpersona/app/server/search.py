"""Searching a persona's transcripts by their words."""

from typing import Any

from fastapi import APIRouter

from thinkpersona.app.server.state import State
from thinkpersona.english import words
from thinkpersona.graph.spelling import Spelling

router = APIRouter(prefix="/api/personas/{name}")

_MOST = 50


@router.get("/search")
def search(name: str, sought: str, state: State) -> list[dict[str, Any]]:
    """The narrator's passages, the best first. A corrected name finds its old spelling too."""
    store = state.persona(name).runtime.store
    query = f"{sought} {Spelling(store.corrections()).heard(sought)}"
    return [
        {"text": words.spoken(found.text), "at": {"source": found.source, **found.span._asdict()}}
        for found in store.passages(store.matching("passages", query, _MOST))
    ]
