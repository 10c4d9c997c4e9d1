"""Books: their chapters, without front matter or Project Gutenberg's boilerplate."""

import re
from itertools import pairwise

from thinkpersona.english import words
from thinkpersona.graph.schema import Span
from thinkpersona.graph_builder.transcript import Transcript, Turn

_START = re.compile(r"^\W*START OF (?:THE|THIS) PROJECT GUTENBERG.*$", re.IGNORECASE | re.MULTILINE)
_END = re.compile(r"^\W*END OF (?:THE |THIS )?PROJECT GUTENBERG", re.IGNORECASE | re.MULTILINE)
_PRODUCERS = re.compile(r"\s*(?:Produced|E-?text prepared|Transcribed) by(?:.+\n)+", re.IGNORECASE)
_COUNT = rf"\d{{1,3}}|[IVXLC]{{1,8}}|(?:the )?(?:first|{'|'.join(words.NUMBER_WORDS)})[\w-]*"
_CHAPTER = re.compile(
    rf"^[ \t#\f\ufeff]*(?:chapter|stave)[ \xa0]+({_COUNT})\b[^\n]{{0,100}}$", re.I | re.M
)
_NUMERAL = re.compile(
    r"(?:\A|(?<=\n\n))[ \t#]*([IVXLC]{1,8})(?:\.?[ \t]*|\.\s{1,3}[A-Z][^\n]{0,60}(?<![.,;]))\n$",
    re.MULTILINE,
)
_HEADING = re.compile(r"^#{1,3} ([^\n]+)$", re.MULTILINE)
_FRONT = re.compile(
    r"\W*(?:preface|foreword|introduction|contents|table of|dedication|copyright|acknowledg|by )",
    re.IGNORECASE,
)
_BACK = re.compile(
    r"^[ \t#]*(?:INDEX|Index|FOOTNOTES|About the Author|ABOUT THE AUTHOR|Transcriber.s Notes?)\W*$",
    re.MULTILINE,
)
_OWN_LIFE = re.compile(
    r"autobiograph|memoir|reminiscences|recollections|\bmy (?:own )?(?:life|story)|by h\w+self",
    re.I,
)
_SHORTEST = 25  # characters; what is shorter is an entry of the contents


def is_gutenberg(text: str) -> bool:
    return _START.search(text[:10_000]) is not None


def read(
    text: str, notes: tuple[Span, ...] = (), title: str = "", author: str = "", format: str = "book"
) -> Transcript:
    """A turn a chapter. Prefaces are left out, since they are often somebody else's."""
    start = match.end() if (match := _START.search(text)) else 0
    start = credit.end() if (credit := _PRODUCERS.match(text, start)) else start
    end = match.start() if (match := _END.search(text, start)) else len(text)
    headings = chapters(text, Span(start, end))
    if headings and (back := _BACK.search(text, headings[-1].end, end)):
        end = back.start()
    spans = [Span(a.end, b.start) for a, b in pairwise([*headings, Span(end, end)])]
    skipped = len(text[start : headings[0].start].split()) if headings else 0
    title, author = title or _field("Title", text), author or _field("Author", text)
    own = _OWN_LIFE.search(title) or (author and f"life of {author}".lower() in title.lower())
    return Transcript(
        text=text,
        turns=tuple(Turn(speaker=None, span=span) for span in spans or [Span(start, end)]),
        format=format,
        named=author if own and author else None,
        notes=tuple(sorted({*notes, *(Span(*m.span()) for m in _HEADING.finditer(text))})),
        chapters=tuple(heading.start for heading in headings),
        warnings=(f"The {skipped} words before the first chapter are left out.",) * (skipped > 150),
    )


def chapters(text: str, body: Span) -> list[Span]:
    """The headings, from the first chapter on; none unless there are two."""
    for pattern in (_CHAPTER, _NUMERAL, _HEADING):
        found = list(pattern.finditer(text, *body))
        ends = [match.start() for match in found[1:]] + [body.end]
        real = [
            match
            for match, end in zip(found, ends, strict=False)
            if len(between := text[match.end() : end].strip()) >= _SHORTEST
            and re.search(r"[.!?。]", between)
        ]
        # The last entry of the contents is followed by text too: the preface.
        opens = [
            n
            for n, match in enumerate(real)
            if (not _FRONT.match(match[1]) if pattern is _HEADING else _is_first(match[1]))
        ]
        if len(kept := real[opens[0] if opens else 0 :]) > 1:
            return [Span(*match.span()) for match in kept]
    return []


def _is_first(count: str) -> bool:
    return count.lower().removeprefix("the ") in ("1", "i", "one", "first")


def _field(name: str, text: str) -> str:
    match = re.search(rf"^\ufeff?{name}: (.+(?:\n +\S.*)*)", text[:3000], re.MULTILINE)
    return words.one_line(match[1]) if match else ""
