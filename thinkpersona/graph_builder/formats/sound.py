"""A recording's samples, a few minutes at a time, so that memory stays flat."""

from collections.abc import Iterator
from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import NDArray

from thinkpersona.errors import InputError

Samples = NDArray[np.float32]

RATE = 16_000
_PIECE = 300 * RATE
_MAX_HOURS = 12
_MOMENT = RATE // 20
# FFmpeg would follow a playlist's addresses, were it allowed other protocols.
_ONLY_FILES = {"protocol_whitelist": "file"}


def pieces(path: Path) -> Iterator[Samples]:
    """Mono samples, cut at the quietest moment near each piece's end."""
    import av

    held: list[NDArray[Any]] = []
    size = 0
    try:
        with av.open(str(path.resolve()), options=_ONLY_FILES) as container:
            if (container.duration or 0) / av.time_base > 3600 * _MAX_HOURS:
                raise InputError(f"{path} is over {_MAX_HOURS} hours long. Split it.")
            resampler = av.AudioResampler("flt", "mono", RATE)
            for frame in container.decode(audio=0):
                for part in resampler.resample(frame):
                    held.append(part.to_ndarray()[0])
                    size += len(held[-1])
                if size >= _PIECE:
                    samples = np.concatenate(held)
                    cut = quietest(samples, size - 10 * RATE, size)
                    yield samples[:cut]
                    held, size = [samples[cut:]], size - cut
    except (av.FFmpegError, IndexError) as error:
        raise InputError(f"{path} holds no sound that can be read. Save it as WAV.") from error
    if size:
        yield np.concatenate(held)


def quietest(samples: Samples, start: int, end: int) -> int:
    """Where between two offsets a cut is least likely to split a word."""
    moments = (end - start) // _MOMENT
    if not moments:
        return start
    loudness = np.abs(samples[start : start + moments * _MOMENT]).reshape(moments, -1).mean(axis=1)
    return start + int(loudness.argmin()) * _MOMENT + _MOMENT // 2


def copy_seekable(path: Path, out: Path) -> None:
    """A browser's recording has no length and no index, so a player can't start within it."""
    import av

    try:
        with (
            av.open(str(path.resolve()), options=_ONLY_FILES) as old,
            av.open(str(out), "w", options={"fflags": "+bitexact"}) as new,
        ):
            stream = new.add_stream_from_template(old.streams.audio[0])
            for packet in old.demux(audio=0):
                if packet.dts is not None:
                    packet.stream = stream
                    new.mux(packet)
    except OSError:
        raise
    except (av.FFmpegError, IndexError, ValueError) as error:
        raise InputError("The recording holds no sound that can be read. Say it again.") from error
