"""Recordings, through Whisper on this machine. Whisper doesn't tell speakers apart."""

import logging
import os
from collections.abc import Iterator
from importlib.util import find_spec
from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import NDArray

from thinkpersona.errors import InputError
from thinkpersona.gguf import hub
from thinkpersona.graph_builder.transcript import Line, Transcript, assemble, clock

log = logging.getLogger(__name__)

SUFFIXES = {".wav", ".mp3", ".m4a", ".flac", ".ogg", ".opus", ".aac", ".mp4", ".webm", ".mov"}
UNHEARD = Transcript(
    text="", turns=(), format="audio", warnings=("A recording is transcribed when it is built.",)
)
_MODEL = "openai/whisper-small"
_RATE = 16_000
_PIECE = 300 * _RATE  # samples given to Whisper at once, so that memory stays flat
_MAX_HOURS = 12


def read(path: Path) -> Transcript:
    if not all(map(find_spec, ("av", "torch", "transformers"))):
        raise InputError(
            'Recordings need the audio extra. In a checkout, run: pip install ".[audio]"'
        )
    lines, heard, whisper = [], 0.0, None
    for samples in _pieces(path):
        whisper = whisper or _whisper()
        log.info("Transcribing %s from %s", path.name, clock(heard))
        # Given silence, Whisper makes words up.
        if np.abs(samples).max() > 0.003:
            for chunk in whisper(samples, return_timestamps=True)["chunks"]:
                lines.append(Line(None, chunk["text"], clock(heard + (chunk["timestamp"][0] or 0))))
        heard += len(samples) / _RATE
    return assemble(lines, "audio")


def _whisper() -> Any:
    import transformers

    transformers.logging.set_verbosity_error()
    transformers.logging.disable_progress_bar()
    folder = hub.fetch(os.environ.get("THINKPERSONA_WHISPER") or _MODEL)
    return transformers.pipeline("automatic-speech-recognition", model=str(folder), num_beams=1)


def _pieces(path: Path) -> Iterator[NDArray[np.float32]]:
    """Mono samples, cut at the quietest moment near each piece's end."""
    import av

    held: list[NDArray[Any]] = []
    size = 0
    try:
        # FFmpeg would follow a playlist's addresses, were it allowed other protocols.
        with av.open(str(path.resolve()), options={"protocol_whitelist": "file"}) as container:
            if (container.duration or 0) / av.time_base > 3600 * _MAX_HOURS:
                raise InputError(f"{path} is over {_MAX_HOURS} hours long. Split it.")
            resampler = av.AudioResampler("flt", "mono", _RATE)
            for frame in container.decode(audio=0):
                for part in resampler.resample(frame):
                    held.append(part.to_ndarray()[0])
                    size += len(held[-1])
                if size >= _PIECE:
                    samples = np.concatenate(held)
                    loudness = np.abs(samples[-10 * _RATE :]).reshape(40, -1).mean(axis=1)
                    cut = size - (39 - int(loudness.argmin())) * _RATE // 4 - _RATE // 8
                    yield samples[:cut]
                    held, size = [samples[cut:]], size - cut
    except (av.FFmpegError, IndexError) as error:
        raise InputError(f"{path} holds no sound that can be read. Save it as WAV.") from error
    if size:
        yield np.concatenate(held)
