"""The personas in use, kept open so that a turn finds their vectors and life in memory."""

import os
import threading
import time
from contextlib import suppress

from thinkpersona.errors import RunError
from thinkpersona.library import Library
from thinkpersona.library.persona import Persona
from thinkpersona.library.runtime import Runtime

# Windows deletes no file that is open, so there no other process could forget an open persona.
_MOST = 0 if os.name == "nt" else 8
_IDLE_SECONDS = 600


class OpenPersonas:
    """One that is dropped closes once the requests that still use it have ended."""

    def __init__(self, library: Library) -> None:
        self._library = library
        self._open: dict[str, tuple[Persona, float]] = {}  # the least recently used first
        self._lock = threading.Lock()

    def get(self, name: str) -> Persona:
        kept = self._open.get(name)
        if kept and _is_current(kept[0]):
            persona = kept[0]
        else:
            self.drop(name)
            catalog = self._library.catalog
            persona = Persona(Runtime(name, catalog.existing(name), catalog.models))
        with self._lock:
            self._open.pop(name, None)
            self._open[name] = persona, time.monotonic()
            if len(self._open) > _MOST:
                del self._open[next(iter(self._open))]
        return persona

    def drop(self, name: str) -> None:
        with self._lock:
            self._open.pop(name, None)

    def drop_unused(self) -> None:
        """Also those that another process has forgotten, whose words are still in memory."""
        for name, (persona, used) in list(self._open.items()):
            if time.monotonic() - used > _IDLE_SECONDS or not _is_current(persona):
                self.drop(name)


def _is_current(persona: Persona) -> bool:
    with suppress(RunError):
        return persona.runtime.store.is_current and bool(persona.runtime.store.narrator)
    return False
