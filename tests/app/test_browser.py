"""The app in real Chromium, as a family would use it."""

import errno
import os
import re
import shutil
from pathlib import Path

import httpx
import numpy as np
import pytest
from playwright.sync_api import expect, sync_playwright

from tests.app.running import running, settled
from tests.graph_builder.two_voices import save
from tests.scripted import HEARD, INTERVIEW, ScriptedLibrary, silence
from thinkpersona import Library
from thinkpersona.graph_builder.formats import audio, sound
from thinkpersona.graph_builder.transcript import Line

CHROMIUM = shutil.which("chromium") or shutil.which("chromium-browser")
pytestmark = pytest.mark.skipif(not CHROMIUM, reason="needs chromium on the PATH")

LOCAL = ("http://127.0.0.1", "blob:http://127.0.0.1")
MARKUP = "<img src=x onerror=alert(1)>"
SLOW = 120_000  # milliseconds, for a step on the real models
DOG, FATHER = "What did you call your dog?", "What did your father do?"
# Invented, and spoken by Piper's voices "john" and "ljspeech". The second turn is at 5 to 10 s:
# "My father was a teacher. We had a small house by the river, with a big garden."
TALK = Path(__file__).parents[1] / "fixtures" / "interview.ogg"
ANSWER = TALK.with_name("answer.ogg")  # "We had a black dog, and I called him Pilot."
# The player is no part of the document, so this catches it as it starts.
LISTENING = """const { play } = Audio.prototype;
let started;
Audio.prototype.play = function () { return (started = play.call(this).then(() => this)); };
window.nextSound = async () => {
  for (let n = 0; !started && n < 400; n++) await new Promise((go) => setTimeout(go, 50));
  const player = await started;
  started = null;
  player.pause();
  return player.src;
};"""


@pytest.fixture(scope="module")
def microphone(tmp_path_factory):
    """The file that Chromium hears each time it opens the microphone."""
    return save(
        tmp_path_factory.mktemp("microphone") / "said.wav", bytes(2 * sound.RATE), sound.RATE
    )


@pytest.fixture(scope="module")
def browser(microphone):
    expect.set_options(timeout=20_000)
    with sync_playwright() as playwright:
        heard = f"--use-file-for-fake-audio-capture={microphone}%noloop"
        flags = ["--use-fake-device-for-media-stream", heard]
        yield playwright.chromium.launch(executable_path=CHROMIUM, args=flags)


@pytest.fixture
def page(browser):
    with browser.new_context() as context:
        page, faults, elsewhere = context.new_page(), [], []
        page.on("pageerror", lambda error: faults.append(error))
        page.on("request", lambda r: r.url.startswith(LOCAL) or elsewhere.append(r.url))
        yield page
    assert (faults, elsewhere) == ([], [])


def press(page, name):
    page.get_by_role("button", name=name).last.click()


def test_from_an_upload_to_a_chat_that_outlives_the_server(page, write):
    with running(ScriptedLibrary()) as served:
        page.goto(served.url)
        page.locator(".drop input").set_input_files(write("", "empty.txt"))
        expect(page.get_by_role("alert")).to_have_text(
            "empty.txt is empty. Give a file that holds the interview."
        )
        text = INTERVIEW.replace("in Cork", f"in Cork {MARKUP}")
        page.locator(".drop input").set_input_files(write(text, "rosa.txt"))
        expect(page.get_by_role("combobox", name="Narrator")).to_have_value("Rosa Vale")
        press(page, "Build")
        expect(page.get_by_text("1 source · 8 facts")).to_be_visible()  # One is of the markup.

        page.get_by_role("link", name="Talk with Rosa Vale").click()
        expect(page.get_by_text("This is a simulation.")).to_be_visible()
        page.get_by_label("Your question").fill("Where did you grow up?")
        page.keyboard.press("Enter")
        expect(page.get_by_text("Based on what they said")).to_be_visible()
        page.get_by_text("How I got there").click()
        expect(page.get_by_text("looked up: recall(")).to_be_visible()
        press(page, "Answer again")
        press(page, "Their own words")
        expect(page.locator("mark")).to_contain_text(f"I grew up in Cork {MARKUP}")
        assert page.locator("img").count() == 0
        page.keyboard.press("Escape")

        page.get_by_role("link", name="Life").click()
        page.get_by_role("link", name="Timeline").click()
        page.locator(".timeline .facts").get_by_role("button", name="I left the mill").click()
        press(page, "Correct")
        page.get_by_label("When").fill("1953")
        press(page, "Save")
        expect(page.get_by_role("heading", name="1953")).to_be_visible()
        page.get_by_role("link", name="Graph").click()
        expect(page.locator("canvas").first).to_be_visible()
        page.get_by_role("link", name="Stories").click()
        page.get_by_role("group", name="Topics").get_by_text("Beliefs").click()
        expect(page.locator(".story")).to_have_count(1)
        page.locator(".story").click()
        expect(page.locator("mark")).to_contain_text("a promise is a debt")
        page.keyboard.press("Escape")
        page.get_by_role("link", name="People").click()
        expect(page.get_by_role("heading", name="Mr. Haskell")).to_be_visible()
        page.get_by_role("link", name="Still to ask").click()
        expect(page.get_by_text("What are you proudest of?")).to_be_visible()
        with page.expect_download() as book:
            page.get_by_role("link", name="Download the book").click()
        assert book.value.suggested_filename == "rosa vale.html"
        assert "a promise is a debt" in book.value.path().read_text(encoding="utf-8")
        page.goto("about:blank")

    with running(ScriptedLibrary()) as served:
        page.goto(served.url)
        page.get_by_role("link", name="Talk with Rosa Vale").click()
        page.get_by_role("link", name="Where did you grow up?").click()
        expect(page.locator(".speech")).to_have_count(1)
        expect(page.locator(".speech")).to_contain_text("I grew up in Cork")
        page.get_by_role("link", name="Life").click()
        page.get_by_role("link", name="Timeline").click()
        expect(page.get_by_role("heading", name="1953")).to_be_visible()
        page.goto("about:blank")


def test_a_voice_is_picked_by_ear_and_the_choice_is_mended(page, library, write, monkeypatch):
    monkeypatch.setattr(audio, "read", lambda *_: HEARD)

    def told():
        return [passage.text[:12] for passage in library.open("rosa").runtime.store.passages()]

    with running(library) as served:
        page.goto(served.url)
        page.locator(".drop input").set_input_files(write(silence(16), "talk.wav"))
        with page.expect_response(lambda r: "/recording" in r.url and r.ok):
            press(page, "Listen to Speaker 2")
        press(page, "Rename Speaker 1")
        page.get_by_label("New name").fill(MARKUP)
        page.keyboard.press("Enter")
        page.get_by_role("combobox", name="Narrator").select_option(MARKUP)
        page.get_by_label("Their name").fill("Rosa")
        page.get_by_text("Check who says what").click()
        page.get_by_label("Who says “Did you marry?”").select_option(label="Leave out")
        assert page.locator("img").count() == 0
        press(page, "Build")
        page.get_by_role("link", name="Life of Rosa").click()
        assert told() == ["I trained in"]

        page.get_by_role("link", name="Sources").click()
        page.get_by_role("link", name="Who says what").click()
        page.get_by_role("combobox", name="Narrator").select_option("Speaker 2")
        press(page, "Save")
        expect(page.get_by_role("link", name="Who says what")).to_be_visible()
        assert told() == ["I grew up in", "No."]
        page.goto("about:blank")


def ask(page, question):
    """The reply's text, verdict and quotations."""
    asked = page.locator(".verdict").count()
    page.get_by_label("Your question").fill(question)
    page.keyboard.press("Enter")
    expect(page.locator(".verdict")).to_have_count(asked + 1, timeout=SLOW)
    return page.locator(".turn").last.locator(".speech, .verdict, .citation q").all_inner_texts()


def speak(page, button, seconds):
    press(page, button)
    expect(page.get_by_text("Listening.")).to_be_visible()
    page.wait_for_timeout(1000 * seconds)
    press(page, "Done")


def hear(page):
    """The recording behind the last reply, and the stretch of it that is playing."""
    page.locator(".turn").last.get_by_role("button", name="Hear it").first.click()
    address, _, stretch = page.evaluate("nextSound()").partition("#t=")
    return page.request.get(address).body(), [int(second) for second in stretch.split(",")]


def test_a_question_is_spoken_once_the_microphone_is_allowed(page, served, rosa, monkeypatch):
    monkeypatch.setattr(audio, "dictated", lambda *_: [Line(None, "your dog?", "00:00:00")])
    page.goto(f"{served.url}/#/chat/rosa")
    page.get_by_label("Your question").fill("What did you call")
    page.context.grant_permissions([])
    press(page, "Speak")
    expect(page.get_by_role("alert")).to_contain_text("wasn’t allowed to use the microphone")
    page.context.grant_permissions(["microphone"])
    speak(page, "Speak", 0.4)
    expect(page.get_by_label("Your question")).to_have_value(DOG)
    page.keyboard.press("Enter")
    page.get_by_role("group", name="You might ask").get_by_text("believe in?").click()
    expect(page.locator(".question")).to_have_text([DOG, "What do you believe in?"])
    page.goto("about:blank")


def test_an_answer_is_not_lost_by_leaving_its_page(page, served, rosa, monkeypatch):
    monkeypatch.setattr(audio, "dictated", lambda *_: [Line(None, "We had a dog.", "00:00:00")])
    page.context.grant_permissions(["microphone"])
    page.goto(f"{served.url}/#/life/rosa/gaps")
    page.get_by_role("link", name="Ask them now").click()
    speak(page, "Record the answer", 0.4)
    expect(page.get_by_label("Their answer")).to_have_value("We had a dog.")
    for leave in (page.go_back, page.get_by_role("link", name="Library").click):
        leave()
        expect(page.get_by_role("dialog")).to_contain_text("It hasn’t been kept yet.")
        page.keyboard.press("Escape")
        expect(page.get_by_label("Their answer")).to_have_value("We had a dog.")
    press(page, "Keep this answer")
    expect(page.get_by_text("1 answer kept.")).to_be_visible()
    page.get_by_role("link", name="Finish").click()
    expect(page.get_by_label("Your question")).to_be_visible()
    page.go_back()
    page.get_by_label("Their answer").fill("Never mind.")
    page.get_by_role("link", name="Finish").click()
    press(page, "Leave it")
    expect(page.get_by_label("Your question")).to_be_visible()
    page.goto("about:blank")


def test_a_matter_is_shown_before_it_is_forgotten(page, served, rosa, library):
    page.goto(f"{served.url}/#/keeping/rosa")
    page.get_by_label("What should be forgotten?").fill("football")
    press(page, "Find it")
    expect(page.get_by_label("My friend hated football.")).to_be_checked()
    press(page, "Forget for good")
    expect(page.get_by_text("Forgotten.")).to_be_visible()
    assert "football" not in library.open("rosa").runtime.store.sources()[0].text
    page.goto("about:blank")


def test_a_full_disk_and_a_cut_off_backup_are_told_and_lose_nothing(
    page, served, rosa, write, monkeypatch
):
    def full(*_):
        raise OSError(errno.ENOSPC, "No space left on device")

    page.goto(f"{served.url}/#/chat/rosa")
    ask(page, "Where did you grow up?")
    with monkeypatch.context() as patch:
        patch.setattr(os, "fsync", full)
        assert "1931" in ask(page, "When were you born?")[0]
        expect(page.get_by_role("alert")).to_contain_text("wasn’t saved. The disk is full.")
        page.get_by_role("link", name="Keep").click()
        press(page, "Download a backup")
        expect(page.get_by_role("alert")).to_contain_text("Free some space")
    with page.expect_download() as backup:
        press(page, "Download a backup")
    page.get_by_role("link", name="Library").click()
    cut = write(backup.value.path().read_bytes()[:-50], "rosa.persona")
    page.locator(".drop input").set_input_files(cut)
    expect(page.get_by_role("alert")).to_contain_text("rosa.persona is damaged or cut short")
    page.get_by_role("link", name="Talk with Rosa Vale").click()
    page.get_by_role("link", name="Where did you grow up?").click()
    expect(page.locator(".speech")).to_contain_text(["Cork"])
    page.goto("about:blank")


@pytest.mark.models
def test_from_a_recording_through_the_next_interview_to_a_backup(
    page, microphone, tmp_path, monkeypatch
):
    monkeypatch.setenv("THINKPERSONA_WHISPER", "openai/whisper-tiny")
    monkeypatch.delenv("ORT_DISABLE_TELEMETRY", raising=False)
    (answer,) = sound.pieces(ANSWER)
    save(microphone, (answer * 30_000).astype(np.int16).tobytes(), sound.RATE)
    page.context.grant_permissions(["microphone"])
    page.add_init_script(LISTENING)

    library = Library()
    with running(library) as served, httpx.Client(base_url=served.url, timeout=120) as http:
        page.goto(served.url)
        page.locator(".drop input").set_input_files(TALK)
        page.wait_for_url("**/review/**", timeout=SLOW)
        state = settled(http)
        assert [each["job"]["error"] for each in (state, *state["drafts"])] == [None, None]
        expect(page.locator(".voices h3")).to_have_text(["Speaker 1", "Speaker 2"])
        page.get_by_role("combobox", name="Narrator").select_option("Speaker 2")
        page.get_by_label("Their name").fill("Rosa")
        press(page, "Build")
        page.wait_for_url("**/#/")
        settled(http)
        page.get_by_role("link", name="Talk with Rosa").click()
        assert "teacher" in ask(page, FATHER)[0]
        recording, (begins, ends) = hear(page)
        assert recording == TALK.read_bytes()
        assert 4 <= begins <= 5 < 7 <= ends <= 11

        assert ask(page, DOG)[1] == "Not found in their words"
        page.get_by_role("link", name="Life").click()
        page.get_by_role("link", name="Still to ask").click()
        page.get_by_role("link", name="Ask them now").click(timeout=SLOW)
        expect(page.get_by_label("Question 1 of")).to_have_value(DOG, timeout=SLOW)
        speak(page, "Record the answer", len(answer) / sound.RATE + 0.5)
        expect(page.get_by_label("Their answer")).to_have_value(re.compile("dog"), timeout=SLOW)
        press(page, "Keep this answer")
        expect(page.get_by_text("1 answer kept.")).to_be_visible(timeout=SLOW)
        settled(http)

        page.goto(f"{served.url}/#/life/rosa/facts")
        page.locator(".fact").first.click()
        press(page, "Correct")
        page.get_by_label("When").fill("1953")
        press(page, "Save")
        expect(page.get_by_text("corrected")).to_be_visible()

        def visit():
            page.goto(f"{served.url}/#/life/rosa/facts")
            expect(page.locator(".fact", has_text="corrected")).to_contain_text("1953")
            page.get_by_role("link", name="Chat").click()
            return [(ask(page, question), hear(page)) for question in (FATHER, DOG)]

        before = visit()
        (reply, *_), (spoken, _) = before[1]
        assert ("pilot" in reply.lower(), spoken == recording) == (True, False)

        page.get_by_role("link", name="Keep").click()
        with page.expect_download() as backup:
            press(page, "Download a backup")
        backup.value.save_as(file := tmp_path / backup.value.suggested_filename)
        press(page, "Forget Rosa")
        press(page, "Forget for good")
        expect(page.get_by_role("heading", name="Library")).to_be_visible()
        assert (library.names(), library.catalog.chats("rosa").folder.exists()) == (
            ["example"],
            False,
        )
        page.locator(".drop input").set_input_files(file)
        expect(page.get_by_text("Restored as “rosa”.")).to_be_visible()
        assert visit() == before
        assert os.environ["ORT_DISABLE_TELEMETRY"] == "1"
        page.goto("about:blank")
