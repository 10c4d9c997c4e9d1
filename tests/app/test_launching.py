import shlex
import sys
import threading
import webbrowser

import httpx
import pytest

from thinkpersona import ChatGGUF
from thinkpersona.app.cli import shortcut
from thinkpersona.gguf import cache, chat, hub


def test_a_second_launch_opens_the_running_app_of_its_own_library(
    run, served, tmp_path, monkeypatch
):
    monkeypatch.setattr(webbrowser, "open", (opened := []).append)
    port = served.url.rpartition(":")[2]
    assert (run("serve", "--port", port)[0], opened) == (0, [served.url])
    monkeypatch.setenv("THINKPERSONA_HOME", str(tmp_path / "another"))
    assert "Choose another --port" in run("serve", "--port", port)[2]


def test_the_page_can_quit_the_app(run, monkeypatch):
    monkeypatch.setattr(webbrowser, "open", lambda url: httpx.post(f"{url}/api/quit", timeout=60))
    assert run("serve", "--port", 0)[0] == 0


def test_quitting_waits_for_no_download(served, http, monkeypatch):
    def downloading(*_):
        http.post("/api/quit")
        hub.report("Downloading", 1, 2)

    served.quit = lambda: None
    monkeypatch.setattr(served.library.catalog, "index", downloading)
    assert "is stopping" in http.get("/api/personas/example").text


@pytest.mark.skipif(sys.platform != "linux", reason="the menu's folder is Linux's")
def test_the_launcher_serves_this_library(run, tmp_path, monkeypatch):
    monkeypatch.setenv("XDG_DATA_HOME", str(tmp_path))
    monkeypatch.setenv("THINKPERSONA_HOME", str(home := tmp_path / "Gran's 100% stories"))
    assert run("serve", "--shortcut", "--port", 9000)[0] == 0
    entry = (tmp_path / "applications" / "thinkpersona.desktop").read_text()
    command = shlex.split(entry.partition("Exec=")[2].partition("\n")[0].replace("%%", "%"))
    assert command[1] == f"THINKPERSONA_HOME={home}"
    assert command[-6:] == [sys.executable, "-m", "thinkpersona", "serve", "--port", "9000"]


@pytest.mark.parametrize(
    ("platform", "script"), [("darwin", "MacOS/ThinkPersona"), ("win32", "ThinkPersona.cmd")]
)
def test_other_systems_get_a_script(platform, script, tmp_path, monkeypatch):
    for key in ("HOME", "APPDATA"):
        monkeypatch.setenv(key, str(tmp_path))
    shortcut.install(["serve"], platform)
    (path,) = tmp_path.rglob(script)
    assert "-m thinkpersona serve" in path.read_text().replace('"', "")


def test_one_models_download_holds_up_no_other(monkeypatch):
    downloading, done = threading.Event(), threading.Event()

    def prepared(model, _):
        if model == "large":
            downloading.set()
            done.wait(20)
        return model

    monkeypatch.setattr(cache, "prepared", prepared)
    monkeypatch.setattr(chat, "_open", lambda path, *_: path)
    (slow := threading.Thread(target=lambda: ChatGGUF(model="large").loaded)).start()
    assert downloading.wait(20)
    assert (ChatGGUF(model="small").loaded, slow.is_alive()) == ("small", True)
    done.set()
    slow.join()
