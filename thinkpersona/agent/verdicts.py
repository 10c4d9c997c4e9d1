"""What a reply can be, and how far a persona may go beyond its record."""

from typing import Literal, get_args

from thinkpersona.errors import InputError

Verdict = Literal["stated", "inferred", "corrected", "unknown", "chat", "improvised"]
Mode = Literal["strict", "infer", "improvise"]
MODES: tuple[Mode, ...] = get_args(Mode)


def check_mode(mode: str) -> None:
    if mode not in MODES:
        raise InputError(f"'{mode}' is not a mode. Choose one of: {', '.join(MODES)}.")
