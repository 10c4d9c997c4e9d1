"""Slow work that a request waits for, such as writing down what was said."""

import threading
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from typing import Any

from thinkpersona.gguf import hub


class Errand:
    """One at a time. `status` is shaped as a job's, and shows a model that it has to download."""

    def __init__(self) -> None:
        self.status: dict[str, Any] | None = None
        self._lock = threading.Lock()

    @contextmanager
    def run(self) -> Iterator[Callable[[str, int, int], None]]:
        with self._lock, hub.watched(self._progress):
            try:
                yield self._progress
            finally:
                self.status = None

    def _progress(self, stage: str, done: int, total: int) -> None:
        self.status = {"stage": stage, "done": done, "total": total, "running": True}
