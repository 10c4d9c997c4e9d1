"""The app in real Chromium, as a family would use it."""

import shutil

import pytest
from playwright.sync_api import expect, sync_playwright

from tests.app.running import running
from tests.scripted import HEARD, INTERVIEW, ScriptedLibrary, silence
from thinkpersona.graph_builder.formats import audio
from thinkpersona.graph_builder.transcript import Line

CHROMIUM = shutil.which("chromium") or shutil.which("chromium-browser")
pytestmark = pytest.mark.skipif(not CHROMIUM, reason="needs chromium on the PATH")

LOCAL = ("http://127.0.0.1", "blob:http://127.0.0.1")
MARKUP = "<img src=x onerror=alert(1)>"


@pytest.fixture(scope="module")
def browser():
    expect.set_options(timeout=20_000)
    with sync_playwright() as playwright:
        microphone = ["--use-fake-device-for-media-stream"]
        yield playwright.chromium.launch(executable_path=CHROMIUM, args=microphone)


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
        expect(page.get_by_text("1 source · 7 facts")).to_be_visible()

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
        press(page, "I left the mill")
        press(page, "Correct")
        page.get_by_label("When").fill("1953")
        press(page, "Save")
        expect(page.get_by_role("heading", name="1953")).to_be_visible()
        page.get_by_role("link", name="Graph").click()
        expect(page.locator("canvas").first).to_be_visible()
        page.get_by_role("link", name="Stories").click()
        page.get_by_label("Search the stories").fill("promise")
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
    page.get_by_label("Your question").fill(question)
    page.keyboard.press("Enter")


def speak(page, button):
    press(page, button)
    expect(page.get_by_text("Listening.")).to_be_visible()
    page.wait_for_timeout(400)
    press(page, "Done")


def hear(page):
    with page.expect_response(lambda r: "/recording" in r.url and r.ok):
        press(page, "Hear it")


def test_a_spoken_answer_is_played_and_reaches_a_cousin(page, library, rosa, tmp_path, monkeypatch):
    dog = "What did you call your dog?"
    said = iter([dog, "I called my dog Pilot."])
    monkeypatch.setattr(audio, "dictated", lambda *_: [Line(None, next(said), "00:00:00")])
    with running(library) as served:
        page.goto(f"{served.url}/#/chat/rosa")
        page.context.grant_permissions([])
        press(page, "Speak")
        expect(page.get_by_role("alert")).to_contain_text("wasn’t allowed to use the microphone")
        page.context.grant_permissions(["microphone"])
        speak(page, "Speak")
        expect(page.get_by_label("Your question")).to_have_value(dog)
        page.keyboard.press("Enter")
        expect(page.get_by_text("Not found in their words")).to_be_visible()
        page.get_by_role("group", name="You might ask").get_by_text("believe in?").click()
        expect(page.locator(".question")).to_have_text([dog, "What do you believe in?"])
        expect(page.locator(".verdict")).to_have_count(2)

        page.goto(f"{served.url}/#/life/rosa/gaps")
        page.get_by_role("link", name="Ask them now").click()
        expect(page.get_by_label("Question 1 of")).to_have_value(dog)
        speak(page, "Record the answer")
        expect(page.get_by_label("Their answer")).to_have_value("I called my dog Pilot.")
        press(page, "Keep this answer")
        expect(page.get_by_text("1 answer kept.")).to_be_visible()

        page.get_by_role("link", name="Keep").click()
        page.get_by_label("What should be forgotten?").fill("football")
        press(page, "Find it")
        expect(page.get_by_label("My friend hated football.")).to_be_checked()
        press(page, "Forget for good")
        expect(page.get_by_text("Forgotten.")).to_be_visible()
        with page.expect_download() as backup:
            press(page, "Download a backup")
        backup.value.save_as(file := tmp_path / backup.value.suggested_filename)
        page.goto("about:blank")

    with running(cousins := ScriptedLibrary(tmp_path / "cousin")) as served:
        page.goto(served.url)
        page.locator(".drop input").set_input_files(file)
        page.get_by_role("link", name="Talk with Rosa Vale").click()
        ask(page, dog)
        expect(page.locator(".speech")).to_contain_text("Pilot")
        hear(page)
        assert "football" not in cousins.open("rosa").runtime.store.sources()[0].text
        page.goto("about:blank")
