"""Personas stay open between requests, so that their vectors and lives are read once."""

import os
import threading
from collections.abc import Callable

from thinkpersona.graph.store import Store

# Windows deletes no file that is open, so there another process could not forget a held persona.
_MOST = 0 if os.name == "nt" else 8


class HeldStores:
    def __init__(self, open_store: Callable[[str], Store]) -> None:
        self._open = open_store
        self._held: dict[str, Store] = {}  # the one used last comes last
        self._lock = threading.Lock()

    def get(self, name: str) -> Store:
        """Opened anew if any process has forgotten or replaced it meanwhile."""
        with self._lock:
            store = self._held.get(name)
        if store is None or not store.is_current or not store.narrator:
            self.release(name)
            store = self._open(name)
        with self._lock:
            self._held.pop(name, None)
            self._held[name] = store
            if len(self._held) > _MOST:
                del self._held[next(iter(self._held))]
        return store

    def release(self, name: str) -> None:
        """It closes when the last request that uses it is done."""
        with self._lock:
            self._held.pop(name, None)
