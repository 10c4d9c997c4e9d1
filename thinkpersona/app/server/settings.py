"""The model that the user chose, and how long each one's replies have taken on this machine."""

import statistics
import threading
from contextlib import suppress
from pathlib import Path
from typing import Any

from pydantic import BaseModel, FiniteFloat

from thinkpersona.gguf import cache
from thinkpersona.library import models
from thinkpersona.system import atomic

_TIMED = 9  # replies
# The download in GB, and the model that shows whether it has been made.
_PRESETS = {models.QUICK: (2.0, models.VOICE), models.CAREFUL: (6.2, models.CAREFUL_MODEL)}


def gigabytes(model: str | None) -> float | None:
    """A preset's whole download."""
    preset = _PRESETS.get(model or models.QUICK)
    return preset[0] if preset else None


class _Saved(BaseModel):
    model: str | None = None
    seconds: dict[str, list[FiniteFloat]] = {}  # by preset


class Settings:
    def __init__(self, path: Path) -> None:
        self._path, self._lock = path, threading.Lock()
        try:
            self._saved = _Saved.model_validate_json(path.read_bytes())
        except (OSError, ValueError):
            self._saved = _Saved()

    @property
    def model(self) -> str | None:
        return self._saved.model

    def choose(self, model: str | None) -> None:
        with self._lock:
            self._saved.model = model
            self._save()

    def note_reply(self, model: str | None, seconds: float) -> None:
        if (preset := model or models.QUICK) in _PRESETS:
            with self._lock, suppress(OSError):  # A full disk must not cost the reply.
                taken = [*self._saved.seconds.get(preset, ()), round(seconds, 1)]
                self._saved.seconds[preset] = taken[-_TIMED:]
                self._save()

    def presets(self) -> dict[str, dict[str, Any]]:
        return {
            preset: {
                "gigabytes": size,
                "downloaded": cache.location(model, models.quant(model)).exists(),
                "seconds": statistics.median(t) if (t := self._saved.seconds.get(preset)) else None,
            }
            for preset, (size, model) in _PRESETS.items()
        }

    def _save(self) -> None:
        self._path.parent.mkdir(mode=0o700, parents=True, exist_ok=True)
        atomic.write(self._path, self._saved.model_dump_json())
