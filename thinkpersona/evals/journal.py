"""Results written a line at a time, so that a long evaluation resumes where it stopped."""

import json
from collections.abc import Callable
from pathlib import Path
from typing import Any

Row = dict[str, Any]


class Journal:
    def __init__(self, path: Path) -> None:
        self._path = path
        self._rows: dict[str, Row] = {}
        path.parent.mkdir(parents=True, exist_ok=True)
        with path.open("a+b") as file:
            file.seek(0)
            whole = file.read().rpartition(b"\n")[0]
            file.truncate(len(whole) + bool(whole))  # A kill may have left half a line.
        for line in whole.splitlines():
            row = json.loads(line)
            self._rows[row["key"]] = row

    def row(self, key: str, make: Callable[[], Row]) -> Row:
        if key not in self._rows:
            self._rows[key] = {"key": key, **make()}
            with self._path.open("a", encoding="utf-8") as file:
                file.write(f"{json.dumps(self._rows[key])}\n")
        return self._rows[key]
