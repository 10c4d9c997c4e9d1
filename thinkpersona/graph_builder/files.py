"""A file's bytes to its text, or to a plain reason why not."""

import codecs
from pathlib import Path

from thinkpersona.errors import InputError

_MAX_BYTES = 50_000_000
_NOT_PROSE = {".json", ".csv", ".tsv", ".vtt", ".srt", ".html", ".htm", ".xml", ".rtf", ".pdf"}


def read_text(path: Path) -> str:
    """The text as `Path.read_text` gives it, since citations count its characters."""
    try:
        with path.open("rb") as file:
            data = file.read(_MAX_BYTES + 1)
    except FileNotFoundError as error:
        raise InputError(f"There is no file {path}. Check the path.") from error
    except OSError as error:
        raise InputError(f"Can't read {path} ({error.strerror}). Give a text file.") from error
    if len(data) > _MAX_BYTES:
        raise InputError(f"{path} is over {_MAX_BYTES // 10**6} MB. Split it into smaller files.")
    text = _decode(data).replace("\r\n", "\n").replace("\r", "\n")
    if not text.strip("\ufeff \t\n"):
        raise InputError(f"{path} is empty. Give a file that holds the interview.")
    controls = sum(character < " " and not character.isspace() for character in text[:10_000])
    if "\0" in text or controls > len(text[:10_000]) // 100 or path.suffix.lower() in _NOT_PROSE:
        raise InputError(f"{path} is not plain text. Save the interview as a UTF-8 .txt file.")
    return text


def _decode(data: bytes) -> str:
    if data.startswith((codecs.BOM_UTF16_LE, codecs.BOM_UTF16_BE)):
        return data.decode("utf-16", errors="replace")
    try:
        return data.decode("utf-8")
    except UnicodeDecodeError:
        damaged = data.decode("utf-8", errors="replace")
        # A stray byte in UTF-8 leaves its other accents readable; Windows-1252 leaves none.
        sound = sum(character > "\x7f" for character in damaged) - damaged.count("\ufffd")
        return damaged if sound > damaged.count("\ufffd") else data.decode("cp1252", "replace")
