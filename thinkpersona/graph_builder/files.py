"""A file's bytes and text, within limits, or a plain reason why not."""

import hashlib
import io
import math
import zipfile
from pathlib import Path

import charset_normalizer

from thinkpersona.errors import InputError

MAX_BYTES = 100_000_000
MAX_CHARACTERS = 20_000_000
_MAX_UNPACKED = 300_000_000
_MAX_MEMBERS = 10_000
_SAMPLE = 10_000
# Most bytes pass for Windows-1252, which therefore comes last, and for UTF-16 without its mark,
# which is offered only for those with a zero.
_ENCODINGS = ["utf_8", "utf_16", "cp1252"]
_UNMARKED = ["utf_16_le", "utf_16_be"]


def read_bytes(path: Path, size: int | None = None) -> bytes:
    """The whole file, or its first `size` bytes."""
    try:
        with path.open("rb") as file:
            data = file.read(size or MAX_BYTES + 1)
    except FileNotFoundError as error:
        raise InputError(f"There is no file {path}. Check the path.") from error
    except OSError as error:
        raise InputError(f"Can't read {path} ({error.strerror}). Give a text file.") from error
    if len(data) > MAX_BYTES:
        raise InputError(f"{path} is over {MAX_BYTES // 10**6} MB. Split it into smaller files.")
    return data


def read_text(path: Path) -> str:
    """The text as `Path.read_text` gives it, since citations count its characters."""
    text = decode(read_bytes(path))
    if not text.strip("\ufeff \t\n"):
        raise InputError(f"{path} is empty. Give a file that holds the interview.")
    controls = sum(character < " " and not character.isspace() for character in text[:_SAMPLE])
    if "\0" in text or controls > len(text[:_SAMPLE]) // 100:
        raise InputError(
            f"{path} is not plain text, nor another format that can be read. "
            "Save it as UTF-8 text, DOCX or PDF."
        )
    return text


def check_length(text: str, path: Path) -> None:
    if len(text) > MAX_CHARACTERS:
        raise InputError(
            f"{path} has over {MAX_CHARACTERS:,} characters. Split it into smaller files."
        )


def decode(data: bytes) -> str:
    offered = _ENCODINGS + _UNMARKED * (b"\0" in data[:_SAMPLE])
    fitting = charset_normalizer.from_bytes(
        data, cp_isolation=offered, threshold=math.inf, preemptive_behaviour=False
    )
    best = min(fitting, key=lambda match: match.encoding == "cp1252", default=None)
    # Decoded here, since the library's own text would lack a UTF-8 mark that citations count.
    text = data.decode(best.encoding if best else "utf-8", errors="replace")
    return text.replace("\r\n", "\n").replace("\r", "\n")


def digest(path: Path) -> str:
    """The same for a text however it was encoded."""
    head = read_bytes(path, _SAMPLE)
    if "\0" in decode(head) or path.stat().st_size > MAX_BYTES:
        with path.open("rb") as file:
            return hashlib.file_digest(file, "sha256").hexdigest()
    return hashlib.sha256(decode(read_bytes(path)).lstrip("\ufeff").encode()).hexdigest()


def archive(path: Path) -> zipfile.ZipFile:
    """Python's zipfile never unpacks more than a member declares, so the sizes can be trusted."""
    opened = zipfile.ZipFile(io.BytesIO(read_bytes(path)))
    members = opened.infolist()
    if len(members) > _MAX_MEMBERS or sum(m.file_size for m in members) > _MAX_UNPACKED:
        raise InputError(
            f"{path} unpacks to over {_MAX_UNPACKED // 10**6} MB or {_MAX_MEMBERS} parts. "
            "Save its text alone, and give that."
        )
    return opened
