"""Slow work that a request waits for, such as writing down what was said."""

import threading
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from typing import Any

from thinkpersona.errors import RunError
from thinkpersona.gguf import hub


class Errand:
    """One at a time. `status` is shaped as a job's, and shows a model that it has to download."""

    def __init__(self, stopping: threading.Event) -> None:
        self.status: dict[str, Any] | None = None
        self._stopping = stopping
        self._lock = threading.Lock()

    @contextmanager
    def run(self) -> Iterator[Callable[[str, int, int], None]]:
        with self._lock, hub.watched(self._progress):
            try:
                yield self._progress
            finally:
                self.status = None

    def _progress(self, stage: str, done: int, total: int) -> None:
        if self._stopping.is_set():
            raise RunError("ThinkPersona is stopping. Start it again to go on.")
        self.status = {"stage": stage, "done": done, "total": total, "running": True}
