"""Servers that think, refuse parameters or send something else than a reply, on loopback."""

import json
import socket
import struct
import threading
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer

import pytest

from thinkpersona import RunError
from thinkpersona.gguf import chat, remote

ANSWER = "I grew up in Cork."
both_ways = pytest.mark.parametrize("streamed", [False, True])


class Handler(BaseHTTPRequestHandler):
    def do_POST(self):
        self.asked = json.loads(self.rfile.read(int(self.headers["content-length"])))
        self.server.requests.append(self.asked)
        self.server.behave(self)

    def do_GET(self):
        self.send("<html>Sign in</html>", kind="text/html")

    def send(self, body, status=200, kind="application/json"):
        self.send_response(status)
        self.send_header("content-type", kind)
        self.end_headers()
        self.wfile.write((body if isinstance(body, str) else json.dumps(body)).encode())

    def say(self, text, finish="stop", then="", **more):
        if not self.asked.get("stream"):
            message = {"role": "assistant", "content": text, **more}
            return self.send({"choices": [{"message": message, "finish_reason": finish}]})
        deltas = [{"role": "assistant", **more}, *({"content": letter} for letter in text)]
        choices = [*({"delta": delta} for delta in deltas), {"delta": {}, "finish_reason": finish}]
        events = "".join(f"data: {json.dumps({'choices': [c]})}\n\n" for c in choices)
        return self.send(events + then, kind="text/event-stream")

    def reset(self):
        self.connection.setsockopt(socket.SOL_SOCKET, socket.SO_LINGER, struct.pack("ii", 1, 0))
        self.rfile.close()
        self.connection.close()

    def log_message(self, *_):
        pass


@pytest.fixture
def server(monkeypatch):
    monkeypatch.setattr(remote, "_RETRIES", 0)
    remote.connect.cache_clear()
    with ThreadingHTTPServer(("127.0.0.1", 0), Handler) as server:
        server.url, server.requests = f"http://127.0.0.1:{server.server_port}/v1#small", []
        threading.Thread(target=server.serve_forever, args=[0.01]).start()
        yield server
        server.shutdown()


def ask(server, streamed):
    model = chat.sampling(remote.connect(server.url), 0, 0)
    with remote.explained():
        return "".join(c.text for c in model.stream("Hi")) if streamed else model.invoke("Hi").text


@both_ways
@pytest.mark.parametrize(
    "thought",
    [{"text": "", "reasoning_content": "Hm."}, {"text": "<think>Hm. So"}, {"text": ""}],
)
def test_a_thinker_is_given_room_once_and_for_all(server, streamed, thought):
    server.behave = lambda h: (
        h.say(f"<think>Hm.</think>\n{ANSWER}")
        if h.asked["max_tokens"] > 2000
        else h.say(finish="length", **thought)
    )
    assert [ask(server, streamed), ask(server, streamed)] == [ANSWER] * 2
    assert ["chat_template_kwargs" in asked for asked in server.requests] == [False, True, True]


@both_ways
def test_a_thought_that_ends_the_reply_is_noticed(server, streamed):
    server.behave = lambda h: (
        h.say(ANSWER) if h.asked.get("reasoning_effort") == "none" else h.say("", reasoning="Hm.")
    )
    assert ask(server, streamed) == ANSWER


@pytest.mark.parametrize(
    "refusal",
    [
        None,
        "Unsupported value: 'reasoning_effort' does not support 'none' with this model.",
        "reasoning_effort: Input should be 'low', 'medium' or 'high'",
    ],
)
def test_thinking_can_be_off_from_the_start(server, monkeypatch, refusal):
    monkeypatch.setenv("THINKPERSONA_THINKING", "off")
    server.behave = lambda h: (
        h.send({"error": {"message": refusal}}, 400)
        if refusal and "reasoning_effort" in h.asked
        else h.say(ANSWER)
    )
    assert ask(server, False) == ANSWER
    assert server.requests[0]["reasoning_effort"] == "none"
    assert server.requests[-1]["chat_template_kwargs"] == {"enable_thinking": False}


@pytest.mark.parametrize(
    ("call", "forced"),
    [('{"name": "recall", "arguments": {"query": "Cork"}}', False), ('{"name": "rec', True)],
)
def test_a_call_that_the_server_leaves_in_the_text_is_made(rosa, server, call, forced):
    written = f"<think>Hm.</think>\n<tool_call>\n{call}\n</tool_call>"
    server.behave = lambda h: h.say(written if "tools" in h.asked else ANSWER)
    trace = rosa.ask("Where did you grow up?", model=server.url, reader="local").trace
    assert (trace["calls"][0]["forced"], bool(trace["malformed"])) == (forced, forced)
    assert (trace["calls"][0]["args"] == {"query": "Cork"}) != forced


def test_a_reply_that_thought_has_cut_short_is_asked_for_again(server):
    server.behave = lambda h: (
        h.say(ANSWER) if h.asked["max_tokens"] > 2000 else h.say("I", "length", reasoning="Hm.")
    )
    assert ask(server, False) == ANSWER


def test_endless_thought_fails_a_build_and_a_rerun_asks_again(library, write, server):
    server.behave = lambda h: h.say("", "length", reasoning_content="Hm.")
    path = write("I sold the farm.")
    with pytest.raises(RunError, match="thinking off"):
        library.build("one", [path], speaker="Rosa", model=server.url)
    server.behave = lambda h: h.say("1|event|I|sold|the farm")
    assert len(library.build("one", [path], model=server.url).runtime.store.facts()) == 1


@pytest.mark.parametrize(
    "thought", ["Hm. So.</think>", "<|channel|>analysis<|message|>Hm.<|channel|>final<|message|>"]
)
def test_thought_that_the_server_leaves_in_the_text_is_not_spoken(server, thought):
    server.behave = lambda h: h.say(thought + ANSWER)
    assert [ask(server, False), ask(server, True)] == [ANSWER] * 2


@both_ways
def test_refused_parameters_are_renamed_or_left_out(server, streamed):
    def strict(handler):
        if wrong := [name for name in ("max_tokens", "temperature") if name in handler.asked]:
            message = f"Unsupported parameter: '{wrong[0]}' is not supported with this model."
            return handler.send({"error": {"message": message}}, 400)
        return handler.say(ANSWER)

    server.behave = strict
    assert [ask(server, streamed), ask(server, streamed)] == [ANSWER] * 2
    assert ["max_completion_tokens" in asked for asked in server.requests] == [False, *[True] * 3]


def test_a_refusal_that_no_change_meets_ends(server):
    server.behave = lambda h: h.send({"error": {"message": "unknown seed"}}, 400)
    with pytest.raises(RunError, match="status 400"):
        ask(server, False)
    assert len(server.requests) == 2


@both_ways
@pytest.mark.parametrize(
    "behave",
    [
        lambda h: h.send({"error": {"message": "secret-key"}}),
        lambda h: h.send("<html>secret-key</html>", kind="text/html"),
        lambda h: h.send("<html>secret-key</html>"),
        lambda h: h.send({"choices": []}),
        lambda h: h.send(""),
        Handler.reset,
    ],
)
def test_what_is_no_reply_is_explained(server, streamed, behave):
    server.behave = behave
    with pytest.raises(RunError, match="model's server") as failure:
        ask(server, streamed)
    assert "secret-key" not in str(failure.value)


@pytest.mark.parametrize("end", ['data: {"error": {"message": "full"}}\n\n', "data: {oops\n\n", ""])
def test_so_is_a_stream_that_fails_half_way(server, end):
    server.behave = lambda h: h.say("I grew up", None, end)
    with pytest.raises(RunError, match="model's server"):
        ask(server, True)


def test_and_a_web_page_in_place_of_the_list_of_models(server):
    with pytest.raises(RunError, match="web page"):
        remote.connect(server.url.partition("#")[0])
