"""`transcribe`, and asking which voice of a recording is the narrator's."""

import html
import shlex
import sys
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

from thinkpersona.app.cli import console, outputs
from thinkpersona.errors import InputError
from thinkpersona.system import atomic

if TYPE_CHECKING:
    from thinkpersona.graph_builder.review import Reviewer
    from thinkpersona.graph_builder.transcript import Transcript


def transcribe(
    recording: Annotated[Path, typer.Argument(help="A sound or video file.", readable=False)],
    out: Annotated[
        Path | None, typer.Option(help="The captions to write. By default, RECORDING as .vtt.")
    ] = None,
) -> None:
    """Write a recording's words as captions, voice by voice, to check before a build."""
    from thinkpersona.graph_builder import review
    from thinkpersona.graph_builder.formats import audio

    if not audio.is_recording(recording):
        raise InputError(f"{recording} is no recording. Give a file such as WAV, MP3 or MP4.")
    out = out or recording.with_suffix(".vtt")
    outputs.check(out)
    transcript = _heard(recording)
    atomic.write(out, _captions(transcript))
    console.out(review.voices(transcript))
    files = shlex.join(map(str, [out, recording] if out.stem == recording.stem else [out]))
    speaker = "Speaker N=THEIR NAME" if transcript.speakers else "THEIR NAME"
    console.note(
        f"Wrote {out}. Mend what was misheard, then run: "
        f'thinkpersona build NAME {files} --speaker "{speaker}"'
    )


def asker(speaker: str | None) -> "Reviewer | None":
    """At a terminal, the user picks the narrator's voice, unless LABEL=NAME has done so."""
    from thinkpersona.graph_builder import review

    def ask(path: Path, unheard: "Transcript") -> review.Reviewed | None:
        if unheard.format != "audio" or not speaker:
            return None
        transcript, label = _heard(path), None
        numbers = {s.removeprefix("Speaker "): s for s in transcript.speakers}
        console.note(review.voices(transcript))
        if not numbers:
            console.note(f"All but its questions is taken as the words of {speaker}.")
        while numbers and label is None:
            question = f"Which speaker is {speaker}? ({', '.join(numbers)})"
            label = numbers.get(typer.prompt(question, err=True).strip().rpartition(" ")[2])
        return review.Reviewed(review.offered(transcript), label, speaker)

    return ask if speaker and "=" not in speaker and sys.stdin.isatty() else None


def _heard(recording: Path) -> "Transcript":
    from thinkpersona.graph_builder import formats

    with console.progress() as report:
        transcript = formats.read(recording, progress=report)
    for warning in transcript.warnings:
        console.note(f"Warning: {warning}")
    return transcript


def _captions(transcript: "Transcript") -> str:
    """WebVTT. A cue lasts until the next one."""
    cues = []
    times = [time for _, time in transcript.cues]
    ends = [*(at for at, _ in transcript.cues[1:]), len(transcript.text)]
    turns = iter(transcript.turns)
    turn = next(turns)
    for (at, time), end, until in zip(transcript.cues, ends, [*times[1:], times[-1]], strict=True):
        turn = turn if at < turn.span.end else next(turns)
        said = html.escape(transcript.text[at : min(end, turn.span.end)].strip(), quote=False)
        voice = f"<v {turn.speaker}>" if turn.speaker else ""
        cues.append(f"{time}.000 --> {until}.{'999' if until == time else '000'}\n{voice}{said}\n")
    return "\n".join(["WEBVTT\n", *cues])
