"""WebVTT and SRT, and text in which a time opens each line."""

import html
import re
from collections.abc import Iterator
from dataclasses import replace
from itertools import pairwise
from pathlib import Path

from thinkpersona.errors import InputError
from thinkpersona.graph_builder import files
from thinkpersona.graph_builder.formats import cues, plain, stamps
from thinkpersona.graph_builder.formats.labels import UNKNOWN
from thinkpersona.graph_builder.transcript import Line, Omission, Transcript, clock

_TIME = r"(?:\d+:){1,2}\d+(?:[.,]\d+)?"
_TIMING = re.compile(
    rf"^(?:[ \t]*(?:\d+|[\da-f-]{{36}}\S*)[ \t]*\n)?[ \t]*({_TIME}) *--> *{_TIME}.*\n", re.MULTILINE
)
_NAMED_CUE = re.compile(r'^\d+ "(.+)" \(\d+\)[ \t]*\n(.*-->.*\n)', re.MULTILINE)  # Webex's
_VOICE = re.compile(r"<v(?:\.[^\s>]*)?(?:\s+([^>]*))?>")
_TAG = re.compile(r"</?(?:[a-z]|\d+:)[^<>]*>|\{\\[^{}]*\}", re.IGNORECASE)


def are_in(text: str) -> bool:
    return text.startswith("WEBVTT") or _TIMING.search(text[:400]) is not None


def or_plain(text: str, path: Path) -> Transcript:
    """Whatever text a document holds."""
    if are_in(bare := text.lstrip("\ufeff")):
        return read(bare, path)
    files.check_length(text, path)
    found = plain.read(text)
    times = [] if found.speakers or found.doubt else stamps.leading(text)
    if len(times) < 3 or len(times) * 3 < len(re.findall(r"\S.*", text)):
        return found
    # The times would cut its sentences up, so it is written out anew.
    ends = [match.start() for match in times[1:]] + [found.turns[-1].span.end]
    timed = [
        Line(None, text[match.end() : end].strip(), stamps.time(match.group()))
        for match, end in zip(times, ends, strict=True)
    ]
    made = cues.read(timed, "captions")
    title = text[: times[0].start()].strip("\ufeff \t\n")
    before = (Omission("front matter", title),) if title else ()
    return replace(made, named=found.named, left_out=before + made.left_out)


def read(text: str, path: Path) -> Transcript:
    import webvtt

    text = _NAMED_CUE.sub(lambda cue: f"{cue[2]}<v {html.escape(cue[1])}>", text)
    # One spelling of the timings makes SRT, and the looser files of Teams and editors, WebVTT.
    regular, timings = _TIMING.subn(
        lambda match: "\n{0}.000 --> {0}.000\n".format(clock(match[1])), f"{text}\n"
    )
    regular = re.sub(r"(?<=\.000\n)\s+(?!\s|.*-->|NOTE\b)", "", regular)
    found = webvtt.from_string(f"WEBVTT\n\n{regular}").captions
    if not found or timings < len(re.findall(r"^[\d:.,\s]+--?>", text, re.MULTILINE)):
        raise InputError(
            f"{path} has missing or broken cue times. "
            "Each cue needs a line such as 00:00:01,000 --> 00:00:04,000."
        )
    lines = [line for cue in found for line in _voices("\n".join(cue.lines), clock(cue.start))]
    once = _unrolled(lines)
    made = cues.read(cues.named(once), "vtt" if text.lstrip().startswith("WEBVTT") else "srt")
    repeats = (Omission("repeats", "Rolling captions show each line again."),) * (once != lines)
    return replace(made, left_out=made.left_out + repeats)


def _voices(cue: str, time: str | None) -> Iterator[Line]:
    before, *voices = _VOICE.split(cue)
    names = (html.unescape(name or "").strip() or UNKNOWN for name in voices[::2])
    for speaker, said in zip((None, *names), (before, *voices[1::2]), strict=True):
        lines = (" ".join(line.split()) for line in html.unescape(_TAG.sub("", said)).split("\n"))
        if text := "\n".join(filter(None, lines)):
            yield Line(speaker, text, time)


def _unrolled(lines: list[Line]) -> list[Line]:
    """In rolling captions a cue opens with the last lines or words of the cue before."""
    shown = [_shown(before, line) for before, line in pairwise(lines)]
    repeats = [len(text.split()) for text in shown]
    if sum(count > 1 for count in repeats) * 3 < len(shown) or max(repeats, default=0) < 3:
        return lines
    rest = zip(lines[1:], shown, strict=True)
    return [*lines[:1], *(line._replace(text=line.text[len(old) :].strip()) for line, old in rest)]


def _shown(before: Line, line: Line) -> str:
    rows = before.text.split("\n") if before.speaker == line.speaker else []
    last = " ".join(rows).split()[-40:]
    tails = [" ".join(rows[n:]) for n in range(min(len(rows), 5))]
    tails += [" ".join(last[n:]) for n in range(len(last) - 1)]
    text = line.text.replace("\n", " ")
    return next((tail for tail in tails if f"{text} ".startswith(f"{tail} ")), "")
