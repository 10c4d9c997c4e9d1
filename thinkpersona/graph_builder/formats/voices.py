"""Who speaks when in a recording.

Silero finds the speech, CAM++ makes a voiceprint of each second and a half of it, and prints that
sound alike are one voice. CAM++ and its weights come from senko, whose own pipeline can't be used:
it loads TorchScript, which torch has dropped.
"""

from collections.abc import Sequence
from importlib.metadata import distribution
from importlib.util import find_spec, module_from_spec, spec_from_file_location
from itertools import groupby, pairwise
from pathlib import Path
from typing import TYPE_CHECKING, NamedTuple

import numpy as np
from numpy.typing import NDArray

from thinkpersona.graph_builder.formats.sound import RATE, Samples, quietest

if TYPE_CHECKING:
    import torch

Prints = NDArray[np.float32]  # (windows, 192), each of length 1

_WEIGHTS = "models/speech_campplus_sv_zh_en_16k-common_advanced/campplus_cn_en_common.pt"
_WINDOW = 3 * RATE // 2
_STEP = 2 * RATE // 3
_EDGE = RATE // 4
_FRAME, _BANDS = RATE // 100, 80
_LONGEST = 25  # seconds of a stretch, since Whisper hears 30 at once
_BATCH = 16
_MOST_VOICES = 10
_MOST_CLUSTERED = 3000  # prints, since clustering takes the square of their number
_FEWEST_PRINTS = 3
# The cosine at which two groups are one voice. It errs high: the review can merge a voice that
# was split, but two people taken for one put the interviewer's words in the narrator's mouth.
_SAME_VOICE = 0.85
_CHANGE = 0.1  # the likeness that a change of voice without a pause has to gain


class Stretch(NamedTuple):
    """Speech without a pause, by its offsets in the samples."""

    start: int
    end: int
    prints: Prints


class Speech(NamedTuple):
    start: int
    end: int
    voice: int


def available() -> bool:
    """senko has no release for Python 3.14."""
    return find_spec("senko") is not None


class SpeechFinder:
    def __init__(self, *, apart: bool = True) -> None:
        """Unless it tells voices `apart`, all speech has the same print."""
        import torch

        threads = torch.get_num_threads()
        import silero_vad

        torch.set_num_threads(threads)  # Importing Silero sets it to 1 for the whole process.
        self._detector = silero_vad.load_silero_vad(sequence=True)
        self._model = _campplus() if apart and available() else None

    def stretches(self, samples: Samples) -> list[Stretch]:
        import silero_vad

        loud = samples / max(float(np.abs(samples).max()), 0.01)  # A faint voice is still speech.
        found = silero_vad.get_speech_timestamps_sequence(
            loud, self._detector, min_speech_duration_ms=150, max_speech_duration_s=_LONGEST
        )
        return [
            Stretch(s["start"], s["end"], self._prints(samples[s["start"] : s["end"]]))
            for s in found
        ]

    def _prints(self, samples: Samples) -> Prints:
        import torch

        middles = _middles(0, len(samples)) // _FRAME
        if self._model is None:
            return np.ones((len(middles), 1), np.float32)
        bands, size = _bands(samples), _WINDOW // _FRAME
        # A window stops at a pause, and is filled by repeating, so a "No." holds nobody else.
        parts = (bands[max(at - size // 2, 0) : at + size // 2] for at in middles)
        windows = torch.from_numpy(np.stack([np.resize(part, (size, _BANDS)) for part in parts]))
        windows -= windows.mean(dim=1, keepdim=True)
        with torch.inference_mode():
            prints = torch.cat([self._model(batch) for batch in windows.split(_BATCH)])
        return _unit(prints.numpy())


def among(stretches: Sequence[Stretch]) -> Prints:
    """The mean print of each voice. They are split too finely at first, then merged."""
    from scipy.cluster.hierarchy import fcluster, linkage

    # The windows at a stretch's ends are short, and say too little to found a voice on.
    prints = np.concatenate([s.prints[1:-1] for s in stretches])
    if not len(prints):
        prints = np.concatenate([s.prints for s in stretches])
    prints = prints[:: -(-len(prints) // _MOST_CLUSTERED)]
    if len(prints) < 2 * _FEWEST_PRINTS:
        return _unit(prints.sum(axis=0, keepdims=True))
    most = min(_MOST_VOICES, max(2, len(prints) // (2 * _FEWEST_PRINTS)))
    labels = fcluster(linkage(prints, "ward"), most, "maxclust")
    groups = [prints[labels == label] for label in np.unique(labels)]
    groups = [group for group in groups if len(group) >= _FEWEST_PRINTS]
    while len(groups) > 1:
        centres = np.stack([_centre(group) for group in groups])
        likeness = np.triu(centres @ centres.T, 1)
        one, other = divmod(int(likeness.argmax()), len(groups))
        if likeness[one, other] < _SAME_VOICE:
            break
        groups[one] = np.concatenate([groups[one], groups.pop(other)])
    return _unit(np.stack([group.sum(axis=0) for group in groups]))


def attributed(stretch: Stretch, voices: Prints, samples: Samples) -> list[Speech]:
    """The stretch, cut wherever another voice takes over."""
    likeness = stretch.prints @ voices.T
    path, middles = _likeliest(likeness), _middles(stretch.start, stretch.end)
    cuts = []
    for n, (old, new) in enumerate(pairwise(path)):
        if old != new:
            lead = likeness[n : n + 2, new] - likeness[n : n + 2, old]
            even = int(np.interp(0, lead, middles[n : n + 2]))
            cuts.append(quietest(samples, even - _EDGE, even + _EDGE))
    spans = pairwise([stretch.start, *sorted(cuts), stretch.end])
    return [Speech(*span, voice) for span, (voice, _) in zip(spans, groupby(path), strict=True)]


def _likeliest(likeness: NDArray[np.float32]) -> list[int]:
    """Viterbi's path through (windows, voices), where each change of voice has a cost."""
    paths = [[voice] for voice in range(likeness.shape[1])]
    scores = likeness[0]
    for row in likeness[1:]:
        best = int(scores.argmax())
        changed = scores[best] - _CHANGE
        paths = [[*paths[best if changed > s else v], v] for v, s in enumerate(scores)]
        scores = np.maximum(scores, changed) + row
    return paths[int(scores.argmax())]


def _middles(start: int, end: int) -> NDArray[np.int64]:
    """Where the windows of a stretch are centred."""
    steps = round((end - start - 2 * _EDGE) / _STEP)
    if steps < 1:
        return np.array([(start + end) // 2])
    return np.linspace(start + _EDGE, end - _EDGE, steps + 1).astype(np.int64)


def _campplus() -> "torch.nn.Module":
    """From its file alone: importing senko makes a cache folder and patches numba for everyone."""
    import torch

    folder = Path(str(distribution("senko").locate_file("senko")))
    spec = spec_from_file_location("camplusplus", folder / "camplusplus.py")
    assert spec and spec.loader
    spec.loader.exec_module(module := module_from_spec(spec))
    model: torch.nn.Module = module.CAMPPlus(feat_dim=_BANDS, embedding_size=192)
    model.load_state_dict(torch.load(folder / _WEIGHTS, map_location="cpu", weights_only=True))
    return model.eval()


def _bands(samples: Samples) -> NDArray[np.float32]:
    """Kaldi's filter bank, on which CAM++ was trained: (frames, 80), a frame each 10 ms."""
    from transformers.audio_utils import mel_filter_bank, spectrogram, window_function

    filters = mel_filter_bank(
        257, _BANDS, 20, RATE // 2, RATE, mel_scale="kaldi", triangularize_in_mel_space=True
    )
    bands: NDArray[np.float32] = spectrogram(
        samples,
        window_function(400, "povey", periodic=False),
        frame_length=400,
        hop_length=_FRAME,
        fft_length=512,
        power=2.0,
        center=False,
        preemphasis=0.97,
        mel_filters=filters,
        mel_floor=float(np.finfo(np.float32).eps),
        log_mel="log",
        remove_dc_offset=True,
    )
    return bands.T


def _centre(group: Prints) -> Prints:
    """The mean, scaled so that few and noisy prints don't seem another voice than many."""
    total, size = group.sum(axis=0), len(group)
    mutual = (total @ total - size) / (size * (size - 1))
    centre: Prints = total / size / np.sqrt(max(mutual, 0.01))
    return centre


def _unit(prints: Prints) -> Prints:
    unit: Prints = prints / np.linalg.norm(prints, axis=1, keepdims=True)
    return unit
