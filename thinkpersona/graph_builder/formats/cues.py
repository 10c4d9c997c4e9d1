"""Cues, rows and segments to turns. Their speakers may be given, written in, or only marked."""

import re
from bisect import bisect_left
from collections.abc import Iterator
from dataclasses import replace
from itertools import pairwise

from thinkpersona.english import words
from thinkpersona.graph_builder import dialogue
from thinkpersona.graph_builder.formats import asides, labels
from thinkpersona.graph_builder.formats.labels import ANSWER, ASKER, UNKNOWN, Label
from thinkpersona.graph_builder.formats.matter import CREDIT
from thinkpersona.graph_builder.transcript import Line, Omission, Transcript, assemble

# Captioners mark a change of speaker so, and may name them in brackets.
_CHANGE = re.compile(
    r"(?:(?<!\S)>>+|^[-–](?=[^\S\n]*(?:[^\W\d_a-z]|[¿¡\[])))[^\S\n]*"
    r"(?:\[([^\[\]\n]{1,40})\]:? *)?",
    re.MULTILINE,
)


def read(cues: list[Line], format: str) -> Transcript:
    """A cue's text may have several lines."""
    left_out = tuple(Omission("not speech", c.text) for c in cues if CREDIT.fullmatch(c.text))
    cues = [cue for cue in cues if cue.text.strip() and not CREDIT.fullmatch(cue.text)]
    warnings: list[str] = []
    if not any(cue.speaker for cue in cues):
        cues, warnings = _labelled(cues)
    found = assemble(cues, format)
    if UNKNOWN in found.speakers:
        warnings.append(labels.GUESSES[UNKNOWN])
    doubt = None if found.speakers else dialogue.openers([cue.text for cue in cues])
    return replace(found, warnings=tuple(warnings), left_out=left_out, doubt=doubt)


def named(cues: list[Line]) -> list[Line]:
    """Where a program names the speaker of every cue, a cue without one isn't the last one's."""
    names = [cue.speaker for cue in cues if cue.text.strip()]
    repeats = any(a and a == b for a, b in pairwise(names))
    if not repeats or names.count(None) * 4 > len(names):
        return cues
    return [cue._replace(speaker=cue.speaker or UNKNOWN) for cue in cues]


def _labelled(cues: list[Line]) -> tuple[list[Line], list[str]]:
    text = "\n\n".join(cue.text for cue in cues)
    seen = labels.find(text, cues=True)
    found = asides.within_lines(text, seen.found)
    if len(found) < 3 and not (found and found[0].start == 0):
        found = []
    warnings = labels.warnings(found, seen.passed_over) if found else []
    starts = [label.start for label in found]
    marks = [
        _mark(mark)
        for mark in _CHANGE.finditer(text)
        if not (at := bisect_left(starts, mark.start() + 1)) or found[at - 1].end <= mark.start()
    ]
    if found or any(mark.name != UNKNOWN for mark in marks):
        found = sorted(found + marks, key=lambda label: label.start)
    elif found := _alternating(text, marks):
        warnings.append(
            "The captions mark changes of speaker, but name nobody. "
            f"Whoever asks is taken as '{ASKER}', and the other as the narrator."
        )
    return named(list(_cut(cues, text, found))), warnings


def _mark(mark: re.Match[str]) -> Label:
    if mark[1] and labels.is_name(mark[1]) and words.spoken(f"[{mark[1]}]"):
        return Label(mark[1], *mark.span())
    return Label(UNKNOWN, mark.start(), mark.start(1) - 1 if mark[1] else mark.end())


def _alternating(text: str, marks: list[Label]) -> list[Label]:
    """Two people take turns. Each question shows anew which of them speaks."""
    if marks and marks[0].start:
        marks = [Label(UNKNOWN, 0, 0), *marks]
    ends = [mark.start for mark in marks[1:]] + [len(text)]
    asking = [dialogue.asks(text[mark.end : end]) for mark, end in zip(marks, ends, strict=False)]
    if len(marks) < 2 or not any(asking):
        return []
    found, is_asker = [], asking.index(True) % 2 == 1
    for mark, asks in zip(marks, asking, strict=True):
        is_asker = asks or not is_asker
        found.append(mark._replace(name=ASKER if is_asker else ANSWER))
    return found


def _cut(cues: list[Line], text: str, found: list[Label]) -> Iterator[Line]:
    start, index, speaker = 0, 0, None
    for cue in cues:
        at, end = start, start + len(cue.text)
        while True:
            label = found[index] if index < len(found) and found[index].start < end else None
            if said := text[at : label.start if label else end].strip():
                yield Line(speaker, re.sub(r"\s*\n\s*", " ", said), cue.time)
                speaker = None
            if not label:
                break
            index, at, speaker = index + 1, min(label.end, end), label.name
        start = end + 2
