"""A real Ollama on loopback, with the smallest chat model. The encoders are scripted."""

import os
import shutil
import socket
import subprocess
import time
from contextlib import suppress
from pathlib import Path

import httpx
import pytest

from thinkpersona import RunError
from thinkpersona.gguf import cache, remote

pytestmark = [
    pytest.mark.models,
    pytest.mark.skipif(not shutil.which("ollama"), reason="Ollama is not installed"),
]

MODELFILE = Path(__file__).parents[2] / "examples" / "SmolLM3.Modelfile"
# It opens a thought, which a model that can't think never closes.
THINKER = '''TEMPLATE """{{ range .Messages }}<|im_start|>{{ .Role }}
{{ if .Thinking }}<think>{{ .Thinking }}</think>{{ end }}{{ .Content }}<|im_end|>
{{ end }}<|im_start|>assistant
{{ if .Think }}<think>{{ end }}"""'''

# So small a model can't follow instructions. This one is shown examples, and the last message.
COACHED = '''TEMPLATE """1 I worked in a bank. => 1|event|I|worked in|a bank
1 I sold the farm. => 1|event|I|sold|the farm
1 I moved to Leeds. => 1|event|I|moved to|Leeds
{{ range $i, $m := .Messages }}{{ if eq (len (slice $.Messages $i)) 1 }}
{{- $m.Content }}{{ end }}{{ end }} =>"""'''
ONE_LINE = 'PARAMETER stop """\n"""'


@pytest.fixture(scope="module")
def url(tmp_path_factory):
    home = tmp_path_factory.mktemp("ollama")
    with socket.create_server(("127.0.0.1", 0)) as free:
        host = f"127.0.0.1:{free.getsockname()[1]}"
    settings = {"PATH": os.environ["PATH"], "HOME": home, "OLLAMA_HOST": host}
    with subprocess.Popen(["ollama", "serve"], env=settings | {"OLLAMA_NO_CLOUD": "1"}) as server:
        try:
            while server.poll() is None:
                with suppress(httpx.TransportError):
                    if httpx.get(f"http://{host}", trust_env=False).is_success:
                        break
                time.sleep(0.1)
            weights = cache.prepared("HuggingFaceTB/SmolLM2-135M-Instruct", "Q8_0")
            modelfiles = {
                "small": f"FROM {weights}\nPARAMETER num_thread 1\n{ONE_LINE}",
                "coached": f"FROM small\n{COACHED}",
                "thinker": f"FROM small\n{THINKER}\nPARAMETER stop .",
                "example": MODELFILE.read_text().replace("./smollm3.gguf", "small"),
            }
            for name, text in modelfiles.items():
                (home / "Modelfile").write_text(text)
                subprocess.run(["ollama", "create", name], cwd=home, env=settings, check=True)
            yield f"http://{host}/v1"
        finally:
            server.terminate()


def test_a_persona_is_built_and_asked(library, url):
    with pytest.raises(RunError, match="its replies are not lists of facts"):
        library.build("rosa", text="I grew up in Cork.", speaker="Rosa", model=f"{url}#small")
    rosa = library.build("rosa", text="I grew up in Cork.", model=f"{url}#coached")
    assert rosa.runtime.store.passages_in("done") == rosa.runtime.store.passages()
    assert any("Cork" in fact.sentence for fact in rosa.runtime.store.facts())
    assert library.voice.prompts == []
    pieces = []
    reply = rosa.ask(
        "Where did you grow up?", model=f"{url}#small", reader="local", on_text=pieces.append
    )
    assert (reply.verdict, "Cork" in reply.text, "".join(pieces)) == ("stated", True, reply.text)
    assert reply.trace["model"]["name"] == "small"
    assert min(reply.trace["tokens"].values()) > 0


@pytest.mark.parametrize("streamed", [False, True])
def test_a_model_that_only_thinks_is_told_not_to(url, streamed):
    remote.connect.cache_clear()
    model, asked = remote.connect(f"{url}#thinker"), "What is the capital of France?"
    text = "".join(c.text for c in model.stream(asked)) if streamed else model.invoke(asked).text
    assert ("Paris" in text, model._quirks.thinks) == (True, True)


def test_our_modelfile_gives_tools_and_thinking(url):
    show = f"{url.removesuffix('/v1')}/api/show"
    shown = httpx.post(show, json={"model": "example"}, trust_env=False).json()
    assert {"tools", "thinking"} <= set(shown["capabilities"])
