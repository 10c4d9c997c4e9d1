"""The life course: jobs, homes, schools and marriages, each once, in the order lived."""

import re
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from typing import get_args

from thinkpersona.english import clauses, dates, words
from thinkpersona.graph.life import Period, PeriodKind, When
from thinkpersona.graph.schema import Span
from thinkpersona.graph_builder.life.notes import Note

_MIN_CHANCE = 0.3
_SAME = 0.66  # of the words of the shorter
_JOINS = re.compile(r",? (?:(?:at|in|for|of|with|as|to|on|near|from)(?: the| an?)? )?|, |['’]s |-")
_MINE = re.compile(r"\b(?:I|[Ww]e|me|us)\b")
_UNREAL = re.compile(
    r"(?:\b(?:never|not|nearly|almost|(?:want|hop|wish|plann|intend|refus|declin)\w* to|if"
    r"|(?:would|could|might|should) have|dream\w* of)|n['’]t)\b"
    r"(?:(?! I | we | but | so )[^,;]){0,40}$",
    re.IGNORECASE,
)
_BORN = re.compile(r"\b(?:born|grew up|raised|reared|brought up)\b", re.IGNORECASE)
_EARLIER = re.compile(r"\W*(?:\w+,? )?(?:before|prior to|previously|earlier)\b", re.IGNORECASE)
# Words that tell of a period without telling which.
_GENERAL = words.content(
    "job work position school live move home place house start career new first"
)


@dataclass(frozen=True)
class _Told:
    period: Period
    note: Note
    at: int


def course(notes: Sequence[Note], born: When | None) -> list[Period]:
    told = [
        _Told(period, note, at)
        for at, note in enumerate(notes)
        for kind in get_args(PeriodKind)
        for period in _periods(note, kind)
    ]
    return _ordered(_distinct(told), born)


def _periods(note: Note, kind: PeriodKind) -> Iterator[Period]:
    text = note.told
    if not note.is_own or text.endswith("?") or (note.about and not _MINE.search(text)):
        return
    found: list[tuple[Span, float]] = []
    for phrase, span in sorted(note.found(kind), key=lambda each: each[1]):
        if found and _JOINS.fullmatch(text[found[-1][0].end : span.start]):
            last, chance = found.pop()
            found.append((Span(last.start, span.end), max(chance, phrase.chance)))
        else:
            found.append((span, phrase.chance))
    found = [
        (span, chance)
        for at, chance in found
        for span in [clauses.whole_phrase(text, at)]
        if chance >= _MIN_CHANCE and words.content(span.of(text))
        if not _UNREAL.search(text[: span.start])
    ]
    if not found:
        return
    clause = clauses.around(text, Span(found[0][0].start, found[-1][0].end))
    for span, chance in found:
        what = span.of(text)
        edited = any(strike.new for strike in note.strikes)
        if not words.content(clause if edited else what) & note.overruled:
            start, end = _years(note, clauses.around(text, span), what, alone=len(found) == 1)
            yield Period(
                kind=kind,
                what=what,
                clause=clause,
                cited=note.cited,
                start=start,
                end=end,
                chance=chance,
            )


def _years(note: Note, clause: str, what: str, *, alone: bool) -> tuple[int | None, int | None]:
    start, end = dates.bounds(clause, note.source.recorded)
    if not start and not end and alone and note.when and note.when.how == "worked out":
        own = clause.partition(what)[0].rpartition(" and ")[2]
        start, end = (None, note.when.year) if dates.tells_an_end(own) else (note.when.year, None)
    if (
        end
        and not start
        and re.search(rf"\band\b.*{re.escape(what)}", clause.partition(str(end))[2])
    ):
        start, end = end, None  # "I graduated in 1968, and got a job."
    if (lasted := dates.lasted(clause)) and alone and start and not end:
        end = start + lasted
    return start, end if (end or 0) <= (note.source.recorded or 9999) else None


def _distinct(told: Sequence[_Told]) -> list[_Told]:
    """The surest telling of each, with the years and the place of its first."""
    kept: list[_Told] = []
    for each in sorted(told, key=lambda each: -_merit(each.period)):
        new = each.period
        same = next((n for n, other in enumerate(kept) if _is_same(new, other.period)), None)
        if same is None:
            kept.append(each)
            continue
        old = kept[same].period
        start, end = old.start or new.start, old.end or new.end
        if not (start and end and end < start):
            old = replace(old, start=start, end=end)
        first = min(kept[same], each, key=lambda one: one.at)
        kept[same] = _Told(old, first.note, first.at)
    return kept


def _merit(period: Period) -> float:
    named = len(words.content(period.what) - _GENERAL)
    dated = bool(period.start or period.end)
    return (
        period.chance
        + 0.1 * dated
        + 0.1 * min(named, 3)
        - len(period.clause.split()) / 200
        - (not named)
    )


def _is_same(new: Period, old: Period) -> bool:
    if new.kind != old.kind:
        return False
    one, other = (words.content(period.what) - _GENERAL for period in (new, old))
    if new.start and old.start and abs(new.start - old.start) > 1:
        return not one
    if new.kind == "marriage":
        again = any(
            re.search(r"\b(?:again|second|third|remarried)\b", p.clause) for p in (new, old)
        )
        named = [words.names(f"- x {period.what}") for period in (new, old)]
        return new.what == old.what or not (again or (all(named) and not named[0] & named[1]))
    return not one or (bool(other) and len(one & other) >= _SAME * min(len(one), len(other)))


def _ordered(told: Sequence[_Told], born: When | None) -> list[Period]:
    """One without a year is placed after the last that was told, or before it if it says so."""
    placed, year, last = [], 0.0, dict[str, tuple[float, float]]()
    for each in sorted(told, key=lambda each: each.at):
        period, when = each.period, each.note.when
        known = period.start or (period.end and period.end - 0.5) or (when and when.year)
        place = (float(known or year), float(each.at))
        if period.kind == "home" and _BORN.search(period.clause):
            place = (born.year if born else 0, each.at - 1e6)
        elif not period.start and period.kind in last and _EARLIER.match(each.note.told):
            place = (last[period.kind][0], last[period.kind][1] - 0.5)
        else:
            year = known or year
        last[period.kind] = place
        placed.append((place, period))
    return [period for _, period in sorted(placed, key=lambda each: each[0])]
