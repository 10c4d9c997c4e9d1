"""Playing a quotation, and the next interview's answers."""

import errno
import json
import shutil

import pytest

from tests.app.running import settled
from tests.scripted import HEARD, silence
from thinkpersona.graph_builder.formats import audio

ROSA, DOG = "/api/personas/rosa", "What did you call your dog?"
ANSWER = "We lived by the canal.\nI called my dog Pilot.\nAnn Reed: she walked him."


def cited(http, question):
    lines = http.post(f"{ROSA}/chats/one", json={"question": question}).text.splitlines()
    return json.loads(lines[-1])["turn"]["citations"][-1]


def clip(http, source, text, words):
    at = {"source": source, "start": text.index(words), "end": text.index(words) + len(words)}
    return tuple(http.get(f"{ROSA}/clip", params=at).json().values())


def test_a_clip_runs_from_the_time_before_the_words_to_the_one_after(
    http, library, write, monkeypatch
):
    monkeypatch.setattr(audio, "read", lambda *_: HEARD)
    library.build("rosa", [write(b"RIFF-invented", "talk.wav")], speaker="Speaker 2=Rosa")
    found = [clip(http, "talk.wav", HEARD.text, said) for said in ("in Cork.", "& Sons.", "No.")]
    assert found == [("00:00:04", "00:00:07"), ("00:00:07", "00:00:12"), ("00:00:14", None)]
    assert cited(http, "Where did you grow up?")["playable"]


def test_a_typed_answer_is_all_the_narrators_and_is_kept_once(rosa, http):
    for _ in range(2):
        http.post(f"{ROSA}/answers", json={"question": DOG, "answer": ANSWER}).raise_for_status()
    (row,) = [row for row in settled(http)["personas"] if row["name"] == "rosa"]
    assert (row["sources"], row["pending"]) == (2, 0)
    last = rosa.runtime.store.passages()[-1]
    assert (last.asked.quote, last.text, last.speaker) == (
        DOG,
        " ".join(ANSWER.split()),
        "Rosa Vale",
    )
    assert not cited(http, DOG)["playable"]
    assert "is empty" in http.post(f"{ROSA}/answers", json={"question": DOG, "answer": " "}).text


@pytest.mark.parametrize(
    ("times", "played"),
    [(["00:00:00", "00:00:02", "00:00:05"], ("00:00:02", "00:00:05")), ([], ("00:00:00", None))],
)
def test_a_spoken_answer_keeps_its_recording_and_its_times(rosa, http, served, times, played):
    http.put("/api/uploads/one?name=speech.wav", content=silence(7))
    given = {"question": DOG, "answer": ANSWER, "draft": "one", "times": times}
    source = http.post(f"{ROSA}/answers", json=given).json()["source"]
    assert (
        clip(http, source, rosa.runtime.store.sources()[-1].text, "I called my dog Pilot.")
        == played
    )
    assert len(http.get(f"{ROSA}/recording", params={"source": source}).content) >= len(silence(7))
    assert served.uploads.files("one") == []
    settled(http)


def test_a_recording_that_is_no_sound_is_refused_and_stays(rosa, http, served):
    http.put("/api/uploads/one?name=speech.webm", content=b"no sound")
    assert "speech.webm holds no sound" in http.post("/api/uploads/one/words").text
    given = {"question": DOG, "answer": ANSWER, "draft": "one"}
    assert "holds no sound" in http.post(f"{ROSA}/answers", json=given).text
    assert (len(rosa.sources()), len(served.uploads.files("one"))) == (1, 1)


def test_an_answer_that_meets_a_full_disk_can_be_kept_again(rosa, http, library, monkeypatch):
    def full(*_):
        raise OSError(errno.ENOSPC, "No space left on device")

    http.put("/api/uploads/one?name=speech.wav", content=silence(1))
    given = {"question": DOG, "answer": ANSWER, "draft": "one"}
    with monkeypatch.context() as patch:
        patch.setattr(shutil, "copyfile", full)
        assert "The disk is full" in http.post(f"{ROSA}/answers", json=given).text
    http.post(f"{ROSA}/answers", json=given).raise_for_status()
    _, answer = rosa.runtime.store.sources()
    assert library.catalog.chats("rosa").recording(answer)
    settled(http)
