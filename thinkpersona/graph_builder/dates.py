"""A time as spoken, resolved to a year. What can't be resolved stays undated."""

import re
from collections.abc import Iterable

from thinkpersona.english import words
from thinkpersona.graph.schema import Fact

_YEAR = re.compile(r"(?<![\d$£€,.])(1[5-9]\d\d|20\d\d)(?!\d|['’]?s\b)")
_SHORT_YEAR = re.compile(r"['’‘](\d\d)\b(?!s)")
_DATED = re.compile(
    rf"\b(?:in|of|on \w+ \d+\w*,?|in \w+,?) ({_YEAR.pattern}|{_SHORT_YEAR.pattern})", re.I
)
_ANY_YEAR = re.compile(r"(?<![\d$£€,.#])(1[5-9]\d\d|20\d\d)(?!\d|[,.]\d)")
_PRESENT = re.compile(r"\b(?:nowadays|these days|today|(?:last|this) year)\b", re.IGNORECASE)
_AGED = re.compile(r"\b[Ww]hen I (?:was|turned) (\d\d?|[a-z-]+)(?: years old\b|[,.]| I\b)")
_OWN_AGE = re.compile(r"\bI (?:was|turned)\b", re.IGNORECASE)
_BARE_AGE = re.compile(r"^(?:at )?(?:the )?age\b|^at \S+$|years? (?:old|of age)$", re.IGNORECASE)
_NOT_AN_AGE = re.compile(
    r"\b(?:s?he|they|months?|weeks?|days?|hours?|miles?|later|after|before|grade|there|married)\b",
    re.IGNORECASE,
)
_RELATIVE = {"last year": -1, "a year ago": -1, "this year": 0, "year before last": -2}
_RECORDED = re.compile(
    r"\b(?:today is|today['’]s date is|date(?: of [\w ]{1,20})?[:\t]|recorded:?|interviewed on)"
    rf"[^\n]{{0,30}}?{_YEAR.pattern}",
    re.IGNORECASE,
)


def recorded(text: str) -> int | None:
    """The year that a transcript gives for itself, near its top."""
    found = (m for m in _RECORDED.finditer(text[:2000]) if "birth" not in m.group().lower())
    match = next(found, None)
    return int(match[1]) if match else None


def birth_year(facts: Iterable[tuple[Fact, int | None]]) -> int | None:
    """From facts with their sources' years. Tellings that disagree give none."""
    years = {
        _explicit(f"{fact.when} {fact.tail}", year) or _explicit(fact.quote, year)
        for fact, year in facts
        if fact.head == "I" and "born" in fact.relation
    } - {None}
    return years.pop() if len(years) == 1 else None


def year(fact: Fact, recorded: int | None, born: int | None) -> int | None:
    when = fact.when
    if not when:
        match = _DATED.search(f"{fact.relation} {fact.tail}")
        # The model may leave the "in" out.
        told = {m[1] for m in _DATED.finditer(fact.quote) if m[1] in fact.tail}
        return _explicit(match[1] if match else told.pop() if len(told) == 1 else "", recorded)
    if found := _explicit(when, recorded):
        return found
    counts = [int(n) for n in words.numbers(when) if n.isdecimal()]
    if recorded:
        for phrase, offset in _RELATIVE.items():
            if re.fullmatch(rf"(?:just |only |about |the )?{phrase}", when, re.IGNORECASE):
                return recorded + offset
        if len(counts) == 1 and re.search(r"\byears ago\b", when):
            return recorded - counts[0]
    own = _OWN_AGE.search(when) or (fact.head == "I" and _BARE_AGE.search(when))
    if born and own and len(counts) == 1 and counts[0] < 110 and not _NOT_AN_AGE.search(when):
        return born + counts[0]
    return None


def latest(text: str, recorded: int | None, born: int | None) -> int:
    """The latest year that a sentence speaks of, or 0."""
    years = [int(m[1]) for m in _ANY_YEAR.finditer(text)]
    years += [_explicit(m.group(), recorded) or 0 for m in _SHORT_YEAR.finditer(text)]
    if recorded and _PRESENT.search(text):
        years.append(recorded - ("last year" in text.lower()))
    if born:
        years += [born + int(n) for m in _AGED.finditer(text) for n in words.numbers(m[1])]
    return max(years, default=0)


def _explicit(text: str, recorded: int | None) -> int | None:
    if match := _YEAR.search(text):
        return int(match[1])
    if recorded and (match := _SHORT_YEAR.search(text)):
        return recorded - (recorded - int(match[1])) % 100
    return None
