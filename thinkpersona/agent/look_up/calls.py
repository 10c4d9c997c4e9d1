"""Tool calls as a planner gives them, made safe to run."""

import re
from dataclasses import dataclass, field
from typing import Any, get_args

from thinkpersona.english import words
from thinkpersona.graph.life import PeriodKind
from thinkpersona.graph.topics import TOPICS

_ARGUMENT = {
    "recall": "query",
    "who_is": "name",
    "beliefs": "topic",
    "stories": "topic",
    "life_course": "kind",
}
_CHOICES = {"life_course": get_args(PeriodKind)}
_YEAR = re.compile(r"\b(1[5-9]\d\d|20\d\d)(['’]?s)?\b")


@dataclass(frozen=True)
class Call:
    """`forced` marks a lookup that the state machine made and no model asked for."""

    name: str
    args: dict[str, Any] = field(default_factory=dict)
    forced: bool = False


def timeline(question: str) -> Call | None:
    """Of the years or decades that the question gives, if it gives any."""
    years = [
        year
        for start, decade in _YEAR.findall(question)
        for year in (int(start), int(start) + (9 if decade else 0))
    ]
    return Call("timeline", {"start": min(years), "end": max(years)}) if years else None


def from_native(tool: str, args: dict[str, Any]) -> Call | None:
    """A chat model's own tool call, or None if it is malformed."""
    if tool == "timeline":
        start = str(args.get("start"))
        end = str(args.get("end", start))
        valid = start.isdecimal() and end.isdecimal()
        return Call(tool, {"start": int(start), "end": int(end)}) if valid else None
    value = args.get(_ARGUMENT.get(tool, ""))
    valid = tool in _ARGUMENT and isinstance(value, str) and bool(words.tokens(value))
    if valid and tool == "stories" and value not in TOPICS:  # A topic in the model's own words.
        return Call("recall", {"query": value})
    valid = valid and value in _CHOICES.get(tool, [value])
    return Call(tool, {_ARGUMENT[tool]: value}) if valid else None
