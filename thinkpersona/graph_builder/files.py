"""A file's bytes and text, within limits, or a plain reason why not."""

import codecs
import hashlib
import io
import zipfile
from pathlib import Path

from thinkpersona.errors import InputError

MAX_BYTES = 100_000_000
MAX_CHARACTERS = 20_000_000
_MAX_UNPACKED = 300_000_000
_MAX_MEMBERS = 10_000
_SAMPLE = 10_000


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


def decode(data: bytes) -> str:
    return _decode(data).replace("\r\n", "\n").replace("\r", "\n")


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


def _decode(data: bytes) -> str:
    if data.startswith((codecs.BOM_UTF16_LE, codecs.BOM_UTF16_BE)):
        return data.decode("utf-16", errors="replace")
    even, odd = (data[start:_SAMPLE:2] for start in (0, 1))
    for zeros, others, encoding in ((odd, even, "utf-16-le"), (even, odd, "utf-16-be")):
        if zeros.count(0) > 0.8 * len(zeros) and others.count(0) < 0.1 * len(others):
            return data.decode(encoding, errors="replace")
    try:
        return data.decode("utf-8")
    except UnicodeDecodeError:
        damaged = data.decode("utf-8", errors="replace")
        # A stray byte in UTF-8 leaves its other accents readable; Windows-1252 leaves none.
        sound = sum(character > "\x7f" for character in damaged) - damaged.count("\ufffd")
        return damaged if sound > damaged.count("\ufffd") else data.decode("cp1252", "replace")
