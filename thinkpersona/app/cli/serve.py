"""`serve`."""

import http.client
import ipaddress
import json
import os
import socket
import threading
import webbrowser
from contextlib import closing
from typing import Annotated

import typer

from thinkpersona.app.cli import console
from thinkpersona.app.cli.options import GpuLayers, Model
from thinkpersona.errors import InputError
from thinkpersona.library import Library

_ANSWER_SECONDS = 5


def serve(
    port: Annotated[int, typer.Option(min=0, max=65535, help="0 takes any free port.")] = 8765,
    host: Annotated[
        str, typer.Option(help="Any address but loopback needs a THINKPERSONA_TOKEN.")
    ] = "127.0.0.1",
    model: Model = None,
    gpu_layers: GpuLayers = None,
    browser: Annotated[bool, typer.Option(help="Open the app in the browser.")] = True,
    cite: Annotated[
        bool, typer.Option("--cite", help="Put quotations under each API reply, in its text.")
    ] = False,
    shortcut: Annotated[
        bool, typer.Option("--shortcut", help="Only put a launcher in the desktop's menu.")
    ] = False,
) -> None:
    """Start the app, and an OpenAI-compatible API, on this machine."""
    if shortcut:
        from thinkpersona.app.cli.shortcut import install

        console.out(f"ThinkPersona is in the menu now: {install(['serve', '--port', str(port)])}")
        return

    import uvicorn

    from thinkpersona.app.server import create
    from thinkpersona.app.server.guard import MIN_TOKEN
    from thinkpersona.app.server.state import ServerState

    token, local = os.environ.get("THINKPERSONA_TOKEN"), _is_loopback(host)
    if not local and len(token or "") < MIN_TOKEN:
        raise InputError(
            f"Others could reach {host}. Set THINKPERSONA_TOKEN to a secret of at least "
            f"{MIN_TOKEN} characters, or leave --host out."
        )
    try:
        family = socket.AF_INET6 if ":" in host else socket.AF_INET
        listener = socket.create_server((host, port), family=family)
    except OSError as error:
        if local and not (model or cite or token) and _is_running(host, port):
            console.out(_address(host, port))
            console.note("It is running already.")
            if browser:
                webbrowser.open(_address(host, port))
            return
        raise InputError(
            f"Can't listen on {host}, port {port} ({error.strerror}). Choose another --port."
        ) from error
    state = ServerState(Library(), model, cite=cite)
    app = create(state, token=token, local=local)
    address = _address(host, listener.getsockname()[1])
    console.out(address)
    console.note(f"Open it{' with /?token=YOUR_TOKEN' if token else ''}. Ctrl-C stops it.")
    if browser and not token:
        threading.Thread(target=webbrowser.open, args=[address], daemon=True).start()
    # No access log: its lines would name personas and files.
    settings = uvicorn.Config(app, log_level="error", access_log=False, timeout_graceful_shutdown=3)
    server = uvicorn.Server(settings)
    state.quit = lambda: setattr(server, "should_exit", True)
    server.run([listener])


def _address(host: str, port: int) -> str:
    return f"http://{f'[{host}]' if ':' in host else host}:{port}"


def _is_running(host: str, port: int) -> bool:
    """Whether what holds the port is this app, on this library."""
    try:
        with closing(http.client.HTTPConnection(host, port, timeout=_ANSWER_SECONDS)) as other:
            other.request("GET", "/api/library")
            return bool(
                json.load(other.getresponse())["location"] == Library().catalog.stores.location
            )
    except (OSError, http.client.HTTPException, ValueError, KeyError, TypeError):
        return False


def _is_loopback(host: str) -> bool:
    try:
        return ipaddress.ip_address(host).is_loopback
    except ValueError:
        return host == "localhost"
