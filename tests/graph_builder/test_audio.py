import shutil
import subprocess

import pytest

from thinkpersona import InputError
from thinkpersona.graph_builder import reading


def test_a_recording_is_inspected_and_asks_for_its_speaker_without_a_model(write):
    path = write(b"RIFF-invented", "talk.wav")
    assert reading.inspect(path, None)[0]["format"] == "audio"
    with pytest.raises(InputError, match="--speaker"):
        reading.read(path, speaker=None, recorded=None, known=None)
    with pytest.raises(InputError, match="no sound"):
        reading.read(path, speaker="Rosa", recorded=None, known=None)


@pytest.mark.models
@pytest.mark.skipif(not shutil.which("espeak-ng"), reason="needs espeak-ng, to make the speech")
def test_whisper_hears_a_recording_with_its_times(tmp_path, monkeypatch):
    monkeypatch.setenv("THINKPERSONA_WHISPER", "openai/whisper-tiny")
    said = "My father was a teacher. We had a small house by the river."
    subprocess.run(
        ["espeak-ng", "-v", "en-us", "-s", "140", "-w", tmp_path / "talk.wav", said], check=True
    )
    (passage,) = reading.read(
        tmp_path / "talk.wav", speaker="Rosa", recorded=None, known=None
    ).passages
    assert ("teacher" in passage.text, passage.time) == (True, "00:00:00")
