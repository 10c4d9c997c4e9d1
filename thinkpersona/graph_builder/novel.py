"""A character's part in a third-person novel: the narration near them, and their own lines.

Every "I" in such a book is inside somebody's quotation. One that can't be tied to the character
is left out, since a missing memory does less harm than another person's.
"""

import re
from collections.abc import Iterator
from dataclasses import replace

from thinkpersona.english import sentences, titles
from thinkpersona.errors import InputError
from thinkpersona.graph.schema import Span
from thinkpersona.graph_builder.transcript import Transcript, Turn

_PARAGRAPH = re.compile(r"(?:[^\n]*\S[^\n]*(?:\n|\Z))+")
_QUOTATION = re.compile(r"“[^”]*”?|\"[^\"]*\"?|(?<!\w)['‘].*?(?:[^\w\s]['’](?!\w)|\Z)", re.DOTALL)
_SAYS = (
    r"(?:said|says|asked|replied|cried|answered|added|continued|exclaimed|whispered|shouted"
    r"|observed|returned|thought|repeated|muttered|called|told)"
)
_TITLE = titles.written(titles.ADDRESS)
_SOMEONE = rf"(?:{_TITLE}\s+)?[A-Z]\w+(?:\s+[A-Z]\w+)?"
_ATTRIBUTION = re.compile(rf"\b{_SAYS}\s+({_SOMEONE}|(?:his|her|the)\s)|({_SOMEONE})\s+{_SAYS}\b")
_NEAR = 2  # paragraphs after a mention, in which "she" may still be the character


def is_third_person(transcript: Transcript) -> bool:
    """Of a book. In a short life history, the writer's frame surrounds the narrator's own words."""
    if not transcript.chapters and transcript.format not in ("book", "epub"):
        return False
    text = " ".join(turn.span.of(transcript.text) for turn in transcript.turns)
    told = " ".join(_QUOTATION.sub(" ", paragraph) for paragraph in _PARAGRAPH.findall(text))
    first = len(re.findall(r"\b(?:I|[Mm]y|me|[Ww]e)\b", told))
    return len(re.findall(r"\b(?:[Ss]?[Hh]e|[Hh]is|[Hh]er)\b", told)) > 6 * first + 2


def part_of(transcript: Transcript, name: str, file: str) -> Transcript:
    """The transcript with only the character's part as its turns."""
    own = _pattern(name)
    turns = [
        Turn(speaker=None, span=span)
        for turn in transcript.turns
        if turn.speaker is None
        for span in _joined(transcript.text, _kept(transcript.text, turn.span, own))
    ]
    if not turns:
        raise InputError(f"{file} never names {name}. Give --speaker as the book spells it.")
    return replace(transcript, turns=tuple(turns))


def _pattern(name: str) -> re.Pattern[str]:
    """ "Jane Ash" is also "Jane", and "Mr. Ash" also "Ash"; but neither is "Mrs. Ash"."""
    parts = name.split()
    short = parts[-1] if re.fullmatch(_TITLE, parts[0]) else parts[0]
    whole = r"\s+".join(map(re.escape, parts))
    others = titles.not_after(titles.HERS) if short == parts[-1] != name else ""
    return re.compile(rf"\b(?:{whole}|{others}{re.escape(short)})\b", re.IGNORECASE)


def _kept(text: str, chapter: Span, own: re.Pattern[str]) -> Iterator[Span]:
    since = _NEAR + 1
    for match in _PARAGRAPH.finditer(text, *chapter):
        quoted = [Span(*m.span()) for m in _QUOTATION.finditer(text, *match.span())]
        told = _QUOTATION.sub(" ", match.group())
        since = 0 if own.search(told) else since + 1
        if since > _NEAR:
            continue
        if not quoted or _speaks(told, own):
            yield Span(*match.span())
            continue
        for sentence in sentences.split(text, Span(*match.span())):
            if own.search(sentence.of(text)) and not any(map(sentence.overlaps, quoted)):
                yield sentence


def _speaks(told: str, own: re.Pattern[str]) -> bool:
    """Whether the narration gives a paragraph's quotations to the character, and to nobody else."""
    named = [one or other for one, other in _ATTRIBUTION.findall(told)]
    return bool(named) and all(map(own.search, named))


def _joined(text: str, spans: Iterator[Span]) -> list[Span]:
    runs: list[Span] = []
    for span in spans:
        if runs and not text[runs[-1].end : span.start].strip():
            span = Span(runs.pop().start, span.end)
        runs.append(span)
    return runs
