"""`make soak`: eight clients chat at once during a build, on the real models. Memory is printed."""

import gc
import sys
import tempfile
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import httpx
import psutil

from tests.app.running import running
from thinkpersona import Library
from thinkpersona.library import EXAMPLE_FILE

TOWNS = ("Cork", "Leeds", "Perth", "Bergen", "Dundee", "Quebec", "Malmo", "Porto")
QUESTIONS = ("Where did you grow up?", "What was your first car?", "Where were you raised?")


def main(turns: int = 200) -> None:
    with tempfile.TemporaryDirectory() as home:
        library = Library(home)
        for town in TOWNS:
            (file := Path(home, "life.txt")).write_text(f"I grew up in {town}.")
            library.build(town, [file], speaker="Rosa")
        with running(library) as served, httpx.Client(base_url=served.url, timeout=None) as http:
            http.put("/api/uploads/one?name=life.txt", content=EXAMPLE_FILE.read_bytes())
            http.post("/api/personas/nora/build", json={"draft": "one"}).raise_for_status()

            def talk(town: str, question: str) -> bool:
                said = http.post(
                    f"/api/personas/{town}/chats/one", json={"question": question}
                ).text
                return '"turn"' in said and not any(t in said for t in TOWNS if t != town)

            with ThreadPoolExecutor(len(TOWNS)) as pool:
                for n in range(turns // len(TOWNS)):
                    sound = sum(pool.map(talk, TOWNS, [QUESTIONS[n % len(QUESTIONS)]] * len(TOWNS)))
                    gc.collect()
                    memory, job = (
                        psutil.Process().memory_info().rss / 1e6,
                        served.jobs.status("nora"),
                    )
                    state = "building" if job["running"] else job["error"] or "built"
                    print(
                        f"turn {8 * n + 8}: {sound}/8 sound, {memory:.0f} MB, {state}", flush=True
                    )
                    assert sound == len(TOWNS)


if __name__ == "__main__":
    main(*map(int, sys.argv[1:]))
