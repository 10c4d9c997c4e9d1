"""`python -m tests.graph_builder.two_voices`: the share of words that go to the right speaker.

Two of espeak-ng's voices read the start of the invented example, with no pause added between them.
"""

import subprocess
import sys
import tempfile
import wave
from collections import Counter
from difflib import SequenceMatcher
from pathlib import Path

from thinkpersona.english import words
from thinkpersona.graph_builder import formats
from thinkpersona.library import EXAMPLE_FILE

ASKER, TELLER = "en-us+m3", "en-us+f3"
RATE = 22_050


def speech(voice, text):
    command = ["espeak-ng", "-v", voice, "-s", "150", "--stdout", text]
    return subprocess.run(command, check=True, capture_output=True).stdout[44:]


def save(path, frames, rate=RATE):
    with wave.open(str(path), "wb") as file:
        file.setparams((1, 2, rate, 0, "NONE", ""))
        file.writeframes(frames)
    return path


def main(seconds=300):
    script, frames, said = formats.read(EXAMPLE_FILE), b"", []
    for turn in (turn for turn in script.turns if turn.speaker):
        if len(frames) < 2 * RATE * seconds:
            voice = ASKER if turn.speaker == script.speakers[0] else TELLER
            frames += speech(voice, script.said(turn))
            said += [(word, voice) for word in words.tokens(script.said(turn))]
    with tempfile.TemporaryDirectory() as folder:
        found = formats.read(save(Path(folder, "talk.wav"), frames))
    heard = [(word, t.speaker) for t in found.turns for word in words.tokens(found.said(t))]
    aligned = SequenceMatcher(None, [w for w, _ in said], [w for w, _ in heard], autojunk=False)
    pairs, exact = Counter(), 0
    # A misheard word is judged by the script's word in its place.
    for kind, start, end, first, last in aligned.get_opcodes():
        exact += (last - first) * (kind == "equal")
        for n in range(first, last):
            at = start + (n - first) * (end - start) // (last - first)
            pairs[said[min(at, len(said) - 1)][1], heard[n][1]] += 1
    right = pairs[ASKER, "Speaker 1"] + pairs[TELLER, "Speaker 2"]
    print(f"{len(frames) / 2 / RATE:.0f} s, {len(said)} words, {exact} heard exactly")
    print(f"{right} of {len(heard)} heard words ({right / len(heard):.1%}) have the right speaker")
    print(dict(pairs))


if __name__ == "__main__":
    main(*map(int, sys.argv[1:]))
