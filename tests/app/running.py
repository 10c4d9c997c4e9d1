"""The app on a loopback port, on a thread of this process."""

import socket
import threading
import time
from contextlib import contextmanager

import uvicorn

from thinkpersona.app.server import create
from thinkpersona.app.server.state import ServerState


@contextmanager
def running(library, port=0, **settings):
    served = ServerState(library)
    server = uvicorn.Server(uvicorn.Config(create(served, **settings), log_level="error"))
    with socket.create_server(("127.0.0.1", port)) as listener:
        served.url = f"http://127.0.0.1:{listener.getsockname()[1]}"
        thread = threading.Thread(target=server.run, args=[[listener]])
        thread.start()
        try:
            yield served
        finally:
            server.should_exit = True
            thread.join()


def settled(http):
    """The library's state, once no job is running."""
    pause = 0.02
    while True:
        state = http.get("/api/library").json()
        jobs = [state["job"], *(row["job"] for row in state["personas"] + state["drafts"])]
        if not any(job and job["running"] for job in jobs):
            return state
        time.sleep(pause := min(1.2 * pause, 0.5))
