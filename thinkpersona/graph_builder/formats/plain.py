"""Text and Markdown: a dialogue, a profile, or prose. The offsets are the file's own."""

import re
from collections import Counter

from thinkpersona.english import words
from thinkpersona.graph.schema import Span
from thinkpersona.graph_builder.formats import books, labels, pages
from thinkpersona.graph_builder.speakers import ANSWERERS, ASKERS
from thinkpersona.graph_builder.transcript import Transcript, Turn, clock

# The fields of an archive's cover sheet look like speakers' labels.
_FIELD = re.compile(
    r"\b(?:date|title|place|location|address|occupation|writer|revisers?|written|edited|words|names?"
    r"|interviewed|transcrib\w+|transcript|duration|length|project|collection|notes?|source"
    r"|keywords|summary|abstract|topic|age|birth|born|copyright|chapter|part|tape|speakers"
    r"|participants|attendees|present|recorded|author|language|time)\b",
    re.IGNORECASE,
)
_NAMED = re.compile(
    r"^[^\n:]{0,12}\b(?:person interviewed|name of person|interviewee|narrator|respondent)"
    r"[ \t*]*[:\t][ \t*]*(?P<name>(?-i:[^\W\d_a-z])[\w.'’ -]{1,48}?)[ \t]*(?:[(,].*)?$",
    re.IGNORECASE | re.MULTILINE,
)
_PROFILE = re.compile(r"^\W*(?:full |character )?name\W*:[ \t*]*(\S.{0,48}?)\s*$", re.I | re.M)
_HEADING = re.compile(r"^#{1,6} .*$|^[-=*_]{3,}[ \t]*$", re.MULTILINE)
_COVER_SHEET_CHARACTERS = 3000


def read(text: str) -> Transcript:
    if books.is_gutenberg(text):
        return books.read(text)
    notes = pages.furniture(text)
    bare = pages.blanked(text, notes)
    found = labels.find(bare)
    if profile := _profile(text, found):
        return profile
    ends = [label.start for label in found[1:]] + [len(text)]
    turns = [
        Turn(
            speaker=label.name,
            span=Span(label.end, label.end + len(bare[label.end : end].rstrip())),
            time=label.time,
        )
        for label, end in zip(found, ends, strict=False)
    ]
    turns = _without_cover_sheet(bare, turns)
    if not _is_dialogue(bare, turns):
        turns = [Turn(speaker=None, span=Span(_body(bare), len(text)))]
        if books.chapters(text, turns[0].span):
            return books.read(text, tuple(notes))
    named = _NAMED.search(text[: turns[0].span.start].rpartition("\n")[0])
    return Transcript(
        text=text,
        turns=tuple(turns),
        named=named["name"] if named else None,
        notes=tuple(sorted(notes + [Span(*m.span()) for m in _HEADING.finditer(bare)])),
        cues=tuple((m.start(), t) for m in labels.STAMP.finditer(bare) if (t := clock(m.group()))),
    )


def _profile(text: str, found: list[labels.Label]) -> Transcript | None:
    """A few lines such as "Name: Rosa" and "Likes: rowing", in which nobody asks anything."""
    names = [words.fold(label.name) for label in found]
    once = len(set(names)) == len(names) and not set(names) & (ASKERS | ANSWERERS)
    named = _PROFILE.search(text[:300])
    if not named or not once or re.search(r"\?\s*$", text, re.MULTILINE) or len(text) > 4000:
        return None
    turn = Turn(speaker=None, span=Span(0, len(text)))
    return Transcript(text=text, turns=(turn,), format="profile", named=named[1])


def _without_cover_sheet(text: str, turns: list[Turn]) -> list[Turn]:
    counts = Counter(turn.speaker for turn in turns)
    for index, turn in enumerate(turns):
        label, line = turn.speaker or "", turn.span.of(text).partition("\n")[0].strip()
        is_role = words.fold(label) in ASKERS | ANSWERERS
        name = re.split("[(,]", line)[0]
        is_name = all(part[0].isupper() for part in name.split()) and line[-1:] not in ".?!"
        # "Q: Name" is a question, and "A: Cork" the answer to the turn before.
        is_field = (_FIELD.search(label) and counts[label] < 3) or (
            is_name and len(label) > 1 and (is_role or counts[label] == 1)
        )
        if not is_field:
            return turns[index:]
    return []


def _is_dialogue(text: str, turns: list[Turn]) -> bool:
    """A stray "Dear Sir:" must not turn a memoir into that speaker's turn."""
    if not turns:
        return False
    repeats = len(turns) - len({turn.speaker for turn in turns})
    opens_the_file = len(text[: turns[0].span.start].split()) <= 8 + len(text.split()) // 10
    names = {words.fold(turn.speaker or "") for turn in turns}
    roles = bool(names & ASKERS) and (opens_the_file or len(turns) - repeats == 2)
    asking = sum("?" in turn.span.of(text)[-200:] for turn in turns[:-1])
    starts_labelled = "\n" not in text[: turns[0].span.start].strip()
    timed = all(turn.time for turn in turns) and len(turns) > 1
    takes_turns = len(names) > 1 and (repeats >= 2 or (asking > 0 and repeats > 0))
    opens = opens_the_file and (repeats > 0 or asking > 0)
    return starts_labelled or roles or timed or repeats >= 10 or takes_turns or opens


def _body(text: str) -> int:
    """Where prose starts, after a cover sheet of short lines that are no sentences."""
    lines = text[:_COVER_SHEET_CHARACTERS].split("\n")
    for index, line in enumerate(lines):
        lower = sum(part.islower() for part in line.split())
        is_field = _FIELD.search(re.split("[:\t]", line)[0]) and re.search("[:\t]", line[:40])
        if lower >= 4 and not is_field:
            cover = lines[:index]
            is_cover = sum(1 for seen in cover if _FIELD.search(seen)) >= 2 or _NAMED.search(
                "\n".join(cover)
            )
            return sum(len(seen) + 1 for seen in cover) if is_cover else 0
    return 0
