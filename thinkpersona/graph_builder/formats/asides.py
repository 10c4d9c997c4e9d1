"""Changes of speaker that no label at the start of a line announces."""

import re
from bisect import bisect_right
from collections import Counter
from collections.abc import Iterator
from itertools import pairwise

from thinkpersona.graph_builder import dialogue
from thinkpersona.graph_builder.formats import labels, stamps
from thinkpersona.graph_builder.formats.labels import ANSWER, ASKER, UNKNOWN, Label

_RUN_ON = re.compile(r"(?<=[.?!…\"”\])])[ \t]+((?:[^\W\d][\w'’-]*(?: \w[\w'’-]*){0,2})):[ \t]+")
# Transcribers set overlapping speech between slashes, or in brackets under its speaker's label.
_OVERLAP = re.compile(
    r"(?<![:/\w])//(?P<a>[^/:\n]{1,40}): *[^\n]{0,2000}?(?P<x>//)"
    r"|\[(?P<b>[^\[\]:\n]{1,40}): *[^\[\]\n]{0,500}(?P<y>\])"
    r"|\((?P<c>[^():\n]{1,40}): *[^()\n]{0,500}(?P<z>\))"
)
_LATER_LINE = re.compile(r"(?<=\n)[ \t]*(\S.*)")
_DASH = re.compile(rf"^{stamps.GAP}*[-–—]+{stamps.GAP}*(?=[^\s\-–—])", re.MULTILINE)
_BREAK = re.compile(r"\n\s*\n\s*|(?<=[?？])[*_ \t]*\n\s*")


def within_lines(text: str, found: list[Label]) -> list[Label]:
    """`found`, with the labels that follow a sentence, and those of speech that overlaps."""
    if not found or found[0].place.dated:
        return found
    names = {label.name for label in found}
    matches = list(_RUN_ON.finditer(text, found[0].end))
    if len(names) == len(found):  # It may be all one paragraph.
        counts = Counter(match[1] for match in matches)
        names |= {name for name, n in counts.items() if n > 1 and labels.is_name(name)}
    inner = [Label(match[1], *match.span()) for match in matches if match[1] in names]
    found = sorted(found + [new for new in inner if not _in_a_label(new, found)], key=_start)
    return sorted([*found, *_overlaps(text, found, names)], key=_start)


def answers(text: str, found: list[Label], ends: list[int]) -> list[Label]:
    """Where only the questions are labelled: the answers after a dash, or else a blank line."""
    turns = Counter(label.name for label in found)
    for pattern in (_DASH, _BREAK) if len(turns) == 1 else (_DASH,):
        cuts = [
            (label, list(pattern.finditer(text, label.end, end)))
            for label, end in zip(found, ends, strict=True)
        ]
        asked = Counter(
            label.name
            for label, marks in cuts
            if marks and text[label.end : marks[0].start()].rstrip("*_ \t\n").endswith(("?", "？"))
        )
        askers = {name for name, n in asked.items() if 2 * n >= turns[name]}
        if added := [
            Label(ANSWER, *mark.span(), guessed=pattern is _BREAK or _asks(text, mark.end()))
            for label, marks in cuts
            if label.name in askers
            for mark in (marks if pattern is _DASH else marks[:1])
        ]:
            return added
    return []


def questions(text: str, found: list[Label], ends: list[int]) -> Iterator[Label]:
    """Nobody needs a label twice running, unless someone else asked something in between."""
    alone = len({label.name for label in found}) == 1
    for label, following, end in zip(found, [*found[1:], None], ends, strict=True):
        again = label.name == following.name if following else alone
        if not again or label.time or dialogue.asks(_first(text, label)):
            continue
        said = text[label.end : end].rstrip()
        above, mark, last = said.rpartition("\n\n" if "\n\n" in said else "\n")
        if above and (dialogue.asks(last) or (alone and following and mark == "\n\n")):
            start = label.end + len(above + mark)
            yield Label(ASKER, start, start, guessed=True)


def unnamed(text: str, found: list[Label], ends: list[int]) -> Iterator[Label]:
    """A program that labels every turn, or every line, leaves the name out where it knows none."""
    headed = all(label.place.timed and not label.place.separator for label in found)
    repeats = sum(a.name == b.name for a, b in pairwise(found))
    spans = [(label.end + 1, end) for label, end in zip(found, ends, strict=True)]
    lines = [line for span in spans for line in _LATER_LINE.finditer(text, *span)]
    tight = "\n\n" not in text[found[0].end : found[-1].start]
    each_line = tight and repeats * 5 >= len(found) > 4 * len(lines) and found[0].place.separator
    for line in lines:
        if stamps.fills(line[1]):
            if headed and line[1][0].isdigit():
                yield Label(UNKNOWN, *line.span(), stamps.time(line[1]), guessed=True)
        elif each_line and not found[0].place.timed and not line[1][0].islower():
            yield Label(UNKNOWN, line.start(), line.start(1), guessed=True)


def _first(text: str, label: Label) -> str:
    return text[label.end : label.end + 2000].partition("\n")[0]


def _overlaps(text: str, found: list[Label], names: set[str]) -> Iterator[Label]:
    known = {part.casefold() for name in names for part in (name, *name.split())}
    known |= {"".join(part[0] for part in name.casefold().split()) for name in names if " " in name}
    known |= {"interviewer"}
    for match in _OVERLAP.finditer(text, found[0].end):
        name, close = ("a", "x") if match["a"] else ("b", "y") if match["b"] else ("c", "z")
        at = bisect_right(found, match.start(), key=_start)
        clear = found[at - 1].end <= match.start() and all(
            label.start >= match.end() for label in found[at : at + 1]
        )
        if clear and (match["a"] or match[name].casefold() in known):
            yield Label(match[name].strip(), match.start(), match.end(name) + 1)
            yield Label(found[at - 1].name, *match.span(close))


def _in_a_label(new: Label, found: list[Label]) -> bool:
    return found[bisect_right(found, new.start, key=_start) - 1].end > new.start


def _asks(text: str, start: int) -> bool:
    return text[start : start + 300].partition("\n")[0].rstrip().endswith(("?", "？"))


def _start(label: Label) -> int:
    return label.start
