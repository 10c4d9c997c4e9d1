"""An answer that is given on the spot. It becomes a source at once, with its recording."""

import tempfile
from collections.abc import Sequence
from contextlib import closing
from datetime import date
from itertools import count
from pathlib import Path
from typing import NamedTuple

from thinkpersona.english import words
from thinkpersona.errors import InputError
from thinkpersona.graph_builder import files, review
from thinkpersona.graph_builder.formats import sound
from thinkpersona.graph_builder.transcript import Line, Transcript, assemble, clock
from thinkpersona.library import Library
from thinkpersona.library.persona import Persona

_ASKER = "Interviewer"
_TELLER = "Narrator"


class Answer(NamedTuple):
    question: str
    text: str
    recording: Path | None = None
    times: Sequence[str] = ()  # of the text's lines, as they were heard


def keep(library: Library, persona: Persona, answer: Answer) -> str:
    """Returns the source's name. It is searchable now, and its facts wait for a build."""
    transcript, today = _transcript(answer), date.today()
    taken = {Path(source.name).stem for source in persona.runtime.store.sources()}
    stem = next(stem for n in count(1) if (stem := f"Answer {n} of {today}") not in taken)
    with tempfile.TemporaryDirectory() as folder:
        path = Path(folder, stem + (answer.recording.suffix if answer.recording else ".txt"))
        if answer.recording:
            sound.copy_seekable(answer.recording, path)
        else:
            path.write_text(transcript.text, encoding="utf-8")
        known = review.Reviewed(transcript, _TELLER, persona.narrator)
        store = library.catalog.index(
            persona.name, [path], None, today.year, lambda *_: None, lambda *_: known
        )
        with closing(store):  # An earlier try may have stored the words, and then failed.
            digest = files.digest(path)
            source = next(source for source in store.sources() if source.digest == digest)
        if answer.recording:
            library.catalog.chats(persona.name).keep_recording(source, path)
    return source.name


def _transcript(answer: Answer) -> Transcript:
    lines = list(filter(None, map(_plain, answer.text.splitlines())))
    if not lines or not _plain(answer.question):
        raise InputError("The answer or its question is empty. Type it, or say it.")
    times: list[str | None] = [None] * len(lines)
    if answer.recording:  # If lines were added or joined, only the start is still known.
        heard = answer.times if len(answer.times) == len(lines) else [0, *times[1:]]
        times = list(map(clock, heard))
    told = (Line(_TELLER, text, time) for text, time in zip(lines, times, strict=True))
    asked = Line(_ASKER, _plain(answer.question))
    return assemble([asked, *told], "audio" if answer.recording else "text")


def _plain(text: str) -> str:
    return words.one_line(text.replace("\0", "").encode(errors="replace").decode())
