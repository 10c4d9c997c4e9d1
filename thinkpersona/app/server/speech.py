"""Real voices: where a recording holds a quotation, and questions and answers that are spoken."""

from typing import Any

from fastapi import APIRouter
from pydantic import BaseModel
from starlette.exceptions import HTTPException

from thinkpersona.app.server.state import State
from thinkpersona.errors import InputError
from thinkpersona.fieldwork import answers
from thinkpersona.graph.schema import Span
from thinkpersona.graph_builder import timing
from thinkpersona.graph_builder.forgetting import source_named
from thinkpersona.graph_builder.formats import audio

router = APIRouter(prefix="/api")


class _Answer(BaseModel):
    question: str
    answer: str
    draft: str | None = None  # of its recording
    times: list[str] = []  # of its lines


@router.get("/personas/{name}/clip")
def clip(name: str, source: str, start: int, end: int, state: State) -> dict[str, str | None]:
    store = state.persona(name).runtime.store
    passages = [passage for passage in store.passages() if passage.source == source]
    begins, ends = timing.around(source_named(store, source), passages, Span(start, end))
    if begins is None:
        raise HTTPException(404, "These words have no time in the recording. Open the transcript.")
    return {"from": begins, "to": ends}


@router.get("/dictation")
def check_dictation() -> None:
    """Asked before anybody speaks, so that nothing is said in vain."""
    audio.require()


@router.post("/uploads/{draft}/words")
def words(draft: str, state: State) -> list[dict[str, Any]]:
    if not (paths := list(filter(audio.is_recording, state.uploads.files(draft)))):
        raise InputError("The recording is gone. Say it again.")
    try:
        with state.dictation.run() as progress:
            lines = audio.dictated(paths[0], lambda *_: progress("Writing it down", 0, 0))
    except InputError as error:
        raise InputError(state.uploads.plain(draft, str(error))) from error
    return [{"text": line.text, "time": line.time} for line in lines]


@router.post("/personas/{name}/answers")
def keep_answer(name: str, given: _Answer, state: State) -> dict[str, str]:
    persona = state.persona(name)
    held = state.uploads.files(given.draft) if given.draft else []
    recording = next(filter(audio.is_recording, held), None)
    if given.draft and not recording:
        raise InputError("The recording is gone. Say it again, or keep only the words.")
    answer = answers.Answer(given.question, given.answer, recording, given.times)
    source = answers.keep(state.library, persona, answer)
    if given.draft:
        state.uploads.discard(given.draft)
    state.finish_build(persona.name)
    return {"source": source}
