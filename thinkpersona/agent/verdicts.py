"""What a reply can be, and how far a persona may go beyond its record."""

from typing import Literal, get_args

from thinkpersona.errors import InputError

Verdict = Literal["stated", "inferred", "corrected", "unknown", "chat", "improvised"]
Mode = Literal["strict", "infer", "improvise"]
Reader = Literal["local", "model", "both"]
Reasoning = Literal["plain", "psy-cot"]


def check_options(mode: str | None, reader: str | None, reasoning: str = "plain") -> None:
    for given, name, kind in (
        (mode or "strict", "mode", Mode),
        (reader or "local", "reader", Reader),
        (reasoning, "way of reasoning", Reasoning),
    ):
        if given not in (choices := get_args(kind)):
            raise InputError(f"'{given}' is not a {name}. Choose one of: {', '.join(choices)}.")
