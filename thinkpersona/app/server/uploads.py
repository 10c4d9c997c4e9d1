"""Dropped files, held in a private folder until they are built."""

import re
import shutil
import tempfile
from pathlib import Path

from starlette.exceptions import HTTPException
from starlette.requests import Request

from thinkpersona.errors import InputError
from thinkpersona.graph_builder import files
from thinkpersona.graph_builder.formats import audio

_MAX_RECORDING = 2_000_000_000
_MAX_BACKUP = 20_000_000_000
_MAX_HELD = 4_000_000_000
_MAX_FILES = 100


class Uploads:
    """A draft is the files of one drop. The page names it."""

    def __init__(self) -> None:
        self._home = tempfile.TemporaryDirectory(prefix="thinkpersona-", ignore_cleanup_errors=True)

    async def receive(self, draft: str, name: str, request: Request) -> Path:
        declared = int(request.headers.get("content-length", 0))
        if (
            re.search(r"[/\\\x00-\x1f]|^\.*$|^\w:", name)
            or len(name.encode(errors="replace")) > 200
        ):
            raise InputError("That can't be a file's name. Rename the file, and add it again.")
        path = self._folder(draft) / name
        held = [file.stat().st_size for file in Path(self._home.name).glob("*/*")]
        limit = _MAX_RECORDING if path.suffix.lower() in audio.SUFFIXES else files.MAX_BYTES
        limit = _MAX_BACKUP if path.suffix.lower() == ".persona" else limit
        if len(held) >= _MAX_FILES or sum(held) + declared > _MAX_HELD + limit:
            raise HTTPException(413, "Too many files are waiting. Build or cancel those first.")
        too_large = HTTPException(413, f"{name} is over {limit // 10**6} MB. Split it.")
        if declared > limit:
            raise too_large
        path.parent.mkdir(exist_ok=True)
        try:
            with path.open("wb") as file:
                async for piece in request.stream():
                    if file.tell() + len(piece) > limit:
                        raise too_large
                    file.write(piece)
        except BaseException:
            path.unlink(missing_ok=True)
            raise
        return path

    def files(self, draft: str) -> list[Path]:
        """In the order that they came."""
        return sorted(self._folder(draft).glob("*"), key=lambda file: file.stat().st_mtime_ns)

    def discard(self, draft: str) -> None:
        shutil.rmtree(self._folder(draft), ignore_errors=True)

    def plain(self, draft: str, message: str) -> str:
        """A message about a draft's files, without the folder that the user never saw."""
        return re.sub(rf"{re.escape(str(self._folder(draft)))}[/\\]", "", message)

    def close(self) -> None:
        self._home.cleanup()

    def _folder(self, draft: str) -> Path:
        if not re.fullmatch(r"[\w-]{1,64}", draft):
            raise InputError("That is no upload's id. Add the files again.")
        return Path(self._home.name, draft)
