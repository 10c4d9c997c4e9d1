"""Speakers' labels. A label is whatever recurs in the label's place.

The place in which most names recur is the file's layout, and those names are its speakers, whatever
they look like. Looks count only for a name that doesn't recur, and such a guess is marked.
"""

import re
from collections import Counter, defaultdict
from dataclasses import dataclass
from itertools import pairwise
from typing import NamedTuple

from thinkpersona.graph_builder.formats import places, stamps
from thinkpersona.graph_builder.formats.places import Place, Row, Split

ANSWER = "Answer"  # the speaker of what follows a labelled question
ASKER = "Interviewer"  # and of a question that has no label
UNKNOWN = "Unknown speaker"
_MOST_WARNINGS = 5
GUESSES = {
    ANSWER: "Only the questions have labels, so what follows each is taken as its answer.",
    UNKNOWN: f"Some lines name no speaker. They are given to '{UNKNOWN}'.",
    ASKER: "Some questions have no label. Each is taken as the interviewer's, with its paragraph.",
}
_PARTICLES = {"de", "del", "della", "di", "da", "van", "von", "der", "la", "le", "bin", "al"}
_CLAUSE = re.compile(
    r"\b(?:i|he|she|we|they|you|it|is|was|were|are|said|says|asked|told|wrote|this|that|these)\b"
    r"|[\"“”?!;]|[a-z]{4}\. ",
    re.IGNORECASE,
)
_INTERJECTION = re.compile(r"yes|yeah|no|well|oh|ok|okay|right|so|and|but|u[hm]|m+-?h?m+", re.I)
_REMARK = re.compile(r"(.*\S)\s*\(([^()]*)\)")
_AFTER = re.compile(rf"\s*(?:(?:{stamps.ENCLOSED.pattern})(?::|{stamps.GAP}*)\s*)?", re.MULTILINE)
_CLOSED = re.compile(r"[.?!…:。？！\])\"”’*—-]\s*$")


class Label(NamedTuple):
    name: str
    start: int
    end: int
    time: str | None = None
    place: Place = Place(":", "N")
    guessed: bool = False


class Labels(NamedTuple):
    found: list[Label]
    passed_over: list[Label]  # taken as speech, though they may be labels


@dataclass(frozen=True, kw_only=True)
class _Layout:
    place: Place | None
    speakers: frozenset[str]
    pairs: Counter[tuple[str, Place]]  # names in the other places
    capitalised: bool  # whether turns open with a capital letter
    unbroken: bool  # whether every paragraph opens with a label


def find(text: str, *, cues: bool = False) -> Labels:
    """In `cues`, each paragraph is a cue or a row, and holds its own label."""
    rows = places.rows(text)
    if cues:
        rows = [
            row._replace(splits=tuple(s for s in row.splits if s.place.separator or not last))
            for row, last in zip(rows, [*(r.apart for r in rows[1:]), True], strict=False)
        ]
    layout = _layout(text, rows)
    found: list[Label] = []
    passed_over: list[Label] = []
    for index, row in enumerate(rows):
        awaited = bool(found) and found[-1].end >= row.start  # a label's speech starts here
        known = next((s for s in row.splits if _is_known(s, layout)), None)
        split = known or _stranger(row, layout)
        if not split:
            continue
        if awaited and not known and not (found[-1].place.separator and is_name(split.name)):
            continue
        verdict = "label" if known else _judge(text, rows, index, split, layout)
        if verdict == "unsure":
            passed_over.append(Label(split.name, row.start, split.end))
        elif verdict != "speech":
            label = _label(text, rows, index, split, found[-1].end if found else 0)
            label = label._replace(guessed=verdict == "guess")
            if awaited and _bare(found[-1].name) == _bare(label.name):  # Teams gives it twice.
                first = found.pop()
                label = label._replace(start=first.start, time=label.time or first.time)
            elif awaited:
                found[-1] = found[-1]._replace(end=label.start)
            found.append(label)
    return Labels(_without_remarks(found), passed_over)


def warnings(found: list[Label], passed_over: list[Label]) -> list[str]:
    """What a reader should check, where the file's structure didn't settle it."""
    names = {label.name for label in found}
    guessed = [x.name for x in found if x.guessed and (len(names) > 2 or x.name in GUESSES)]
    said = [
        GUESSES.get(name)
        or f"'{name}' is taken as a speaker, though it may be part of the turn before."
        for name in dict.fromkeys(guessed)
    ] + [
        f"'{name}' is taken as speech. If it is a speaker, label that turn as the others are."
        for name in dict.fromkeys(label.name for label in passed_over)
    ]
    more = [f"{len(said) - _MOST_WARNINGS} more labels are as doubtful."]
    return said[:_MOST_WARNINGS] + more * (len(said) > _MOST_WARNINGS)


def is_name(text: str) -> bool:
    parts = _bare(text).split()
    capitals = all(part[0].isalnum() and not part[0].islower() for part in set(parts) - _PARTICLES)
    return 0 < len(parts) <= 5 and capitals and parts[0][0].isalpha() and not _is_clause(text)


def _layout(text: str, rows: list[Row]) -> _Layout:
    seen: dict[Place, list[tuple[int, Split]]] = defaultdict(list)
    for index, row in enumerate(rows):
        for split in row.splits:
            seen[split.place].append((index, split))
    candidates = {place: _speakers(text, rows, place, used) for place, used in seen.items()}

    def rank(place: Place) -> tuple[int, bool, bool, bool]:
        turns = sum(_bare(split.name) in candidates[place] for _, split in seen[place])
        return turns, place.separator == ":", place.timed, not place.separator

    best = max((place for place in candidates if candidates[place]), key=rank, default=None)
    speakers = candidates[best] if best else frozenset()
    turns = {index: s for index, s in (seen[best] if best else ()) if _bare(s.name) in speakers}
    lowercase = sum(_opens_small(text, split) for split in turns.values())
    others = [r for n, r in enumerate(rows) if n not in turns and n > min(turns, default=0)]
    return _Layout(
        place=best,
        speakers=speakers,
        pairs=Counter((_bare(s.name), s.place) for row in others for s in row.splits),
        capitalised=lowercase * 10 <= len(turns),
        unbroken=all(row.splits for row in others),
    )


def _speakers(
    text: str, rows: list[Row], place: Place, used: list[tuple[int, Split]]
) -> frozenset[str]:
    """Those who take turns in a place; nobody, if it is no label's place."""
    counts = Counter(_bare(split.name) for _, split in used)
    if not place.separator:  # A label has speech under it, and not another label.
        recurring = {index for index, split in used if counts[_bare(split.name)] > 1}
        used = [(n, split) for n, split in used if n + 1 not in recurring and n + 1 < len(rows)]
    elif place.separator == ":" and not place.timed:
        bare = {n + 1 for n, split in used if split.end >= rows[n].end}
        used = [(n, s) for n, s in used if is_name(s.name) or not (n in bare or _wraps(rows, n))]
    names = [_bare(split.name) for _, split in used]
    counts, dense = Counter(names), len(used) * 3 >= len(rows)
    speakers = frozenset(
        name
        for name, count in counts.items()
        if count > 1 and not _INTERJECTION.fullmatch(name)
        if not _is_clause(name) or (dense and count * 5 > len(used))
    )
    asking = sum("?" in text[a.end : b.end][-300:] for (_, a), (_, b) in pairwise(used))
    asks = asking * 7 > len(used)
    if not speakers:  # Too short for anything to recur, so every line must be part of it.
        whole = len(used) * (1 if place.separator else 2) == len(rows) and asks
        named = place.timed and len(used) > 1 and all(map(is_name, names))
        marked = place.timed or place.separator == ":"
        return frozenset(names if named or (whole and marked) or names == ["Q", "A"] else ())
    if place.separator == ":":
        usual = {name for name in speakers if len(counts) > 1 and counts[name] * 10 >= len(used)}
        return frozenset(n for n in speakers if place.timed or is_name(n) or n in usual or dense)
    if sum(counts[name] for name in speakers) < 0.6 * len(used):
        return frozenset()
    changes = sum(a != b for a, b in pairwise(name for name in names if name in speakers))
    spread = len(text) - used[-1][1].end < max(1000, 0.8 * len(text))
    brief = len(used) == 3 and names[0] == names[2] and asks and dense
    takes_turns = changes > 1 and spread and (asks or len(speakers) < 4)
    return frozenset(names) if brief else speakers if place.timed or takes_turns else frozenset()


def _is_known(split: Split, layout: _Layout) -> bool:
    """Whether one of the speakers stands where a label can."""
    name, place = _bare(split.name), split.place
    if name not in layout.speakers or not layout.place:
        return False
    if layout.place.dated:
        return place.dated and place.separator == layout.place.separator
    plain = place.separator == ":" or (not place.separator and len(name) > 1)
    return plain or place.timed or place == layout.place or layout.pairs[name, place] > 2


def _stranger(row: Row, layout: _Layout) -> Split | None:
    """What may be a label, although it doesn't recur in the label's place."""
    for split in row.splits:
        if split.place == layout.place:
            return split
    if layout.place and layout.place.dated:
        return next((s for s in row.splits if s.place.dated and s.place.separator == ":"), None)
    likely = (
        split
        for split in row.splits
        if split.place.separator == ":"
        or (split.name == _bare(split.name) in layout.speakers and len(split.name) > 1)
        or (split.place.timed and not split.place.separator and layout.place)
    )
    return next(likely, None)


def _judge(text: str, rows: list[Row], index: int, split: Split, layout: _Layout) -> str:
    """ "label", "guess" (a label, perhaps wrongly), "unsure" (speech, likewise) or "speech"."""
    name, place, usual = split.name, split.place, split.place == layout.place
    colon = place.separator == ":"
    if not layout.place:
        return "label" if colon and is_name(name) else "speech"
    if _bare(name) in layout.speakers:
        return "unsure"
    if "[N" in place.frame or "(N" in place.frame:
        if not colon and not place.timed and name.islower():  # It may be a sound.
            return "guess" if usual and not _opens_small(text, split) else "speech"
        if usual:
            return "label"
    if place.dated:  # A notice may quote a colon: 'Ann changed the subject to "Re: tea"'
        return "speech" if re.search(r'\s["“][^"”]*$', name) else "label"
    if usual and place.timed and not _is_clause(name):
        return "label"
    if _is_clause(name) or (not is_name(name) and _wraps(rows, index) and not layout.unbroken):
        return "unsure" if usual and (layout.unbroken or place.timed) else "speech"
    if not place.separator:
        below = rows[index + 1].splits if index + 1 < len(rows) else None
        heads = below is not None and not any(_is_known(s, layout) for s in below)
        return "guess" if heads and (place.timed or not _wraps(rows, index)) else "speech"
    full = is_name(name) and (len(name.split()) > 1 or name.isupper())
    if not full and layout.capitalised and _opens_small(text, split):
        return "unsure" if usual else "speech"
    if not usual and not is_name(name):
        return "unsure" if len(name.split()) < 5 else "speech"
    return "label" if full and (colon or place.timed) else "guess"


def _label(text: str, rows: list[Row], index: int, split: Split, floor: int) -> Label:
    """With the time on the line above or below, and the initials that stand for a portrait."""
    start = rows[index].start
    initials = {"".join(part[0] for part in _bare(split.name).split()[::way]) for way in (1, -1)}
    for above in reversed(rows[max(0, index - 2) : index]):
        portrait = not split.place.separator and above.text.strip() in (*initials, split.name)
        if above.start < floor or not (portrait or stamps.fills(above.text)):
            break
        start = above.start
    end = split.end
    for below in rows[index + 1 : index + 2]:
        ends_line = not text[end : rows[index].end].strip()
        if ends_line and not split.place.timed and stamps.fills(below.text):
            end = below.end
    end = after.end() if (after := _AFTER.match(text, end)) else end
    time = stamps.time(text[rows[index].start : end]) or stamps.time(text[start:end])
    return Label(split.name, start, end, time, split.place)


def _without_remarks(found: list[Label]) -> list[Label]:
    """ "Rosa (laughing)" is Rosa, and so is the "R" of "Rosa (R)". "iPhone (2)" may be another."""
    names = [label.name for label in found]
    counts = Counter(names)
    variants = Counter(map(_bare, counts))
    meeting = {
        name for a, b in pairwise(names) if a != b and _bare(a) == _bare(b) for name in (a, b)
    }
    called = {}
    for name in counts:
        if remark := _REMARK.fullmatch(name):
            manner = remark[2][:1].islower() or remark[2].lower().startswith("cont")
            other = variants[remark[1]] > 1 and not manner and (counts[name] > 1 or name in meeting)
            called[name] = name if other else remark[1]
            if remark[2] in counts and len(remark[2]) < 4:
                called[remark[2]] = called[name]
    return [label._replace(name=called.get(label.name, label.name)) for label in found]


def _bare(name: str) -> str:
    return remark[1] if name.endswith(")") and (remark := _REMARK.fullmatch(name)) else name


def _is_clause(name: str) -> bool:
    parts = _bare(name).split()
    if all(not part[0].islower() for part in parts):
        return len(parts) > 8 or bool(re.search(r"[?!;]|^[\"“]", name))
    return len(parts) > 6 or (len(parts) > 1 and _CLAUSE.search(" ".join(parts)) is not None)


def _opens_small(text: str, split: Split) -> bool:
    return text[split.end : split.end + 20].lstrip()[:1].islower()


def _wraps(rows: list[Row], index: int) -> bool:
    """Whether a line seems to go on with the sentence above it."""
    above = rows[index - 1]
    labelled = any(split.place.separator == ":" for split in above.splits) and len(above.text) < 50
    closed = _CLOSED.search(above.text[-20:]) or stamps.fills(above.text)
    return not rows[index].apart and not labelled and not closed
