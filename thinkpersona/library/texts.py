"""Text and LangChain documents in memory, as files for the readers."""

import hashlib
import os
import re
import tempfile
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from pathlib import Path

from langchain_core.documents import Document

from thinkpersona.errors import InputError

_PLAIN = ("", ".txt", ".md")
_UNFIT = re.compile(r'[\x00-\x1f<>:"|?*\ud800-\udfff]')  # for a file's name on some system
_LONGEST_NAME = 200  # bytes


@contextmanager
def as_files(
    given: Sequence[str | Path | Document] | str | Path | Document, text: str | None
) -> Iterator[list[Path]]:
    """Paths stay as they are. Documents of one `source`, such as its pages, become one file."""
    items = [given] if isinstance(given, str | Path | Document) else list(given)
    if text is not None:
        items.append(Document(text))
    paths: list[Path] = []
    pages: dict[str, list[str]] = {}
    for item in items:
        if isinstance(item, Document):
            pages.setdefault(_origin(item), []).append(item.page_content)
        elif isinstance(item, str | os.PathLike) and "\n" not in str(item):
            paths.append(Path(item))
        else:
            raise InputError("Give paths or LangChain Documents, and a text itself as text=.")
    with tempfile.TemporaryDirectory(prefix="thinkpersona-") as scratch:
        for number, (origin, parts) in enumerate(pages.items()):
            paths.append(path := Path(scratch, str(number), _name(origin)))
            path.parent.mkdir()
            path.write_bytes("\n\n".join(parts).encode(errors="replace"))
        try:
            yield paths
        except InputError as error:
            error.args = (re.sub(rf"{re.escape(scratch)}.\d+.", "", str(error)),)
            raise


def _origin(document: Document) -> str:
    digest = hashlib.sha256(document.page_content.encode(errors="replace")).hexdigest()
    return str(document.metadata.get("source") or f"text-{digest[:8]}")


def _name(origin: str) -> str:
    """A loader has taken the text out of "memoir.pdf", so it must not be read as a PDF again."""
    last = _UNFIT.sub("-", re.split(r"[/\\]", origin.rstrip("/\\"))[-1])
    name = last.encode()[-_LONGEST_NAME:].decode(errors="ignore").strip(". ") or "text"
    return name if Path(name).suffix.lower() in _PLAIN else f"{name}.txt"
