"""An OpenAI-compatible server that misbehaves in each of the usual ways, on loopback."""

import json
import threading
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer

import pytest

from thinkpersona import InputError, RunError
from thinkpersona.gguf import remote

HOME, ANSWER = "Where did you grow up?", "I grew up in Cork."


class Handler(BaseHTTPRequestHandler):
    def do_GET(self):
        self.reply(200, json.dumps({"data": [{"id": name} for name in self.server.names]}))

    def do_POST(self):
        server, asked = (
            self.server,
            json.loads(self.rfile.read(int(self.headers["content-length"]))),
        )
        server.keys.add(self.headers["authorization"])
        status = server.statuses.pop(0) if server.statuses else 200
        if status == "hang":
            server.over.wait(30)
        elif status != 200:
            self.reply(status, json.dumps({"error": {"message": self.headers["authorization"]}}))
        elif asked.get("stream"):
            choice = {"index": 0, "delta": {"content": server.text}, "finish_reason": server.finish}
            self.reply(200, f"data: {json.dumps({'choices': [choice]})}\n\ndata: [DONE]\n\n")
        else:
            call = (
                {"id": "1", "type": "function", "function": server.call}
                if "tools" in asked
                else None
            )
            message = {"role": "assistant", "content": server.text, "tool_calls": call and [call]}
            self.reply(
                200, json.dumps({"choices": [{"message": message, "finish_reason": server.finish}]})
            )

    def reply(self, status, body):
        self.send_response(status)
        self.send_header("content-type", "application/json")
        self.send_header("retry-after-ms", "1")
        self.end_headers()
        self.wfile.write(body.encode())

    def log_message(self, *_):
        pass


@pytest.fixture
def server(monkeypatch):
    monkeypatch.setenv("OPENAI_API_KEY", "not-for-this-server")
    remote.connect.cache_clear()
    with ThreadingHTTPServer(("127.0.0.1", 0), Handler) as server:
        server.url = f"http://127.0.0.1:{server.server_port}"
        server.names, server.statuses, server.keys = ["small"], [], set()
        server.text, server.finish, server.over = ANSWER, "stop", threading.Event()
        server.call = {"name": "recall", "arguments": '{"query": "grew up"}'}
        threading.Thread(target=server.serve_forever, args=[0.01]).start()
        yield server
        server.over.set()
        server.shutdown()


def test_native_calls_are_used_and_a_rate_limit_is_waited_out(rosa, server):
    server.statuses = [429, 503]
    reply = rosa.ask(HOME, model=server.url)
    assert (reply.text.startswith(ANSWER), reply.trace["model"]["name"]) == (True, "small")
    assert [(call["args"], call["forced"]) for call in reply.trace["calls"]] == [
        ({"query": "grew up"}, False)
    ]
    assert server.keys == {"Bearer none"}


@pytest.mark.parametrize("fault", ["no tools", "malformed"])
def test_without_a_sound_call_the_lookup_is_forced(rosa, server, fault):
    server.statuses = [400] * (fault == "no tools")
    server.call["arguments"] = "{query: oops"
    trace = rosa.ask(HOME, model=server.url).trace
    assert (trace["calls"][0]["forced"], len(trace["malformed"])) == (True, fault == "malformed")


def test_a_cut_off_sentence_is_never_said(rosa, server):
    server.text, server.finish = "I grew up in Cork and was", "length"
    assert rosa.ask(HOME, model=server.url).trace["checks"] == []


@pytest.mark.parametrize(
    ("status", "remedy"),
    [(429, "Wait"), (401, "THINKPERSONA_API_KEY"), (404, "no such model"), ("hang", "too long")],
)
def test_a_failure_names_its_remedy_and_leaves_a_trace(rosa, server, monkeypatch, status, remedy):
    monkeypatch.setenv("THINKPERSONA_API_KEY", "secret-key")
    monkeypatch.setenv("THINKPERSONA_TIMEOUT", "1" if status == "hang" else "60")
    monkeypatch.setattr(remote, "_RETRIES", 0)
    server.statuses, traces = [status], []
    with pytest.raises(RunError, match=remedy) as failure:
        rosa.ask(HOME, model=f"{server.url}/v1#small", on_trace=traces.append)
    assert traces[0]["error"] == "RunError"
    assert "secret-key" not in f"{failure.value}{traces}"


def test_one_of_several_models_must_be_named(rosa, server):
    server.names = ["small", "large"]
    with pytest.raises(InputError, match="one of: small, large"):
        rosa.ask(HOME, model=server.url)


def test_a_build_resumes_after_the_server_fails(library, write, server):
    server.text, server.statuses = "1|event|I|sold|the farm", [401]
    path = write("I sold the farm.")
    with pytest.raises(RunError, match="refused the key"):
        library.build("one", [path], speaker="Rosa", model=server.url)
    assert len(library.build("one", [path], model=server.url).runtime.store.facts()) == 1
    assert library.voice.prompts == []


@pytest.mark.parametrize(
    ("pointed", "verdict"),
    [
        ("ANSWERED: 1", "stated"),
        ("ANSWERED: 99", "unknown"),
        ("none", "unknown"),
    ],
)
def test_a_model_as_the_reader_can_only_point_at_the_record(rosa, server, pointed, verdict):
    server.text = pointed
    assert rosa.ask(HOME, model=server.url, reader="model").verdict == verdict
