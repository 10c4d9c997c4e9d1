"""Signs of a second speaker in text that has no labels."""

import re
from bisect import bisect_left, bisect_right
from collections import Counter
from collections.abc import Iterator
from itertools import pairwise

from thinkpersona.english import sentences
from thinkpersona.graph.schema import Span

_TO_YOU = re.compile(r"\byour?\b(?! know).*\?\W*$|^(?:So,? )?[Tt]ell (?:me|us)\b", re.DOTALL)
_TAG = re.compile(r", (?:you know|you see|right|okay|see|\w+n['’]t \w+)\?\W*$", re.IGNORECASE)
# Automatic captions may have no punctuation, so only the order of words shows a question.
_INVERTED = re.compile(
    r"\b(?:(?:so|and|now|okay) )*(?:(?:(?:what|where|when|why|how|who)(?: \w+){0,2}? )?"
    r"(?:did|do|were|are|have|can|could|would) you\b(?! know| see)"
    r"|(?:what|where|when|how|who) (?:was|were|is|did) your|tell (?:me|us) about)\b",
    re.IGNORECASE,
)
_OPEN_QUESTION = re.compile(
    r"(?:^|(?<=[.?!] ))(?:(?:So|And),? )?(?i:what|where|when|why|how|who)(?: \w+){0,2} "
    r"(?:did|was|were) your?\b[^.?!]{0,100}\?"
)
_ASKING = re.compile(r"[?？][*_\s]*$")
_OPENER = re.compile(r"\W*((?:[^\W\d_a-z][\w.'’]*\W{1,3}){1,2}?)(?=[^\W\d_a-z])")


def asks(turn: str) -> bool:
    """Whether a turn ends by asking for an answer."""
    last = "".join(sentences.texts(turn[-300:].replace("\n", " "))[-1:])
    if not re.search(r"[.?!？。]", turn):
        return _INVERTED.match(turn.strip()) is not None
    return bool((_ASKING.search(last) and not _TAG.search(last)) or _TO_YOU.match(last))


def doubt(text: str, *, timed: bool) -> str | None:
    """Why the text seems to be a dialogue. In a recording's text, questions are set apart later."""
    wrapped = len(blocks := re.split(r"\n\s*\n", text.strip())) > 3
    paragraphs = [p.strip() for p in (blocks if wrapped else text.split("\n")) if p.strip()]
    if (reason := openers(paragraphs)) or timed:
        return reason
    # A question in quotation marks is part of a story.
    asked = [a for a, b in pairwise(paragraphs) if asks(a) and not asks(b) and '"' not in a[-2:]]
    asked = [a for a in asked if a[0] not in '"“' and (_ASKING.search(a) or len(a) < 200)]
    direct = sum(bool(re.search(r"\byour?\b", a[-200:], re.IGNORECASE)) for a in asked)
    share = len(asked) / max(1, len(paragraphs))
    if (share >= 0.2 and (direct or len(asked) > 1)) or (share >= 0.04 and direct > 2):
        return f"questions such as '{sentences.texts(asked[0])[-1][:80]}' have answers under them"
    inner = [q for p in paragraphs if not re.search('["“”‘]', p) for q in _OPEN_QUESTION.findall(p)]
    if len(inner) > max(1, min(len(text) / 1500, 5)):  # It may be all one paragraph.
        return f"questions such as '{inner[0][:80]}' have answers after them"
    return None


def openers(paragraphs: list[str]) -> str | None:
    """Two names that open most paragraphs, in a form that no label has."""
    found = Counter(
        match[1].strip() for text in paragraphs if (match := _OPENER.match(text)) and match[1][1:2]
    )
    common = [(name, count) for name, count in found.most_common(2) if count > 1]
    if len(common) < 2 or sum(count for _, count in common) < 0.6 * len(paragraphs):
        return None
    return f"'{common[0][0]}' and '{common[1][0]}' open its lines in turn"


def questions(text: str, turn: Span, cues: list[int]) -> Iterator[Span]:
    """The questions to "you" in a recording's text, each with the rest of its cue before it."""
    inner = cues[bisect_right(cues, turn.start) : bisect_left(cues, turn.end)]
    edges = [turn.start, *inner, turn.end]
    said = sentences.split(text, turn)
    if len(re.findall(r"[.?!？。]", turn.of(text))) * 400 < turn.end - turn.start:
        for start, end in pairwise(edges):
            if match := _INVERTED.search(text, start, end):
                yield Span(match.start(), end)
        return
    starts = {span.start for span in said}
    for span in (span for span in said if _TO_YOU.search(span.of(text))):
        at = bisect_right(edges, span.start)
        whole = edges[at - 1] in starts and not text[span.end : edges[at]].strip()
        short = span.start - edges[at - 1] < 200
        yield Span(edges[at - 1] if whole and short else span.start, span.end)
