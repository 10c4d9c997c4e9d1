"""A real llama-server on loopback, with the smallest chat model. The encoders are scripted."""

import shutil
import socket
import subprocess
import time
from contextlib import suppress

import httpx
import pytest

from thinkpersona import RunError
from thinkpersona.gguf import cache
from thinkpersona.gguf.served import ChatServed

pytestmark = [
    pytest.mark.models,
    pytest.mark.skipif(not shutil.which("llama-server"), reason="llama-server is not installed"),
]


@pytest.fixture(scope="module")
def url():
    model = cache.prepared("HuggingFaceTB/SmolLM2-135M-Instruct", "Q8_0")
    with socket.create_server(("127.0.0.1", 0)) as free:
        port = free.getsockname()[1]
    # So small a model rambles, and only the end of its context stops it.
    settings = f"--host 127.0.0.1 --port {port} --offline --alias small -c 256 -np 1 -t 1"
    with subprocess.Popen(["llama-server", "--model", model, *settings.split()]) as server:
        try:
            while server.poll() is None:
                with suppress(httpx.TransportError):
                    if httpx.get(f"http://127.0.0.1:{port}/health", trust_env=False).is_success:
                        break
                time.sleep(0.1)
            assert server.returncode is None
            yield f"http://127.0.0.1:{port}/v1"
        finally:
            server.terminate()


def test_a_build_says_that_the_model_is_too_weak_for_it(library, url):
    with pytest.raises(RunError, match="its replies are not lists of facts"):
        library.build("rosa", text="I left the mill in 1952.", speaker="Rosa", model=url)
    assert library.open("rosa").runtime.store.counts()["pending"] == 1


def test_a_question_is_answered_from_the_record(rosa, url, monkeypatch):
    stream, streamed, pieces = ChatServed._stream, [], []

    def overheard(*arguments, **settings):
        for chunk in stream(*arguments, **settings):
            streamed.append(chunk.text)
            yield chunk

    monkeypatch.setattr(ChatServed, "_stream", overheard)
    reply = rosa.ask("Where did you grow up?", model=url, reader="local", on_text=pieces.append)
    assert (reply.verdict, "Cork" in reply.text, "".join(pieces)) == ("stated", True, reply.text)
    assert reply.trace["model"]["name"] == "small"
    assert "".join(streamed).strip()
    assert min(reply.trace["tokens"].values()) > 0
