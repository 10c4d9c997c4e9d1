"""A folder of files to a persona each."""

import tempfile
from collections.abc import Iterator
from dataclasses import dataclass
from functools import partial
from pathlib import Path
from typing import Any

from thinkpersona.errors import InputError, ThinkPersonaError
from thinkpersona.graph.naming import nearest_name
from thinkpersona.graph_builder import files
from thinkpersona.library import Library
from thinkpersona.system import cluster


@dataclass(frozen=True)
class _SentFile:
    """A file for a worker, which may not see our disk. Its bytes are read as it is sent."""

    path: Path
    data: bytes | InputError | None = None

    def __reduce__(self) -> tuple[Any, ...]:
        try:
            return _SentFile, (self.path, files.read_bytes(self.path))
        except InputError as error:
            return _SentFile, (self.path, error)


def build(
    library: Library, folder: Path, address: str | None, **settings: Any
) -> Iterator[tuple[Path, dict[str, Any] | ThinkPersonaError]]:
    """Each file with its persona's counts, or why it failed. `settings` go to `Library.build`."""
    found = sorted(path for path in folder.glob("[!.]*") if path.is_file())
    if not found:
        raise InputError(f"{folder} holds no files. Give a folder with a file for each person.")
    owners: dict[str, Path] = {}
    # Of files with one name, such as a transcript and its labels, the text is the likeliest source.
    for path in sorted(found, key=lambda path: path.suffix != ".txt"):
        if (owner := owners.setdefault(name_of(path), path)) != path:
            yield path, InputError(f"Its persona's name is taken by {owner.name}. Rename it.")
    to_send = [_SentFile(path) for path in sorted(owners.values())]
    work = partial(_build, library, settings)
    for sent, result in cluster.spread(work, to_send, address, shared=library.catalog.shared):
        yield sent.path, result


def name_of(path: Path) -> str:
    return nearest_name(path.stem) or "unnamed"


def _build(library: Library, settings: dict[str, Any], sent: _SentFile) -> dict[str, Any]:
    if isinstance(sent.data, InputError):
        raise sent.data
    with tempfile.TemporaryDirectory() as scratch:
        path = sent.path
        if sent.data is not None:
            (path := Path(scratch, path.name)).write_bytes(sent.data)
        try:
            return library.build(name_of(path), [path], **settings).runtime.summary()
        except ThinkPersonaError as error:
            raise type(error)(str(error).replace(str(path), str(sent.path))) from None
