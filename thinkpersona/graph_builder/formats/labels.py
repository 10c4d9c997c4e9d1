"""Speakers' labels and timestamps, as people and transcription tools write them."""

import re
from collections import Counter
from typing import NamedTuple

from thinkpersona.graph_builder.transcript import clock

_TIME = r"\d{1,3}:\d\d(?::\d\d)?(?:[.,]\d{1,3})?(?: ?[AP]M)?"
_STAMP = rf"[\[(]?{_TIME}(?: ?[-–] ?{_TIME})?[\])]?"
_NAME = r"[^\W\d_][\w.'’ \xa0-]{0,48}?(?:, [A-Z][\w.'’-]+)?"
_BOLD = r"(?:\*{1,2}|__)?"
_GAP = r"[ \t\xa0]"
_FORMS = (
    # Name: / **Name:** / [Name]: / Name (00:12): / Name (interviewer): / From Name to Everyone:
    rf"{_BOLD}(?:From{_GAP}+)?\[?(?P<name>{_NAME})\]?(?: +to +Everyone)?{_BOLD}{_GAP}{{0,4}}"
    rf"(?:{_STAMP}|\([^()\n]{{1,30}}\))?{_BOLD}{_GAP}?(?::(?=[\s*_\"“'\[(]|[^\W\d]|$)|：){_BOLD}",
    r"(?P<letter>[QA])\.(?=[ \t])",
    # Otter, Teams and Zoom give the name and the time a line of their own.
    rf"{_BOLD}\[?(?P<timed>{_NAME})\]?{_BOLD}{_GAP}{{1,12}}(?:[-–|] )?{_BOLD}{_STAMP}{_BOLD}"
    rf"{_GAP}*$",
    rf"(?(before)(?P<late>{_NAME}){_GAP}*$|(?!))",
    rf"\*\*(?P<bold>{_NAME})\*\*{_GAP}*$",
)
_LABEL = re.compile(
    rf"^[ \t\xa0\f\ufeff]*(?:(?:[-*>]|>>|#+) )?(?P<before>{_BOLD}{_STAMP}{_BOLD}\s{{1,12}}(?:- )?)?"
    rf"(?:{'|'.join(_FORMS)})\s*(?:[\[(]{_TIME}[\])]\s*)?",
    re.MULTILINE,
)
STAMP = re.compile(rf"[\[(]{_TIME}[\])]|^{_TIME}$", re.MULTILINE)
_PARTICLES = {"de", "del", "della", "di", "da", "van", "von", "der", "la", "le", "bin", "al"}


class Label(NamedTuple):
    name: str
    start: int
    end: int
    time: str | None


def find(text: str) -> list[Label]:
    found = [(_name(match), match) for match in _LABEL.finditer(text)]
    counts = Counter(name for name, _ in found)
    colons = sum(bool(match["name"]) for _, match in found)

    def is_speaker(name: str, match: re.Match[str]) -> bool:
        if match["letter"]:  # "A. J. Smith said" is no answer, unless there are questions too.
            return counts["Q"] > 0 and counts["A"] > 0
        if not match["name"]:  # Without a colon it may be a heading, or a short sentence.
            usual = counts[name] > 1 or (not match["bold"] and 2 * colons < len(found))
            return usual and is_name(name) and not name.endswith(".")
        return is_name(name) or (len(name.split()) <= 5 and counts[name] > 2)

    return [
        Label(name, match.start(), match.end(), clock(match.group()))
        for name, match in found
        if is_speaker(name, match)
    ]


def opening(line: str) -> Label | None:
    """The label that a line starts with, judged by that line alone."""
    match = _LABEL.match(line)
    if not match or not is_name(_name(match)):
        return None
    return Label(_name(match), 0, match.end(), clock(match.group()))


def is_name(text: str) -> bool:
    parts = text.split()
    return len(parts) <= 5 and all(not part[0].islower() or part in _PARTICLES for part in parts)


def _name(match: re.Match[str]) -> str:
    given = next(filter(None, match.group("name", "letter", "timed", "late", "bold")))
    return " ".join(given.split()).strip("_")
