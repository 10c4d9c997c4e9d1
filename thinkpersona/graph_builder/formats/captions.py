"""WebVTT and SRT, with voices or with "Name:" inside the cues."""

import html
import re
from collections.abc import Iterator
from pathlib import Path

from thinkpersona.errors import InputError
from thinkpersona.graph_builder.formats import labels
from thinkpersona.graph_builder.transcript import Line, Transcript, assemble, clock

_TIME = r"(?:\d+:){1,2}\d+(?:[.,]\d+)?"
_TIMING = re.compile(rf"^(?:[ \t]*\d+[ \t]*\n)?[ \t]*({_TIME}) *--> *{_TIME}.*\n\s*", re.MULTILINE)
_VOICE = re.compile(r"<v(?:\.[^\s>]*)?\s+([^>]*)>")
_TAG = re.compile(r"</?(?:[a-z]|\d+:)[^<>]*>|\{\\[^{}]*\}", re.IGNORECASE)


def are_in(text: str) -> bool:
    return text.startswith("WEBVTT") or _TIMING.search(text[:400]) is not None


def read(text: str, path: Path) -> Transcript:
    import webvtt

    # One spelling of the timings makes SRT, and the looser files of Teams and editors, WebVTT.
    regular, timings = _TIMING.subn(
        lambda match: "\n{0}.000 --> {0}.000\n".format(clock(match[1])), f"{text}\n"
    )
    cues = webvtt.from_string(f"WEBVTT\n\n{regular}").captions
    if not cues or timings < len(re.findall(r"^[\d:.,\s]+--?>", text, re.MULTILINE)):
        raise InputError(
            f"{path} has missing or broken cue times. "
            "Each cue needs a line such as 00:00:01,000 --> 00:00:04,000."
        )
    lines = list(_lines([(clock(cue.start), cue.lines) for cue in cues if cue.lines]))
    return assemble(labelled(lines), "vtt" if text.lstrip().startswith("WEBVTT") else "srt")


def labelled(lines: list[Line]) -> list[Line]:
    """Take the speakers from "Name:" at the start of lines, unless they are known already."""
    found = [labels.opening(line.text) for line in lines]
    rare = not any(found[:1]) and sum(map(bool, found)) < 3
    if rare or any(line.speaker for line in lines):
        return lines
    named: list[Line] = []
    speaker = None
    for line, label in zip(lines, found, strict=True):
        speaker = label.name if label else speaker
        named.append(Line(speaker, line.text[label.end if label else 0 :], line.time))
    return named


def _lines(cues: list[tuple[str | None, list[str]]]) -> Iterator[Line]:
    # Older Teams files give the speaker's name as each cue's first line.
    firsts = [lines[0].strip() for _, lines in cues]
    headed = len(set(firsts)) < len(firsts) and all(
        len(lines) > 1 and labels.is_name(lines[0]) and "<" not in lines[0] for _, lines in cues
    )
    shown = ""
    for time, lines in cues:
        if headed:
            yield Line(lines[0], " ".join(lines[1:]), time)
            continue
        # Rolling captions repeat the last line of the cue before.
        for line in lines[_plain(lines[0]) == shown and len(shown.split()) > 3 :]:
            before, *voices = _VOICE.split(line)
            yield Line(None, _plain(before), time)
            for speaker, said in zip(voices[::2], voices[1::2], strict=True):
                yield Line(html.unescape(speaker), _plain(said), time)
        shown = _plain(lines[-1])


def _plain(line: str) -> str:
    return " ".join(html.unescape(_TAG.sub("", line)).split())
