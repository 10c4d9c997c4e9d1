"""Sentence spans.

Segmenting libraries keep a quotation whole, and a life history is often one long quotation:
sentencex found 75% of the training set's sentence ends. So this splits inside quotes too.
"""

import re
from collections.abc import Iterator
from itertools import pairwise
from typing import NamedTuple

from thinkpersona.english import titles

_MAX_WORDS = 80
_MAX_CHARACTERS = 600
_END = re.compile(
    r"""(?<![.!?…])[.!?…]+["'”’)\]]*(?=\s)|[。！？]+[”」』]*|\n\s*\n|(?<=["”])(?=\n)"""
)
_ABBREVIATION = re.compile(
    rf"(?:\b(?:{titles.either(titles.SHORT | titles.AFTER_A_NAME)}|St|Mt|Ft"
    r"|Jan|Feb|Aug|Sept|Oct|Nov|Dec|Ph|vs|viz|e\.g|i\.e)|(?<![\w'’])[A-HJ-Z]|[A-Z][a-z]* I)$"
)
_NEXT = re.compile(r"""\s*["'“‘(\[]*(.?)""")
_VISIBLE = re.compile(r"[^\s\ufeff](?:.*[^\s\ufeff])?", re.DOTALL)
_WORD = re.compile(rf"\S{{1,{_MAX_CHARACTERS}}}")
_WRAPPED_WIDTH = range(50, 101)


class Span(NamedTuple):
    start: int
    end: int

    def of(self, text: str) -> str:
        return text[self.start : self.end]

    def overlaps(self, other: "Span") -> bool:
        return self.start < other.end and other.start < self.end


def split(text: str, within: Span | None = None) -> list[Span]:
    """The sentences of `text`, or of a part of it. None is longer than a model can take."""
    start, end = within or Span(0, len(text))
    cuts = {match.end() for match in _END.finditer(text, start, end) if _ends(text, match)}
    cuts.update(_line_ends(text, start, end))
    edges = [start, *sorted(cuts), end]
    found = (_VISIBLE.search(text, a, b) for a, b in pairwise(edges))
    return [part for match in found if match for part in _bounded(text, Span(*match.span()))]


def texts(text: str) -> list[str]:
    return [span.of(text) for span in split(text)]


def gap(size: int) -> str:
    """Blank space in place of removed words. It ends a sentence, and keeps every offset."""
    return "\n\n"[:size].ljust(size)


def _ends(text: str, match: re.Match[str]) -> bool:
    mark = match.group()
    if not mark or mark[0] not in ".!?…":
        return True
    following = _NEXT.match(text, match.end())
    if following and following.group(1).islower():
        return False
    before = text[max(0, match.start() - 16) : match.start()]
    return mark not in (".", ".]") or not _ABBREVIATION.search(before)


def _line_ends(text: str, start: int, end: int) -> Iterator[int]:
    """A line break ends a sentence, unless the text seems to be wrapped there."""
    lines = text[start:end].split("\n")
    for line, following in pairwise(lines):
        start += len(line) + 1
        if len(line) not in _WRAPPED_WIDTH and not following.lstrip()[:1].islower():
            yield start


def _bounded(text: str, span: Span) -> Iterator[Span]:
    """Cut an endless sentence, at a clause's end where there is one."""
    run: list[re.Match[str]] = []
    for word in _WORD.finditer(text, *span):
        while run and (len(run) >= _MAX_WORDS or word.end() - run[0].start() > _MAX_CHARACTERS):
            pauses = [n for n, seen in enumerate(run, 1) if seen.group()[-1] in ";:,"]
            keep = pauses[-1] if pauses and pauses[-1] > len(run) // 3 else len(run)
            yield Span(run[0].start(), run[keep - 1].end())
            run = run[keep:]
        run.append(word)
    yield Span(run[0].start(), run[-1].end())
