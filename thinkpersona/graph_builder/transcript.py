"""A file as it was read, whatever its format: its text, and who speaks where in it."""

import re
from bisect import bisect_left, bisect_right
from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from typing import NamedTuple

from thinkpersona.english import words
from thinkpersona.errors import InputError
from thinkpersona.graph.schema import Claim, Span

_CLOCK = re.compile(r"(?:(\d{1,3}):)?(\d{1,3}):(\d\d?)(?:[.,;:]\d+)?")
_UNLABELLED_TURN = 400  # characters, after which the next sentence opens a new turn


class WhoseError(InputError):
    """A sound file that can't be read until it is known whose it is."""

    def __init__(self, message: str, format: str, people: list[str]) -> None:
        super().__init__(message)
        self.format, self.people = format, people


@dataclass(frozen=True, kw_only=True)
class Turn:
    speaker: str | None
    span: Span
    time: str | None = None


class Omission(NamedTuple):
    """Words of a file that are in nobody's turn."""

    why: str  # what they are: "cover sheet", "page header", "system line"
    text: str
    span: Span | None = None  # None where the transcript's text doesn't hold them


@dataclass(frozen=True, kw_only=True)
class Transcript:
    """Citations count the characters of `text`. Each tuple is in the order of its offsets."""

    text: str
    turns: tuple[Turn, ...]
    format: str = "text"
    named: str | None = None  # the narrator, as the file itself names them
    notes: tuple[Span, ...] = ()  # within turns, yet nobody's speech: page headers and the like
    cues: tuple[tuple[int, str], ...] = ()
    chapters: tuple[int, ...] = ()
    pages: tuple[int, ...] = ()
    claims: tuple[tuple[Span, Claim], ...] = ()  # facts that the file brings ready-made
    warnings: tuple[str, ...] = ()
    left_out: tuple[Omission, ...] = ()
    doubt: str | None = None  # why unlabelled text seems to hold more than one speaker

    @property
    def speakers(self) -> list[str]:
        return list(dict.fromkeys(turn.speaker for turn in self.turns if turn.speaker))

    def parts(self, turn: Turn) -> Iterator[Span]:
        """A turn without the notes in it."""
        start, end = turn.span
        first = bisect_right(self.notes, start, key=lambda note: note.end)
        for note in self.notes[first : bisect_left(self.notes, end, key=lambda n: n.start)]:
            if start < note.start:
                yield Span(start, note.start)
            start = note.end
        if start < end:
            yield Span(start, end)

    def said(self, turn: Turn) -> str:
        return words.spoken(" ".join(part.of(self.text) for part in self.parts(turn)))


class Line(NamedTuple):
    """A cue, a row or a message. Without a speaker, it continues the one before."""

    speaker: str | None
    text: str
    time: str | None = None


def assemble(lines: Iterable[Line], format: str) -> Transcript:
    """Write the lines out as a plain transcript, so that a sentence split across them is whole."""
    groups: list[tuple[str | None, list[Line]]] = []
    size = 0
    for line in lines:
        if not (text := line.text.replace("\0", "").strip()):
            continue
        current = groups[-1][0] if groups else None
        speaker = words.one_line((line.speaker or "").replace("\0", "")).strip(":：* ") or current
        long = not speaker and size > _UNLABELLED_TURN and groups[-1][1][-1].text[-1] in ".?!"
        if not groups or speaker != current or long:
            groups.append((speaker, []))
            size = 0
        groups[-1][1].append(line._replace(text=text))
        size += len(text)

    pieces: list[str] = []
    turns, cues, at = [], [], 0
    for speaker, group in groups:
        time = group[0].time
        pieces.append((f"[{time}] " if time else "") + (f"{speaker}: " if speaker else ""))
        start = at = at + len(pieces[-1])
        for line in group:
            if line.time:
                cues.append((at, line.time))
            pieces.append(f"{line.text} ")
            at += len(pieces[-1])
        turns.append(Turn(speaker=speaker, span=Span(start, at - 1), time=time))
        pieces[-1] = f"{pieces[-1][:-1]}\n\n"
        at += 1
    return Transcript(text="".join(pieces), turns=tuple(turns), format=format, cues=tuple(cues))


def clock(time: str | float | None) -> str | None:
    """Seconds, or a time as any tool writes it, as HH:MM:SS."""
    if isinstance(time, str):
        if not (match := _CLOCK.search(time)):
            return None
        hours, minutes, seconds = (int(part or 0) for part in match.groups())
        time = 3600 * hours + 60 * minutes + seconds
    if time is None or not 0 <= time < 10**7:
        return None
    return f"{int(time) // 3600:02}:{int(time) // 60 % 60:02}:{int(time) % 60:02}"
