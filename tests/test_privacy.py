"""Tracing is switched on in the shell, and pointed at a recorder on loopback."""

import json
import os
import subprocess
import sys
import threading
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from pathlib import Path

import httpx
import pytest
from langchain_core.runnables import RunnableLambda
from langchain_core.tracers.context import collect_runs

from tests.app.running import running
from thinkpersona.system import privacy

ROOT = Path(__file__).parents[1]


class Recorder(BaseHTTPRequestHandler):
    def do_POST(self):
        body = self.rfile.read(int(self.headers.get("content-length", 0)))
        self.server.heard.append(body.decode(errors="replace"))
        self.send_response(200)
        self.end_headers()
        self.wfile.write(b"{}")

    do_GET = do_PATCH = do_POST

    def log_message(self, *_):
        pass


@pytest.fixture(scope="module")
def heard(tmp_path_factory):
    """What the recorder heard in each scene. LangSmith reads the shell once in a process."""
    with ThreadingHTTPServer(("127.0.0.1", 0), Recorder) as server:
        server.heard = []
        threading.Thread(target=server.serve_forever, args=[0.01]).start()
        shell = {k: v for k, v in os.environ.items() if not k.startswith(("LANG", "OTEL"))}
        shell.pop("THINKPERSONA_STORE", None)
        shell |= {
            "LANGSMITH_TRACING": "true",
            "LANGSMITH_ENDPOINT": f"http://127.0.0.1:{server.server_port}",
            "LANGSMITH_API_KEY": "invented",
            "LANGSMITH_DISABLE_RUN_COMPRESSION": "true",
            "THINKPERSONA_HOME": str(tmp_path_factory.mktemp("home")),
            "THINKPERSONA_TRACING": "",
            "no_proxy": "127.0.0.1",
        }
        command, scenes = [sys.executable, "-m", "tests.traced"], {}
        pipes = {"stdin": subprocess.PIPE, "stdout": subprocess.PIPE, "text": True}
        try:
            with subprocess.Popen(command, cwd=ROOT, env=shell, **pipes) as child:
                for line in child.stdout:
                    scene, said = json.loads(line)
                    scenes[scene], server.heard = ("".join(server.heard), said), []
                    print(file=child.stdin, flush=True)
        finally:
            server.shutdown()
    assert child.returncode == 0
    return scenes


@pytest.mark.parametrize("scene", ["build", "ask", "decide", "app", "old switch", "commands"])
def test_nothing_is_sent(heard, scene):
    recorded, said = heard[scene]
    assert (recorded, bool(said)) == ("", True)


@pytest.mark.parametrize("scene", ["node", "ask tool"])
def test_a_host_traces_the_message_and_no_more(heard, scene):
    recorded, said = heard[scene]
    assert "Cork" in said
    assert "Cork" in recorded
    assert "Limerick" not in recorded
    assert "ScriptedVoice" not in recorded


@pytest.mark.parametrize("scene", ["tools shown", "allowed"])
def test_more_is_traced_for_one_who_asks(heard, scene):
    assert "Limerick" in heard[scene][0]


def test_a_hosts_callbacks_stop_at_the_border_and_go_on_after_it():
    def host(_):
        with privacy.untraced():
            RunnableLambda(str, name="ours").invoke(1)
        RunnableLambda(str, name="theirs").invoke(1)

    with collect_runs() as runs:
        RunnableLambda(host).invoke(1)
    assert [run.name for run in runs.traced_runs[-1].child_runs] == ["theirs"]


def test_the_commands_switch_telemetry_off(run, monkeypatch):
    monkeypatch.delenv("HF_HUB_DISABLE_TELEMETRY", raising=False)
    run("list")
    assert os.environ["HF_HUB_DISABLE_TELEMETRY"] == "1"


def test_the_app_reports_to_no_opentelemetry_provider(library, monkeypatch):
    trace, asked = pytest.importorskip("opentelemetry.trace"), []

    class Provider(trace.TracerProvider):
        def get_tracer(self, name, *_, **__):
            asked.append(name)
            return trace.NoOpTracer()

    monkeypatch.setattr(trace, "get_tracer_provider", Provider)
    with running(library) as served:
        httpx.get(f"{served.url}/v1/models").raise_for_status()
    assert asked == []
