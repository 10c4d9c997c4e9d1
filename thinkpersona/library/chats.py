"""What the library keeps on this machine beside a persona: chats, recordings and a portrait."""

import json
import re
import shutil
from collections.abc import Callable
from contextlib import suppress
from dataclasses import dataclass, replace
from datetime import UTC, datetime
from pathlib import Path
from typing import Any

from filelock import FileLock

from thinkpersona.agent.reply import Reply, grounds
from thinkpersona.english import words
from thinkpersona.errors import InputError, RunError
from thinkpersona.graph.schema import Citation, Source
from thinkpersona.system import atomic

VERSION = 1
SavedTurn = dict[str, Any]
_RECORDING = "recording-"


@dataclass(frozen=True)
class Chats:
    """A JSON file a conversation, in a folder of one persona's."""

    folder: Path

    @property
    def portrait(self) -> Path:
        return self.folder / "portrait.jpg"

    def kept(self, *, chats: bool) -> list[Path]:
        """What a backup takes."""
        found = [*self.folder.glob(f"{_RECORDING}*"), self.portrait, *self._files() * chats]
        return [path for path in found if path.is_file()]

    def listing(self) -> list[dict[str, Any]]:
        """The newest first. A damaged file is listed by its name, and hides no other."""
        rows = []
        for path in self._files():
            try:
                title = words.one_line(_read(path)[0]["question"])[:80]
            except (RunError, IndexError):
                title = f"(unreadable: {path.name})"
            with suppress(FileNotFoundError):  # It was deleted just now.
                rows.append((path.stat().st_mtime, path.stem, title))
        return [
            {"id": chat, "title": title, "time": _moment(time)}
            for time, chat, title in sorted(rows, reverse=True)
        ]

    def turns(self, chat: str) -> list[SavedTurn]:
        return _read(self._path(chat))

    def add(self, chat: str, reply: Reply, *, instead_of_last: bool = False) -> None:
        with self._lock():
            turns = self.turns(chat)
            _write(self._path(chat), [*(turns[:-1] if instead_of_last else turns), as_turn(reply)])

    def delete(self, chat: str) -> None:
        self._path(chat).unlink(missing_ok=True)

    def forget(self, concerns: Callable[[SavedTurn], bool]) -> list[Path]:
        """Drop the turns that concern something, and all traces and suggestions: any may quote it.

        Returns the chats that could not be read. They are left as they are.
        """
        atomic.sweep(self.folder.parent, self.folder)  # A killed restore leaves a whole copy.
        if not self.folder.exists():
            return []
        unread = []
        with self._lock():
            atomic.sweep(self.folder)
            for path in self._files():
                turns: list[SavedTurn]
                try:
                    turns = [turn | {"trace": {}, "suggestions": []} for turn in _read(path)]
                except RunError:
                    unread.append(path)
                else:
                    _write(path, [turn for turn in turns if not concerns(turn)])
        return unread

    def forget_all(self) -> None:
        atomic.sweep(self.folder.parent, self.folder)
        if self.folder.exists():
            shutil.rmtree(self.folder)

    def others(self) -> list[Path]:
        """Files that the library didn't make, such as an editor's backups."""
        own = {*self.kept(chats=True), self.folder / "lock"}
        return sorted(path for path in self.folder.rglob("*") if path.is_file() and path not in own)

    def keep_recording(self, source: Source, file: Path) -> None:
        if not self.recording(source):
            kept = self.folder / f"{_RECORDING}{source.digest[:16]}{file.suffix.lower()}"
            with self._lock(), atomic.replacing(kept) as partial:
                shutil.copyfile(file, partial)

    def recording(self, source: Source) -> Path | None:
        wanted = f"{_RECORDING}{source.digest[:16]}"
        return next((p for p in self.folder.glob(f"{_RECORDING}*") if p.stem == wanted), None)

    def _files(self) -> list[Path]:
        """Without the "._" twins that macOS leaves on other systems' disks."""
        return sorted(path for path in self.folder.glob("[!.]*.json") if path.is_file())

    def _lock(self) -> FileLock:
        self.folder.mkdir(mode=0o700, parents=True, exist_ok=True)
        return FileLock(self.folder / "lock")

    def _path(self, chat: str) -> Path:
        """A copy that somebody made opens too, whatever it is called."""
        if not re.fullmatch(r"[\w-]{1,64}", chat) and chat not in (p.stem for p in self._files()):
            raise InputError("That is no chat's id. Use up to 64 letters, digits and dashes.")
        return self.folder / f"{chat}.json"


def as_turn(reply: Reply) -> SavedTurn:
    return {"question": reply.question, "text": reply.text, **grounds(reply), "trace": reply.trace}


def as_reply(turn: SavedTurn) -> Reply:
    return replace(Reply(**turn), citations=[Citation(**cited) for cited in turn["citations"]])


def _read(path: Path) -> list[SavedTurn]:
    try:
        saved = json.loads(path.read_bytes())
        if saved["version"] > VERSION:
            raise RunError(f"{path} is from a newer ThinkPersona. Upgrade to open it.")
        return [as_turn(_checked(as_reply(turn))) for turn in saved["turns"]]
    except FileNotFoundError:
        return []
    except OSError as error:
        raise RunError(f"Can't read {path} ({error.strerror}). Check its permissions.") from error
    except (ValueError, KeyError, TypeError, RecursionError) as error:
        raise RunError(f"The chat {path} is damaged. Restore or delete it.") from error


def _checked(reply: Reply) -> Reply:
    texts = [reply.question, reply.text, *(cited.quote for cited in reply.citations)]
    offsets = [at for cited in reply.citations for at in (cited.start, cited.end)]
    for values, kind in ((texts, str), (offsets, int), ([reply.trace], dict)):
        if not all(isinstance(value, kind) for value in values):
            raise TypeError(kind)
    return reply


def _write(path: Path, turns: list[SavedTurn]) -> None:
    if turns:
        atomic.write(path, json.dumps({"version": VERSION, "turns": turns}))
    else:
        path.unlink(missing_ok=True)


def _moment(time: float) -> str:
    return datetime.fromtimestamp(time, UTC).isoformat(timespec="seconds")
