"""GGUFs that were converted on this machine, kept apart from any persona."""

import hashlib
import logging
import os
import threading
from functools import lru_cache
from pathlib import Path

import platformdirs
from filelock import FileLock

from thinkpersona.errors import RunError
from thinkpersona.gguf import hub
from thinkpersona.system import atomic

log = logging.getLogger(__name__)

# Raise it when the converter's output changes, and cached files are made again.
_CONVERTER = 1
_SMALL_PARTS = ("adapter_", "tokenizer", "chat_template", hub.STYLE)
_CHUNK = 2**25  # bytes; a thread waits for the interpreter's lock after each
_hashing: dict[Path, threading.Lock] = {}


def folder() -> Path:
    chosen = os.environ.get("THINKPERSONA_CACHE")
    return Path(chosen).expanduser() if chosen else platformdirs.user_cache_path("thinkpersona")


def location(model: str, quant: str = "Q8_0") -> Path:
    """Where the GGUF of a repository or a folder is kept. Other weights give another name."""
    key = hashlib.sha256(f"{_CONVERTER} {hub.REVISIONS.get(model)}".encode())
    if not Path(model).is_dir():
        key.update(model.encode())
    for file in sorted(Path(model).glob("*")):
        if file.is_file() and file.name.startswith(_SMALL_PARTS):
            key.update(digest(file).encode())
        elif file.suffix == ".safetensors":
            key.update(f"{file.resolve()} {file.stat().st_mtime_ns}".encode())
    return folder() / f"{Path(model).resolve().name}-{key.hexdigest()[:12]}-{quant}.gguf"


def is_gguf(model: str) -> bool:
    return model.lower().endswith(".gguf") or Path(model).is_file()


def holds(model: str, quant: str) -> bool:
    path = location(model, quant)
    return path.exists() and path.with_suffix(".sha256").exists()


def prepared(model: str, quant: str = "Q8_0") -> Path:
    """A sound GGUF of the model, downloaded and converted the first time only."""
    if is_gguf(model):
        return Path(model).expanduser()
    path = location(model, quant)
    checksum = path.with_suffix(".sha256")
    if not holds(model, quant):
        _make(model, quant, path, checksum)
    # llama.cpp loads flipped bits without a word, and then speaks nonsense.
    if checksum.read_text(errors="replace") != digest(path):
        raise RunError(f"The model {path} is damaged. Delete it, and the next run makes it again.")
    return path


def digest(path: Path) -> str:
    status = path.stat()
    with _hashing.setdefault(path, threading.Lock()):
        return _digest(path, status.st_size, status.st_mtime_ns)


@lru_cache(maxsize=32)
def _digest(path: Path, size: int, _modified: int) -> str:
    hashed, chunk = hashlib.sha256(), memoryview(bytearray(min(size, _CHUNK)))
    with path.open("rb") as file:
        while count := file.readinto(chunk):
            hashed.update(chunk[:count])
    return hashed.hexdigest()


def _make(model: str, quant: str, path: Path, checksum: Path) -> None:
    from thinkpersona.gguf.convert import convert

    try:
        path.parent.mkdir(parents=True, exist_ok=True)
        with FileLock(path.with_suffix(".lock")):
            if path.exists() and checksum.exists():
                return
            atomic.sweep(path.parent, path)
            log.info("Preparing %s (first run only)", path.name)
            convert(model, path, quant)
            atomic.write(checksum, digest(path))
    except OSError as error:
        raise RunError(
            f"Can't write to the model cache {path.parent} ({error.strerror}). "
            "Free some space, or set THINKPERSONA_CACHE to another folder."
        ) from error
