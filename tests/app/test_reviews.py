"""The review before a build, and mending afterwards, through the page's routes."""

import pytest

from tests.app.running import settled
from tests.scripted import HEARD, INTERVIEW
from thinkpersona import RunError
from thinkpersona.graph_builder import indexing
from thinkpersona.graph_builder.corrections import Editor
from thinkpersona.graph_builder.formats import audio

DRAFT, BUILT = "/api/uploads/one/review", "/api/personas/rosa/review"
MEMOIR = "Our editor was born in Leeds.\n\nI grew up in Cork.\n\nI was born in 1931.\n"


def dropped(http, **files):
    for name, content in files.items():
        http.put("/api/uploads/one", params={"name": name.replace("_", ".")}, content=content)
    http.post(DRAFT, json={}).raise_for_status()
    settled(http)
    return http.get(DRAFT).json()


def build(http, file, **choices):
    order = {"draft": "one", "speaker": "Rosa", "reviews": {file: choices}}
    response = http.post("/api/personas/rosa/build", json=order)
    settled(http)
    return response


def mend(http, source="rosa.txt", called=None, **choices):
    version = http.get(BUILT, params={"source": source}).json()["version"]
    change = {"source": source, "version": version, "choices": choices, "called": called}
    response = http.put(BUILT, json=change)
    settled(http)
    return response


def told(library):
    passages = library.open("rosa").runtime.store.passages()
    return [(p.asked and p.asked.quote, p.text[:18]) for p in passages]


def test_turns_are_given_away_or_left_out_before_a_build(http, library):
    (file,) = dropped(http, rosa_txt=INTERVIEW)["files"]
    assert (file["narrator"], len(file["turns"])) == ("Rosa Vale", 8)
    build(http, "rosa.txt", narrator="Rosa Vale", given={5: "Tom"}, left_out=[0, 3])
    assert told(library) == [
        (None, "I grew up in Cork."),
        ("What do you believe in?", "I believe a promis"),
    ]
    assert (settled(http)["drafts"], http.get(DRAFT).status_code) == ([], 404)
    turns = http.get(BUILT, params={"source": "rosa.txt"}).json()["turns"]
    assert [n for n, t in enumerate(turns) if t["speaker"] == "Rosa Vale" and not t["out"]] == [
        1,
        7,
    ]


@pytest.mark.parametrize(
    ("choices", "message"),
    [
        ({"narrator": "Nobody"}, "says nothing"),
        ({"narrator": "Rosa Vale", "left_out": [8]}, "a turn that the file lacks"),
        ({"narrator": "Rosa Vale", "given": {1: " "}}, "name is empty"),
    ],
)
def test_a_review_that_cannot_be_built_stays_open(http, library, choices, message):
    dropped(http, rosa_txt=INTERVIEW)
    assert message in build(http, "rosa.txt", **choices).text
    assert (library.names(), http.get(DRAFT).status_code) == (["example"], 200)


def test_prose_is_reviewed_by_paragraph_and_a_paragraph_can_be_taken_back(http, library):
    assert len(dropped(http, rosa_txt=MEMOIR)["files"][0]["turns"]) == 3
    build(http, "rosa.txt", narrator=None, left_out=[0])
    assert [p.text for p in library.open("rosa").runtime.store.passages()] == [MEMOIR[31:-1]]
    mend(http, narrator=None)
    assert told(library) == [(None, "Our editor was bor"), (None, "I grew up in Cork.")]


def test_a_recording_is_heard_once_even_if_its_build_fails(http, library, monkeypatch):
    heard = []
    monkeypatch.setattr(audio, "read", lambda path, _: heard.append(path) or HEARD)
    (file,) = dropped(http, talk_wav=b"RIFF-invented")["files"]
    assert (file["undecided"], file["recording"]) == (True, "talk.wav")
    assert http.get("/api/uploads/one/recording?name=talk.wav").content == b"RIFF-invented"

    def fail(*_):
        raise RunError("The disk is full.")

    with monkeypatch.context() as patch:
        patch.setattr(indexing, "add", fail)
        build(http, "talk.wav", narrator="Speaker 2")
    assert [draft["files"] for draft in settled(http)["drafts"]] == [["talk.wav"]]
    build(http, "talk.wav", narrator="Speaker 2")
    assert (len(heard), told(library)[1]) == (1, ("Did you marry?", "No."))
    assert http.get(BUILT, params={"source": "talk.wav"}).json()["recording"]


def test_a_recording_that_cannot_be_heard_says_why_and_one_with_a_transcript_is_not(http):
    assert dropped(http, talk_wav=b"RIFF-invented")["files"] is None
    assert settled(http)["drafts"][0]["job"]["error"].startswith("talk.wav holds no sound")
    http.delete("/api/uploads/one")
    found = dropped(http, talk_wav=b"RIFF-invented", talk_txt=INTERVIEW)
    assert (found["others"], found["files"][0]["recording"]) == (["talk.wav"], "talk.wav")


def test_the_wrong_narrator_is_mended_to_what_the_right_one_builds(http, library, write):
    right = library.build("right", [write(INTERVIEW, "rosa.txt")]).runtime.store
    library.build("rosa", [write(INTERVIEW, "rosa.txt")], speaker="Ann Reed")
    asked = http.post(
        "/api/personas/rosa/chats/one", json={"question": "Did you grow up in Leeds?"}
    )
    assert "Leeds" in asked.text.partition("citations")[2]
    mend(http, narrator="Rosa Vale", called="Rosa Vale")
    mended = library.open("rosa").runtime.store
    assert (mended.sources(), mended.passages()) == (right.sources(), right.passages())
    assert mended.facts() == right.facts()
    assert http.get("/api/personas/rosa/chats").json() == []


def test_mending_keeps_other_facts_and_corrections_and_what_was_forgotten_out(http, library, rosa):
    facts = {fact.tail: fact.id for fact in rosa.runtime.store.facts()}
    Editor(rosa.runtime.store, library.catalog.models().embed).edit(
        facts["the mill"], {"when": "1953"}
    )
    library.forget("rosa", fact=facts["football"])
    library.voice.prompts.clear()
    assert mend(http, narrator="Rosa Vale", left_out=[1]).is_success
    store = library.open("rosa").runtime.store
    assert ([f.year for f in store.facts() if f.year], library.voice.prompts) == ([1953], [])
    assert "football" not in http.get(BUILT, params={"source": "rosa.txt"}).text
    mend(http, narrator="Rosa Vale")
    assert [fact.year for fact in store.facts() if fact.year] == [1931, 1953]


def test_a_stale_or_empty_mending_changes_nothing(http, library, rosa):
    before = told(library)
    assert "would say nothing" in mend(http, narrator="Nobody").text
    stale = {"source": "rosa.txt", "version": "old", "choices": {"narrator": "Ann Reed"}}
    assert "changed meanwhile" in http.put(BUILT, json=stale).text
    assert told(library) == before


def test_the_command_line_mends_a_narrator(run, library, rosa):
    wrong = ("correct", "rosa", "--source", "rosa.txt", "--speaker")
    assert "one of: Ann Reed, Rosa Vale" in run(*wrong, "Tom")[2]
    assert run(*wrong, "Ann Reed")[0] == 0
    assert (library.open("rosa").narrator, told(library)[1][1]) == ("Ann Reed", "Did you marry?")
    assert library.catalog.is_complete("rosa")
