"""What `bench` times in each version. Another version runs this file, so it uses only what the
first release exported. It takes a request a line."""

import json
import sys
import tempfile
import time
from collections.abc import Callable, Sequence
from contextlib import suppress
from pathlib import Path

from thinkpersona import Library, Persona, Reply

OPENING = "Who was your husband?"


class _Answered(BaseException):
    """Ends a build whose persona has answered."""


class Probe:
    def warm(self) -> dict[str, float]:
        self._persona = Library().open("example")
        self._history = [self._persona.ask(OPENING)]
        return {}

    def ask(self, question: str) -> dict[str, float]:
        return turn(self._persona, question, self._history)[0]

    def build(self, text: str) -> dict[str, float]:
        start = time.perf_counter()
        _build(text, lambda *_: None)
        return {"build": time.perf_counter() - start}

    def first_answer(self, text: str) -> dict[str, float]:
        def ask(library: Library, stage: str) -> None:
            if not stage.startswith("Indexing") and "new" in library.names():
                library.open("new").ask(OPENING)
                raise _Answered

        with suppress(_Answered):
            _build(text, ask)
        return {}


def turn(
    persona: Persona, question: str, history: Sequence[Reply]
) -> tuple[dict[str, float], Reply]:
    start, heard = time.perf_counter(), list[float]()
    reply = persona.ask(
        question, history=history, on_text=lambda _: heard.append(time.perf_counter())
    )
    return {"turn": time.perf_counter() - start, "first_word": heard[0] - start}, reply


def _build(text: str, on_stage: Callable[[Library, str], None]) -> None:
    with tempfile.TemporaryDirectory(ignore_cleanup_errors=True) as home:
        (file := Path(home, "talk.txt")).write_text(text, encoding="utf-8")
        library = Library(home)
        library.build("new", [file], on_progress=lambda stage, *_: on_stage(library, stage))


if __name__ == "__main__":
    probe = Probe()
    for line in sys.stdin:
        method, *arguments = json.loads(line)
        sys.stdout.write(f"{json.dumps(getattr(probe, method)(*arguments))}\n")
        sys.stdout.flush()
