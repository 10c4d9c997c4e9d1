"""A transcript as someone checks it before a build, and what they change in it."""

import re
from bisect import bisect_right
from collections.abc import Callable, Mapping
from dataclasses import dataclass, field, replace
from pathlib import Path
from typing import NamedTuple

from thinkpersona.english import words
from thinkpersona.errors import InputError
from thinkpersona.graph.schema import Span
from thinkpersona.graph_builder import passages
from thinkpersona.graph_builder.transcript import Transcript, Turn

_SAMPLE = 160  # characters
_PARAGRAPH = re.compile(r"\S.*(?:\n.*\S.*)*")
_LINE = re.compile(r"\S.*")


@dataclass(frozen=True, kw_only=True)
class Choices:
    """Turns go by their index. The speaker None has the turns that bear no label."""

    narrator: str | None  # as the speakers are called after the changes
    given: Mapping[int, str | None] = field(default_factory=dict)
    left_out: frozenset[int] = frozenset()

    @property
    def label(self) -> str | None:
        return _label(self.narrator)


class Reviewed(NamedTuple):
    transcript: Transcript
    label: str | None  # the narrator's turns bear it
    name: str


# Is given each new file as it was read, which for a recording is not at all. None leaves it be.
Reviewer = Callable[[Path, Transcript], Reviewed | None]


class Sample(NamedTuple):
    speaker: str | None
    share: float  # of all that is said
    text: str
    turn: int


def offered(transcript: Transcript) -> Transcript:
    """With the turns that a build would go by. Prose is offered a paragraph at a time."""
    if transcript.speakers:
        return transcript
    if transcript.cues:
        return passages.with_questions_apart(transcript)
    if len(transcript.turns) != 1:
        return transcript
    text, whole = transcript.text, transcript.turns[0]
    found = list(_PARAGRAPH.finditer(text, *whole.span))
    parts = found if len(found) > 1 else _LINE.finditer(text, *whole.span)
    return replace(transcript, turns=tuple(replace(whole, span=Span(*p.span())) for p in parts))


def reviewed(transcript: Transcript, choices: Choices, name: str) -> Reviewed:
    """`choices` count the turns as they were offered."""
    changed = applied(offered(transcript), choices)
    if len(transcript.turns) == 1:
        turns: list[Turn] = []
        for index, turn in enumerate(changed.turns):
            kept = not {index - 1, index} & choices.left_out
            if turns and kept and turns[-1].speaker == turn.speaker:
                turn = replace(turns[-1], span=Span(turns.pop().span.start, turn.span.end))
            turns.append(turn)
        changed = replace(changed, turns=tuple(turns))
    return Reviewed(changed, choices.label, called(name))


def applied(transcript: Transcript, choices: Choices) -> Transcript:
    """The text stays as it is, since citations count its characters."""
    known = range(len(transcript.turns))
    if not all(index in known for index in (*choices.given, *choices.left_out)):
        raise InputError("The review names a turn that the file lacks. Open the review again.")
    turns = tuple(
        replace(turn, speaker=_label(choices.given.get(index, turn.speaker)))
        for index, turn in enumerate(transcript.turns)
    )
    # A turn that is left out stays in its place, so that no answer follows the wrong question.
    out = [part for index in choices.left_out for part in transcript.parts(turns[index])]
    claims = tuple(c for c in transcript.claims if _is_told(c[0].start, turns, choices))
    notes = tuple(sorted([*transcript.notes, *out]))
    return replace(transcript, turns=turns, notes=notes, claims=claims)


def called(name: str) -> str:
    plain = words.one_line(name.replace("\0", "").encode(errors="replace").decode())
    if not plain:
        raise InputError("The name is empty. Give a name such as 'Rosa Vale'.")
    return plain


def samples(transcript: Transcript) -> list[Sample]:
    """The opening of each speaker's longest turn, to know them by."""
    said = [transcript.said(turn) for turn in transcript.turns]
    indices: dict[str | None, list[int]] = {}
    for index, turn in enumerate(transcript.turns):
        if said[index]:
            indices.setdefault(turn.speaker, []).append(index)
    found, total = [], sum(map(len, said))
    for speaker, own in indices.items():
        longest = max(own, key=lambda index: len(said[index]))
        text = said[longest]
        text = text if len(text) <= _SAMPLE else f"{text[:_SAMPLE].rsplit(' ', 1)[0]} …"
        found.append(Sample(speaker, sum(len(said[index]) for index in own) / total, text, longest))
    return found


def voices(transcript: Transcript) -> str:
    """A line on each speaker of a recording."""
    return "\n".join(
        f"{s.speaker or 'One voice'} ({s.share:.0%} of the talk), "
        f"at {transcript.turns[s.turn].time}: “{s.text}”"
        for s in samples(transcript)
    )


def _label(speaker: str | None) -> str | None:
    return None if speaker is None else called(speaker)


def _is_told(at: int, turns: tuple[Turn, ...], choices: Choices) -> bool:
    index = bisect_right(turns, at, key=lambda turn: turn.span.start) - 1
    return index not in choices.left_out and turns[index].speaker == choices.label
