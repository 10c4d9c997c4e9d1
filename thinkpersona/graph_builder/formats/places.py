"""Every way in which a line could be split into a label and speech.

Nothing here knows what a name looks like. A line's opening is taken apart into a name and its
*place*: the times, marks and separator around it. `labels` then sees what recurs in which place.
"""

import re
from collections.abc import Iterator
from typing import NamedTuple

from thinkpersona.english import words
from thinkpersona.graph_builder.formats import stamps

_LONGEST = 90  # characters of a name
_HEAD = 200  # characters of a line in which a label must end
_INVISIBLE = re.compile("[\ufeff\u200e\u200f\u202a-\u202e\u2066-\u2069]")
# In what these match, each character of a time is \1, and each invisible one is \2.
_LEAD = re.compile(
    r"[\s\x02]*(?:(?:[-–—*•>]|>>|#+|\d{1,4}[.)]|\d{1,4}(?=\t))\s+|>>|-(?=[^\W\d]))?"
    r"(?:[*_]*\x01+[*_]*\s*(?:[-–—|:]\s)?\s*)?"
)
_COLON = re.compile(r"(?::(?=[\s*_\"“'‘«¿¡\[(\x01\x02]|[^\W\d]|$)|：)[*_]*")
_ASIDE = re.compile(r"\([^()]*\)(?=.*:)")
_SEPARATORS = (
    re.compile(r"(?<=\x01)[*_]*\s+(?:[-–—|]\s)?(?=\S)"),
    re.compile(r"(?<=\S)(?:\s*\t|\s\s)\s*(?=\S)"),
    re.compile(r"\s[-–—|>=]{1,2}\s|(?<=\w)(?:[—–>]|--)"),
    re.compile(r"(?<=[\])>】*_])\s(?=\S)|(?<=】)"),
    re.compile(r"(?:(?<=^[A-Z])|(?<=^[QA]\d)|(?<=^[QA]\d\d)|(?<=[A-Z]{3}))(?<!MRS)[.)]\s"),
)
_CAPITALS = re.compile(r"(?:[A-ZÀ-Þ][A-ZÀ-Þ\d.'’_-]+ )+(?=[^a-z]?\w)")
_PARTS = re.compile(r"([\s*_\x02]*)([^\x01]*?)((?:[\s*_\x02,·•|–—-]*\x01+)?[\s*_\x02]*)")
_ENCLOSED = re.compile(r"\[([^\[\]]+)\]|<([^<>]+)>|\(([^()]+(?:\([^()]*\))?)\)|【(.+)】")
_ADDRESSED = re.compile(r"From\s+(.+?)(?:\s+[Tt]o\s+.+)?")
_ENDS_A_SENTENCE = re.compile(
    r"[?!…,;。？！][\"”’»]?$|(?<!\b\w)(?<!Jr|Sr|Co)(?<!Inc|Ltd)\.[\"”’]?$"
)


class Place(NamedTuple):
    separator: str  # ":", another mark, or "" where the label has its line to itself
    frame: str  # what stands around the name, as in "T [N]"

    @property
    def timed(self) -> bool:
        return "T" in self.frame or self.dated

    @property
    def dated(self) -> bool:
        return "D" in self.frame


class Split(NamedTuple):
    name: str
    place: Place
    end: int


class Row(NamedTuple):
    """A line that isn't blank."""

    start: int
    text: str
    apart: bool  # whether a blank line is above it
    splits: tuple[Split, ...]  # the likeliest first

    @property
    def end(self) -> int:
        return self.start + len(self.text)


def rows(text: str) -> list[Row]:
    found: list[Row] = []
    at = 0
    for line in text.split("\n"):
        if line.replace("\ufeff", "").strip():
            apart = not found or found[-1].end + 1 < at
            found.append(Row(at, line, apart, tuple(_splits(line, at))))
        at += len(line) + 1
    return found


def could_name(text: str) -> bool:
    """Whether a cell or a line is short enough to be a label, and no sentence."""
    return len(text) <= _LONGEST and len(text.split()) <= 10 and not _ENDS_A_SENTENCE.search(text)


def _splits(line: str, at: int) -> Iterator[Split]:
    head = _INVISIBLE.sub("\2", line[:_HEAD])
    found = list(stamps.STAMP.finditer(head)) if re.search(r"\d[:.h ]", head) else []
    for stamp in found:
        head = head[: stamp.start()] + "\1" * len(stamp.group()) + head[stamp.end() :]
    lead = match.group() if (match := _LEAD.match(head)) else ""
    body = head[len(lead) :]
    colon = _COLON.search(_ASIDE.sub(lambda aside: " " * len(aside.group()), body))
    cuts = [(":", *colon.span())] if colon else []
    if len(line) < _HEAD and not colon:
        cuts.append(("", len(body), len(body)))
    for pattern in _SEPARATORS:
        if cut := pattern.search(body, 0, colon.start() if colon else _LONGEST + 40):
            cuts.append((cut.group().strip() or " ", *cut.span()))
    if (capitals := _CAPITALS.match(body)) and not body.isupper():
        cuts.append(("  ", capitals.end() - 1, capitals.end()))

    for separator, start, end in cuts:
        if start > _LONGEST + 50 or not (parts := _PARTS.fullmatch(body[:start])):
            continue
        name, slot = parts[2].replace("\2", ""), "N"
        if enclosed := _ENCLOSED.fullmatch(name):
            name, slot = next(filter(None, enclosed.groups())), f"{name[0]}N"
        if "\1" in lead and (addressed := _ADDRESSED.fullmatch(name)):
            name = addressed[1]
        name = re.sub(r"^([QA])\.? ?\d+$", r"\1", " ".join(name.replace("**", "").split()))
        if _is_possible(name, separator, enclosed=bool(enclosed)):
            dated = any(stamp["dated"] and stamp.start() < len(lead) + end for stamp in found)
            frame = _shape(f"{lead}{parts[1]}\3{parts[3]}", dated).replace("\3", slot)
            yield Split(name, Place(separator, frame), at + len(lead) + end)


def _is_possible(name: str, separator: str, *, enclosed: bool) -> bool:
    if not name.strip(" -–—=*_#.|~") or len(name) > _LONGEST:
        return False
    if name.count("(") > name.count(")") or name.count("[") != name.count("]"):
        return False
    if enclosed and not words.spoken(f"[{name}]"):  # "[Music]"
        return False
    return enclosed or (len(name.split()) <= 12 if separator == ":" else could_name(name))


def _shape(frame: str, dated: bool) -> str:
    frame = re.sub(r"\x01+", "D" if dated else "T", frame.replace("\2", ""))
    return re.sub(r"\s\s+|\t", "  ", re.sub(r"\d+", "0", frame)).strip()
