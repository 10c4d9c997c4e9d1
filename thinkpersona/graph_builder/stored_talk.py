"""Every sentence of a stored source, whoever said it. Only the narrator's are kept as passages."""

import re
from collections import Counter
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass
from itertools import groupby, pairwise

from thinkpersona.english import sentences, words
from thinkpersona.graph.schema import Citation, Passage, Source, Span

_BEFORE_A_COLON = re.compile(r"^(?:[^\w\n]|[\d_])*([^\W\d_][^\n:：]{0,40}?)[*_]*[:：]", re.M)
_YES_OR_NO = re.compile(r"\W*(?:(?:oh|well)\W+)?(?:yes|yeah|no|never)\s*[^\w\s]", re.IGNORECASE)
_LETTER = re.compile(r"[^\W\d_]")


@dataclass(frozen=True)
class StoredTurn:
    said: tuple[Citation, ...]
    own: bool  # whether it is the narrator's


def turns(source: Source, passages: Sequence[Passage]) -> list[StoredTurn]:
    """In order. Labels are in no turn, since blanking one would give words to another speaker."""
    labels, at = _labels(source, passages), 0
    found: list[StoredTurn] = []
    for _, group in groupby(passages, key=lambda passage: passage.turn):
        run = list(group)
        asker = run[0].asked.speaker if run[0].asked else None
        found += _others(source, Span(at, run[0].span.start), labels, asker)
        said: list[Citation] = []
        at = run[0].span.start
        for passage in run:  # A transcriber's note in the midst of a turn counts as a part of it.
            notes = _others(source, Span(at, passage.span.start), labels)
            said += [*(line for note in notes for line in note.said), *passage.sentences]
            at = max(at, passage.span.end)
        found.append(StoredTurn(tuple(said), own=True))
    return [*found, *_others(source, Span(at, len(source.text)), labels)]


def left_unanswered(talk: Sequence[StoredTurn], gone: Iterable[Citation]) -> list[Citation]:
    """The questions whose answers go with these sentences, and what "Yes." or "Well." is left."""
    going, found = set(gone), []
    for before, turn in pairwise(talk):
        if not turn.own or before.own or not before.said[0].speaker or going.isdisjoint(turn.said):
            continue
        left = [line for line in turn.said if line not in going]
        rest = words.content(" ".join(line.quote for line in left))
        asked = [line for line in before.said if line not in going]
        # What follows a "Yes" answers the question only if it speaks of the same things.
        settled = turn.said[0] in going and _YES_OR_NO.match(turn.said[0].quote)
        if not rest:
            found += [*asked, *left]
        elif settled and not rest & words.content(" ".join(line.quote for line in before.said)):
            found += asked
    return found


def _labels(source: Source, passages: Sequence[Passage]) -> re.Pattern[str]:
    """Those of the speakers that are known, and whatever recurs in a label's place."""
    recurring = Counter(_BEFORE_A_COLON.findall(source.text))
    names = {source.label, *(p.asked.speaker for p in passages if p.asked)}
    names |= {name for name, count in recurring.items() if count > 1}
    either = "|".join(map(re.escape, sorted(filter(None, names), key=len, reverse=True))) or "(?!)"
    mark = r"(?:[^\w\n]|[\d_])"
    return re.compile(rf"^{mark}*({either})(?:{mark}*$|{mark}*?[:：.](?!\d)[*_]*)", re.M)


def _others(
    source: Source, within: Span, labels: re.Pattern[str], asker: str | None = None
) -> Iterator[StoredTurn]:
    """`asker` is who speaks there if the text has no labels to say."""
    marked = list(labels.finditer(source.text, *within))
    speaker, start = None if marked else asker, within.start
    for label in [*marked, None]:
        spans = sentences.split(source.text, Span(start, label.start() if label else within.end))
        said = tuple(
            Citation(source=source.name, start=a, end=b, quote=source.text[a:b], speaker=speaker)
            for a, b in spans
            if _LETTER.search(source.text, a, b)
        )
        if said:
            yield StoredTurn(said, own=False)
        if label:
            speaker, start = label[1], label.end()
