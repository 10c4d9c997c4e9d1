"""What a reply can be, and how far a persona may go beyond its record."""

from typing import Literal, get_args

Verdict = Literal["stated", "inferred", "corrected", "unknown", "chat", "improvised"]
Mode = Literal["strict", "infer", "improvise"]
MODES: tuple[Mode, ...] = get_args(Mode)
