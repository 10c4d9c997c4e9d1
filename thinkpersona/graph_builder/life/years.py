"""When each sentence happened: as said, as worked out from others, or by one nearby."""

import re
from collections import Counter
from collections.abc import Iterator, Sequence

from thinkpersona.english import dates, kinship, names, verbs, words
from thinkpersona.graph.life import When
from thinkpersona.graph_builder.life.notes import Note

_REACH = 4  # sentences, over which "two years later" finds its year
_NEAR = 8  # sentences, over which a year holds outside its story
_LONGEST_LIFE = 105
_SAME_TIME = re.compile(r"\b[Tt]hat (?:same )?(?:year|spring|summer|fall|autumn|winter|month)\b")
_SAME_EVENT = 0.75
_MY_BIRTH = re.compile(
    r"\bI(?: was| were|['’]m| am)?(?: \w+ly)? born(?:ed)?\b|^(?:Well, )?Born\b|\bgave birth to me\b"
    r"|\b[Mm]y (?:date of birth|birth ?da(?:y|te))\b"
)
_BORN_BEFORE = re.compile(r"\b(?:before|after|until|when|since|time|year) $")
_ASKS_BIRTH = re.compile(
    r"\byou (?:were )?born\b|\byour (?:date of birth|birth ?da)", re.IGNORECASE
)
_A_BIRTH = re.compile(r"\b(?:born|birth)\b", re.IGNORECASE)
_DATES_THE_LAST = re.compile(
    r"\W*(?:and |so |I think )?(?:that|this|it) (?:was|happened|would(?: have been| be)) "
    r"(?:(?:back|in|about|around|probably|the|of|late|early|spring|summer|fall|autumn|winter"
    r"|(?-i:[A-Z])\w+),? )*['’]?\d",
    re.I,
)
_MOVES_ON = re.compile(
    r"\b(?:later|years|eventually|now(?!,)|nowadays|today|ago|since|earlier|childhood"
    r"|when I was|as a (?:child|boy|girl|kid))\b",
    re.IGNORECASE,
)


def date(notes: Sequence[Note], stories: Sequence[Sequence[Note]]) -> When | None:
    """Sets each note's `when` and `age`. Returns the birth."""
    for note in (note for note in notes if note.voice != "aside"):
        text = _as_corrected(note)
        if said := dates.years(text, note.source.recorded):
            best = next((year for year in said if not year.describes), said[0])
            note.when = When(year=best.year, how="said")
        if note.is_own:
            note.age = dates.age(text, own=not note.about and not kinship.family(text))
    born = _born(notes)
    for at, note in enumerate(notes):
        if note.when is None and note.is_own:
            note.when = _worked_out(notes, at, born)
    _spread(notes, {story[0] for story in stories})
    return born


def _as_corrected(note: Note) -> str:
    """A user's edit of its numbers goes before what was said."""
    if note.overruled & words.numbers(note.told) or any(
        words.numbers(strike.old) - words.numbers(strike.new) for strike in note.strikes
    ):
        return " ".join(strike.new for strike in note.strikes)
    return note.told


def _born(notes: Sequence[Note]) -> When | None:
    """Tellings that disagree give none, unless most agree."""
    for found, spread in ((list(_births(notes)), 0), (list(_reckoned(notes)), 1)):
        counts = Counter(each.year for each in found)
        for each in found:
            agreeing = sum(n for year, n in counts.items() if abs(year - each.year) <= spread)
            if 2 * agreeing > len(found):
                return each
    return None


def _births(notes: Sequence[Note]) -> Iterator[When]:
    opening = next((note for note in notes if note.voice != "aside"), None)
    for note, following in zip(notes, [*notes[1:], None], strict=True):
        text, recorded = _as_corrected(note), note.source.recorded
        match = _MY_BIRTH.search(text) if note.is_own else None
        if match and _BORN_BEFORE.search(text[: match.start()]):
            continue
        asked = note.asked and _ASKS_BIRTH.search(note.question) and not note.about
        # A writer opens with the birth of the one whose life it is.
        written = note is opening and note.voice == "written" and _A_BIRTH.search(text)
        if not (match or written or (asked and not any(map(verbs.is_past, words.tokens(text))))):
            continue
        said = dates.years(text, recorded)
        after = [year for year in said if match and year.at >= match.start()]
        if said:
            year = (after or said)[0]
            between = text[match.end() : year.at] if match else ""
            if not re.search(r"\b(?:I|we|until|moved|came|went|lived|left)\b", between):
                yield When(year=year.year, how="said", basis=(note.cited,))
        elif (shift := dates.shift(text)) and shift.origin == "now" and recorded:
            yield When(year=recorded + shift.years, how="worked out", basis=(note.cited,))
        elif following and following.when and _is_only_a_date(following):
            yield When(year=following.when.year, how="said", basis=(note.cited, following.cited))


def _is_only_a_date(note: Note) -> bool:
    said = (w for w in words.tokens(note.told) if w not in words.FUNCTION_WORDS | names.CALENDAR)
    bare = all(word[0].isdigit() for word in said) and not re.search(r"\b[Ss]?[Hh]e\b", note.told)
    return not note.adrift and bool(_DATES_THE_LAST.match(note.told) or bare)


def _reckoned(notes: Sequence[Note]) -> Iterator[When]:
    for note in (note for note in notes if note.is_own and not note.frame):
        recorded, now = note.source.recorded, dates.age_now(_as_corrected(note))
        if now and recorded:
            yield When(year=recorded - now, how="worked out", basis=(note.cited,))
        elif note.when and note.age is not None and len(dates.years(note.told, recorded)) == 1:
            yield When(year=note.when.year - note.age, how="worked out", basis=(note.cited,))


def _worked_out(notes: Sequence[Note], at: int, born: When | None) -> When | None:
    note, recorded = notes[at], notes[at].source.recorded
    if born and note.age is not None:
        return When(year=born.year + note.age, how="worked out", basis=born.basis)
    shift = dates.shift(_as_corrected(note))
    if shift is None:
        return None
    if shift.origin == "now":
        return When(year=recorded + shift.years, how="worked out") if recorded else None
    origin = _event(notes, shift.event) if shift.event else _last_dated(notes, at)
    if origin is None or origin.when is None:
        return None
    year = origin.when.year + shift.years
    basis = tuple(dict.fromkeys((origin.cited, *origin.when.basis)))
    return None if year > (recorded or year) else When(year=year, how="worked out", basis=basis)


def _event(notes: Sequence[Note], event: str) -> Note | None:
    dated = [note for note in notes if note.when and note.is_own and words.content(event)]
    same = [note for note in dated if words.coverage(event, note.told) >= _SAME_EVENT]
    return same[0] if len({note.when.year for note in same if note.when}) == 1 else None


def _last_dated(notes: Sequence[Note], at: int) -> Note | None:
    for n in range(at - 1, max(at - _REACH, 0) - 1, -1):
        note = notes[n]
        if notes[n + 1].adrift:
            break
        if note.when:
            return note if len(dates.years(note.told, note.source.recorded)) < 2 else None
        if note.age is not None or _MOVES_ON.search(note.told):
            break
    return None


def _sets_the_time(note: Note, said: Sequence[dates.Year]) -> bool:
    """Whether the story is now in its year. "The 1973 fire" and "until 2017" only mention one."""
    earliest = (note.source.recorded or 0) - _LONGEST_LIFE
    ends = dates.only_ends(note.told, said[0])
    return not ends and said[-1].year > earliest and not all(year.describes for year in said)


def _spread(notes: Sequence[Note], openings: set[Note]) -> None:
    """A year holds for the sentences after it, until the story moves on."""
    anchor: When | None = None
    about, since, crossed, months = "", 0, False, set[str]()
    for note, following in zip(notes, [*notes[1:], None], strict=True):
        since, crossed = since + 1, crossed or note in openings
        if months & dates.months(note.told) or _SAME_TIME.search(note.told):
            since, crossed = 0, False
        if note.adrift or (crossed and (since > _NEAR or note.opens_turn)):
            anchor = None
        said = dates.years(note.told, note.source.recorded)
        asked = dates.years(note.question, note.source.recorded)
        if said and not _sets_the_time(note, said):
            anchor = anchor if all(year.describes for year in said) else None
        elif note.when and note.is_own:
            year = (
                said[-1].year
                if note.when.how == "said" and said and not note.strikes
                else note.when.year
            )
            anchor = When(year=year, how="near", basis=(note.cited, *note.when.basis))
            about, since, crossed, months = note.about, 0, False, dates.months(note.told)
        elif note.when is None and note.is_own:
            if _MOVES_ON.search(note.told) or note.age is not None:
                anchor = None
            elif note.asked and len(asked) == 1 and not asked[0].describes:
                anchor = When(year=asked[0].year, how="near", basis=(note.asked,))
                about, since, crossed = "", 0, False
            if (
                following
                and following.when
                and not following.opens_turn
                and _is_only_a_date(following)
            ):
                basis = (following.cited, *following.when.basis)
                note.when = When(year=following.when.year, how="worked out", basis=basis)
            elif about in ("", note.about):
                note.when = anchor
