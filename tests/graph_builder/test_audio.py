import io
import sys

import numpy as np
import pytest

from tests.graph_builder.two_voices import save
from tests.scripted import HEARD
from thinkpersona import InputError
from thinkpersona.app.cli import main
from thinkpersona.graph_builder import formats, reading
from thinkpersona.graph_builder.formats import audio, voices
from thinkpersona.graph_builder.formats.sound import RATE


def told(library):
    return " ".join(passage.text for passage in library.open("rosa").runtime.store.passages())


@pytest.fixture
def recording(write, monkeypatch):
    monkeypatch.setattr(audio, "read", lambda *_: HEARD)
    return write(b"RIFF-invented", "talk.wav")


def test_a_recording_is_inspected_and_asks_for_its_speaker_without_a_model(write):
    path = write(b"RIFF-invented", "talk.wav")
    assert reading.inspect(path, None)[0]["format"] == "audio"
    with pytest.raises(InputError, match="--speaker"):
        reading.read(path, speaker=None, recorded=None, known=None)
    with pytest.raises(InputError, match="no sound"):
        reading.read(path, speaker="Rosa", recorded=None, known=None)


@pytest.mark.parametrize(
    ("speaker", "own", "other"), [("Rosa", "Cork", "Lagos"), ("Speaker 1=Ann", "Lagos", "Cork")]
)
def test_a_script_is_told_the_voices_and_may_choose(run, recording, library, speaker, own, other):
    status, _, errors = run("build", "rosa", recording, "--speaker", speaker)
    assert (status, own in told(library), other in told(library)) == (0, True, False)
    assert "at 00:00:04: “I grew up in Cork." in errors


def test_at_a_terminal_the_user_picks_a_voice_once(run, recording, library, monkeypatch, capsys):
    typed = io.StringIO("7\nspeaker 1\n")
    typed.isatty = lambda: True
    monkeypatch.setattr(sys, "stdin", typed)
    for asked in (2, 0):
        with pytest.raises(SystemExit, match="0"):
            main(["build", "rosa", str(recording), "--speaker", "Ann"])
        assert capsys.readouterr().err.count("Which speaker is Ann? (1, 2)") == asked
    assert ("Lagos" in told(library), "Cork" in told(library)) == (True, False)


def test_transcribe_writes_captions_that_read_as_the_recording_did(run, recording, write):
    status, out, _ = run("transcribe", recording)
    assert (status, out.count("Speaker")) == (0, 2)
    assert formats.read(recording.with_suffix(".vtt")).text == HEARD.text
    assert "exists already" in run("transcribe", recording)[2]
    assert "no recording" in run("transcribe", write("Hello."))[2]


@pytest.mark.parametrize("people", [1, 2, 3])
def test_noisy_prints_are_as_many_voices_as_there_are_people(people):
    random = np.random.default_rng(0)
    room, own = random.normal(size=192), random.normal(size=(people, 192))
    prints = [room + own[n % people] + random.normal(size=(8, 192)) for n in range(12)]
    unit = [each / np.linalg.norm(each, axis=1, keepdims=True) for each in prints]
    known = voices.among([voices.Stretch(0, 5 * RATE, each) for each in unit])
    assert len(known) == people
    brief = voices.among([voices.Stretch(0, 4 * RATE, each[:6]) for each in unit[:2]])
    assert len(brief) == min(people, 2)
    # The second follows the first without a pause.
    both = voices.Stretch(0, 21 * RATE // 2, np.concatenate(unit[:2]))
    parts = voices.attributed(both, known, np.ones(both.end, np.float32))
    assert [round(part.start / RATE) for part in parts] == [0, 5][:people]


@pytest.mark.models
def test_silence_is_refused_before_whisper_can_make_words_up(tmp_path):
    with pytest.raises(InputError, match="No speech"):
        formats.read(save(tmp_path / "hush.wav", bytes(4 * RATE), RATE))
