"""`serve`."""

import ipaddress
import os
import socket
import threading
import webbrowser
from typing import Annotated

import typer

from thinkpersona.app.cli import console
from thinkpersona.app.cli.options import GpuLayers, Model
from thinkpersona.errors import InputError
from thinkpersona.library import Library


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
) -> None:
    """Start the app, and an OpenAI-compatible API, on this machine."""
    import uvicorn

    from thinkpersona.app.server import create
    from thinkpersona.app.server.desk import Desk
    from thinkpersona.app.server.guard import MIN_TOKEN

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
        raise InputError(
            f"Can't listen on {host}, port {port} ({error.strerror}). Choose another --port."
        ) from error
    app = create(Desk(Library(), model, cite=cite), token=token, local=local)
    address = f"http://{f'[{host}]' if ':' in host else host}:{listener.getsockname()[1]}"
    console.out(address)
    console.note(f"Open it{' with /?token=YOUR_TOKEN' if token else ''}. Ctrl-C stops it.")
    if browser and not token:
        threading.Thread(target=webbrowser.open, args=[address], daemon=True).start()
    # No access log: its lines would name personas and files.
    settings = uvicorn.Config(app, log_level="error", access_log=False, timeout_graceful_shutdown=3)
    uvicorn.Server(settings).run([listener])


def _is_loopback(host: str) -> bool:
    try:
        return ipaddress.ip_address(host).is_loopback
    except ValueError:
        return host == "localhost"
