"""Recordings, heard on this machine: first who speaks when, then each turn through Whisper.

Whisper is only ever given one voice's speech. So no line runs across two people, and it never
meets the silence over which it makes words up.
"""

import logging
import os
import zlib
from collections.abc import Callable, Iterable, Iterator
from dataclasses import replace
from importlib.util import find_spec
from pathlib import Path
from typing import Any

from thinkpersona.errors import InputError
from thinkpersona.gguf import hub
from thinkpersona.graph_builder.formats import sound, voices
from thinkpersona.graph_builder.formats.sound import RATE, Samples
from thinkpersona.graph_builder.formats.voices import Speech
from thinkpersona.graph_builder.transcript import Line, Omission, Transcript, assemble, clock
from thinkpersona.system import privacy

log = logging.getLogger(__name__)

SUFFIXES = {".wav", ".mp3", ".m4a", ".flac", ".ogg", ".opus", ".aac", ".mp4", ".webm", ".mov"}
UNHEARD = Transcript(
    text="", turns=(), format="audio", warnings=("A recording is transcribed when it is built.",)
)
_MODEL = "openai/whisper-small"
_NEEDS = ("av", "onnxruntime", "scipy", "silero_vad", "torch", "transformers")
_LONGEST_CLIP = 29 * RATE
_LONGEST_PAUSE = 2 * RATE
_SHORTEST_CLIP = RATE // 4
_TELLS_LANGUAGE = 5 * RATE  # a shorter clip is too little to know its language by
_TOKENS_A_SECOND = 14  # twice as many as fast speech has, which bounds a loop
_LOOP = 2.4  # the compression at which Whisper's makers take a text to be repeating itself
Progress = Callable[[str, int, int], None]


def is_recording(path: Path) -> bool:
    return path.suffix.lower() in SUFFIXES


def require() -> None:
    if not all(map(find_spec, _NEEDS)):
        raise InputError(
            'Recordings need the audio extra. In a checkout, run: pip install ".[audio]"'
        )


def read(path: Path, progress: Progress | None = None) -> Transcript:
    """The voices are Speaker 1, Speaker 2 and so on, as first heard. A lone one has no label."""
    transcript = _transcript(_lines(path, progress or _logged(), apart=True))
    if not transcript.turns:
        raise InputError(f"No words can be made out in {path}. Give a transcript of it instead.")
    return transcript


def dictated(path: Path, progress: Progress) -> list[Line]:
    """What one person says into a microphone."""
    heard = _lines(path, progress, apart=False)
    return [Line(None, text.strip(), clock(at / RATE)) for at, _, text in heard if not _loops(text)]


def _lines(path: Path, progress: Progress, *, apart: bool) -> list[tuple[int, int, str]]:
    """The offset, the voice and the text of each."""
    require()
    privacy.stop_telemetry()
    heard = _stretches(path, progress, apart)
    if not (stretches := [stretch for piece in heard for stretch in piece]):
        raise InputError(f"No speech can be heard in {path}. Check that it is the recording.")
    known, whisper = voices.among(stretches), _Whisper()
    total = 1 + sum(stretch.end - stretch.start for stretch in stretches) // RATE
    lines: list[tuple[int, int, str]] = []
    offset = done = 0
    for samples, piece in zip(sound.pieces(path), heard, strict=True):
        clips = _clips(part for s in piece for part in voices.attributed(s, known, samples))
        # The longest go first, since they tell which language the short ones are in.
        for start, end, voice in sorted(clips, key=lambda clip: clip.start - clip.end):
            progress(f"Transcribing {path.name}", min(done // RATE, total), total)
            said = whisper.hear(samples[start:end], voice)
            lines += [(offset + start + at, voice, text) for at, text in said]
            done += end - start
        offset += len(samples)
    progress(f"Transcribing {path.name}", total, total)
    return sorted(lines, key=lambda line: line[0])


def _logged() -> Progress:
    told = set()

    def progress(stage: str, done: int, total: int) -> None:
        if done < total and (step := (stage, 10 * done // total)) not in told:
            told.add(step)
            log.info("%s: %d%%", stage, 100 * done // total)

    return progress


def _stretches(path: Path, progress: Progress, apart: bool) -> list[list[voices.Stretch]]:
    heard: list[list[voices.Stretch]] = []
    finder = None
    for samples in sound.pieces(path):
        stage = f"Listening for voices in {path.name}, part {len(heard) + 1}"
        progress(stage, 0, 1)
        finder = finder or voices.SpeechFinder(apart=apart)
        heard.append(finder.stretches(samples))
        progress(stage, 1, 1)
    return heard


def _clips(speech: Iterable[Speech]) -> list[Speech]:
    """One voice's speech, joined over short pauses into as much as Whisper hears at once."""
    clips: list[Speech] = []
    for part in speech:
        if (
            clips
            and part.voice == clips[-1].voice
            and part.start - clips[-1].end <= _LONGEST_PAUSE
            and part.end - clips[-1].start <= _LONGEST_CLIP
        ):
            clips[-1] = clips[-1]._replace(end=part.end)
        else:
            clips.append(part)
    return [clip for clip in clips if clip.end - clip.start >= _SHORTEST_CLIP]


def _transcript(heard: list[tuple[int, int, str]]) -> Transcript:
    loops = [line for line in heard if _loops(line[2])]
    kept = [line for line in heard if not _loops(line[2])]
    order = list(dict.fromkeys(voice for _, voice, _ in kept))
    labels = {voice: f"Speaker {n}" for n, voice in enumerate(order, 1) if len(order) > 1}
    lines = [Line(labels.get(voice), text, clock(at / RATE)) for at, voice, text in kept]
    warnings = [
        f"Whisper repeated itself at {clock(at / RATE)}, so what is said there is left out."
        for at, _, _ in loops
    ]
    if not voices.available():
        warnings.append("Voices can't be told apart without senko, which needs Python 3.11-3.13.")
    left_out = tuple(Omission("misheard", text.strip()) for _, _, text in loops)
    return replace(assemble(lines, "audio"), warnings=tuple(warnings), left_out=left_out)


def _loops(text: str) -> bool:
    return len(text.encode()) > _LOOP * len(zlib.compress(text.encode()))


class _Whisper:
    def __init__(self) -> None:
        import transformers

        transformers.logging.set_verbosity_error()
        transformers.logging.disable_progress_bar()
        folder = hub.fetch(os.environ.get("THINKPERSONA_WHISPER") or _MODEL)
        self._pipeline = transformers.pipeline("automatic-speech-recognition", model=str(folder))
        self._languages: dict[int, str] = {}  # by voice: finding it costs as much as a short turn

    def hear(self, clip: Samples, voice: int) -> Iterator[tuple[int, str]]:
        """Its lines, each with its offset in the clip."""
        most = 20 + _TOKENS_A_SECOND * len(clip) // RATE
        settings: dict[str, Any] = {"num_beams": 1, "max_new_tokens": most}
        usual = next(iter(self._languages.values()), None) if len(clip) < _TELLS_LANGUAGE else None
        if language := self._languages.get(voice, usual):
            settings["language"] = language
        asks = not language and getattr(self._pipeline.model.generation_config, "lang_to_id", None)
        found = self._pipeline(
            clip, return_timestamps=True, return_language=bool(asks), generate_kwargs=settings
        )
        at = 0
        for chunk in found["chunks"]:
            if chunk.get("language"):
                self._languages[voice] = chunk["language"]
            at = max(at, int((chunk["timestamp"][0] or 0) * RATE))
            # It pads a clip with silence, and may go on to hear words there.
            if at < len(clip) and any(map(str.isalnum, chunk["text"])):
                yield at, chunk["text"]
