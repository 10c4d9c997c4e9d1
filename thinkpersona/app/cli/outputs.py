"""No command replaces a file unasked."""

from collections.abc import Sequence
from pathlib import Path

from thinkpersona.errors import InputError

_OPENING = 2000  # bytes


def check(out: Path, *, ours: bool = False, made: bool = False) -> None:
    """`ours` is for an earlier result of the same command, `made` for one that makes folders."""
    if out.exists() and not (out.is_file() and (ours or not out.stat().st_size)):
        raise InputError(f"{out} exists already. Delete it, or give another file's name.")
    if not made and not out.parent.is_dir():
        raise InputError(f"There is no folder {out.parent}. Make it, or give another file's name.")


def opens_with(out: Path, mark: str) -> bool:
    """Whether a file has, near its start, the mark of one of our results."""
    if not out.is_file():
        return False
    with out.open("rb") as file:
        return mark.encode() in file.read(_OPENING)


def is_sheet(out: Path, columns: Sequence[str]) -> bool:
    """As we wrote it. One that a spreadsheet has saved again may hold somebody's notes."""
    return opens_with(out, "\ufeff" + ",".join(f'"{column}"' for column in columns) + "\r\n")
