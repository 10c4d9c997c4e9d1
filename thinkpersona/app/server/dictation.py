"""Writing down what is said into the microphone."""

import threading
from pathlib import Path
from typing import Any

from thinkpersona.gguf import hub
from thinkpersona.graph_builder.formats import audio
from thinkpersona.graph_builder.transcript import Line


class Dictation:
    """One at a time, since each loads Whisper. `status` is shaped as a job's."""

    def __init__(self) -> None:
        self.status: dict[str, Any] | None = None
        self._lock = threading.Lock()

    def lines(self, path: Path) -> list[Line]:
        with self._lock, hub.watched(self._progress):
            try:
                return audio.dictated(path, lambda *_: self._progress("Writing it down", 0, 0))
            finally:
                self.status = None

    def _progress(self, stage: str, done: int, total: int) -> None:
        self.status = {"stage": stage, "done": done, "total": total, "running": True}
