"""Page furniture: running headers, footers and page numbers."""

import re
from collections import Counter
from itertools import pairwise

from thinkpersona.graph.schema import Span

_EDGE = 3  # lines at each end of a page
_LINE = re.compile(r"[^\n\f]*[^\s][^\n\f]*")
_NUMBERED = re.compile(
    r"^(?:[^\n]{0,80}?(?:[-–—,|\t] ?|  ))?[ \t]*\[?(?:Page|PAGE|p\.) \d+(?: of \d+)?\]?[ \t]*$"
    r"|^[ \t]*[-–—] ?\d+ ?[-–—][ \t]*$",
    re.MULTILINE,
)
_CREDIT = re.compile(r"^(?:Transcribed by|Transcription by|End of (?:transcript|interview))", re.I)
_SPEECH = re.compile(r"[?!:\"”]\s*$|(?<!\bInc)\.\s*$|\d:\d\d")


def furniture(text: str) -> list[Span]:
    """A page ends at a form feed, or at a line that numbers it."""
    numbered = {Span(*match.span()) for match in _NUMBERED.finditer(text)}
    cuts = [m.start() for m in re.finditer("\f", text)] or sorted(s.start for s in numbered)
    edges = []
    for start, end in pairwise([0, *cuts, len(text)] if cuts else []):
        lines = [Span(*match.span()) for match in _LINE.finditer(text, start, end)]
        if lines:
            edges.append({*lines[:_EDGE], *lines[-_EDGE:]})

    def shape(line: Span) -> str:
        return re.sub(r"\d+", "0", " ".join(line.of(text).split()))

    seen = Counter(form for page in edges for form in set(map(shape, page)))
    running = {
        line
        for page in edges
        for line in page
        if seen[shape(line)] >= max(2, 0.4 * len(edges)) and not _SPEECH.search(line.of(text))
    }
    last = text.rstrip().rfind("\n") + 1
    credit = {Span(last, len(text))} if last and _CREDIT.match(text[last:]) else set()
    return sorted(numbered | running | credit)


def line_numbers(text: str) -> list[Span]:
    """Numbers that open most lines, and count on by one."""
    found = list(re.finditer(r"^[ \t\f\ufeff]*(\d{1,5})(?=[ \t]|$)", text, re.MULTILINE))
    steps = sum(int(b[1]) - int(a[1]) == 1 for a, b in pairwise(found))
    counted = steps >= max(3, 0.7 * len(_LINE.findall(text)))
    return [Span(*match.span(1)) for match in found] if counted else []


def blanked(text: str, spans: list[Span]) -> str:
    """The text with spaces in place of the spans, so that every offset holds."""
    pieces, at = [], 0
    for start, end in spans:
        pieces += [text[at:start], " " * (end - max(start, at))]
        at = max(at, end)
    return "".join(pieces) + text[at:]
