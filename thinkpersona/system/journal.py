"""Results written a line at a time, so that a long run resumes where it stopped."""

import hashlib
import json
import threading
from collections.abc import Callable
from pathlib import Path
from typing import Any

from thinkpersona.errors import InputError

Row = dict[str, Any]


def key(*parts: object) -> str:
    """Of everything that a row depends on."""
    return hashlib.sha256(repr(parts).encode(errors="replace")).hexdigest()[:16]


class Journal:
    """Safe across threads."""

    def __init__(self, path: Path) -> None:
        self._path = path
        self._lock = threading.Lock()
        path.parent.mkdir(parents=True, exist_ok=True)
        with path.open("a+b") as file:
            file.seek(0)
            whole = file.read().rpartition(b"\n")[0]
            try:
                self._rows = {row["key"]: row for row in map(json.loads, whole.splitlines())}
            except (ValueError, KeyError, TypeError) as error:
                raise InputError(
                    f"{path} is not the record of a run. Move it away, or choose another --out."
                ) from error
            file.truncate(len(whole) + bool(whole))  # A kill may have left half a line.

    def get(self, key: str) -> Row | None:
        return self._rows.get(key)

    def put(self, key: str, row: Row) -> Row:
        line = json.dumps({**row, "key": key})
        with self._lock, self._path.open("a", encoding="utf-8") as file:
            file.write(f"{line}\n")
        kept: Row = json.loads(line)  # just as a resumed run would read it
        self._rows[key] = kept
        return kept

    def row(self, key: str, make: Callable[[], Row]) -> Row:
        return self.get(key) or self.put(key, make())
