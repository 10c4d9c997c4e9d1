"""A transcript as someone checks it before a build, and what they change in it."""

from collections.abc import Callable
from pathlib import Path
from typing import NamedTuple

from thinkpersona.graph_builder import passages
from thinkpersona.graph_builder.transcript import Transcript

_SAMPLE = 160  # characters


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
    """With the turns that a build would go by."""
    if transcript.cues and not transcript.speakers:
        return passages.with_questions_apart(transcript)
    return transcript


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
