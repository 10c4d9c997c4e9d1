"""Writing a file whole or not at all."""

import os
import shutil
import tempfile
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

_SUFFIX = ".partial"
_NAME_SIZE = 50  # characters, so that the scratch folder's name is never too long


@contextmanager
def replacing(path: Path) -> Iterator[Path]:
    """A path to write to, which then takes the place of `path`. Its folder is for scratch."""
    path = path.resolve()  # A link stays a link.
    with scratch(path) as folder:
        yield (partial := Path(folder, path.name))
        with partial.open("r+b") as file:
            os.fsync(file.fileno())
        partial.replace(path)


def scratch(path: Path) -> tempfile.TemporaryDirectory[str]:
    """A folder beside `path`, which `sweep` knows as its own."""
    return tempfile.TemporaryDirectory(_SUFFIX, _prefix(path), path.parent)


def write(path: Path, text: str) -> None:
    with replacing(path) as partial:
        partial.write_text(text, encoding="utf-8")


def sweep(folder: Path, of: Path | None = None) -> None:
    """Remove what killed writes left, of one file or of all. No such write may be under way."""
    for left in folder.glob(f"*{_SUFFIX}"):
        if of is None or f"{left.stem.rpartition('.')[0]}." == _prefix(of):
            shutil.rmtree(left) if left.is_dir() else left.unlink()


def _prefix(path: Path) -> str:
    return f".{path.name[:_NAME_SIZE]}."
