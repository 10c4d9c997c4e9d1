"""Dropped files while they are under review. Recordings among them are transcribed for it."""

import threading
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

from starlette.exceptions import HTTPException

from thinkpersona.app.server.jobs import Job, Jobs
from thinkpersona.app.server.uploads import Uploads
from thinkpersona.gguf import hub
from thinkpersona.graph_builder import formats
from thinkpersona.graph_builder.transcript import Transcript


@dataclass
class Draft:
    to: str | None  # the persona that the files are added to
    heard: dict[Path, Transcript] = field(default_factory=dict)
    building: bool = False


class Drafts:
    def __init__(self, uploads: Uploads) -> None:
        self.jobs = Jobs()
        self._uploads = uploads
        self._drafts: dict[str, Draft] = {}
        self._hearing = threading.Lock()

    def open(self, key: str, to: str | None, recordings: Sequence[Path]) -> None:
        """Opening it again goes on with what is not yet heard."""
        heard = self._drafts.setdefault(key, Draft(to)).heard

        def work(job: Job) -> None:
            job.wait_for(self._hearing)
            try:
                with hub.watched(job.progress):
                    for path in (path for path in recordings if path not in heard):
                        heard[path] = formats.read(path, progress=job.progress)
            finally:
                self._hearing.release()

        if recordings:
            self.jobs.start(key, work)

    def get(self, key: str) -> Draft:
        if not (draft := self._drafts.get(key)) or draft.building:
            raise HTTPException(404, "These files are built, or gone. Add them again if need be.")
        return draft

    def status(self, key: str) -> dict[str, Any] | None:
        job = self.jobs.status(key)
        return job and job | {"error": job["error"] and self._uploads.plain(key, job["error"])}

    def listing(self) -> list[dict[str, Any]]:
        return [
            {
                "id": key,
                "files": [p.name for p in self._uploads.files(key)],
                "job": self.status(key),
            }
            for key, draft in list(self._drafts.items())
            if not draft.building
        ]

    @contextmanager
    def taken(self, key: str) -> Iterator[list[Path]]:
        """Its files, for a build. After a failure it waits again, as it may have cost an hour."""
        draft = self._drafts.get(key) or Draft(None)
        draft.building, waits = True, False
        try:
            yield self._uploads.files(key)
        except Exception:
            waits = key in self._drafts
            raise
        finally:
            if waits:
                draft.building = False
            else:
                self.discard(key)

    def discard(self, key: str) -> None:
        self._drafts.pop(key, None)
        self.jobs.stop(key)
        self._uploads.discard(key)
