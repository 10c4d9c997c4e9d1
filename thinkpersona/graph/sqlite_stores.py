"""A folder of personas, each in a SQLite file."""

import os
from contextlib import ExitStack, closing
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from thinkpersona.errors import RunError
from thinkpersona.graph import store
from thinkpersona.graph.naming import as_name
from thinkpersona.graph.sqlite import SqliteStore


@dataclass(frozen=True)
class SqliteStores:
    home: Path

    @property
    def location(self) -> str:
        return str(self.home)

    def names(self) -> list[str]:
        return list(self._files()[0])

    def has(self, name: str) -> bool:
        return self._path(name).exists()

    def summaries(self) -> dict[str, dict[str, Any]]:
        named, misnamed = self._files()
        found: dict[str, dict[str, Any]] = {
            path.name: {"error": f"{path} has a name that is unfit or taken. Rename the file."}
            for path in misnamed
        }
        for name, path in named.items():
            try:
                with closing(SqliteStore(path)) as one:
                    found[name] = store.summary(one.narrator, one.corrections(), one.counts())
            except RunError as error:
                found[name] = {"error": str(error)}
        return found

    def open(self, name: str) -> SqliteStore:
        try:
            self._path(name).parent.mkdir(mode=0o700, parents=True, exist_ok=True)
        except OSError as error:
            raise RunError(
                f"Can't make the library {self.home} ({error.strerror}). "
                "Free some space, or set THINKPERSONA_HOME to another folder."
            ) from error
        return SqliteStore(self._path(name))

    def delete(self, name: str, *, if_empty: bool = False) -> None:
        path = self._path(name)
        if not path.exists():
            return
        with ExitStack() as held:
            try:
                one = held.enter_context(closing(SqliteStore(path)))
                held.enter_context(one.change())
                if if_empty and one.narrator:
                    return
            except RunError:  # A damaged file can be deleted too.
                if if_empty:
                    return
            if os.name == "nt":  # Windows itself deletes no file that anybody has open.
                held.close()
            for suffix in ("-journal", ""):
                Path(f"{path}{suffix}").unlink(missing_ok=True)

    def _path(self, name: str) -> Path:
        path = self.home / "personas" / f"{name}.sqlite"
        if path.exists() or not path.parent.is_dir():
            return path
        odd = (n for n in os.listdir(path.parent) if not (n.isascii() and n.islower()))  # noqa: PTH208
        return self._files()[0].get(name, path) if any(odd) else path

    def _files(self) -> tuple[dict[str, Path], list[Path]]:
        """Each name's file, also if it was copied in with capitals; and the files of no name."""
        named: dict[str, Path] = {}
        misnamed = []
        files = {path: as_name(path.stem) for path in self.home.glob("personas/[!.]*.sqlite")}
        for path, name in sorted(files.items(), key=lambda pair: (pair[0].stem != pair[1], pair)):
            if not name or named.setdefault(name, path) != path:
                misnamed.append(path)
        return named, misnamed
