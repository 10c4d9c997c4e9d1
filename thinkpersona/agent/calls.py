"""Tool calls as a planner gives them, made safe to run."""

import re
from dataclasses import dataclass, field
from typing import Any

from thinkpersona.english import words

_ARGUMENT = {"recall": "query", "who_is": "name", "beliefs": "topic"}
_YEAR = re.compile(r"\b(1[5-9]\d\d|20\d\d)(['’]?s)?\b")


@dataclass(frozen=True)
class Call:
    """`forced` marks a lookup that the state machine made and the model didn't ask for."""

    name: str
    args: dict[str, Any] = field(default_factory=dict)
    forced: bool = False

    @property
    def words(self) -> str:
        return " ".join(map(str, self.args.values()))


def forced(question: str) -> Call:
    return Call("recall", {"query": question}, forced=True)


def from_text(tool: str, argument: str, question: str) -> Call | None:
    """A compact plan's call, or None if it is malformed."""
    if tool == "timeline":
        # The question's own years come first: a small model miscopies numbers.
        years = [
            year
            for start, decade in _YEAR.findall(question) or _YEAR.findall(argument)
            for year in (int(start), int(start) + (9 if decade else 0))
        ]
        return Call(tool, {"start": min(years), "end": max(years)}) if years else None
    return from_native(tool, {_ARGUMENT.get(tool, ""): argument})


def from_native(tool: str, args: dict[str, Any]) -> Call | None:
    """A chat model's own tool call, or None if it is malformed."""
    if tool == "timeline":
        start = str(args.get("start"))
        end = str(args.get("end", start))
        valid = start.isdecimal() and end.isdecimal()
        return Call(tool, {"start": int(start), "end": int(end)}) if valid else None
    value = args.get(_ARGUMENT.get(tool, ""))
    valid = tool in _ARGUMENT and isinstance(value, str) and bool(words.tokens(value))
    return Call(tool, {_ARGUMENT[tool]: value}) if valid else None
