"""The life course: jobs, homes, schools and marriages, each once, in the order lived."""

import re
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from itertools import groupby

from thinkpersona.english import clauses, dates, verbs, words
from thinkpersona.english.living import Telling
from thinkpersona.graph.life import Period, When
from thinkpersona.graph.schema import Span
from thinkpersona.graph_builder.life import tellings
from thinkpersona.graph_builder.life.notes import Note

_SAME = 0.66  # of its words, which a surer telling holds
_MAX_WORDS = 18  # of a clause that tells of several
_STILL = re.compile(
    r"(?:Now,? )?(?:I|We)(?: now| still)?(?: am|['’]m| are| own| live| work| run)\b"
)
_REFLECTS = re.compile(r"I (?!am |own |live |work |run )(?:[a-z]+ ){1,4}that (?:my|th\w+|it) ")
_SELF = re.compile(r"\bI\b")
_BORN = re.compile(r"\b(?:born|birth)\b", re.IGNORECASE)
_RAISED = re.compile(r"\b(?:grew up|raised|reared|brought up)\b", re.IGNORECASE)
_EARLIER = re.compile(r"\W*(?:\w+,? )?(?:before|prior to) (?:that|this|then)\b", re.IGNORECASE)
# Words that tell of a period without telling which.
_GENERAL = words.content(
    "job work position school live move home place house start career new first little small big "
    "office room town company business department branch section unit division area head boss"
)


@dataclass(frozen=True)
class _Told:
    period: Period
    note: Note
    at: int


def course(notes: Sequence[Note], born: When | None) -> list[Period]:
    births = set(born.basis[:1] if born and born.how == "said" else ())
    told = [
        _Told(period, note, at)
        for at, note in enumerate(notes)
        for _, found in groupby(tellings.of(note, birth=note.cited in births), lambda t: t.kind)
        for period in _periods(note, list(found))
    ]
    return _ordered(_distinct(told))


def _periods(note: Note, found: Sequence[Telling]) -> Iterator[Period]:
    """Of one kind. They share a clause."""
    text = note.told
    clause = clauses.around(text, Span(found[0].span.start, found[-1].span.end))
    if len(found) > 1 and len(clause.split()) > _MAX_WORDS:
        found = [max(found, key=lambda each: each.chance)]
        clause = clauses.around(text, found[0].span)
    reflects = _REFLECTS.match(clause)
    if reflects and not any(map(verbs.is_past, words.tokens(reflects[0]))):
        return  # "I see now that my trials as a publisher..." only mentions it.
    edited = any(strike.new for strike in note.strikes)
    for kind, span, chance in found:
        if not words.content(clause if edited else span.of(text)) & note.overruled:
            start, end = _years(note, span, alone=len(found) == 1)
            yield Period(
                kind=kind,
                what=span.of(text),
                clause=clause,
                cited=note.cited,
                start=start or (end if kind == "marriage" else None),
                end=None if kind == "marriage" and not start else end,
                chance=round(chance, 3),
            )


def _years(note: Note, phrase: Span, *, alone: bool) -> tuple[int | None, int | None]:
    said, recorded = clauses.dating(note.told, phrase), note.source.recorded
    before = said.partition(phrase.of(note.told))[0]
    start, end = dates.bounds(said, recorded)
    if not start and not end and alone and note.when and note.when.how == "worked out":
        start = note.when.year
    if end and not start and str(end) in before:
        start, end = end, None  # "After graduating in 1968, I went to Oxford."
    if start and not end and dates.tells_an_end(before.rpartition(",")[2] + phrase.of(note.told)):
        start, end = None, start
    if (lasted := dates.lasted(said)) and alone and start and not end:
        end = start + lasted
    return start, end if (end or 0) <= (recorded or 9999) else None


def _distinct(told: Sequence[_Told]) -> list[_Told]:
    """The surest telling of each, with the years and the place of its first."""
    kept: list[_Told] = []
    for each in sorted(told, key=lambda each: -_merit(each.period)):
        same = next(
            (n for n, other in enumerate(kept) if _is_same(each.period, other.period)), None
        )
        if same is None:
            kept.append(each)
        elif _named(each.period) or each.period.kind == "marriage":
            first, last = sorted((kept[same], each), key=lambda one: one.at)
            start = first.period.start or last.period.start
            end = first.period.end or last.period.end
            period = kept[same].period
            if _is_birthplace(first.period):
                period = first.period
            elif not (start and end and end < start):
                period = replace(period, start=start, end=end)
            kept[same] = _Told(period, first.note, first.at)
    return kept


def _named(period: Period) -> set[str]:
    return words.content(period.what) - _GENERAL


def _is_birthplace(period: Period) -> bool:
    return period.kind == "home" and _BORN.search(period.clause) is not None


def _merit(period: Period) -> float:
    named, dated = len(_named(period)), bool(period.start or period.end)
    size = len(period.clause.split()) + 20 * (len(_SELF.findall(period.clause)) > 1)
    return period.chance + 0.15 * dated + 0.05 * min(named, 3) - size / 100 - (not named)


def _is_same(new: Period, old: Period) -> bool:
    if new.kind != old.kind:
        return False
    one, other = _named(new), _named(old)
    if new.start and old.start and abs(new.start - old.start) > 1:
        return not one
    if new.kind == "marriage":
        again = any(
            re.search(r"\b(?:again|second|third|remarried)\b", p.clause) for p in (new, old)
        )
        named = [words.names(f"- x {period.what}") for period in (new, old)]
        return not (again or (all(named) and not named[0] & named[1])) or new.clause == old.clause
    if not one:
        return not _is_birthplace(new) or _is_birthplace(old)
    # "Recon" is short for "Reconstruction".
    told = other if new.cited == old.cited else words.content(old.clause)
    shared = sum(any(a == b or (len(a) > 4 and a[:5] == b[:5]) for b in told) for a in one)
    return shared >= _SAME * len(one) or (len(other) > 1 and other <= one)


def _ordered(told: Sequence[_Told]) -> list[Period]:
    """One without a year is placed after the last that was told, or before it if it says so."""
    placed, year, last = [], 0.0, dict[str, tuple[float, float]]()
    for each in sorted(told, key=lambda each: each.at):
        period, when = each.period, each.note.when
        near = when.year if when and when.how != "said" else None
        known = float(period.start or near or year)
        if period.end and not period.start:
            known = min(known or period.end, period.end - 0.5)
        place = (known, float(each.at))
        if _is_birthplace(period):
            place = (-1, place[1])
        elif period.kind == "home" and not period.start and _RAISED.search(period.clause):
            place = (0, each.at - 1e6)
        elif _STILL.match(period.clause) and not period.start:
            place = (9999, place[1])
        elif not period.start and period.kind in last and _EARLIER.match(each.note.told):
            place = (last[period.kind][0], last[period.kind][1] - 0.5)
        else:
            year = known
        last[period.kind] = place
        placed.append((place, period))
    return [period for _, period in sorted(placed, key=lambda each: each[0])]
