"""Work that outlasts a request: builds, and preparing models."""

import logging
import threading
from collections.abc import Callable
from typing import Any

from starlette.exceptions import HTTPException

from thinkpersona.app.server.faults import described
from thinkpersona.errors import InputError

_MAX_JOBS = 8
_POLL_SECONDS = 0.2


class _Stopped(BaseException):
    pass


class Job(threading.Thread):
    def __init__(self, work: "Callable[[Job], None]") -> None:
        super().__init__(daemon=True)
        self._work = work
        self.stopping = threading.Event()
        self.state: dict[str, Any] = {"stage": "Starting", "done": 0, "total": 0, "error": None}
        self.notes: list[str] = []

    def progress(self, stage: str, done: int = 0, total: int = 0) -> None:
        if self.stopping.is_set():
            raise _Stopped
        self.state |= {"stage": stage, "done": done, "total": total}

    def wait_for(self, lock: threading.Lock) -> None:
        while not lock.acquire(timeout=_POLL_SECONDS):
            self.progress("Waiting for another build")

    def run(self) -> None:
        try:
            self._work(self)
        except _Stopped:
            pass
        except Exception as error:
            self.state["error"] = described(error)[1]["error"]["message"]


class Jobs(logging.Handler):
    """It listens to the log, which is where downloads and a file's warnings are told."""

    def __init__(self) -> None:
        super().__init__()
        self._jobs: dict[str, Job] = {}
        self._starting = threading.Lock()

    def emit(self, record: logging.LogRecord) -> None:
        job = threading.current_thread()
        if isinstance(job, Job) and record.levelno >= logging.WARNING:
            job.notes = [*job.notes[-4:], record.getMessage()]
        elif isinstance(job, Job):
            job.state |= {"stage": record.getMessage(), "done": 0, "total": 0}

    def start(self, key: str, work: Callable[[Job], None], *, instead: bool = False) -> None:
        """`instead` of one under way, which ends at its next step."""
        with self._starting:
            if instead and (earlier := self._jobs.pop(key, None)):
                earlier.stopping.set()
            running = [name for name, job in self._jobs.items() if job.is_alive()]
            if key in running:
                raise InputError("That is still being prepared. Wait until it has finished.")
            if len(running) >= _MAX_JOBS:
                raise HTTPException(429, "Too many builds are waiting. Let one finish first.")
            self._jobs[key] = Job(work)
            self._jobs[key].start()

    def stop(self, key: str) -> None:
        if job := self._jobs.pop(key, None):
            job.stopping.set()
            job.join()

    def stop_all(self) -> None:
        """Without waiting out a download. Every step of a build is safe to interrupt."""
        for job in self._jobs.values():
            job.stopping.set()
        for job in list(self._jobs.values()):
            job.join(2)

    def known(self) -> list[str]:
        return list(self._jobs)

    def status(self, key: str) -> dict[str, Any] | None:
        job = self._jobs.get(key)
        return job.state | {"running": job.is_alive(), "notes": job.notes} if job else None
