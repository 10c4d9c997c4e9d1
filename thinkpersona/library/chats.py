"""What the library keeps on this machine beside a persona: saved chats, and recordings."""

import json
import re
import shutil
import uuid
from collections.abc import Callable
from dataclasses import dataclass, replace
from datetime import UTC, datetime
from pathlib import Path
from typing import Any

from filelock import FileLock

from thinkpersona.agent.reply import Reply, grounds
from thinkpersona.english import words
from thinkpersona.errors import InputError, RunError
from thinkpersona.graph.schema import Citation, Source

VERSION = 1
Turn = dict[str, Any]


@dataclass(frozen=True)
class Chats:
    """A JSON file a conversation, in a folder of one persona's."""

    folder: Path

    def listing(self) -> list[dict[str, Any]]:
        """The newest first. A damaged file is listed as such, and hides no other."""
        rows = []
        for path in sorted(self.folder.glob("*.json"), key=lambda p: -p.stat().st_mtime_ns):
            try:
                title = words.one_line(self.turns(path.stem)[0]["question"])[:80]
            except (RunError, IndexError):
                title = "(unreadable)"
            time = datetime.fromtimestamp(path.stat().st_mtime, UTC).isoformat(timespec="seconds")
            rows.append({"id": path.stem, "title": title, "time": time})
        return rows

    def turns(self, chat: str) -> list[Turn]:
        path = self._path(chat)
        try:
            saved = json.loads(path.read_bytes())
            if saved["version"] > VERSION:
                raise RunError(f"{path} is from a newer ThinkPersona. Upgrade to open it.")
            return list(saved["turns"])
        except FileNotFoundError:
            return []
        except (ValueError, KeyError, TypeError) as error:
            raise RunError(f"The chat {path} is damaged. Restore or delete it.") from error

    def add(self, chat: str, reply: Reply, *, instead_of_last: bool = False) -> None:
        with self._lock():
            turns = self.turns(chat)
            self._write(chat, [*(turns[:-1] if instead_of_last else turns), as_turn(reply)])

    def delete(self, chat: str) -> None:
        self._path(chat).unlink(missing_ok=True)

    def forget(self, concerns: Callable[[Turn], bool]) -> None:
        """Drop the turns that concern something, and every trace, since any may quote it."""
        if not self.folder.exists():
            return
        with self._lock():
            for path in self.folder.glob("*.partial"):
                path.unlink()
            for path in self.folder.glob("*.json"):
                turns: list[Turn]
                try:
                    turns = [turn | {"trace": {}} for turn in self.turns(path.stem)]
                except RunError:
                    turns = []
                self._write(path.stem, [turn for turn in turns if not concerns(turn)])

    def keep_recording(self, source: Source, file: Path) -> None:
        if not self.recording(source):
            self.folder.mkdir(mode=0o700, parents=True, exist_ok=True)
            partial = self.folder / f"{uuid.uuid4().hex}.partial"
            shutil.copyfile(file, partial)
            partial.replace(self.folder / f"recording-{source.digest[:16]}{file.suffix.lower()}")

    def recording(self, source: Source) -> Path | None:
        wanted = f"recording-{source.digest[:16]}"
        return next((p for p in self.folder.glob("recording-*") if p.stem == wanted), None)

    def _write(self, chat: str, turns: list[Turn]) -> None:
        if not turns:
            self.delete(chat)
            return
        partial = self._path(chat).with_suffix(".partial")
        partial.write_text(json.dumps({"version": VERSION, "turns": turns}), encoding="utf-8")
        partial.replace(self._path(chat))

    def _lock(self) -> FileLock:
        self.folder.mkdir(mode=0o700, parents=True, exist_ok=True)
        return FileLock(self.folder / "lock")

    def _path(self, chat: str) -> Path:
        if not re.fullmatch(r"[\w-]{1,64}", chat):
            raise InputError("That is no chat's id. Use up to 64 letters, digits and dashes.")
        return self.folder / f"{chat}.json"


def as_turn(reply: Reply) -> Turn:
    return {"question": reply.question, "text": reply.text, **grounds(reply), "trace": reply.trace}


def as_reply(turn: Turn) -> Reply:
    return replace(Reply(**turn), citations=[Citation(**cited) for cited in turn["citations"]])
