"""Backups, portraits, open personas and settings."""

import io
import json
import shutil
import zipfile
from collections import namedtuple

import pytest
from PIL import Image

from tests.app.running import settled
from tests.scripted import INTERVIEW, ScriptedLibrary
from thinkpersona import InputError
from thinkpersona.app.server import open_personas
from thinkpersona.app.server.settings import Settings
from thinkpersona.library import backups, exchange

ROSA, HOME = "/api/personas/rosa", "Where did you grow up?"


def reply(http, name="rosa", chat="one"):
    lines = http.post(
        f"/api/personas/{name}/chats/{chat}", json={"question": HOME}
    ).text.splitlines()
    return json.loads(lines[-1])["turn"]["text"]


def restore(http, content, name="rosa (1).persona"):
    return http.put("/api/uploads/one/backup", params={"name": name}, content=content)


@pytest.fixture
def backup(library, rosa, write, tmp_path):
    library.build("rosa", [write(b"RIFF-invented" * 50, "rosa.wav")])
    backups.write(library, rosa, file := tmp_path / "rosa.persona")
    return file


def test_a_backup_is_restored_beside_its_persona_with_all_that_was_kept(backup, http, library):
    Image.new("RGB", (900, 600), "red").save(picture := io.BytesIO(), "PNG")
    portrait = "/api/uploads/one/portrait?of=rosa"
    assert "can't be read" in http.put(portrait, content=b"no picture").text
    http.put(portrait, content=picture.getvalue()).raise_for_status()
    http.post(f"{ROSA}/corrections", json={"action": "rename", "old": "Cork", "new": "Cobh"})
    told = reply(http)
    for chats, name in ((False, "rosa 2"), (True, "rosa 3")):
        content = http.get(f"{ROSA}/backup", params={"chats": chats}).content
        assert restore(http, content).json() == {"name": name}
        copy = f"/api/personas/{name}"
        assert len(http.get(f"{copy}/chats").json()) == chats
        assert http.get(f"{copy}/recording?source=rosa.txt").content == b"RIFF-invented" * 50
        assert Image.open(io.BytesIO(http.get(f"{copy}/portrait").content)).size == (512, 512)
        assert reply(http, name, "two") == told
    assert "Cobh" in told
    # A portrait is no stray file that might hold the words.
    library.forget("rosa", about="football")


def test_a_plain_export_is_restored_too(rosa, http, tmp_path):
    exchange.export(rosa, file := tmp_path / "old.persona")
    assert restore(http, file.read_bytes()).json() == {"name": "rosa 1"}
    refusal = restore(http, INTERVIEW).json()["error"]["message"]
    assert refusal.startswith("rosa (1).persona is no exported persona")


def test_a_damaged_backup_or_a_full_disk_restores_nothing(backup, tmp_path, write, monkeypatch):
    empty, whole = ScriptedLibrary(tmp_path / "empty"), backup.read_bytes()
    damaged = [whole[:-1], whole[:-100], whole[:300], whole.replace(b"invented", b"Invented", 1)]
    damaged += [whole[:200] + whole[300:], whole[:200] + bytes(100) + whole[300:]]
    for content in damaged:
        with pytest.raises(InputError, match="damaged or cut short"):
            backups.restore(write(content, "bad.persona"), empty)
    with monkeypatch.context() as patch, pytest.raises(InputError, match="disk is too full"):
        patch.setattr(shutil, "disk_usage", lambda _: namedtuple("Usage", "free")(1000))
        backups.restore(backup, empty)
    assert [path for path in (tmp_path / "empty").rglob("*") if path.is_file()] == []


def test_a_backup_writes_only_within_its_personas_folder(backup, tmp_path):
    with zipfile.ZipFile(backup, "a") as archive:
        for name in ("kept/../../stray", "../stray", "kept/deep/stray"):
            archive.writestr(name, "text")
    backups.restore(backup, ScriptedLibrary(tmp_path / "other"))
    assert list(tmp_path.rglob("stray")) == []


def test_the_command_line_backs_up_and_never_overwrites(run, backup, library, tmp_path):
    assert run("export", "rosa", file := tmp_path / "all.persona", "--format", "backup")[0] == 0
    assert "already a persona 'rosa'" in run("import", file)[2]
    assert run("import", file, "--name", "gran")[0] == 0
    assert library.catalog.chats("gran").recording(library.open("gran").runtime.store.sources()[0])


def test_a_persona_stays_open_until_it_is_replaced_or_idle(rosa, http, served, write, monkeypatch):
    assert (opened := served.persona("rosa")) is served.persona("Rosa")
    (other := ScriptedLibrary()).forget("rosa")
    assert http.get(ROSA).status_code == 404
    other.build("rosa", [write(INTERVIEW.replace("Cork", "Sligo"))])
    assert "Sligo" in reply(http)
    opened = served.persona("rosa")
    monkeypatch.setattr(open_personas, "_IDLE_SECONDS", -1)
    served.personas.drop_unused()
    assert served.persona("rosa") is not opened


def test_a_preset_is_timed_by_its_own_replies(rosa, http, home):
    settled(http)
    reply(http)
    http.put("/api/settings", json={"model": "quick"})
    settled(http)
    presets = http.get("/api/settings").json()["presets"]
    assert [presets[key]["seconds"] is None for key in ("quick", "careful")] == [False, True]
    saved = Settings(home / "settings.json")
    assert (saved.model, saved.presets()) == ("quick", presets)


def test_the_transcripts_are_searched_for_the_narrators_words(rosa, http):
    def found(sought):
        return [row["text"] for row in http.get(f"{ROSA}/search", params={"sought": sought}).json()]

    assert found('"CORK') == ["I grew up in Cork. I was born in 1931."]
    assert found("Leeds") == found("") == []
