import json
import threading
from concurrent.futures import ThreadPoolExecutor

import httpx
import openai
import pytest

from tests.app.running import running
from tests.scripted import INTERVIEW
from thinkpersona.app.server import turns
from thinkpersona.graph_builder import files

HOME, ANSWER = "Where did you grow up?", "I grew up in Cork. I was born in 1931."
ASKED = {"model": "rosa", "messages": [{"role": "user", "content": HOME}]}


@pytest.fixture
def served(rosa, library):
    with running(library) as served:
        yield served


@pytest.fixture
def client(served):
    with openai.OpenAI(base_url=f"{served.url}/v1", api_key="unused", max_retries=0) as client:
        yield client


def test_the_openai_client_lists_personas_and_streams(client):
    assert [model.id for model in client.models.list()] == ["example", "rosa"]
    options = {"stream": True, "stream_options": {"include_usage": True}}
    *chunks, counted = client.chat.completions.create(**ASKED, **options)
    assert "".join(chunk.choices[0].delta.content or "" for chunk in chunks) == ANSWER
    assert (chunks[-1].choices[0].finish_reason, counted.usage.total_tokens) == ("stop", 0)
    assert chunks[-1].thinkpersona["verdict"] == "stated"


def test_a_whole_reply_and_its_source_in_the_next(client):
    whole = client.chat.completions.create(**ASKED)
    assert (whole.choices[0].message.content, whole.thinkpersona["citations"][-1]["quote"]) == (
        ANSWER,
        ANSWER,
    )
    messages = [{"role": "system", "content": "You are a pirate."}, *ASKED["messages"]]
    messages.append({"role": "assistant", "content": ANSWER})
    messages.append(
        {"role": "user", "content": [{"type": "text", "text": "Where did you say that?"}]}
    )
    then = client.chat.completions.create(model="rosa", messages=messages)
    assert "In rosa.txt, I said" in then.choices[0].message.content


def test_errors_have_openais_shape(client, library):
    with pytest.raises(openai.NotFoundError, match="no persona 'nobody'"):
        client.chat.completions.create(**ASKED | {"model": "nobody"})
    with pytest.raises(openai.BadRequestError, match="messages"):
        client.chat.completions.create(**ASKED | {"messages": []})
    library.voice.replies["tell"] = lambda prompt: 1 / 0
    with pytest.raises(openai.APIError, match="unexpected"):
        list(client.chat.completions.create(**ASKED, stream=True))


@pytest.mark.parametrize(
    "headers",
    [
        {"host": "evil.example"},
        {"host": "localhost.evil.example"},
        {"origin": "http://evil.example"},
        {"origin": "null"},
    ],
)
def test_foreign_hosts_and_origins_are_refused(http, headers):
    assert {http.get(path, headers=headers).status_code for path in ("/", "/v1/models")} == {403}


def test_a_token_is_needed_where_one_is_set(library):
    with (
        running(library, token="a-long-secret", local=False) as served,
        httpx.Client(base_url=served.url) as http,
    ):
        assert [http.get(path).status_code for path in ("/", "/api/library", "/?token=x")] == [
            401
        ] * 3
        assert http.get("/v1/models", headers={"authorization": "Bearer a-long-secret"}).is_success
        assert http.get("/?token=a-long-secret", follow_redirects=True).is_success


@pytest.mark.parametrize(
    "name", ["../out.txt", "..\\out.txt", "..", "", "/tmp/out.txt", "C:out.txt"]
)
def test_a_files_name_cannot_leave_its_folder(http, name):
    assert http.put("/api/uploads/one", params={"name": name}, content=INTERVIEW).status_code == 400


@pytest.mark.parametrize("path", ["%2E%2E/chats", "rosa/chats/..%5Cx", "..%5Crosa/life"])
def test_nor_can_a_personas_or_a_chats(http, path):
    assert http.get(f"/api/personas/{path}").status_code in (400, 404)


def test_uploads_and_bodies_are_bounded(http, served, monkeypatch):
    monkeypatch.setattr(files, "MAX_BYTES", 100)
    for content in (INTERVIEW, iter([INTERVIEW.encode()])):
        assert http.put("/api/uploads/one?name=a.txt", content=content).status_code == 413
    assert served.uploads.files("one") == []
    assert http.post("/v1/chat/completions", json={"model": "x" * 4_000_001}).status_code == 413


def test_a_closed_connection_stops_its_turn_and_the_queue_is_bounded(
    http, served, library, monkeypatch
):
    monkeypatch.setattr(turns, "_MAX_WAITING", 1 - turns._AT_ONCE)
    speaking, go = threading.Event(), threading.Event()
    library.voice.replies["tell"] = lambda _: (speaking.set(), go.wait(60), ANSWER)[-1]
    with http.stream("POST", "/api/personas/rosa/chats/one", json={"question": HOME}):
        assert speaking.wait(60)
        (gone,) = served.turns._open
        assert http.post("/v1/chat/completions", json=ASKED).status_code == 429
    assert gone.wait(60)
    go.set()
    assert http.get("/api/personas/rosa/chats").json() == []


def test_eight_chats_during_a_build_stay_unmixed(http, served, library):
    go = threading.Event()
    library.voice.replies["facts"] = lambda _: (go.wait(60), "none")[-1]
    http.put("/api/uploads/one?name=tom.txt", content="Q: And?\nA: I grew up in Leeds.")
    assert http.post("/api/personas/tom/build", json={"draft": "one", "speaker": "Tom"}).is_success
    while not served.is_indexed("tom"):
        go.wait(0.02)

    def talk(n):
        path = f"/api/personas/{('rosa', 'tom')[n % 2]}/chats/{n}"
        return json.loads(http.post(path, json={"question": HOME}).text.splitlines()[-1])["turn"][
            "text"
        ]

    with ThreadPoolExecutor(8) as pool:
        assert list(pool.map(talk, range(8))) == [ANSWER, "I grew up in Leeds."] * 4
    assert served.jobs.status("tom")["running"]
    go.set()


def test_a_recording_beside_its_transcript_is_played_and_forgotten(http, library, write):
    text = "[00:00:01] Q: And?\n[00:01:10] A: I grew up in Leeds."
    library.build("tom", [write(b"RIFF-invented", "talk.wav"), write(text)])
    at = {"source": "talk.txt", "start": text.index("I grew"), "end": len(text)}
    found = http.get("/api/personas/tom/transcript", params=at).json()
    assert (found["time"], found["recording"]) == ("00:01:10", True)
    played = http.get("/api/personas/tom/recording", params=at, headers={"range": "bytes=0-3"})
    assert played.content == b"RIFF"
    http.delete("/api/personas/tom", params={"source": "talk.txt"})
    assert not library.catalog.chats("tom").folder.exists()
